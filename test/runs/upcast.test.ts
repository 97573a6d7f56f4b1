import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { AssistantMessage } from '../../src/models/messages.js';
import { parseEvents } from '../../src/runs/journal/upcast.js';

const data = fc.dictionary(fc.string(), fc.string(), { noNullPrototype: true });
const signed = fc.record({ provider: fc.constant('anthropic'), data }, { noNullPrototype: true });
const text = fc.string({ unit: 'binary' });
const part = fc.oneof(
  fc.record({ type: fc.constant('text'), text, provider_data: signed }, { requiredKeys: ['type', 'text'] }),
  fc.record({ type: fc.constant('reasoning'), provider_data: signed }),
  fc.record(
    { type: fc.constant('tool_call'), id: fc.uuid(), arguments: data, provider_id: text, provider_data: signed },
    { requiredKeys: ['type', 'id', 'arguments'] },
  ),
);

/** Writes a reply as format 1 did. */
function flatten(parts: any[]) {
  const message = { role: 'assistant', text: '', calls: [] as object[] };
  const blocks = parts.map(({ type, provider_data, ...rest }) => {
    const own = provider_data?.data;
    if (type === 'tool_call') return { call: message.calls.push(rest) - 1, own };
    message.text += rest.text ?? '';
    return { text: rest.text?.length, own };
  });
  return { ...message, native: { provider: 'anthropic', data: blocks } };
}

const upcast = (event: object): any => parseEvents([{ format: 1, data: JSON.stringify(event) }])[0];
const partsOf = (message: object): AssistantMessage['parts'] =>
  upcast({ type: 'message.completed', message }).message.parts;

test("any reply of format 1 reads as its parts, in order and each with its provider's data", () => {
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      expect(partsOf(flatten(parts))).toEqual(parts);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a reply of format 1 with no provider data reads as its text, then its calls', () => {
  const call = { id: 'c', server: 'bank', tool_name: 'charge', arguments: {} };
  expect(partsOf({ text: 'Now.', calls: [call] })).toEqual([
    { type: 'text', text: 'Now.' },
    { type: 'tool_call', ...call },
  ]);
  expect(partsOf({ text: '', calls: [] })).toEqual([]);
});

test('an approval of format 1 reads as a wait, and its expiry as a wait with no answer', () => {
  const head = { at: 1, run: 2, call_id: 'c' };
  expect(upcast({ ...head, type: 'approval.requested', cause: 'gated', expires_at: 9, schema: {} })).toEqual({
    ...head,
    type: 'wait.started',
    kind: 'approval',
    wait_id: 'c',
    wake_at: 9,
    cause: 'gated',
    schema: {},
  });
  const ended = { type: 'wait.ended', at: 1, run: 2, wait_id: 'c' };
  const answer = { decision: 'approve', by: 'ann', arguments: { amount: 1 } };
  expect(upcast({ ...head, type: 'approval.decided', ...answer })).toEqual({
    ...ended,
    answer: { ...answer, format_1: true },
  });
  expect(upcast({ ...head, type: 'approval.decided', decision: 'deny', by: null, reason: 'Late.' })).toEqual(ended);
});
