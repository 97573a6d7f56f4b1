// Checks the files that come with a message, whichever API they arrive by, and separates their bytes from the request.
import { webcrypto } from 'node:crypto';
import { ServiceError } from '../../errors.js';
import { LARGE_BYTES, ownTurn } from '../../lib/large-data.js';
import { head } from '../../lib/text.js';
import type { ModelTarget } from '../../models/chat-model.js';
import { inputLimitsOf } from '../../models/provider-model.js';
import { LIMITS } from '../../schemas/limits.js';
import { BYTES_PER_TOKEN } from '../engine/context-window.js';
import type { RunInput, StoredAttachment } from '../journal/events.js';
import {
  bareType,
  binaryTypeOf,
  charsetOf,
  decodeText,
  extensionOf,
  guessType,
  isBinaryType,
  isTextType,
} from './file-types.js';

/** A file as a request carries it. */
export interface InlineAttachment {
  name?: string;
  /** Without it, the type is that of the data URL, or else what the bytes and the name suggest. */
  media_type?: string;
  /** Base64, or a data URL in base64. */
  data: string;
  /** Where it is in the request, for errors. Defaults to `attachments[<index>]`. */
  field?: string;
}

/** Bytes by their SHA-256. */
type Blobs = Map<string, Buffer>;

const TYPES = 'Send PNG, JPEG, WebP, GIF, PDF or text.';
const DATA_URL = /^data:([^,]{0,200}?)(;base64)?,/i;
/** Also accepts the URL-safe alphabet, and the line breaks that the `base64` command writes. */
const BASE64 = /^[\w+/\r\n\t -]*(?:=[\r\n\t ]*){0,2}$/;

/**
 * Returns the input with references in place of its attachments, and their bytes. Throws a 400 or a 413 that names the
 * one at fault. It empties each attachment's `data`, because a request stays in memory for as long as its caller waits.
 */
export async function checkAttachments(sent: RunInput<InlineAttachment>): Promise<{ input: RunInput; blobs?: Blobs }> {
  const total = [sent, ...(sent.history ?? [])].reduce((sum, { attachments = [] }) => sum + attachments.length, 0);
  if (total === 0) return { input: { ...sent, attachments: undefined } as RunInput };
  if (total > LIMITS.attachmentsPerRequest) {
    const message = `The conversation has ${total} attachments, and the limit is ${LIMITS.attachmentsPerRequest}. Leave out the oldest.`;
    throw new ServiceError('invalid_request', message, { code: 'too_many_attachments' });
  }
  const blobs: Blobs = new Map();
  const attachments = await checkMessage(sent.attachments, blobs);
  const history: RunInput['history'] = sent.history && [];
  for (const message of sent.history ?? []) {
    history?.push({ ...message, attachments: await checkMessage(message.attachments, blobs) });
  }
  return { input: { ...sent, attachments, history }, blobs };
}

async function checkMessage(sent: InlineAttachment[] = [], blobs: Blobs): Promise<StoredAttachment[] | undefined> {
  if (sent.length === 0) return undefined;
  if (sent.length > LIMITS.attachments) {
    const message = `A message has ${sent.length} attachments, and the limit is ${LIMITS.attachments}. Send fewer.`;
    throw new ServiceError('invalid_request', message, { code: 'too_many_attachments' });
  }
  const checked: StoredAttachment[] = [];
  let total = 0;
  for (const [index, attachment] of sent.entries()) {
    if (attachment.data.length >= LARGE_BYTES) await ownTurn();
    const name = cleanName(attachment.name);
    const invalid = (problem: string): ServiceError => {
      const message = `The attachment ${name && `'${name}' `}at ${attachment.field ?? `attachments[${index}]`} ${problem}`;
      return new ServiceError('invalid_request', message, { code: 'invalid_attachment' });
    };
    const { bytes, urlType } = decode(attachment.data, invalid);
    attachment.data = '';
    if ((total += bytes.length) > LIMITS.attachmentBytes) throw attachmentsTooLarge();
    const part = identify(bytes, attachment.media_type ?? urlType ?? guessType(name, bytes), invalid);
    const blob = Buffer.from(await webcrypto.subtle.digest('SHA-256', bytes)).toString('hex');
    blobs.set(blob, bytes);
    const fallbackName = `attachment-${index + 1}.${extensionOf(part.mime_type)}`;
    checked.push({ ...part, name: name || fallbackName, blob, size: bytes.length });
  }
  return checked;
}

