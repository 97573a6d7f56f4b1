// Converts between LangChain's messages and the service's own.
import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  type MessageContent,
  ToolMessage,
  type UsageMetadata,
} from '@langchain/core/messages';
import { ServiceError } from '../errors.js';
import {
  type AssistantMessage,
  assistantText,
  type ContentPart,
  type Message,
  textOf,
  type ToolCallPart,
  toolCallsOf,
  userMessage,
  type Usage,
} from '../models/messages.js';
import { toolAliases } from '../models/aliases.js';
import type { InlineAttachment } from '../runs/attachments/check.js';
import type { RunInput } from '../runs/journal/events.js';
import type { RunTree } from '../runs/journal/tree.js';
import { type AssistantMessageV1, upcastAssistantMessage } from '../runs/journal/upcast.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Tool } from '../tools/tool.js';

/** The key in `additional_kwargs` for what LangChain has no place for, such as thinking blocks and signatures. */
const REPLAY = 'agent_runner';

/** Programs store these messages, so the form that format 1 used (`native` and `provider_ids`) is still read. */
interface Replay {
  parts?: AssistantMessage['parts'];
  adjustments?: AssistantMessage['adjustments'];
  native?: AssistantMessageV1['native'];
  provider_ids?: (string | null | undefined)[];
}

/** The last message is the user's new one. System messages follow the agent's prompt, and the rest are history. */
export function toRunInput(messages: readonly BaseMessage[], tools: readonly Tool[]): RunInput<InlineAttachment> {
  const isSystem = (message: BaseMessage): boolean => message.type === 'system' || message.type === 'developer';
  const conversation = messages.filter((message) => !isSystem(message));
  const last = conversation.pop();
  if (last?.type !== 'human') throw new ServiceError('invalid_request', "`messages` must end with a user's message.");
  const byAlias = new Map(toolAliases(tools).map((alias, index) => [alias, tools[index]]));
  const history = conversation.flatMap((message, index): NonNullable<RunInput<InlineAttachment>['history']> => {
    if (ToolMessage.isInstance(message)) return [];
    if (!AIMessage.isInstance(message)) return [{ ...userMessage(message.text), attachments: attachmentsIn(message) }];
    const assistant = toAssistant(message, byAlias);
    const later = conversation.slice(index + 1);
    return [assistant, ...toolCallsOf(assistant).map((call) => resultOf(call, later))];
  });
  const instructions = messages.filter(isSystem).map(requireText).join('\n\n') || undefined;
  return { message: last.text, attachments: attachmentsIn(last), history, instructions };
}

/** Converts the messages of one step. If the run has ended, the last of them gets its outcome as `response_metadata`. */
export function toLangChain(messages: readonly Message[], tree: RunTree, tools: readonly Tool[]): BaseMessage[] {
  const aliases = toolAliases(tools);
  const nameOf = ({ server, tool_name }: ToolCallPart): string =>
    aliases[tools.findIndex((tool) => tool.server === server && tool.name === tool_name)] ?? tool_name;
  const converted = messages.map((message): BaseMessage => {
    // LangGraph would assign an id only when the run has ended, after the steps have been streamed without one.
    const id = crypto.randomUUID();
    if (message.role === 'user') return new HumanMessage({ id, content: textOf(message.parts) });
    if (message.role === 'tool') {
      return new ToolMessage({
        id,
        tool_call_id: message.call_id,
        name: nameOf(tree.call(message.call_id).request),
        content: contentOf(message.parts),
        status: message.is_error ? 'error' : 'success',
      });
    }
    const { parts, adjustments } = message;
    return new AIMessage({
      id,
      content: assistantText(message),
      tool_calls: toolCallsOf(message).map((call) => ({
        type: 'tool_call',
        id: call.id,
        name: nameOf(call),
        args: call.arguments,
      })),
      usage_metadata: takeUsage(tree),
      additional_kwargs: { [REPLAY]: { parts, ...(adjustments && { adjustments }) } satisfies Replay },
    });
  });
  const { ending, start, total, warnings } = tree.root;
  const { usage } = total;
  const last = converted.at(-1);
  if (last && ending?.status === 'completed') {
    const { stop_reason, output } = ending;
    last.response_metadata = {
      stop_reason,
      ...('output' in ending && { output }),
      model: start.model,
      usage,
      cost_usd: total.cost_usd,
      warnings,
    };
  }
  return converted;
}

const reportedUsage = new WeakMap<RunTree, Required<Usage>>();

/** Returns what the run has used since its previous reply, so that the replies' counts add up to the run's. */
function takeUsage(tree: RunTree): UsageMetadata {
  const now = { ...tree.root.total.usage };
  const before = reportedUsage.get(tree);
  reportedUsage.set(tree, now);
  const used = (key: keyof Usage): number => now[key] - (before?.[key] ?? 0);
  return {
    input_tokens: used('input_tokens'),
    output_tokens: used('output_tokens'),
    total_tokens: used('input_tokens') + used('output_tokens'),
    input_token_details: { cache_read: used('cached_input_tokens'), cache_creation: used('cache_write_tokens') },
    output_token_details: { reasoning: used('reasoning_tokens') },
  };
}

