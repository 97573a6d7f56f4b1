import { ApiError, GoogleGenAI } from '@google/genai';
import { expect, test } from 'vitest';
import { fakeGemini } from '../support/fake-gemini.js';
import { setUp } from './harness.js';

const OK = { text: 'ok' };
const json = (body: object) => ({ raw: { type: 'application/json', chunks: [JSON.stringify(body)] } });

test.each([
  ['gemini-2.0-flash', 'high', undefined],
  ['gemini-2.5-flash', 'none', { thinkingBudget: 0 }],
  ['gemini-2.5-pro', 'none', { thinkingBudget: 128 }],
  ['models/gemini-2.5-pro', 'medium', { thinkingBudget: 8192 }],
  ['gemini-3-flash-preview', 'none', { thinkingLevel: 'MINIMAL' }],
  ['gemini-3-pro-preview', 'medium', { thinkingLevel: 'HIGH' }],
  ['gemini-3.1-pro-preview', 'medium', { thinkingLevel: 'MEDIUM' }],
  ['gemini-3.8-flash', 'none', { thinkingLevel: 'LOW' }],
  ['gemini-flash-latest', 'high', { thinkingLevel: 'HIGH' }],
])('sends %s a reasoning_effort of %s in the form that it takes', async (name, reasoning_effort, expected) => {
  const { ask, requests } = await setUp('gemini', [OK], { name, options: { reasoning_effort } });
  await ask();
  expect(requests[0].generationConfig.thinkingConfig).toEqual(expected);
});

test('resumes a reply with its continuation token, and adds up the usage', async () => {
  const first = json({
    responseId: 'r1',
    modelVersion: 'm',
    candidates: [{ content: { parts: [{ text: 'One ' }] }, finishReason: 'CONTINUATION', continuationToken: 'dG9r' }],
    usageMetadata: {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 2,
      thoughtsTokenCount: 30,
    },
  });
  const { ask, requests, pieces } = await setUp('gemini', [first, { text: 'two.' }], { stream: true });
  expect(await ask()).toMatchObject({
    text: 'One two.',
    finish: 'stop',
    response: { id: 'r1', model: 'm' },
    usage: { input_tokens: 110, cached_input_tokens: 60, output_tokens: 37, reasoning_tokens: 30 },
  });
  expect(pieces).toEqual(['One ', 'two.']);
  expect(requests[1]).toEqual({ ...requests[0], continuationToken: 'dG9r' });
});

test('asks for the rest of a reply that has no continuation token, and gives up after ten requests', async () => {
  const { ask, requests } = await setUp('gemini', [{ text: 'a', finish: 'CONTINUATION' }]);
  expect(await ask()).toMatchObject({ text: 'a'.repeat(10), finish: 'length' });
  expect(requests[2].contents.slice(1)).toMatchObject([{ role: 'model', parts: [{ text: 'aa' }] }, { role: 'user' }]);
});

test.each(['ESCALATION', 'PUP_LIMITED_DISABLED', 'MODEL_ARMOR'])('reads %s as a refusal', async (finish) => {
  const { ask } = await setUp('gemini', [{ finish }]);
  expect((await ask()).finish).toBe('refusal');
});

test("Google's SDK reads the fake's replies, streams and errors", async () => {
  const turn = { thinking: 'hm', text: 'One two', calls: [{ name: 't', args: { q: 'x' } }] };
  const fake = await fakeGemini(() => turn);
  const { models } = new GoogleGenAI({ apiKey: 'key', vertexai: false, httpOptions: { baseUrl: fake.url } });
  const request = { model: 'gemini-3-flash-preview', contents: 'Hello' };
  const call = { functionCall: turn.calls[0], thoughtSignature: 'gemini:hm' };
  expect(await models.generateContent(request)).toMatchObject({
    candidates: [{ content: { parts: [{ text: 'One two' }, call] }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 4, thoughtsTokenCount: 1 },
  });
  const parts = [];
  for await (const { candidates } of await models.generateContentStream(request))
    parts.push(...candidates![0]!.content!.parts!);
  expect(parts).toEqual([{ text: 'One ' }, { text: 'two' }, call, { text: '' }]);
  const refused = models.generateContent({ ...request, config: { thinkingConfig: { thinkingBudget: 99_999 } } });
  await expect(refused).rejects.toThrow(ApiError);
  const { embeddings } = await models.embedContent({ model: 'gemini-embedding-001', contents: '7 up' });
  expect(embeddings).toEqual([{ values: [4, 7] }]);
});
