// LangChain's messages on one side, the service's own transcript on the other.
import { AIMessage, type BaseMessage, HumanMessage, type MessageContent, ToolMessage } from '@langchain/core/messages';
import type { RunInput } from '../runs/journal/events.js';
import { ServiceError } from '../errors.js';
import { toolAliases } from '../models/tool-calling/aliases.js';
import type { Tool } from '../tools/tool.js';
import {
  type AssistantMessage,
  type ChatMessage,
  type ContentPart,
  type RequestedCall,
  textOf,
} from '../models/messages.js';

/** In `additional_kwargs`: what a provider needs replayed (thinking blocks, signatures) and LangChain has no place for. */
const REPLAY = 'agent_runner';

interface Replay {
  native: AssistantMessage['native'];
  provider_ids: (string | undefined)[];
}

/** The last message is the user's new one. System messages follow the agent's prompt, and the rest are history. */
export function toInput(messages: readonly BaseMessage[], tools: readonly Tool[]): RunInput {
  const isSystem = (message: BaseMessage): boolean => message.type === 'system' || message.type === 'developer';
  const talk = messages.filter((message) => !isSystem(message));
  const last = talk.pop();
  if (last?.type !== 'human') throw new ServiceError('invalid_request', "`messages` must end with a user's message.");
  const byAlias = new Map(toolAliases(tools).map((alias, index) => [alias, tools[index]]));
  const history = talk.flatMap((message, index): ChatMessage[] => {
    if (ToolMessage.isInstance(message)) return [];
    if (!AIMessage.isInstance(message)) return [{ role: 'user', text: wordsOf(message) }];
    const assistant = toAssistant(message, byAlias);
    const after = talk.slice(index + 1);
    return [assistant, ...assistant.calls.map((call) => resultOf(call, after))];
  });
  return {
    message: wordsOf(last),
    history,
    instructions: messages.filter(isSystem).map(wordsOf).join('\n\n') || undefined,
  };
}

export function fromTranscript(transcript: readonly ChatMessage[], tools: readonly Tool[]): BaseMessage[] {
  const aliases = toolAliases(tools);
  const names = new Map<string, string>();
  return transcript.map((message) => {
    if (message.role === 'user') return new HumanMessage(message.text);
    if (message.role === 'tool') {
      const { call_id, parts, is_error } = message;
      return new ToolMessage({
        tool_call_id: call_id,
        name: names.get(call_id),
        content: contentOf(parts),
        status: is_error ? 'error' : 'success',
      });
    }
    const tool_calls = message.calls.map(({ id, server, tool_name, arguments: args }) => {
      const name = aliases[tools.findIndex((tool) => tool.server === server && tool.name === tool_name)] ?? tool_name;
      names.set(id, name);
      return { type: 'tool_call' as const, id, name, args };
    });
    const replay: Replay = { native: message.native, provider_ids: message.calls.map((call) => call.provider_id) };
    return new AIMessage({ content: message.text, tool_calls, additional_kwargs: { [REPLAY]: replay } });
  });
}

/** Plain text, unless there is an image or a sound. */
export function contentOf(parts: readonly ContentPart[]): MessageContent {
  if (parts.every(({ type }) => type === 'text')) return textOf(parts);
  return parts.map((part) =>
    part.type === 'text' ? part : { type: part.type, data: part.data, mimeType: part.mime_type },
  );
}

function toAssistant(message: AIMessage, byAlias: ReadonlyMap<string, Tool | undefined>): AssistantMessage {
  const replay = message.additional_kwargs[REPLAY] as Replay | undefined;
  const calls = (message.tool_calls ?? []).map(({ id = crypto.randomUUID(), name, args }, index): RequestedCall => {
    const tool = byAlias.get(name);
    return {
      id,
      provider_id: replay?.provider_ids[index] ?? undefined,
      server: tool?.server ?? '',
      tool_name: tool?.name ?? name,
      arguments: args,
    };
  });
  return { role: 'assistant', text: message.text, calls, native: replay?.native };
}

/** Providers refuse a call with no result, which an aborted or hand-written history can hold. */
function resultOf({ id }: RequestedCall, after: readonly BaseMessage[]): ChatMessage {
  const result = after.find(
    (message): message is ToolMessage => ToolMessage.isInstance(message) && message.tool_call_id === id,
  );
  if (!result)
    return {
      role: 'tool',
      call_id: id,
      is_error: true,
      parts: [{ type: 'text', text: 'The outcome of this call is unknown.' }],
    };
  const blocks = typeof result.content === 'string' ? [] : result.content;
  const media = blocks.flatMap(({ type, data, mimeType }): ContentPart[] =>
    (type === 'image' || type === 'audio') && typeof data === 'string' && typeof mimeType === 'string'
      ? [{ type, data, mime_type: mimeType }]
      : [],
  );
  const text: ContentPart[] =
    result.text === '' && media.length > 0 ? [] : [{ type: 'text', text: result.text || '(no content)' }];
  return { role: 'tool', call_id: id, is_error: result.status === 'error', parts: [...text, ...media] };
}

/** An image that was silently dropped would get a confident answer about nothing. */
function wordsOf(message: BaseMessage): string {
  const other = typeof message.content === 'string' ? undefined : message.content.find(({ type }) => type !== 'text');
  if (other)
    throw new ServiceError('invalid_request', `A user's message can hold only text, but one holds '${other.type}'.`);
  return message.text;
}