/** Returns plain text, unless there is an image or audio. */
export function contentOf(parts: readonly ContentPart[]): MessageContent {
  if (parts.every(({ type }) => type === 'text')) return textOf(parts);
  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'text', text: part.text }
      : { type: part.type, data: part.data, mimeType: part.mime_type },
  );
}

/** The program may have edited the message, so its text and calls take precedence over the parts that came with it. */
function toAssistant(message: AIMessage, byAlias: ReadonlyMap<string, Tool | undefined>): AssistantMessage {
  const { text } = message;
  const { parts, adjustments, native, provider_ids } = (message.additional_kwargs[REPLAY] ?? {}) as Replay;
  const calls = (message.tool_calls ?? []).map(({ id = crypto.randomUUID(), name, args }, index) => {
    const tool = byAlias.get(name);
    const provider_id = provider_ids?.[index] ?? undefined;
    const earlier = parts?.find((part): part is ToolCallPart => part.type === 'tool_call' && part.id === id);
    return { provider_id, ...earlier, id, server: tool?.server ?? '', tool_name: tool?.name ?? name, arguments: args };
  });
  const original: AssistantMessage = { role: 'assistant', parts: parts ?? [] };
  if (parts && assistantText(original) === text && toolCallsOf(original).length === calls.length) {
    let next = 0;
    const edited = parts.map((part) => (part.type === 'tool_call' ? { ...part, ...calls[next++] } : part));
    return { role: 'assistant', parts: edited, adjustments };
  }
  const flat = upcastAssistantMessage({ role: 'assistant', text, calls, native });
  const reasoning = original.parts.filter((part) => part.type === 'reasoning');
  return { role: 'assistant', parts: [...reasoning, ...flat.parts], adjustments };
}

/** Providers refuse a call that has no result, which an aborted or hand-written history can contain. */
function resultOf({ id }: ToolCallPart, later: readonly BaseMessage[]): Message {
  const result = later.find(
    (message): message is ToolMessage => ToolMessage.isInstance(message) && message.tool_call_id === id,
  );
  if (!result) {
    const parts: ContentPart[] = [{ type: 'text', text: 'The outcome of this call is unknown.' }];
    return { role: 'tool', call_id: id, is_error: true, parts };
  }
  const blocks = typeof result.content === 'string' ? [] : result.content;
  // Blocks keep their places, by which a later message names the media that a model refused.
  const parts = blocks.flatMap(({ type, text, data, mimeType }): ContentPart[] => {
    if (type === 'text' && typeof text === 'string') return [{ type, text }];
    const isMedia = (type === 'image' || type === 'audio') && typeof data === 'string' && typeof mimeType === 'string';
    return isMedia ? [{ type, data, mime_type: mimeType }] : [];
  });
  const asText: ContentPart[] = [{ type: 'text', text: result.text || '(no content)' }];
  const hasMedia = parts.some(({ type }) => type !== 'text');
  return { role: 'tool', call_id: id, is_error: result.status === 'error', parts: hasMedia ? parts : asText };
}

/** Reads LangChain's standard blocks, in their current and earlier spellings, and OpenAI's `image_url` and `file`. */
function attachmentsIn({ content }: BaseMessage): InlineAttachment[] | undefined {
  const blocks = typeof content === 'string' ? [] : content.filter(({ type }) => type !== 'text');
  if (blocks.length === 0) return undefined;
  return blocks.map((block) => {
    const nested = [block.metadata, block.image_url, block.file].filter(isJsonObject);
    const fields = Object.assign({}, ...nested, block) as JsonObject;
    const pick = (...keys: string[]): string | undefined =>
      keys.map((key) => fields[key]).find((value) => typeof value === 'string');
    const text = pick('text');
    const bytes = block.data instanceof Uint8Array ? block.data : text && Buffer.from(text);
    const data = bytes ? Buffer.from(bytes).toString('base64') : pick('data', 'url', 'image_url', 'file_data');
    if (data !== undefined) {
      return { name: pick('filename', 'name', 'title'), media_type: pick('mimeType', 'mime_type'), data };
    }
    throw new ServiceError('invalid_request', `A user's message holds a block of type '${block.type}' with no data.`);
  });
}

/** Refuses other content, because the model would answer confidently about an image that had been dropped silently. */
function requireText(message: BaseMessage): string {
  const other = typeof message.content === 'string' ? undefined : message.content.find(({ type }) => type !== 'text');
  if (!other) return message.text;
  throw new ServiceError('invalid_request', `A system message can hold only text, but one holds '${other.type}'.`);
}
