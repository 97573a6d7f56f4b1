import {
  type AssistantMessage,
  type Message,
  type ContentPart,
  type ToolCallPart,
  assistantText,
  textOf,
  type ToolMessage,
} from './messages.js';
import type { Turn, WireCall } from './dialects/dialect.js';
import { absentToolAlias } from './tool-calling/aliases.js';
import type { ToolSet } from './tool-calling/tool-set.js';

type AssistantTurn = Extract<Turn, { role: 'assistant' }>;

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
export function turnsOf(messages: readonly Message[], replay: Replay): Turn[] {
  const results = new Map<string, ToolMessage>();
  for (const message of messages) if (message.role === 'tool') results.set(message.call_id, message);

  const turns: Turn[] = [];
  const usedIds = new Set<string>();
  for (const message of messages) {
    if (message.role === 'user') {
      const text = textOf(message.parts);
      addUser(turns, text.trim() === '' ? '(empty message)' : text);
    }
    if (message.role !== 'assistant') continue;
    const turn = assistantTurn(message, replay.nativeName, (call) =>
      wireCall(call, results.get(call.id) ?? NO_RESULT, usedIds, replay),
    );
    if (turn.calls.length > 0 && replay.tools.byAlias.size === 0) addCallsAsText(turns, turn.text, turn.calls);
    else if (turn.calls.length > 0 || turn.text.trim() !== '') addAssistant(turns, turn);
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

function addAssistant(turns: Turn[], turn: AssistantTurn): void {
  if (!awaitsReply(turns)) addUser(turns, 'Continue.');
  turns.push(turn);
}

/** Without tools, some providers refuse tool messages, and a model that takes no tools is never shown them. */
function addCallsAsText(turns: Turn[], said: string, calls: WireCall[]): void {
  const made = calls.map((call) => `[Called ${call.name} with ${JSON.stringify(call.arguments)}]`);
  const text = [said, ...made].join('\n').trim();
  addAssistant(turns, { role: 'assistant', text, calls: [], parts: [{ type: 'text', text }] });
  for (const call of calls) addUser(turns, `[${call.failed ? 'Error' : 'Result'} from ${call.name}]\n${call.result}`);
}

function wireCall(call: ToolCallPart, result: typeof NO_RESULT, usedIds: Set<string>, replay: Replay): WireCall {
  const { provider_id: given, server, tool_name: name } = call;
  // Some servers take only ids of their own making, so theirs is kept where it can be.
  const id = given !== undefined && replay.callId.test(given) && !usedIds.has(given) ? given : call.id;
  usedIds.add(id);
  const offered = replay.tools.byPath.get(`${server}/${name}`);
  const isShown = (part: ContentPart): boolean => part.type !== 'text' && (replay.media?.test(part.mime_type) ?? false);
  const text = textOf(result.parts);
  return {
    type: 'tool_call',
    id,
    hasProviderId: id === given,
    name: offered?.alias ?? absentToolAlias({ server, name }, replay.tools.byAlias),
    arguments: offered?.parameters.toModel(call.arguments) ?? call.arguments,
    result: text.trim() === '' ? '(no output)' : text,
    media: result.parts.filter((part) => part.type !== 'text').filter(isShown),
    failed: result.is_error,
    provider_data: call.provider_data?.provider === replay.nativeName ? call.provider_data : undefined,
  };
}

/** A message keeps its order and its provider data only for the provider that wrote it. Others get its text, then its calls. */
function assistantTurn(
  message: AssistantMessage,
  provider: string | undefined,
  convert: (call: ToolCallPart) => WireCall,
): AssistantTurn {
  const text = assistantText(message);
  const parts = message.parts.map((part) => (part.type === 'tool_call' ? convert(part) : part));
  const calls = parts.filter((part) => part.type === 'tool_call');
  const isOwn = provider !== undefined && parts.some((part) => part.provider_data?.provider === provider);
  if (isOwn) return { role: 'assistant', text, calls, parts };
  return { role: 'assistant', text, calls, parts: text ? [{ type: 'text', text }, ...calls] : calls };
}
