import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../src/models/messages.js';
import { toResult } from '../../src/tools/result.js';
import { cutText } from '../../src/lib/text.js';
import { sanitize } from '../../src/tools/mcp/errors.js';
import { httpMock } from './servers/http.js';
import { call, remote, SECRET, startPool } from './support.js';

const PNG = 'iVBORw0KGgo=';
const redact = (value: string) => value.replaceAll(SECRET, '[redacted]');
const text = (value: string) => ({ type: 'text', text: value });
const image = { type: 'image', data: PNG, mimeType: 'image/png' };
const shown = (result: Record<string, unknown>) => textOf(toResult(result, redact).parts);

test('every kind of content arrives in order, redacted, with media kept as media', async () => {
  const held = await startPool().lease(remote((await httpMock()).url));
  const content = [
    text(`key ${SECRET}`),
    image,
    { type: 'audio', data: 'UklGRg==', mimeType: 'audio/wav' },
    { type: 'resource_link', uri: 'memo://7', name: 'Memo' },
    { type: 'resource', resource: { uri: 'memo://8', text: 'Eight' } },
    { type: 'resource', resource: { uri: 'memo://9', mimeType: 'text/csv', blob: btoa(`a,${SECRET}`) } },
    { type: 'resource', resource: { uri: 'memo://10', mimeType: 'application/pdf', blob: PNG } },
    { type: 'hologram', depth: 3 },
  ];
  expect(await call(held, 'reply', { result: { content } })).toEqual({
    kind: 'result',
    isError: false,
    parts: [
      text('key [redacted]'),
      { type: 'image', data: PNG, mime_type: 'image/png' },
      { type: 'audio', data: 'UklGRg==', mime_type: 'audio/wav' },
      text('[Link to a resource: memo://7 | Memo]'),
      text('[Resource: memo://8]\nEight'),
      text('[Resource: memo://9 | text/csv]\na,[redacted]'),
      text('[Resource: memo://10 | application/pdf]\n[Binary content, not shown: application/pdf, 8 bytes]'),
      text('{"type":"hologram","depth":3}'),
    ],
  });
});

test('a failed tool returns an error result that says why', async () => {
  const held = await startPool().lease(remote((await httpMock()).url));
  const outcomes = await Promise.all([
    call(held, 'reply', { result: { isError: true, content: [text('shelf is locked')] } }),
    call(held, 'reply', { result: { isError: true, content: [] } }),
    call(held, 'fail', { message: `${SECRET} has expired` }),
  ]);
  const reasons = ['shelf is locked', 'The tool failed and gave no reason.', '[redacted] has expired'];
  expect(outcomes).toEqual(reasons.map((reason) => ({ kind: 'result', isError: true, parts: [text(reason)] })));
});

test.each([
  [{ content: [], structuredContent: { n: 3 } }, '{"n":3}'],
  [{ content: [text('done')], structuredContent: { n: 3 } }, 'done\n{"n":3}'],
  [{ content: [text('{ "b": 2, "a": 1 }')], structuredContent: { a: 1, b: 2 } }, '{ "b": 2, "a": 1 }'],
  [{ content: [text('5')], structuredContent: { result: 5 } }, '5'],
  [{ content: [text('a'), text('b')], structuredContent: { result: ['a', 'b'] } }, 'a\nb'],
  [{ content: [image], structuredContent: { content: [image] } }, '[image: image/png]'],
  [
    { content: [image], structuredContent: { png: PNG, width: 1 } },
    '[image: image/png]\n{"png":"[attached]","width":1}',
  ],
  [{ content: [], structuredContent: 0 }, '0'],
  [{ content: [] }, 'The tool returned nothing.'],
  [{ content: [text(' \n')] }, 'The tool returned nothing.'],
])('shows structured data once, and is never blank: %j', (result, expected) => expect(shown(result)).toBe(expected));

test('the limit covers all parts together, and no cut leaves half a secret', () => {
  const huge = { ...image, data: 'AAAA'.repeat(2_000_000) };
  const { parts } = toResult({ content: [text(SECRET.repeat(9000)), huge, image, text('y'.repeat(90_000))] }, redact);
  expect(parts.map((part) => part.type)).toEqual(['text', 'image']);
  expect(textOf(parts.slice(0, 1))).toHaveLength(100_000);
  expect(textOf(parts)).not.toContain('sk-');
  expect(shown({ content: [huge] })).toContain('too much media');
});

test('any JSON becomes a non-empty result', () => {
  const fields = {
    text: fc.jsonValue(),
    data: fc.jsonValue(),
    mimeType: fc.constantFrom('image/png', 'text/plain', 7),
    resource: fc.jsonValue(),
  };
  const block = fc.record(
    { type: fc.constantFrom('text', 'image', 'audio', 'resource', 'resource_link'), ...fields },
    { requiredKeys: [] },
  );
  const result = fc.record(
    { content: fc.oneof(fc.jsonValue(), fc.array(block)), structuredContent: fc.jsonValue() },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(result, (value) => shown(value).trim() !== ''),
    { seed: 1, numRuns: 300 },
  );
});

test('cut text fits its limit, keeps both ends, and splits no character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'é', '😀'), maxLength: 300, size: 'max' });
  fc.assert(
    fc.property(texts, fc.nat(400), (whole, max) => {
      const cut = cutText(whole, max);
      const [head = '', tail = ''] = cut.split(/\n\[….*…\]\n|…/);
      expect(cut.length).toBeLessThanOrEqual(max);
      expect(cut).not.toMatch(/\p{Cs}/u);
      expect(whole.length <= max ? cut === whole : whole.startsWith(head) && whole.endsWith(tail)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ["Cannot find module '/home/ann/app/server.js'", "Cannot find module '…/server.js'"],
  ['file:///srv/app/index.mjs:3 failed', '…/index.mjs:3 failed'],
  ['no C:\\Program Files\\app\\key.json here', 'no …\\key.json here'],
  ['Traceback (most recent call last):\n  File "/a/b.py", line 1\nKeyError: 1', 'KeyError: 1'],
  [
    '\u001b[31msee https://example.com/a/b and @scope/pkg/dist/x.js\u001b[0m',
    'see https://example.com/a/b and @scope/pkg/dist/x.js',
  ],
])('removes paths and stack traces from %j', (raw, expected) => expect(sanitize(raw, redact)).toBe(expected));
