// Small files for attachments. Each starts as its type does, and ends with a word that tells it from the others.
const STARTS = {
  'image/png': '\x89PNG\r\n\x1a\n',
  'image/jpeg': '\xff\xd8\xff\xe0',
  'image/gif': 'GIF89a',
  'image/webp': 'RIFF\0\0\0\0WEBP',
  'application/pdf': '%PDF-1.7\n',
};

export const BINARY_TYPES = Object.keys(STARTS) as (keyof typeof STARTS)[];

export function binaryFile(media_type: keyof typeof STARTS, word = 'one', size = 0) {
  return { media_type, data: Buffer.from((STARTS[media_type] + word).padEnd(size), 'latin1').toString('base64') };
}

export const png = (word?: string, size?: number) => binaryFile('image/png', word, size);
export const pdf = (word?: string, size?: number) => binaryFile('application/pdf', word, size);

export function textFile(content: string | Buffer, media_type = 'text/plain') {
  return { media_type, data: Buffer.from(content).toString('base64') };
}

export const dataUrl = ({ media_type, data }: { media_type: string; data: string }) =>
  `data:${media_type};base64,${data}`;
