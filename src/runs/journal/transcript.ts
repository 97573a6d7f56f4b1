// A run as the list of messages that a model reads.
import { stringifyJson } from '../../lib/json.js';
import { type ContentPart, type Message, type TextPart, textOf, userMessage } from '../../models/messages.js';
import { escapeTags } from '../../models/tags.js';
import { decodeText } from '../attachments/file-types.js';
import type { JournalMedia, RunInput, StoredAttachment } from './events.js';
import type { CallState, RunState, TurnState } from './state.js';

export type JournalMessage = Message<JournalMedia>;

/** An earlier run of the thread. */
export interface PastTurn {
  turn: number;
  messages: readonly JournalMessage[];
}

/** Each call is followed by exactly one result, unless its turn is still in progress. */
export function transcriptOf(run: RunState): JournalMessage[] {
  return [promptOf(run.start), ...run.turns.flatMap(messagesOf)];
}

/** Returns an earlier run as the thread's later runs read it. Without the last note, they would take its request as open. */
export function pastTranscriptOf(run: RunState): JournalMessage[] {
  const status = run.ending?.status;
  if (status !== 'cancelled' && status !== 'failed') return transcriptOf(run);
  const text = `[The request above ${status === 'failed' ? 'failed' : 'was cancelled'} before it was finished. It is not to be continued unless the user asks again.]`;
  // Attachments that the model refused would make the thread's next request fail too.
  const wasRefused = run.ending?.status === 'failed' && run.ending.error.code === 'attachment_refused';
  const shown = wasRefused ? { ...run, start: { ...run.start, attachments: undefined } } : run;
  return [...transcriptOf(shown), { role: 'assistant', parts: [{ type: 'text', text }] }];
}

/** Returns the messages of a client that keeps its own history. */
export function historyOf({ history = [] }: RunInput): JournalMessage[] {
  return history.map((each) =>
    each.role === 'user' ? promptOf({ message: textOf(each.parts), attachments: each.attachments }) : each,
  );
}

/** The attachments come first, each inside a tag, and then the message and its context as one last part. */
function promptOf({ message, attachments, context }: RunInput): JournalMessage {
  let text = escapeTags(message);
  if (context && Object.keys(context).length > 0) {
    // The escape is valid JSON, and stops the data from closing its own tag.
    text += `\n\n<context>${stringifyJson(context).replaceAll('</', '<\\/')}</context>`;
  }
  if (!attachments) return userMessage(text);
  const tagged = attachments.flatMap((part): ContentPart<JournalMedia>[] => [
    { type: 'text', text: `<attachment name=${JSON.stringify(escapeTags(part.name))} type="${part.mime_type}">` },
    part,
    { type: 'text', text: '</attachment>' },
  ]);
  return { role: 'user', parts: [...tagged, { type: 'text', text }] };
}

/** Returns what stands inside an attachment's tag, once its bytes are loaded. */
export function attachmentPart({ type, mime_type, blob, decoded }: StoredAttachment, bytes: Buffer): ContentPart {
  if (!decoded) return { type, mime_type, data: bytes.toString('base64'), key: blob };
  return { type: 'text', text: escapeTags(decodeText(bytes, decoded.charset).replace(/\r\n?/g, '\n')) };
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
