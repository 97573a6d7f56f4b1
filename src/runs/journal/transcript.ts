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

/** Returns an earlier run as the thread's later runs read it. Without the last note, they would take its request as open. */
export function pastTranscriptOf(run: RunState): JournalMessage[] {
  const status = run.ending?.status;
  if (status !== 'cancelled' && status !== 'failed') return transcriptOf(run);
  const text = `[The request above ${status === 'failed' ? 'failed' : 'was cancelled'} before it was finished. It is not to be continued unless the user asks again.]`;
  return [...transcriptOf(run), { role: 'assistant', parts: [{ type: 'text', text }] }];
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
    const notes = [...editNote(call), ...resolutionNotes(call), ...(call === turn.calls.at(-1) ? turn.notes : [])];
    const parts = [...call.result.parts, ...notes.map((text): TextPart => ({ type: 'text', text: `[${text}]` }))];
    messages.push({ role: 'tool', call_id: call.request.id, parts, is_error: call.result.status !== 'ok' });
  }
  if (turn.rejection !== undefined) messages.push(userMessage(turn.rejection));
  return messages;
}

/** The model's own message may be signed and cannot be changed, so an edit is reported with the result. */
function editNote(call: CallState): string[] {
  const edited = call.arguments !== call.request.arguments && call.arguments;
  return edited ? [`The approver changed the arguments of this call to ${stringifyJson(edited)}`] : [];
}

/** What a person has found out about an unknown call, or about those of the child run that the call started. */
function resolutionNotes({ request, resolution, child }: CallState): string[] {
  if (child) return child.turns.flatMap((turn) => turn.calls.flatMap(resolutionNotes));
  if (!resolution || resolution.outcome === 'repeat_approved') return [];
  const outcome = resolution.outcome === 'ran' ? 'ran, and must not be repeated' : 'did not run';
  const note = resolution.note ? ` Their note: ${resolution.note}` : '';
  return [
    `A person has since confirmed that the call to ${request.tool_name} with the unknown outcome ${outcome}.${note}`,
  ];
}