export function attachmentsTooLarge(): ServiceError {
  const message = `A message's attachments are larger than ${LIMITS.attachmentBytes / 2 ** 20} MiB together. Send fewer or smaller ones.`;
  return new ServiceError('invalid_request', message, { status: 413, code: 'attachments_too_large' });
}

/** Drops the characters that could break a header or disguise an extension. */
function cleanName(name = ''): string {
  return head(name, LIMITS.attachmentNameChars)
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu, ' ')
    .trim();
}

type Invalid = (problem: string) => ServiceError;

function decode(data: string, invalid: Invalid): { bytes: Buffer; urlType?: string } {
  const [prefix = '', type, isBase64] = DATA_URL.exec(data) ?? [];
  if (prefix && !isBase64) throw invalid("is a data URL without ';base64'. Encode its bytes in base64.");
  const base64 = data.slice(prefix.length);
  if (isUrl(base64)) throw invalid('is a URL, and no URL is fetched. Send its bytes in base64.');
  // Node's decoder skips what it cannot read, so the text is checked first.
  if (!BASE64.test(base64) || isCutShort(base64)) throw invalid('is not valid base64.');
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.length === 0) throw invalid('is empty.');
  // A browser writes this type for any file whose extension it does not know.
  return { bytes, urlType: type && type !== 'application/octet-stream' ? type : undefined };
}

export function isUrl(data: string): boolean {
  return /^(?!data:)[a-z][a-z\d+.-]{0,30}:/i.test(data);
}

function isCutShort(base64: string): boolean {
  const text = base64.trim();
  const rest = text.length % 4;
  return (text.endsWith('=') ? rest > 0 : rest === 1) && !['\n', '\r', '\t', ' '].some((gap) => text.includes(gap));
}

function identify(
  bytes: Buffer,
  mediaType: string,
  invalid: Invalid,
): Pick<StoredAttachment, 'type' | 'mime_type' | 'decoded'> {
  const stated = head(mediaType, 255).toLowerCase();
  const mime_type = bareType(stated);
  const isText = isTextType(mime_type);
  if (!isText && !isBinaryType(mime_type))
    throw invalid(`has the type '${mime_type}', which is not supported. ${TYPES}`);
  const actual = binaryTypeOf(bytes);
  if (actual && actual !== mime_type) throw invalid(`has the type ${mime_type}, but its bytes are ${actual}.`);
  if (actual) return { type: actual.startsWith('image/') ? 'image' : 'file', mime_type };
  if (!isText) throw invalid(`has the type ${mime_type}, but its bytes are not of that type.`);

  const label = /;\s*charset="?([^\s;"]+)/.exec(stated)?.[1];
  let charset: string | undefined;
  try {
    charset = charsetOf(bytes, label);
  } catch {
    throw invalid(`has the charset '${label}', which is not known. Save it as UTF-8.`);
  }
  const text = charset && decodeText(bytes, charset);
  if (!charset || text === undefined || text.includes('\0')) {
    throw invalid(`is not text, or its encoding cannot be told. ${TYPES} Save text as UTF-8, or state its charset.`);
  }
  return { type: 'file', mime_type, decoded: { charset, size: Buffer.byteLength(text) } };
}

/** Throws a 400 if it is known beforehand that the model cannot take these. */
export async function requireModelTakes(target: ModelTarget, attachments: readonly StoredAttachment[]): Promise<void> {
  const { takes, contextTokens } = await inputLimitsOf(target);
  const refused = attachments.find(({ decoded, mime_type }) => !decoded && !takes(mime_type));
  const tokens = Math.ceil(attachments.reduce((sum, { decoded }) => sum + (decoded?.size ?? 0), 0) / BYTES_PER_TOKEN);
  if (!refused && tokens <= contextTokens) return;
  const message = refused
    ? `Model '${target.id}' cannot take the attachment '${refused.name}', because it does not read ${refused.mime_type}.`
    : `Model '${target.id}' cannot take the attachments: their text is about ${tokens} tokens, and its context window is ${contextTokens}. Send less.`;
  throw new ServiceError('invalid_request', message, { code: 'attachment_refused' });
}
