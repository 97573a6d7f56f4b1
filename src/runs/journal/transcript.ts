// A run as the list of messages that a model reads.
import { stringifyJson } from '../../lib/json.js';
import { type Message, type TextPart, userMessage } from '../../models/messages.js';
import type { JournalMedia, RunInput } from './events.js';
import type { CallState, RunState, TurnState } from './state.js';

export type JournalMessage = Message<JournalMedia>;

/** An earlier run of the thread. */
export interface PastTurn {
  turn: number;
  messages: readonly JournalMessage[];
}

/** Each call is followed by exactly one result, unless its turn is still in progress. */
export function transcriptOf(run: RunState): JournalMessage[] {
  return [userMessage(promptOf(run.start)), ...run.turns.flatMap(messagesOf)];
}

function promptOf({ message, context }: RunInput): string {
  if (!context || Object.keys(context).length === 0) return message;
  // The escape is valid JSON, and stops the data from closing its own tag.
  return `${message}\n\n<context>${stringifyJson(context).replaceAll('</', '<\\/')}</context>`;
}

function messagesOf(turn: TurnState): JournalMessage[] {
  const messages: JournalMessage[] = [turn.message];
  for (const call of turn.calls) {
    if (!call.result) continue;
    const notes = [...editNote(call), ...(call === turn.calls.at(-1) ? turn.notes : [])];
    const parts = [...call.result.parts, ...notes.map((text): TextPart => ({ type: 'text', text: `[${text}]` }))];
    messages.push({ role: 'tool', call_id: call.request.id, parts, is_error: call.result.status !== 'ok' });
  }
  if (turn.rejection !== undefined) messages.push(userMessage(turn.rejection));
  return messages;
}

/** The model's own message may be signed and cannot be changed, so an edit is reported with the result. */
function editNote(call: CallState): string[] {
  const edited = call.decided?.arguments;
  return edited ? [`The approver changed the arguments of this call to ${stringifyJson(edited)}`] : [];
}
