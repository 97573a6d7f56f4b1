import { stringifyJson } from '../../lib/json.js';
import type { JsonObject } from '../../schemas/json.js';
import type { NativeFormat } from '../json-schema/profiles.js';
import type { ContentPart, MediaPart, ProviderData, ReasoningPart, TextPart, Usage } from '../messages.js';
import type { ModelTool, ToolSet } from '../tool-set.js';

/** Writes requests in one provider's wire format, for one model, and reads the replies. */
export interface ProviderAdapter {
  /** The name under which this adapter's `provider_data` is stored. */
  provider: string;
  /** Matches the MIME types that the model accepts. */
  media?: RegExp;
  /** Whether the model accepts a PDF in a user's message. */
  takesPdf?: boolean;
  /** Matches the call ids that the provider accepts. */
  callId: RegExp;
  /** Whether to send this output schema as the provider's own response format. */
  supportsFormat(format: NativeFormat, withTools: boolean): boolean;
  /** Makes one request, and adds the reply to the draft. Throws `ProviderFailure`, or the signal's reason. */
  send(prompt: Prompt, draft: ReplyDraft, signal: AbortSignal): Promise<void>;
  /** Returns the media part that an error's text points at, for a provider whose errors do that. */
  blamedMedia?(prompt: Prompt, errorText: string): MediaPart | undefined;
  warnings?(prompt: Prompt, usage: Usage): string[];
}

/** A part of a request that can be left out if the provider refuses it. */
export type Feature = 'tools' | 'format' | 'media' | 'provider_data';

export interface Prompt {
  system: string;
  turns: PromptTurn[];
  /** Unset when there are no tools. */
  tools?: ToolSet;
  format?: NativeFormat;
  stream: boolean;
  /** See `ModelRequest.isOneOff`. */
  isOneOff?: boolean;
  without: ReadonlySet<Feature>;
}

export type PromptTurn = UserTurn | AssistantTurn;

interface UserTurn {
  role: 'user';
  /** It has a placeholder for each media part. */
  text: string;
  /** Set only if there are media. No text in it is blank. */
  parts?: ContentPart[];
}

export interface AssistantTurn {
  role: 'assistant';
  parts: TurnPart[];
  /** The text and the calls in `parts`. */
  text: string;
  calls: PastCall[];
}

export type TurnPart = TextPart | ReasoningPart | PastCall;

/** An earlier call together with its result, so that neither can be sent without the other. */
export interface PastCall {
  type: 'tool_call';
  id: string;
  hasProviderId: boolean;
  name: string;
  arguments: JsonObject;
  /** Never blank. It has a placeholder for each media part. */
  result: string;
  media: MediaPart[];
  failed: boolean;
  provider_data?: ProviderData;
}

export interface DraftCall {
  type: 'tool_call';
  id?: string;
  name: string;
  /** Raw JSON text, or a value that the provider has already parsed. */
  arguments: unknown;
  provider_data?: ProviderData;
}

/** Collects a reply as it arrives. */
export class ReplyDraft {
  readonly parts: (TextPart | ReasoningPart | DraftCall)[] = [];
  text = '';
  readonly calls: DraftCall[] = [];
  readonly usage: Usage = { input_tokens: 0, output_tokens: 0 };
  /** The provider's id for the reply, and the model that it says wrote it. */
  readonly response: { id?: string; model?: string } = {};
  /** `unstated` means that the reply ended normally but named no reason. `broken` means that it never ended. */
  finish: 'stop' | 'length' | 'refusal' | 'unstated' | 'broken' = 'broken';
  #shownPieces = 0;

  constructor(
    private readonly provider: string,
    private readonly onText?: (piece: string) => void,
    private readonly onReasoning?: (piece: string, first: boolean) => void,
  ) {}

  addText(piece: unknown): void {
    if (typeof piece !== 'string' || piece === '') return;
    this.text += piece;
    const last = this.parts.at(-1);
    if (last?.type === 'text' && !last.provider_data) last.text += piece;
    else this.parts.push({ type: 'text', text: piece });
    this.onText?.(piece);
  }

  addCall(id: unknown, name: unknown, args: unknown): DraftCall {
    const call: DraftCall = { type: 'tool_call', id: stringOf(id), name: stringOf(name), arguments: args };
    this.calls.push(call);
    this.parts.push(call);
    return call;
  }

  /** Passes on reasoning for a person to read. What goes back to the provider is added with `addReasoning`. */
  showReasoning(piece: unknown): void {
    if (typeof piece === 'string' && piece !== '') this.onReasoning?.(piece, this.#shownPieces++ === 0);
  }

  addReasoning(data: JsonObject, index = this.parts.length): void {
    this.parts.splice(index, 0, { type: 'reasoning', provider_data: this.providerData(data) });
  }

  providerData(data: JsonObject): ProviderData {
    return { provider: this.provider, data };
  }

  /** Keeps the first values, because later events of a stream may leave them blank. */
  setResponse(id: unknown, model: unknown): void {
    this.response.id ??= stringOf(id) || undefined;
    this.response.model ??= stringOf(model) || undefined;
  }

  /** `input` and `output` are totals, which include the `parts`. A missing count leaves the earlier one in place. */
  setUsage(
    input: unknown,
    output: unknown,
    parts: { cached?: unknown; cacheWrite?: unknown; reasoning?: unknown } = {},
  ): void {
    if (isCount(input)) this.usage.input_tokens = input;
    if (isCount(output)) this.usage.output_tokens = output;
    if (isCount(parts.cached) && parts.cached > 0) this.usage.cached_input_tokens = parts.cached;
    if (isCount(parts.cacheWrite) && parts.cacheWrite > 0) this.usage.cache_write_tokens = parts.cacheWrite;
    if (isCount(parts.reasoning) && parts.reasoning > 0) this.usage.reasoning_tokens = parts.reasoning;
  }
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;
}

/** Returns a function that serialises a prompt's tools in a provider's format, once for each tool set. */
export function toolSerializer<T>(declare: (tools: ModelTool[]) => T[]): (prompt: Prompt) => string | undefined {
  const cache = new WeakMap<ToolSet, string>();
  return ({ tools }) => {
    if (tools && !cache.has(tools)) cache.set(tools, stringifyJson(declare([...tools.byAlias.values()])));
    return tools && cache.get(tools);
  };
}

/** Returns a call's result for the wire formats that have no flag for a failed call. */
export function resultText({ result, failed }: PastCall): string {
  return failed && !/^error\b/i.test(result) ? `Error: ${result}` : result;
}

/** Where tool results can hold only text, their media follow in a user message that starts with this. */
export const MEDIA_NOTE = 'Attached are the media in the tool results above.';

export function takesAttachment(
  { media, takesPdf }: Pick<ProviderAdapter, 'media' | 'takesPdf'>,
  type: string,
): boolean {
  return (type === 'application/pdf' ? takesPdf : media?.test(type)) === true;
}

export function dataUrl({ mime_type, data }: MediaPart): string {
  return `data:${mime_type};base64,${data}`;
}

/** OpenAI requires a PDF to have a name. The user's own is in the tag around it, where it is escaped. */
export const PDF_NAME = 'attachment.pdf';

export const WEB_IMAGES = /^image\/(?:png|jpeg|webp|gif)$/;
export const SIMPLE_CALL_ID = /^[\w-]{1,64}$/;

/** From Gemini 3 on, a turn's first call needs a signature. Google documents this one for calls by another model. */
export const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator';
