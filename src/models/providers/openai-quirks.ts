// Where the servers that implement Chat Completions differ in what they accept.
import { createHash } from 'node:crypto';
import type OpenAI from 'openai';
import type { JsonObject } from '../../schemas/json.js';
import { PLACEHOLDER_SIGNATURE } from './adapter.js';
import type { Endpoint } from './endpoint.js';
import type { ProviderFailure } from './failure.js';

type CacheMark = { cache_control?: { type: 'ephemeral' } };
type ToolCall = OpenAI.ChatCompletionMessageFunctionToolCall & { extra_content?: unknown };

/** The fields in which servers return a model's thinking, and expect it back. */
export interface Thinking {
  /** DeepSeek, Kimi, xAI, llama.cpp and LiteLLM. */
  reasoning_content?: string;
  /** vLLM, Groq, OpenRouter and Ollama. */
  reasoning?: string;
  /** OpenRouter. */
  reasoning_details?: JsonObject[];
  /** LiteLLM. */
  thinking_blocks?: JsonObject[];
  /** Gemini. */
  extra_content?: unknown;
}

export type ChatMessage =
  | (Omit<OpenAI.ChatCompletionAssistantMessageParam, 'tool_calls'> & Thinking & { tool_calls?: ToolCall[] })
  | (OpenAI.ChatCompletionToolMessageParam & CacheMark)
  | { role: 'user'; content: string | (OpenAI.ChatCompletionContentPart & CacheMark)[] }
  | { role: 'system'; content: string | (OpenAI.ChatCompletionContentPartText & CacheMark)[] };

export interface ChatRequest extends Omit<OpenAI.ChatCompletionCreateParams, 'messages'> {
  messages: ChatMessage[];
  reasoning?: { effort: string };
  thinking?: { type: 'enabled' | 'disabled' };
}

export interface Quirk {
  /** Matches `<host> <model>`. The model's name counts as well as the host, because gateways pass a refusal on. */
  known?: RegExp;
  /** Matches the server's refusal, for an address and a name that say nothing, such as a gateway's alias. */
  refusal?: RegExp;
  apply(request: ChatRequest): void;
}

const MISTRAL = /(?:mis|mix|codes|devs|magis|minis|pix|vox)tral/i;

/** DeepSeek and Kimi refuse a turn without its thinking, even one that another model wrote. They accept a blank. */
export const THINKING_ON_EVERY_TURN: Quirk = {
  known: /deepseek(?!.*distill)|kimi|moonshot|\bmimo\b/i,
  refusal: /reasoning_content\W* (?:in the thinking mode must|is missing)|missing \W?reasoning_content/i,
  apply({ messages }) {
    for (const message of messages) {
      if (message.role !== 'assistant' || message.reasoning_details) continue;
      message.reasoning_content ||= message.reasoning || ' ';
    }
  },
};

/** Claude caches only what is marked: here the system prompt, this request's end and the previous request's end. */
export const CACHE_MARKS: Quirk = {
  known: /claude|anthropic/i,
  apply({ messages }) {
    const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
    for (const [index, message] of messages.entries()) {
      if (message.role === 'assistant') continue;
      // Unmarked messages take the same form, so that a message stays the same when its mark moves on.
      if (message.role !== 'tool' && typeof message.content === 'string') {
        message.content = [{ type: 'text', text: message.content }];
      }
      if (message.role !== 'system' && index !== previousEnd && index !== messages.length - 1) continue;
      // Anthropic refuses a mark inside a tool's result.
      const marked = message.role === 'tool' ? message : message.content.at(-1);
      if (typeof marked === 'object') marked.cache_control = { type: 'ephemeral' };
    }
  },
};

