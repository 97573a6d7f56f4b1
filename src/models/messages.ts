// Messages in a form that belongs to no provider. The journal stores these shapes, so a change here changes its format.
import type { JsonObject } from '../schemas/json.js';

/** Fields that came with a part, such as a signature. They are sent back unchanged to that provider only. */
export interface ProviderData {
  provider: string;
  data: JsonObject;
}

export interface TextPart {
  type: 'text';
  text: string;
  /** Set in a tool's result if the text has the redaction marker only because the tool wrote that word. */
  unredacted?: true;
  /** In a tool's result: what the tool wrote for the user alone. The run shows it, and no model gets it. */
  for_user?: string;
  provider_data?: ProviderData;
}

export interface MediaPart {
  type: 'image' | 'audio' | 'file';
  mime_type: string;
  /** The bytes, in base64. */
  data: string;
  /** Set for a user's attachment: what identifies it in `refused_media`. */
  key?: string;
}

/** A block that only its provider can read, such as signed or encrypted thinking. */
export interface ReasoningPart {
  type: 'reasoning';
  provider_data: ProviderData;
}

/** A tool call that a model asked for, with its name and argument keys mapped back to the server's own. */
export interface ToolCallPart {
  type: 'tool_call';
  /** A unique id that this service generates. */
  id: string;
  /** The provider's id, which pairs the call with its result in requests. Providers omit and repeat these. */
  provider_id?: string;
  /** Empty when the model named no known tool. `tool_name` is then the name that it used. */
  server: string;
  tool_name: string;
  arguments: JsonObject;
  /** Why the call must not be sent (unknown tool, malformed or cut-off arguments), worded for the model. */
  problem?: string;
  provider_data?: ProviderData;
}

/** `Media` is a parameter because the journal stores references to blobs in place of the bytes. */
export type ContentPart<Media = MediaPart> = TextPart | Media;

interface UserMessage<Media = MediaPart> {
  role: 'user';
  parts: ContentPart<Media>[];
}

export interface AssistantMessage {
  role: 'assistant';
  /** In the order in which the model produced them. */
  parts: (TextPart | ReasoningPart | ToolCallPart)[];
  adjustments?: Adjustments;
}

/**
 * How the request for a message had to differ from the thread. Later requests repeat these, so that they are not
 * refused again and start with the same bytes.
 */
export interface Adjustments {
  /** The provider that refused its own data in the earlier messages, such as thinking that had gone stale. */
  stale_provider_data?: string;
  /** The media that a model refused, each as `<call id>/<index in the result's parts>` or an attachment's `key`. */
  refused_media?: { model: string; parts: string[] };
  /** The model was asked to continue, because its reply was empty. */
  asked_to_continue?: true;
}

export interface ToolMessage<Media = MediaPart> {
  role: 'tool';
  /** The `id` of a call in the preceding assistant message. Each call has exactly one result, in call order. */
  call_id: string;
  parts: ContentPart<Media>[];
  is_error: boolean;
}

export type Message<Media = MediaPart> = UserMessage<Media> | AssistantMessage | ToolMessage<Media>;

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  /** These two are parts of `input_tokens`. */
  cached_input_tokens?: number;
  cache_write_tokens?: number;
  /** A part of `output_tokens`. */
  reasoning_tokens?: number;
}

/** What a provider bills for. */
export interface Spend {
  /** As `provider:name`. */
  model: string;
  usage: Usage;
  /** Null if the model's price is unknown. */
  cost_usd: number | null;
}

export function noUsage(): Required<Usage> {
  return { input_tokens: 0, output_tokens: 0, cached_input_tokens: 0, cache_write_tokens: 0, reasoning_tokens: 0 };
}

export function addUsage(total: Required<Usage>, usage: Usage): void {
  for (const key of Object.keys(total) as (keyof Usage)[]) total[key] += usage[key] ?? 0;
}

export function userMessage(text: string): { role: 'user'; parts: TextPart[] } {
  return { role: 'user', parts: [{ type: 'text', text }] };
}

/** Returns the text of a user's message or a tool's result, with a short placeholder for each media part. */
export function textOf(parts: readonly ContentPart<Pick<MediaPart, 'type' | 'mime_type'>>[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : `[${part.type}: ${part.mime_type}]`)).join('\n');
}

/** Returns what the model said. Its text parts are consecutive pieces of one text, so nothing goes between them. */
export function assistantText({ parts }: AssistantMessage): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function toolCallsOf({ parts }: AssistantMessage): ToolCallPart[] {
  return parts.filter((part) => part.type === 'tool_call');
}
