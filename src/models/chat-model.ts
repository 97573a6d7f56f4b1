import type { JsonObject } from '../schemas/json.js';
import type { ModelTarget } from '../schemas/model.js';
import type { Tool } from '../tools/tool.js';
import type { AssistantMessage, Message, Usage } from './messages.js';

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  /** Pass the same array while the tools are the same: their conversion is cached by its identity. */
  tools: readonly Tool[];
  /** Asks for JSON of this shape, natively where the provider can and in words otherwise. The caller checks it. */
  outputSchema?: JsonObject;
  /** With `skip_unavailable`, a model that takes no tools runs without them, with a warning. */
  toolsOptional?: boolean;
  /** On abort, `complete` rejects with the signal's reason. */
  signal: AbortSignal;
  /** When set, the reply is streamed. */
  onText?: (piece: string) => void;
  /** Lets a request be tried again although it has given a piece. Its text then starts over. */
  mayRestart?: boolean;
}

export interface ModelReply {
  message: AssistantMessage;
  /** `stop` covers both an answer and a request for tools. */
  finish: 'stop' | 'length' | 'refusal';
  usage: Usage;
  warnings: readonly string[];
}

export interface ChatModel {
  readonly id: string;
  /** `context_tokens`, or a safe figure for the provider. */
  readonly contextTokens: number;
  /** Warns of each tool that is left out. Throws `agent_config_error` when there are more than the provider takes. */
  checkTools(tools: readonly Tool[]): readonly string[];
  /** The only place that retries. Throws `ai_request_error`, `timeout` or `agent_config_error`. */
  complete(request: ModelRequest): Promise<ModelReply>;
}

export interface Models {
  /** Cheap, and safe to call for each run: clients and breakers are kept. */
  chat(target: ModelTarget): ChatModel;
  /** One vector for each text, from a provider's embedding model. */
  embed(target: ModelTarget, texts: readonly string[], signal: AbortSignal): Promise<number[][]>;
  /** For metrics. */
  openBreakers(): string[];
  close(): Promise<void>;
}
