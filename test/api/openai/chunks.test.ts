import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toChunks } from '../../../src/api/openai/completion.js';

const completed = (message: string): any => ({
  run_id: 'r',
  agent: 'helper',
  status: 'completed',
  stop_reason: 'answer',
  message,
  tool_calls: [],
  created_at: '2026-01-01T00:00:00Z',
  metadata: { usage: { input_tokens: 1, output_tokens: 1 } },
});

const delta = (text: string) => ({ type: 'message.delta', text });
const turnEnd = (text: string) => ({ type: 'message.completed', text });
const end = (text: string) => ({ type: 'run.completed', run: completed(text) });

async function streamed(events: object[]) {
  async function* frames(): AsyncGenerator<any> {
    for (const event of events) yield { event };
  }
  let text = '';
  for await (const chunk of toChunks(completed(''), frames(), { live: true, includeUsage: false })) {
    text += chunk.choices[0]?.delta.content ?? '';
  }
  return text;
}

it("sends each turn's text once, however many of its deltas arrive", async () => {
  const turn = fc.record({ pieces: fc.array(fc.string(), { maxLength: 4 }), arrived: fc.nat(4) });
  await fc.assert(
    fc.asyncProperty(fc.array(turn, { minLength: 1, maxLength: 4 }), async (turns) => {
      const texts = turns.map(({ pieces }) => pieces.join(''));
      const events = turns.flatMap(({ pieces, arrived }) => [
        ...pieces.slice(0, arrived).map(delta),
        turnEnd(pieces.join('')),
      ]);
      expect(await streamed([...events, end(texts.at(-1)!)])).toBe(texts.filter(Boolean).join('\n\n'));
    }),
    { seed: 7 },
  );
});

it('ends with the answer when the deltas were those of an abandoned attempt', async () => {
  expect(await streamed([delta('Maybe'), turnEnd('Yes.'), end('Yes.')])).toBe('Maybe\n\nYes.');
});

it('fails when the stream ends before the answer is complete', async () => {
  await expect(streamed([delta('Half')])).rejects.toMatchObject({ type: 'overloaded' });
});
