import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type AssistantMessage, type ContentPart, type Message, textOf } from '../../src/models/messages.js';
import { SEED } from './arbitraries.js';
import { ALL, type Api, setUp, tool, user } from './harness.js';

const OK = { text: 'ok' };
const tools = [tool('s/t')];

const words = fc.constantFrom('', ' \n', 'Words.', 'half an emoji \ud83d', '\\ud83d');
const media = fc.constantFrom<ContentPart>(
  { type: 'image', mime_type: 'image/png', data: 'iVBORw0KGgoA' },
  { type: 'image', mime_type: 'image/png', data: '/9j/4AAQ' },
  { type: 'image', mime_type: 'image/svg+xml', data: 'U1ZH' },
  { type: 'audio', mime_type: 'audio/wav', data: 'V0FW' },
);
const exchange = fc.record({
  provider_id: fc.constantFrom(undefined, 'same', 'functions.t:0', 'x'.repeat(90)),
  path: fc.constantFrom(['s', 't'], ['s', 'a.b'], ['gone', 'x'.repeat(80)], ['', 'tele port!'], ['', '']),
  problem: fc.constantFrom(undefined, 'Malformed.'),
  parts: fc.option(
    fc.array(
      fc.oneof(
        words.map((text): ContentPart => ({ type: 'text', text })),
        media,
      ),
      { maxLength: 4 },
    ),
  ),
  is_error: fc.boolean(),
});

/** Replies with thinking, as each provider's adapter stores them: with calls, as an answer, and cut off. */
async function signedReplies(): Promise<AssistantMessage[]> {
  const turns = [
    { thinking: 'hm', text: 'Looking.', calls: [{ name: 's_t' }, { name: 's_t' }] },
    { thinking: 'hm', text: 'Done.' },
    { thinking: 'hm', finish: 'length' },
  ];
  const replies = [];
  for (const api of ALL) {
    const { ask } = await setUp(api, turns, { stream: true });
    for (const _ of turns) replies.push((await ask({ tools })).message);
  }
  return replies;
}

/**
 * Messages in any order. That covers a summary or a failed run (two user messages in a row), a run that ended at a limit
 * or was cancelled (a user message after results), and a call that has no result.
 */
function threads(signed: AssistantMessage[]) {
  const step = fc.oneof(
    fc.record({ said: fc.oneof(words, fc.constant('QUESTION')) }),
    fc.record({ text: words, exchanges: fc.array(exchange, { maxLength: 3 }), wasAsked: fc.boolean() }),
    fc.record({ reply: fc.constantFrom(...signed), endsThinking: fc.boolean() }),
  );
  return fc.array(step, { maxLength: 8 }).map((steps) =>
    steps.flatMap((each, turn): Message[] => {
      if ('said' in each) return [user(each.said)];
      if ('reply' in each) {
        const parts = each.reply.parts.map((part, index) =>
          part.type === 'tool_call' ? { ...part, id: `call_${turn}_${index}` } : part,
        );
        if (each.endsThinking) parts.push(...parts.filter(({ type }) => type === 'reasoning'));
        const results = parts.flatMap((part): Message[] =>
          part.type === 'tool_call' ? [{ role: 'tool', call_id: part.id, parts: [], is_error: false }] : [],
        );
        return [{ role: 'assistant', parts }, ...results];
      }
      const made = each.exchanges.map((entry, index) => ({ ...entry, id: `call_${turn}_${index}` }));
      const calls = made.map(({ id, provider_id, problem, path: [server, tool_name] }) => ({
        type: 'tool_call' as const,
        id,
        provider_id,
        server,
        tool_name,
        problem,
        arguments: {},
      }));
      const results = made.flatMap(({ id, parts, is_error }) =>
        parts ? [{ role: 'tool' as const, call_id: id, parts, is_error }] : [],
      );
      const adjustments = each.wasAsked ? { asked_to_continue: true as const } : undefined;
      return [{ role: 'assistant', parts: [{ type: 'text', text: each.text }, ...calls], adjustments }, ...results];
    }),
  );
}

test('every provider accepts any thread, whichever providers made it, and is sent all that the user said', async () => {
  const anyThread = threads(await signedReplies());
  const offers = fc.constantFrom([], tools, [tool('s/a_b'), { ...tool('other/x'), description: '' }]);
  const variants: [Api, object][] = [
    ['anthropic', { options: { reasoning_effort: 'low' } }],
    ['openai', { name: 'mistral-large-latest' }],
  ];
  for (const [api, setup] of [...ALL.map((api): [Api, object] => [api, {}]), ...variants]) {
    const { ask, lastSent, refusals } = await setUp(api, [OK], setup);
    const accepted = fc.asyncProperty(anyThread, offers, async (messages, offered) => {
      refusals.length = 0;
      await ask({ messages, tools: offered });
      const said = messages.filter((message) => message.role === 'user' && textOf(message.parts) === 'QUESTION');
      expect(lastSent().split('QUESTION').length - 1, api).toBe(said.length);
      expect(refusals, api).toEqual([]);
    });
    await fc.assert(accepted, { seed: SEED, numRuns: 50 });
  }
});
