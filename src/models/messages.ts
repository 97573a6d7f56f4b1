// A conversation in no provider's dialect. The journal stores these shapes, so a change here is a format change.
import type { JsonObject } from '../schemas/json.js';

export type ContentPart = { type: 'text'; text: string } | { type: 'image' | 'audio'; data: string; mime_type: string };

export interface Usage {
  input_tokens: number;
  output_tokens: number;
}

/** One tool call that a model asked for, with its name and argument keys mapped back to the server's own. */
export interface RequestedCall {
  /** Ours, and unique. */
  id: string;
  /** Pairs call and result on the wire. Providers omit and repeat these, so it identifies nothing. */
  provider_id?: string;
  /** Empty when the model named no known tool; `tool_name` is then the name that it used. */
  server: string;
  tool_name: string;
  arguments: JsonObject;
  /** Why the call must not be sent (unknown tool, malformed or cut-off arguments), worded for the model. */
  problem?: string;
}

interface UserMessage {
  role: 'user';
  text: string;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: RequestedCall[];
  /** The provider's own blocks (thinking, signatures), replayed unchanged to that provider and to no other. */
  native?: { provider: string; data: unknown };
}

export interface ToolMessage {
  role: 'tool';
  /** The `id` of a call in the assistant message before it. Each call has exactly one result, in call order. */
  call_id: string;
  parts: ContentPart[];
  is_error: boolean;
}

export type ChatMessage = UserMessage | AssistantMessage | ToolMessage;

/** The text of a result, with a short placeholder for each image or sound. */
export function textOf(parts: readonly ContentPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : `[${part.type}: ${part.mime_type}]`)).join('\n');
}
