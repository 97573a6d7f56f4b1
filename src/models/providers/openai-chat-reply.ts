import type OpenAI from 'openai';
import { stringifyJson } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import { type DraftCall, type ReplyDraft, stringOf } from './adapter.js';
import { ProviderFailure, reportedFailure } from './failure.js';
import type { Thinking } from './openai-quirks.js';
import { readUsage } from './openai-usage.js';
import { ThinkTags } from './think-tags.js';

/** The call ids that every server but Mistral accepts. */
export const PORTABLE_CALL_ID = /^[\w-]{1,40}$/;

export interface StoredThinking extends Thinking {
  /** Thinking that came in the text, with its tags. */
  tagged?: string;
  /** Mistral's thinking, which comes among the content's parts. */
  chunks?: object[];
}

/** Where Gemini's compatible endpoint and LiteLLM put a call's signature. */
export interface CallData {
  extra_content?: unknown;
  provider_specific_fields?: unknown;
}

type Choice = OpenAI.ChatCompletionChunk.Choice;
type CallDelta = Partial<OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall> & CallData;
type ContentChunk = { type?: string; text?: string; thinking?: string | { text?: string }[] };

/** OpenAI's message or delta, with the variations of compatible servers. */
interface Delta extends Pick<Choice['delta'], 'refusal'>, Thinking {
  content?: string | ContentChunk[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Completion extends Pick<OpenAI.ChatCompletionChunk, 'id' | 'model' | 'usage'> {
  choices?: (Pick<Choice, 'finish_reason'> & { message?: Delta; delta?: Delta; error?: unknown; usage?: unknown })[];
  x_groq?: { usage?: unknown; error?: unknown };
}

interface OpenCall {
  call: DraftCall;
  fragments: string[];
  joined: string;
  data: CallData;
}

/** Reads a Chat Completions reply, whole or streamed, into a draft. */
export class ChatReply {
  readonly #calls: OpenCall[] = [];
  readonly #callsByIndex = new Map<unknown, OpenCall[]>();
  readonly #thinking: StoredThinking = {};
  readonly #tags: ThinkTags;
  #chunkText = '';

  constructor(
    private readonly draft: ReplyDraft,
    private readonly model: string,
    /** Most servers want thinking back only with tool calls, so a final answer's is not stored unless this is set. */
    private readonly keepsAllThinking: boolean,
  ) {
    this.#tags = new ThinkTags(draft, model);
  }

  read(event: unknown): void {
    const { draft } = this;
    if (event === '[DONE]') {
      if (draft.finish === 'broken') draft.finish = 'unstated';
      return;
    }
    const { id, model, choices, usage, x_groq } = event as Completion;
    const choice = choices?.[0];
    draft.setResponse(id, model);
    // In a stream, Groq and Moonshot have their own places for the usage.
    readUsage(draft, usage ?? x_groq?.usage ?? choice?.usage);
    const error = choice?.error ?? x_groq?.error;
    if (error) throw reportedFailure(error);
    if (!choice) return;

    // Azure streams its filter's results as choices that have neither.
    const delta = choice.delta ?? choice.message;
    if (delta) this.#readDelta(delta, !choice.delta);
    if (draft.finish === 'refusal' || draft.finish === 'length') return;
    if (choice.finish_reason) draft.finish = finishOf(choice.finish_reason);
    else if (delta && !choice.delta) draft.finish = 'unstated';
  }

  end(): void {
    const { draft, model } = this;
    for (const { call, fragments, data } of this.#calls) {
      call.arguments = joinArguments(fragments, draft.finish === 'stop');
      if (Object.keys(data).length > 0 || (call.id && !PORTABLE_CALL_ID.test(call.id))) {
        call.provider_data = draft.providerData({ model, ...data });
      }
    }
    const thinking = this.#thinking;
    const tagged = this.#tags.end();
    if (tagged) thinking.tagged = tagged;
    if (this.#chunkText) {
      thinking.chunks = [{ type: 'thinking', thinking: [{ type: 'text', text: this.#chunkText }], closed: true }];
    }
    // Claude refuses a block that was cut off before its signature.
    thinking.reasoning_details &&= thinking.reasoning_details.filter((block) => !isUnsignedClaude(block));
    const isWanted = draft.calls.length > 0 || thinking.chunks || (this.keepsAllThinking && thinking.reasoning_content);
    if (isWanted && Object.keys(thinking).length > 0) draft.addReasoning({ model, ...thinking }, 0);
  }

  #readDelta(delta: Delta, isWhole: boolean): void {
    const thinking = this.#thinking;
    for (const key of ['reasoning_content', 'reasoning'] as const) {
      if (!stringOf(delta[key])) continue;
      thinking[key] = (thinking[key] ?? '') + delta[key];
      this.#tags.expectNone();
    }
    // Some servers send the same text in both fields.
    this.draft.showReasoning(delta.reasoning_content || delta.reasoning);
    // An empty list is kept too, because DeepSeek through OpenRouter expects it back.
    if (delta.reasoning_details) addBlocks((thinking.reasoning_details ??= []), delta.reasoning_details, isWhole);
    if (delta.thinking_blocks?.length) addBlocks((thinking.thinking_blocks ??= []), delta.thinking_blocks, isWhole);
    if (delta.extra_content) thinking.extra_content = delta.extra_content;

    if (!Array.isArray(delta.content)) this.#tags.add(delta.content);
    else for (const chunk of delta.content) this.#readChunk(chunk);
    if (delta.tool_calls) for (const call of delta.tool_calls) this.#readCall(call, isWhole);
    if (delta.refusal) {
      this.draft.addText(delta.refusal);
      this.draft.finish = 'refusal';
    }
  }

  #readChunk({ type, text, thinking }: ContentChunk): void {
    if (type === 'text') this.#tags.add(text);
    else if (Array.isArray(thinking)) {
      const piece = thinking.map((part) => stringOf(part.text)).join('');
      this.#chunkText += piece;
      this.draft.showReasoning(piece);
    }
  }

  #readCall(delta: CallDelta, isWhole: boolean): void {
    const name = stringOf(delta.function?.name);
    // Some servers send the arguments as an object.
    const sent: unknown = delta.function?.arguments ?? '';
    const fragment = typeof sent === 'string' ? sent : stringifyJson(sent);
    let open = isWhole ? undefined : this.#continuedCall(delta, name, fragment);
    if (!open) {
      this.#tags.expectNone();
      open = { call: this.draft.addCall('', '', ''), fragments: [], joined: '', data: {} };
      this.#calls.push(open);
      if (!this.#callsByIndex.get(delta.index)?.push(open)) this.#callsByIndex.set(delta.index, [open]);
    }
    const { call, fragments, data } = open;
    call.id ||= stringOf(delta.id);
    // A name may be repeated in each delta, or come in pieces before the arguments.
    if (name.startsWith(call.name)) call.name = name;
    else if (fragments.length === 0) call.name += name;
    if (fragment) fragments.push(fragment);
    open.joined += fragment;
    if (delta.extra_content) data.extra_content = delta.extra_content;
    if (delta.provider_specific_fields) data.provider_specific_fields = delta.provider_specific_fields;
  }

  /** Returns the call that a delta belongs to. Some servers give every call one index or none, or each delta a new id. */
  #continuedCall({ index, id }: CallDelta, name: string, fragment: string): OpenCall | undefined {
    const numbered = typeof index === 'number' ? (this.#callsByIndex.get(index) ?? []) : this.#calls;
    const byId = id ? numbered.findLast(({ call }) => call.id === id) : undefined;
    const open = byId ?? numbered.at(-1);
    const startsArguments = fragment.trimStart().startsWith('{');
    if (!open) return id || name || startsArguments ? undefined : this.#calls.at(-1);
    if (!name || !open.call.name) return open;

    const sofar = open.joined;
    const continuesArguments = name === open.call.name && fragment !== '' && sofar !== '' && !startsArguments;
    if (id && open.call.id && !byId) return continuesArguments ? open : undefined;
    if (name !== open.call.name) return sofar ? undefined : open;
    const isNext = !byId && startsArguments && fragment !== sofar && Object.keys(parseJson(sofar) ?? {}).length > 0;
    return isNext ? undefined : open;
  }
}

/** Some servers repeat all the arguments so far in each delta, or in the last one. */
function joinArguments(fragments: string[], isComplete: boolean): string {
  const joined = fragments.join('');
  // The end of arguments that were cut off may look like a repeat of their start.
  if (fragments.length < 2 || !isComplete || parseJson(joined) !== undefined) return joined;
  const last = fragments.at(-1) ?? '';
  const earlier = fragments.slice(0, -1).filter((fragment) => fragment !== '{}');
  const isRepeat = earlier.every((fragment) => last.startsWith(fragment)) || last.startsWith(earlier.join(''));
  return isRepeat && isJsonObject(parseJson(last)) ? last : joined;
}

/** A stream sends a block's text in fragments and its signature last, and the signature is valid only for the whole. */
function addBlocks(blocks: JsonObject[], added: JsonObject[], isWhole: boolean): void {
  for (const block of added) {
    const last = blocks.at(-1);
    const key = BLOCK_TEXT_KEYS.get(block.type);
    if (isWhole || !key || !last || last.signature || !isSameBlock(last, block)) {
      blocks.push({ ...block });
      continue;
    }
    const [before, more] = [stringOf(last[key]), stringOf(block[key])];
    for (const [field, value] of Object.entries(block)) if (value || !(field in last)) last[field] = value;
    // Some versions of LiteLLM repeat the whole text with the signature.
    last[key] = block.signature && more === before ? before : before + more;
  }
}

const BLOCK_TEXT_KEYS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
  ['thinking', 'thinking'],
]);

function isSameBlock(a: JsonObject, b: JsonObject): boolean {
  return a.type === b.type && (a.index ?? b.index) === (b.index ?? a.index) && (!a.id || !b.id || a.id === b.id);
}

function isUnsignedClaude({ type, format, signature }: JsonObject): boolean {
  return type === 'reasoning.text' && stringOf(format).startsWith('anthropic') && !signature;
}

function finishOf(reason: string): ReplyDraft['finish'] {
  if (/length|max_tokens|context_window/i.test(reason)) return 'length';
  if (/malformed|abort/i.test(reason)) throw new ProviderFailure('unusable', `finish reason ${reason}`);
  if (/content_filter|refusal|safety|sensitive|guardrail|recitation|prohibited/i.test(reason)) return 'refusal';
  if (reason === 'insufficient_system_resource') throw new ProviderFailure('status', `finish reason ${reason}`, 503);
  if (reason.endsWith('error')) throw reportedFailure(`finish reason ${reason}`);
  return 'stop';
}
