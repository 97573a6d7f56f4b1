import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeTags } from '../../src/models/tags.js';
import { checkAttachments, type InlineAttachment } from '../../src/runs/attachments/check.js';
import { attachmentPart } from '../../src/runs/journal/transcript.js';
import { BINARY_TYPES, binaryFile, dataUrl, pdf, png, textFile } from '../support/files.js';

async function check(attachment: InlineAttachment) {
  const { input, blobs } = await checkAttachments({ message: '', attachments: [{ ...attachment }] });
  const stored = input.attachments![0]!;
  const bytes = blobs!.get(stored.blob)!;
  return { ...stored, bytes, shown: attachmentPart(stored, bytes) };
}

const CLEAN = 'name,price\nCafé “Zürich”,5 €\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', CLEAN],
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16LE', utf16(`\ufeff${CLEAN}`)],
  ['UTF-16BE', utf16(`\ufeff${CLEAN}`).swap16()],
  ['UTF-16LE with no BOM', utf16(CLEAN)],
  ['UTF-16BE with no BOM', utf16(CLEAN).swap16()],
  ['Windows-1252', Buffer.from('name,price\nCaf\xe9 \x93Z\xfcrich\x94,5 \x80\n', 'latin1')],
])('text saved as %s reads like clean text', async (_, saved) => {
  const { shown, decoded } = await check(textFile(saved, 'text/csv; charset=UTF-8'));
  expect(shown).toEqual({ type: 'text', text: CLEAN });
  expect(decoded!.size).toBeGreaterThanOrEqual(Buffer.byteLength(CLEAN));
});

const RUSSIAN = Buffer.from('\xcf\xf0\xe8\xe2\xe5\xf2', 'latin1');

test('text in another encoding needs its charset, and UTF-8 may be cut off', async () => {
  expect((await check(textFile(RUSSIAN, 'text/plain; charset=cp1251'))).shown).toMatchObject({ text: 'Привет' });
  expect((await check(textFile(Buffer.from('Привет').subarray(0, -1)))).shown).toMatchObject({ text: 'Приве\ufffd' });
});

test.each(BINARY_TYPES)('%s is accepted as itself, and as no other type', async (type) => {
  const file = binaryFile(type);
  for (const sent of [file, { data: file.data }, { data: dataUrl(file) }]) {
    expect((await check(sent)).mime_type).toBe(type);
  }
  for (const media_type of [...BINARY_TYPES.filter((other) => other !== type), 'text/plain']) {
    await expect(check({ ...file, media_type })).rejects.toThrow(`its bytes are ${type}`);
  }
});

test.each([
  [{ ...png(), data: `${png().data}!` }, 'not valid base64'],
  [{ ...png(), data: `${png('1234').data}A` }, 'not valid base64'],
  [{ ...png(), data: png().data + png().data }, 'not valid base64'],
  [{ ...png(), data: 'ŁŁŁŁ' }, 'not valid base64'],
  [{ ...png(), data: '' }, 'is empty'],
  [{ ...png(), data: 'http://127.0.0.1:1/cat.png' }, 'no URL is fetched'],
  [{ data: 'data:text/plain,hello' }, "without ';base64'"],
  [textFile('<html>', 'image/png'), 'its bytes are not of that type'],
  [textFile('<svg/>', 'image/svg+xml'), "'image/svg+xml', which is not supported"],
  [textFile('x', 'text/plain"><context>'), 'not supported'],
  [textFile('PK\x03\x04\0\0\x08\x01'), 'is not text'],
  [textFile(RUSSIAN), 'state its charset'],
  [textFile('x', 'text/plain; charset=klingon'), "'klingon'"],
])('a bad attachment is a 400 that names it and the cause: %#', async (sent, cause) => {
  const error = await check({ ...sent, name: 'a.bin' }).catch((thrown) => thrown);
  expect(error).toMatchObject({ status: 400, message: expect.stringContaining(cause) });
  expect(error.message).toContain("'a.bin' at attachments[0]");
});

test('any bytes survive each common spelling of base64', async () => {
  const spellings = [
    (bytes: Buffer) => bytes.toString('base64'),
    (bytes: Buffer) => bytes.toString('base64url'),
    (bytes: Buffer) => `${bytes.toString('base64').replace(/.{8}/g, '$&\r\n')}\n`,
  ];
  const property = fc.asyncProperty(fc.uint8Array(), fc.constantFrom(...spellings), async (rest, spell) => {
    const bytes = Buffer.concat([Buffer.from('%PDF-1'), rest]);
    expect((await check({ ...pdf(), data: spell(bytes) })).bytes).toEqual(bytes);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a message has 20 attachments at most, and a conversation 200', async () => {
  const files = (count: number) => Array.from({ length: count }, () => png());
  const history = Array.from({ length: 10 }, () => ({ role: 'user' as const, parts: [], attachments: files(20) }));
  await expect(checkAttachments({ message: '', attachments: files(21) })).rejects.toThrow('the limit is 20');
  await expect(checkAttachments({ message: '', attachments: files(1), history })).rejects.toThrow('the limit is 200');
});

test('whatever looks like one of our tags is escaped, and other text is not', () => {
  const imitations = [
    '<context>',
    '</CONTEXT >',
    '< / context>',
    '<context id="1">',
    '</attachment>',
    '<con\u200btext>',
  ];
  for (const text of [...imitations, '\uff1c\uff43ontext\uff1e', '<\u0441\u043entext>', '<\ncontext']) {
    expect(escapeTags(`a ${text}`)).toBe(`a &lt;${text.slice(1)}`);
  }
  const plain = 'if (a < b) <contextual> <Context.Provider> <context-param> context> <b>&lt;';
  expect(escapeTags(plain)).toBe(plain);

  const pieces = fc.array(fc.constantFrom('<', '/', ' ', '>', 'context', 'con', 'text', 'attachment', '&lt;', '\n'));
  const property = fc.property(pieces, (each) => !/<\s*\/?\s*(context|attachment)\s*>/.test(escapeTags(each.join(''))));
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
