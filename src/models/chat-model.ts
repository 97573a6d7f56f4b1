import type { JsonObject } from '../schemas/json.js';
import type { ModelOptions } from '../schemas/model.js';
import type { Script } from '../schemas/script.js';
import type { Tool } from '../tools/tool.js';
import type { AssistantMessage, Message, Spend } from './messages.js';

/** A model with everything that is needed to call it. `id` is `provider:name`, with any provider alias resolved. */
export type ModelTarget = { id: string; name: string; options: ModelOptions; fallbacks?: readonly ModelTarget[] } & (
  | {
      provider: 'openai' | 'anthropic' | 'gemini' | 'ollama';
      apiKey?: string;
      baseUrl?: string;
      /** `options.headers` with their variables expanded and their names in lower case. */
      headers?: Record<string, string>;
    }
  | { provider: 'script'; script: Script }
);

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  /** Pass the same array for as long as the tools are the same, because their conversion is cached by its identity. */
  tools: readonly Tool[];
  /** Asks for JSON that matches this schema, in the prompt and natively where possible. The caller validates it. */
  outputSchema?: JsonObject;
  /** Lets a model that does not support tools run without them, with a warning. Set by `skip_unavailable`. */
  toolsOptional?: boolean;
  /** Makes it a 400 if the provider refuses the last message's attachments. Other media that it refuses are left out. */
  needsAttachments?: boolean;
  /** Set if no later request will start with these messages, so that caching them would only add to the cost. */
  isOneOff?: boolean;
  /** On abort, `complete` rejects with the signal's reason. */
  signal: AbortSignal;
  /** When set, the reply is streamed. */
  onText?: (piece: string) => void;
  /** Gets the reasoning that the provider shows. `first` is set on the first piece of each attempt. */
  onReasoning?: (piece: string, first: boolean) => void;
  /** Allows a retry after some text has been streamed. The text then starts over. */
  mayRestart?: boolean;
  /** Called for each attempt that was billed but is not the reply, even if `complete` then rejects. */
  onDiscarded?: (spend: Spend) => void;
  /** Returns the messages again, trimmed for a fallback that has a smaller context window. */
  fit?: (model: ChatModel) => Promise<readonly Message[]>;
}

export interface ModelReply extends Spend {
  message: AssistantMessage;
  /** `stop` covers both an answer and a request for tools. */
  finish: 'stop' | 'length' | 'refusal';
  warnings: readonly string[];
  /** The provider's id for the reply, and its name for the model that gave it. */
  response?: { id?: string; model?: string };
}

/** Implemented by provider models and scripted models. */
export interface ChatModel {
  readonly id: string;
  /** `context_tokens`, or a safe default for the provider. */
  readonly contextTokens: number;
  /** Returns a warning for each tool that is left out. Throws `agent_config_error` if there are too many tools. */
  checkTools(tools: readonly Tool[]): readonly string[];
  /** Retries by itself, so callers must not. Throws `ai_request_error`, `timeout` or `agent_config_error`. */
  complete(request: ModelRequest): Promise<ModelReply>;
}
