import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MEDIA_LIMIT, withoutOldMedia } from '../../src/runs/engine/media-window.js';
import type { JournalMessage } from '../../src/runs/journal/transcript.js';
import type { Responder } from '../support/fake-provider.js';
import { agent, calls, charge, obey, openBank } from './bank.js';

const isSummary = (body: any) => body.messages[0].content.startsWith('Summarise');

/** A model whose real window is far below the default, and that counts more tokens in a text than we estimate. */
function smallModel(tokens: number, message: string): Responder {
  return (body) => {
    if (JSON.stringify(body).length / 2 > tokens) return { fail: { status: 400, message } };
    if (isSummary(body)) return { text: 'SUMMARY' };
    return body.messages.at(-1).role === 'tool' ? { text: 'Done.' } : obey(body);
  };
}

test.each([
  "This model's maximum context length is 4000 tokens.",
  'Your input exceeds the context window of this model.',
])('a thread goes on when the provider says: %s', async (message) => {
  const price = { input: 1, output: 1 };
  const bank = await openBank({
    agents: { teller: agent({ model_options: { price } }) },
    model: smallModel(4000, message),
  });
  const say = async (text: string) => (await bank.run({ message: text, thread_id: 't' })).body;
  const runs = [];
  for (let turn = 0; turn < 4; turn++) runs.push(await say(`${turn}`.repeat(1200)));
  expect(runs.map((run) => run.status)).toEqual(Array(4).fill('completed'));
  expect(JSON.stringify(bank.requests.at(-1))).toContain('SUMMARY');
  const trimmed = runs.find((run) => run.metadata.warnings.length > 0).metadata;
  expect(trimmed).toMatchObject({ warnings: [expect.stringContaining('overflowed')], usage: { input_tokens: 20 } });
  expect(trimmed.cost_usd).toBeCloseTo(30e-6, 9);

  expect(await say(charge(1, { size: 90_000 }))).toMatchObject({ status: 'completed', message: 'Done.' });
  expect(bank.effects()).toHaveLength(1);
  expect((await say('x'.repeat(50_000))).error).toMatchObject({ code: 'context_overflow' });
  expect((await say('hello')).status).toBe('completed');
});

describe('media', () => {
  const imagesIn = (request: any) =>
    [...JSON.stringify(request).matchAll(/png;base64,([^"]*)/g)].map(([, data]) => atob(data!));
  const shots = (from: number, count: number) =>
    calls(
      ...Array.from({ length: count }, (_, n): [string, object] => ['bank_balance', { image: btoa(`${from + n}`) }]),
    );

  test('a turn stores no more than a request can show, and old images leave the context', async () => {
    const model: Responder = (body) =>
      typeof body.messages.at(-1).content === 'string' ? obey(body) : { text: 'Seen.' };
    const bank = await openBank({ model });
    const { body } = await bank.run({ message: shots(0, 25), thread_id: 't' });
    expect(body.tool_calls.filter(({ result }: any) => result.includes('too much media'))).toHaveLength(5);
    expect(await bank.sql('select hash from blobs')).toHaveLength(20);
    expect(imagesIn(bank.requests.at(-1))).toHaveLength(20);

    await bank.run({ message: shots(100, 1), thread_id: 't' });
    expect(imagesIn(bank.requests.at(-1))).toHaveLength(10);
    expect(imagesIn(bank.requests.at(-1)).at(-1)).toBe('100');
    expect(JSON.stringify(bank.requests.at(-1)).match(/only the most recent media/g)).toHaveLength(11);
  });

  const turnWith = (sizes: number[]): JournalMessage[] => [
    { role: 'assistant', parts: [] },
    {
      role: 'tool',
      call_id: 'c',
      is_error: false,
      parts: sizes.map((size) => ({ type: 'image', mime_type: 'image/png', blob: 'b', size })),
    },
  ];
  const sizesIn = (messages: JournalMessage[]) =>
    messages.flatMap(({ parts }) => parts.flatMap((part) => ('size' in part ? [(part.size * 4) / 3] : [])));
  const sum = (sizes: number[]) => sizes.reduce((a, b) => a + b, 0);

  test('any thread is within the limits, and keeps the latest turn whole if that fits', () => {
    const turn = fc.array(fc.constantFrom(3000, 750_000, 3_900_000), { maxLength: 25 });
    const bounded = fc.property(fc.array(turn, { minLength: 1, maxLength: 12 }), (turns) => {
      const messages = turns.flatMap(turnWith);
      const shown = withoutOldMedia(messages);
      const fits = (sizes: number[]) => sizes.length <= MEDIA_LIMIT.count && sum(sizes) <= MEDIA_LIMIT.size;
      expect(fits(sizesIn(shown))).toBe(true);
      const latest = sizesIn(messages.slice(-1));
      expect(sizesIn(shown.slice(-1)).length === latest.length).toBe(fits(latest));
    });
    fc.assert(bounded, { seed: 1, numRuns: 100 });
  });

  test('with a screenshot a turn, the start of the request changes only every few turns', () => {
    const messages = Array.from({ length: 60 }, () => turnWith([750_000])).flat();
    const dropped = Array.from(
      { length: 60 },
      (_, n) => n + 1 - sizesIn(withoutOldMedia(messages.slice(0, 2 * n + 2))).length,
    );
    expect([...new Set(dropped)]).toEqual([0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55]);
  });
});
