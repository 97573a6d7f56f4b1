import { describe, expect, test } from 'vitest';
import { vectorOf } from '../support/fake-provider.js';
import { failureOf, setUp } from './harness.js';

const { signal } = new AbortController();

describe.each(['openai', 'gemini', 'ollama'] as const)('%s', (api) => {
  test('returns one vector for each text, in order, from batches', async () => {
    const { models, target, requests } = await setUp(api, [{}]);
    const texts = Array.from({ length: 250 }, (_, index) => `${index} product`);
    expect(await models.embed(target, texts, signal)).toEqual(texts.map(vectorOf));
    expect(await models.embed(target, [], signal)).toEqual([]);
    expect(requests).toHaveLength(3);
  });

  test('embeds empty and very long texts', async () => {
    const { models, target, refusals } = await setUp(api, [{}]);
    expect(await models.embed(target, ['', ...Array(60).fill('😀'.repeat(9000))], signal)).toHaveLength(61);
    expect(refusals).toEqual([]);
  });
});

test('orders vectors by their index, and asks again when one is missing', async () => {
  const reply = (...indexes: number[]) => ({
    raw: {
      type: 'application/json',
      chunks: [JSON.stringify({ data: indexes.map((index) => ({ index, embedding: [index] })) })],
    },
  });
  const { models, target } = await setUp('openai', [reply(0), reply(1, 0)]);
  expect(await models.embed(target, ['a', 'b'], signal)).toEqual([[0], [1]]);
});

test('says which providers have embeddings', async () => {
  const { models, target } = await setUp('anthropic', [{}]);
  const expected = { type: 'ai_config_error', message: expect.stringContaining('openai:, gemini: or ollama:') };
  expect(await failureOf(models.embed(target, ['a'], signal))).toMatchObject(expected);
});
