import { stringifyJson } from '../lib/json.js';
import { absentToolAlias } from './aliases.js';
import { mediaKey, withActualType } from './media.js';
import type { AssistantMessage, ContentPart, MediaPart, Message, ToolCallPart, ToolMessage } from './messages.js';
import { assistantText, textOf, userMessage } from './messages.js';
import type { AssistantTurn, PastCall, PromptTurn, ProviderAdapter } from './providers/adapter.js';
import { takesAttachment } from './providers/adapter.js';
import { escapeTags } from './tags.js';
import type { ToolSet } from './tool-set.js';

/** What the request may contain. Other providers' data is dropped, and other media become placeholders. */
interface HistoryRules extends Pick<ProviderAdapter, 'media' | 'takesPdf' | 'callId'> {
  tools: ToolSet;
  provider?: string;
  /** The `mediaKey` of each part that the model has refused. */
  refusedMedia: ReadonlySet<string>;
  /** Ends the turns with a request to go on. */
  askToContinue: boolean;
}

const CONTINUE = 'Continue.';
const REFUSED_MEDIA = '(not shown: the model provider refused it)';
const UNREADABLE_MEDIA = '(not shown: this model does not read this type)';

const NO_RESULT: Pick<ToolMessage, 'parts' | 'is_error'> = {
  parts: [{ type: 'text', text: 'No result was recorded. The outcome of this call is unknown: it may have run.' }],
  is_error: true,
};

/**
 * Converts messages to turns that any provider accepts: the first is the user's, the last awaits a reply, none is
 * blank, and each call has a valid name, a unique id and one result.
 */
export function turnsOf(messages: readonly Message[], rules: HistoryRules): PromptTurn[] {
  const results = new Map<string, ToolMessage>();
  for (const message of messages) if (message.role === 'tool') results.set(message.call_id, message);
  const usedIds = new Set<string>();
  const firstFresh = messages.findLastIndex(
    (message) => message.role === 'assistant' && message.adjustments?.stale_provider_data === (rules.provider ?? ''),
  );

  const turns: PromptTurn[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'user') {
      const parts = message.parts.map((part) => (part.type === 'text' ? part : shownAttachment(part, rules)));
      const text = textOf(parts);
      const hasMedia = parts.some((part) => part.type !== 'text');
      addUser(turns, text.trim() === '' ? '(empty message)' : text, hasMedia ? parts : undefined);
    } else if (message.role === 'assistant') {
      const provider = index < firstFresh ? undefined : rules.provider;
      const turn = assistantTurn(message, provider, (call) =>
        pastCall(call, results.get(call.id) ?? NO_RESULT, usedIds, { ...rules, provider }),
      );
      if (message.adjustments?.asked_to_continue) addUser(turns, CONTINUE);
      if (turn.calls.length > 0 && rules.tools.byAlias.size === 0) addCallsAsText(turns, turn);
      else if (turn.calls.length > 0 || turn.text.trim() !== '') addAssistant(turns, turn);
    }
  }
  if (rules.askToContinue || !awaitsReply(turns)) addUser(turns, CONTINUE);
  return turns;
}

function awaitsReply(turns: PromptTurn[]): boolean {
  const last = turns.at(-1);
  return last !== undefined && (last.role === 'user' || last.calls.length > 0);
}

/** Merges consecutive user messages, because many chat templates require the roles to alternate. */
function addUser(turns: PromptTurn[], text: string, parts?: ContentPart[]): void {
  const last = turns.at(-1);
  if (last?.role !== 'user') return void turns.push({ role: 'user', text, parts: parts && joinTexts(parts) });
  if (last.parts ?? parts) {
    last.parts = joinTexts([...(last.parts ?? userMessage(last.text).parts), ...(parts ?? userMessage(text).parts)]);
  }
  last.text += `\n\n${text}`;
}

function joinTexts(parts: readonly ContentPart[]): ContentPart[] {
  const joined: ContentPart[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (part.type === 'text' && last?.type === 'text') last.text += `\n${part.text}`;
    else if (part.type !== 'text' || part.text.trim() !== '') joined.push({ ...part });
  }
  return joined;
}

function shownAttachment(part: MediaPart, rules: HistoryRules): ContentPart {
  const isRefused = rules.refusedMedia.has(part.key ?? '');
  if (!isRefused && takesAttachment(rules, part.mime_type)) return part;
  return { type: 'text', text: `${textOf([part])} ${isRefused ? REFUSED_MEDIA : UNREADABLE_MEDIA}` };
}

function addAssistant(turns: PromptTurn[], turn: AssistantTurn): void {
  if (!awaitsReply(turns)) addUser(turns, CONTINUE);
  turns.push(turn);
}

/** In a request without tools, some providers refuse tool messages, and some models are never shown them. */
function addCallsAsText(turns: PromptTurn[], turn: AssistantTurn): void {
  const { calls } = turn;
  const described = calls.map((call) => `[Called ${call.name} with ${stringifyJson(call.arguments)}]`);
  const text = [turn.text, ...described].join('\n').trim();
  addAssistant(turns, { role: 'assistant', text, calls: [], parts: [{ type: 'text', text }] });
  for (const { failed, name, result } of calls) {
    addUser(turns, `[${failed ? 'Error' : 'Result'} from ${name}]\n${escapeTags(result)}`);
  }
}

/** A message with this provider's data keeps its parts in order. Any other is sent as its text, then its calls. */
function assistantTurn(
  message: AssistantMessage,
  provider: string | undefined,
  withResult: (call: ToolCallPart) => PastCall,
): AssistantTurn {
  const text = assistantText(message);
  const parts = message.parts.map((part) => (part.type === 'tool_call' ? withResult(part) : part));
  const calls = parts.filter((part) => part.type === 'tool_call');
  const hasOwnData = provider !== undefined && parts.some((part) => part.provider_data?.provider === provider);
  if (hasOwnData) return { role: 'assistant', text, calls, parts };
  return { role: 'assistant', text, calls, parts: text ? [{ type: 'text', text }, ...calls] : calls };
}

function pastCall(call: ToolCallPart, result: typeof NO_RESULT, usedIds: Set<string>, rules: HistoryRules): PastCall {
  const { provider_id: providerId, server, tool_name: name, provider_data } = call;
  // Some servers accept only ids that they generated, so the provider's id is kept where possible.
  const id =
    providerId !== undefined && rules.callId.test(providerId) && !usedIds.has(providerId) ? providerId : call.id;
  usedIds.add(id);
  const tool = rules.tools.byPath.get(`${server}/${name}`);
  const media: MediaPart[] = [];
  const lines = result.parts.map((part, index) => {
    if (part.type === 'text') return part.text;
    if (rules.refusedMedia.has(mediaKey(call.id, index))) return `${textOf([part])} ${REFUSED_MEDIA}`;
    const actual = withActualType(part);
    if (rules.media?.test(actual.mime_type)) media.push(actual);
    return textOf([part]);
  });
  const text = lines.join('\n');
  return {
    type: 'tool_call',
    id,
    hasProviderId: id === providerId,
    name: tool?.alias ?? absentToolAlias({ server, name }, rules.tools.byAlias),
    arguments: tool?.parameters.toModel(call.arguments) ?? call.arguments,
    result: text.trim() === '' ? '(no output)' : text,
    media,
    failed: result.is_error,
    provider_data: provider_data?.provider === rules.provider ? provider_data : undefined,
  };
}
