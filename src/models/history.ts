import {
  type AssistantMessage,
  type ChatMessage,
  type ContentPart,
  type RequestedCall,
  textOf,
  type ToolMessage,
} from './messages.js';
import type { Piece, Slot, Turn, WireCall } from './dialects/dialect.js';
import { absentToolAlias } from './tool-calling/aliases.js';
import type { ToolSet } from './tool-calling/tool-set.js';

interface Replay {
  tools: ToolSet;
  /** Only blocks stored under this name are replayed. */
  nativeName?: string;
  /** The MIME types that the model is shown. Other media become placeholders. */
  media?: RegExp;
  callId: RegExp;
}

const NO_RESULT: Pick<ToolMessage, 'parts' | 'is_error'> = {
  parts: [{ type: 'text', text: 'No result was recorded. The outcome of this call is unknown: it may have run.' }],
  is_error: true,
};

/**
 * A transcript as turns that any provider accepts: the first is the user's, the last awaits a reply, none is blank, and
 * each call has a legal name, an id of its own and one result.
 */
export function turnsOf(messages: readonly ChatMessage[], replay: Replay): Turn[] {
  const results = new Map<string, ToolMessage>();
  for (const message of messages) if (message.role === 'tool') results.set(message.call_id, message);

  const turns: Turn[] = [];
  const usedIds = new Set<string>();
  for (const message of messages) {
    if (message.role === 'user') addUser(turns, message.text.trim() === '' ? '(empty message)' : message.text);
    if (message.role !== 'assistant') continue;
    const calls = message.calls.map((call) => wireCall(call, results.get(call.id) ?? NO_RESULT, usedIds, replay));
    if (calls.length > 0 && replay.tools.byAlias.size === 0) addCallsAsText(turns, message.text, calls);
    else if (calls.length > 0 || message.text.trim() !== '') {
      addAssistant(turns, { text: message.text, calls, pieces: piecesOf(message, calls, replay) });
    }
  }
  if (!awaitsReply(turns)) addUser(turns, 'Continue.');
  return turns;
}

function awaitsReply(turns: Turn[]): boolean {
  const last = turns.at(-1);
  return last !== undefined && (last.role === 'user' || last.calls.length > 0);
}

/** Many chat templates insist that roles alternate. */
function addUser(turns: Turn[], text: string): void {
  const last = turns.at(-1);
  if (last?.role === 'user') last.text += `\n\n${text}`;
  else turns.push({ role: 'user', text });
}

function addAssistant(turns: Turn[], turn: { text: string; calls: WireCall[]; pieces: Piece[] }): void {
  if (!awaitsReply(turns)) addUser(turns, 'Continue.');
  turns.push({ role: 'assistant', ...turn });
}

/** Without tools, some providers refuse tool messages, and a model that takes no tools is never shown them. */
function addCallsAsText(turns: Turn[], said: string, calls: WireCall[]): void {
  const made = calls.map((call) => `[Called ${call.name} with ${JSON.stringify(call.arguments)}]`);
  const text = [said, ...made].join('\n').trim();
  addAssistant(turns, { text, calls: [], pieces: [{ text }] });
  for (const call of calls) addUser(turns, `[${call.failed ? 'Error' : 'Result'} from ${call.name}]\n${call.result}`);
}

function wireCall(call: RequestedCall, result: typeof NO_RESULT, usedIds: Set<string>, replay: Replay): WireCall {
  const { provider_id: given, server, tool_name: name } = call;
  // Some servers take only ids of their own making, so theirs is kept where it can be.
  const id = given !== undefined && replay.callId.test(given) && !usedIds.has(given) ? given : call.id;
  usedIds.add(id);
  const offered = replay.tools.byPath.get(`${server}/${name}`);
  const isShown = (part: ContentPart): boolean => part.type !== 'text' && (replay.media?.test(part.mime_type) ?? false);
  const text = textOf(result.parts);
  return {
    id,
    hasProviderId: id === given,
    name: offered?.alias ?? absentToolAlias({ server, name }, replay.tools.byAlias),
    arguments: offered?.parameters.toModel(call.arguments) ?? call.arguments,
    result: text.trim() === '' ? '(no output)' : text,
    media: result.parts.filter((part) => part.type !== 'text').filter(isShown),
    failed: result.is_error,
  };
}

/** Puts the text and the calls back among the provider's own blocks, in the order in which they came. */
function piecesOf({ text, native }: AssistantMessage, calls: WireCall[], { nativeName }: Replay): Piece[] {
  if (!native || native.provider !== nativeName)
    return [...(text ? [{ text }] : []), ...calls.map((call) => ({ call }))];
  const slots = native.data as Slot[];
  const lastText = slots.findLast((slot) => slot.text !== undefined);
  let from = 0;
  return slots.map((slot): Piece => {
    const { own } = slot;
    if (slot.text === undefined) return { own, call: slot.call === undefined ? undefined : calls[slot.call] };
    const start = from;
    from += slot.text;
    // Redaction may have changed the text's length since.
    return { own, text: text.slice(start, slot === lastText ? undefined : from) };
  });
}