/** In the order in which they are applied. */
const QUIRKS: Quirk[] = [
  // OpenAI's reasoning models refuse `max_tokens`, but many other servers silently ignore its newer name.
  {
    known: /^(?:\S+\.)?api\.openai\.com |[ /](?:o\d|gpt-[5-9](?!-chat))/,
    refusal: /use 'max_completion_tokens'/i,
    apply(request) {
      request.max_completion_tokens = request.max_tokens;
      delete request.max_tokens;
    },
  },
  // Older servers refuse the request for usage figures.
  { refusal: /stream_options/, apply: (request) => delete request.stream_options },
  // Some models refuse this option. The service enforces it anyway.
  { refusal: /parallel_tool_calls/, apply: (request) => delete request.parallel_tool_calls },
  // OpenRouter has its own form of the effort, which it translates for each model.
  {
    known: /openrouter\.ai /,
    apply(request) {
      if (request.reasoning_effort) request.reasoning = { effort: request.reasoning_effort };
      delete request.reasoning_effort;
    },
  },
  // DeepSeek, Moonshot and Z.ai have a switch for thinking, and no effort of `none`.
  {
    known: /(?:deepseek\.com|moonshot\.(?:ai|cn)|\bz\.ai|bigmodel\.cn) | (?:deepseek\/)?deepseek-(?:chat|reasoner|v\d)/,
    apply(request) {
      if (!request.reasoning_effort) return;
      request.thinking = { type: request.reasoning_effort === 'none' ? 'disabled' : 'enabled' };
      if (request.reasoning_effort === 'none') delete request.reasoning_effort;
    },
  },
  // Mistral refuses a user's message straight after a tool's, and an empty message between them.
  {
    known: MISTRAL,
    refusal: /role '?user'? after role '?tool|roles must alternate|blocks and tool result blocks cannot/i,
    apply(request) {
      request.messages = request.messages.flatMap((message, index, all): ChatMessage[] =>
        message.role === 'user' && all[index - 1]?.role === 'tool'
          ? [{ role: 'assistant', content: 'I have the results.' }, message]
          : [message],
      );
    },
  },
  // Mistral accepts only call ids of nine letters and digits, and no server refuses those.
  {
    known: MISTRAL,
    refusal:
      /tool.call.ids?\W.*(?:must|should) (?:be|match)|invalid (?:tool call id|'messages\[\d+\]\.tool_calls\[\d+\]\.id)/i,
    apply({ messages }) {
      const shorten = (id: string): string => (/^[a-z\d]{9}$/i.test(id) ? id : digestOf(id).slice(0, 9));
      for (const message of messages) {
        if (message.role === 'tool') message.tool_call_id = shorten(message.tool_call_id);
        if (message.role === 'assistant') for (const call of message.tool_calls ?? []) call.id = shorten(call.id);
      }
    },
  },
  // Gemma's chat template has no system role.
  {
    refusal: /system role not supported|does not support 'system'|developer instruction is not enabled/i,
    apply({ messages }) {
      const [system, user] = messages;
      if (system?.role !== 'system' || typeof system.content !== 'string' || user?.role !== 'user') return;
      if (typeof user.content === 'string') user.content = `${system.content}\n\n${user.content}`;
      else user.content.unshift({ type: 'text', text: system.content });
      messages.shift();
    },
  },
  // Gemini 3 needs a signature through its compatible API too.
  {
    known: /generativelanguage\.googleapis\.com |gemini-[3-9]/,
    refusal: /missing a thought_signature/,
    apply({ messages }) {
      for (const message of messages) {
        const first = message.role === 'assistant' && !message.reasoning_details && message.tool_calls?.[0];
        if (first && !first.id.includes('__thought__'))
          first.extra_content ??= { google: { thought_signature: PLACEHOLDER_SIGNATURE } };
      }
    },
  },
  // A strict gateway refuses that field, and supplies the signatures itself.
  {
    refusal: unknownField('extra_content'),
    apply({ messages }) {
      for (const message of messages) {
        if (message.role === 'assistant') for (const call of message.tool_calls ?? []) delete call.extra_content;
      }
    },
  },
  THINKING_ON_EVERY_TURN,
  // Groq returns thinking that it does not accept back, and other strict servers refuse the blank above.
  {
    known: /groq\.com /,
    refusal: unknownField('reasoning(?:_content)?'),
    apply({ messages }) {
      for (const message of messages.filter((candidate) => candidate.role === 'assistant')) {
        delete message.reasoning;
        delete message.reasoning_content;
      }
    },
  },
  CACHE_MARKS,
  // Some gateways serve Claude but refuse the marks, or the lists of parts that hold them.
  {
    refusal: /cache_control|cachePoint|prompt caching|\bcontent\b.{0,40}(?:be|expected) (?:an? )?(?:valid )?string/i,
    apply({ messages }) {
      for (const message of messages) {
        const parts = Array.isArray(message.content) ? message.content : [];
        for (const marked of [message, ...parts]) delete (marked as CacheMark).cache_control;
        if (parts.length === 1 && parts[0]?.type === 'text') message.content = parts[0].text;
      }
    },
  },
];

/** Matches the refusal of a message's field by a server that validates its requests strictly. */
function unknownField(name: string): RegExp {
  const wordsBefore = String.raw`(?:unknown|unrecogni[sz]ed|unexpected|extra|additional) (?:\w+ ){0,2}?(?:field|key|input|propert|param|arg).{0,80}\b${name}\b`;
  const wordsAfter = String.raw`\b${name}\W+ is (?:unsupported|not allowed)`;
  const path = String.raw`messages[.[]\d+\]?\.(?:[\w[\]]+\.)*${name}\b(?!\W* is (?:missing|required))`;
  return new RegExp(`${wordsBefore}|${wordsAfter}|${path}`, 'i');
}

export function knownQuirks({ baseUrl, name }: Endpoint): Quirk[] {
  const identity = `${new URL(baseUrl).hostname} ${name}`;
  return QUIRKS.filter(({ known }) => known?.test(identity));
}

/** Returns the quirks with those added that a failure names, or undefined if it names no new one. */
export function learnQuirks(
  quirks: readonly Quirk[],
  { reason, status, message }: ProviderFailure,
): Quirk[] | undefined {
  // llama.cpp answers 500 when a chat template refuses the messages.
  if (reason !== 'request' && status !== 500) return undefined;
  const learned = QUIRKS.filter((quirk) => quirks.includes(quirk) || quirk.refusal?.test(message));
  return learned.length > quirks.length ? learned : undefined;
}

export function digestOf(id: string): string {
  return createHash('sha256').update(id).digest('hex');
}
