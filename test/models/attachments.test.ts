import { expect, test } from 'vitest';
import type { MediaPart, Message } from '../../src/models/messages.js';
import { inputLimitsOf } from '../../src/models/provider-model.js';
import { BINARY_TYPES, binaryFile, dataUrl, pdf, png } from '../support/files.js';
import { ALL, failureOf, setUp, user } from './harness.js';

function withFiles(...files: { media_type: string; data: string }[]): Message {
  const parts = files.map(({ media_type: mime_type, data }): MediaPart => {
    return { type: mime_type.startsWith('image/') ? 'image' : 'file', mime_type, data, key: data.slice(0, 40) };
  });
  return { role: 'user', parts: [...parts, { type: 'text', text: 'Look' }] };
}

const answer: Message = { role: 'assistant', parts: [{ type: 'text', text: 'Seen.' }] };
const FORMS = {
  openai: [{ image_url: { url: dataUrl(png()) } }, { file: { file_data: dataUrl(pdf()) } }, { text: 'Look' }],
  responses: [{ image_url: dataUrl(png()) }, { file_data: dataUrl(pdf()) }, { type: 'input_text' }],
  anthropic: [{ type: 'image', source: png() }, { type: 'document', source: pdf() }, { text: 'Look' }],
  gemini: [{ inlineData: { data: png().data } }, { inlineData: { mimeType: 'application/pdf' } }, { text: 'Look' }],
  ollama: [png().data],
};
const UNREAD: Record<string, string[]> = { gemini: ['image/gif'], ollama: ['image/gif', 'application/pdf'] };

test.each(ALL)(
  '%s gets attachments in its own form, and a placeholder for a type that it does not read',
  async (api) => {
    const model = await setUp(api, [{ text: 'Seen.' }]);
    await model.ask({ messages: [withFiles(png(), pdf())] });
    const { messages, input, contents } = model.requests[0];
    const { images, parts, content } = (messages ?? input ?? contents).at(-1);
    expect(images ?? parts ?? content).toMatchObject(FORMS[api]);

    const files = BINARY_TYPES.map((type) => binaryFile(type));
    const { warnings } = await model.ask({ messages: [user('Hi'), withFiles(...files), answer, user('And?')] });
    const { takes } = await inputLimitsOf(model.target);
    const unread = UNREAD[api] ?? [];
    expect(files.filter(({ data }) => !model.lastSent().includes(data)).map((file) => file.media_type)).toEqual(unread);
    expect(BINARY_TYPES.filter((type) => !takes(type))).toEqual(unread);
    expect(warnings).toHaveLength(Math.min(unread.length, 1));
    expect(model.refusals).toEqual([]);
  },
);

test.each(ALL)(
  '%s: a refused attachment is a 400 if it is new, and is left out from then on if it is old',
  async (api) => {
    const [good, bad] = [png('good'), png('bad')];
    const model = await setUp(api, (body) =>
      JSON.stringify(body).includes(bad.data)
        ? { fail: { status: 400, message: 'Invalid image.' } }
        : { text: 'Seen.' },
    );
    const error = await failureOf(
      model.ask({ messages: [withFiles(good), answer, withFiles(bad)], needsAttachments: true }),
    );
    expect(error).toMatchObject({ status: 400, details: { code: 'attachment_refused' } });

    const messages = [withFiles(bad), answer, withFiles(good)];
    const reply = await model.ask({ messages, needsAttachments: true });
    expect(model.lastSent()).toContain(good.data);
    expect(reply.warnings).toEqual([expect.stringContaining('cannot take an attachment')]);
    const count = model.requests.length;
    await model.ask({ messages: [...messages, reply.message, user('And?')] });
    expect(model.requests).toHaveLength(count + 1);
  },
);

test.each([
  ['PDFs', 'file', 'image_url', 'invalid message format'],
  ['images', 'image_url', 'file', 'No endpoints found that support image input'],
])(
  'a server that takes no %s is still shown the other attachments of the thread',
  async (_, refused, kept, message) => {
    const has = (body: unknown, type: string): boolean => JSON.stringify(body).includes(`"type":"${type}"`);
    const model = await setUp('openai', (body) =>
      has(body, refused) ? { fail: { status: 400, message } } : { text: has(body, kept) ? 'Seen.' : 'Nothing.' },
    );
    const reply = await model.ask({ messages: [withFiles(png(), pdf()), answer, user('And?')] });
    expect(reply.text).toBe('Seen.');
  },
);

test('an error that is not about attachments is reported as it is', async () => {
  const model = await setUp('openai', [{ fail: { status: 400, message: 'temperature is out of range' } }]);
  const error = await failureOf(model.ask({ messages: [withFiles(png())], needsAttachments: true }));
  expect(error.type).toBe('ai_request_error');
  expect(model.requests).toHaveLength(1);
});

test('Anthropic names the attachment that it refuses, so no other is tried', async () => {
  const model = await setUp('anthropic', [{ text: 'Seen.' }]);
  const messages = [withFiles(png()), answer, withFiles({ ...png(), media_type: 'application/pdf', data: 'AAAA' })];
  const error = await failureOf(model.ask({ messages, needsAttachments: true }));
  expect(error.details.providerText).toContain('The PDF specified was not valid');
  expect(model.requests).toHaveLength(1);
});

test('a fallback that refuses an attachment answers without it', async () => {
  const first = await setUp('anthropic', [{ fail: { status: 401 } }]);
  const second = await setUp('ollama', ({ messages }) =>
    messages.at(-1).images
      ? { fail: { status: 400, message: 'This model does not support images.' } }
      : { text: 'Hm.' },
  );
  const request = { messages: [withFiles(png(), pdf())], needsAttachments: true };
  const reply = await first.ask(request, { ...first.target, fallbacks: [second.target] });
  expect(reply.text).toBe('Hm.');
  expect(reply.warnings.at(-1)).toContain('cannot take an attachment');
  expect(second.lastSent()).toMatch(/refused it.*does not read this type/);
});
