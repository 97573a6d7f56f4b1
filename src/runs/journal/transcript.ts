import type { ChatMessage, ContentPart } from '../../models/messages.js';
import type { RunInput } from './events.js';
import type { CallState, RunState, Turn } from './state.js';

/** A run as a model reads it. Each call has exactly one result, but for those of a turn that is still under way. */
export function transcriptOf(run: RunState): ChatMessage[] {
  return [{ role: 'user', text: promptOf(run.start) }, ...run.turns.flatMap(messagesOf)];
}

function promptOf({ message, context }: RunInput): string {
  if (!context || Object.keys(context).length === 0) return message;
  // The escape is plain JSON, and keeps the data from closing its own block.
  return `${message}\n\n<context>${JSON.stringify(context).replaceAll('</', '<\\/')}</context>`;
}

function messagesOf(turn: Turn): ChatMessage[] {
  const messages: ChatMessage[] = [turn.message];
  for (const call of turn.calls) {
    if (!call.result) continue;
    const remarks = [...editOf(call), ...(call === turn.calls.at(-1) ? turn.notices : [])];
    const parts = [...call.result.parts, ...remarks.map((text): ContentPart => ({ type: 'text', text: `[${text}]` }))];
    messages.push({ role: 'tool', call_id: call.request.id, parts, is_error: call.result.status !== 'ok' });
  }
  if (turn.rejection !== undefined) messages.push({ role: 'user', text: turn.rejection });
  return messages;
}

/** The model's own message may be signed, so an edit is told beside the result. */
function editOf(call: CallState): string[] {
  const edited = call.approval?.decided?.arguments;
  return edited ? [`The approver changed the arguments of this call to ${JSON.stringify(edited)}`] : [];
}
