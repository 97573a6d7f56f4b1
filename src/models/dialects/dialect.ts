import type { JsonObject } from '../../schemas/json.js';
import type { MediaPart, ProviderData, ReasoningPart, TextPart, Usage } from '../messages.js';
import type { NativeFormat } from '../answer-format.js';
import type { OfferedTool } from '../tool-calling/tool-set.js';

/**
 * One provider's wire format, set up for one model. The provider's LangChain package supplies the model's request
 * parameters and abilities, once. Messages are written and read here, and sent by our transport: that way arguments are
 * seen raw, tools are serialised once, and neither tracing nor the environment has a say.
 */
export interface Dialect {
  /** Marks the blocks that only this provider may be sent. */
  nativeName: string;
  /** The MIME types that the model can be shown. */
  media?: RegExp;
  /** The call ids that the provider accepts. */
  callId: RegExp;
  url(stream: boolean): URL;
  /** The request's `tools`. */
  declare(tools: OfferedTool[]): unknown;
  /** Whether to ask for this format natively. */
  takesFormat(format: NativeFormat, withTools: boolean): boolean;
  /** The request, but for its `tools`. */
  body(prompt: Prompt): JsonObject;
  /** Gives the function that adds a whole reply, or one event of a stream, to the draft. */
  reader(draft: Draft): (event: unknown) => void;
  warnings?(prompt: Prompt, usage: Usage): string[];
}

/** What a request can do without, if the provider refuses it. */
export type Feature = 'tools' | 'format' | 'media' | 'native' | 'stream_options' | 'max_tokens';

export interface Prompt {
  system: string;
  turns: Turn[];
  /** The serialised `tools`, if any are offered. */
  toolsJson?: string;
  format?: NativeFormat;
  stream: boolean;
  without: ReadonlySet<Feature>;
}

export type Turn =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: WireCall[]; parts: (TextPart | ReasoningPart | WireCall)[] };

/** A past call with its result, so that neither can be sent without the other. */
export interface WireCall {
  type: 'tool_call';
  id: string;
  hasProviderId: boolean;
  name: string;
  arguments: JsonObject;
  /** Never blank. It has a placeholder for each image or sound. */
  result: string;
  media: MediaPart[];
  failed: boolean;
  provider_data?: ProviderData;
}

export interface DraftCall {
  type: 'tool_call';
  id?: string;
  name: string;
  /** Raw JSON text, or what the provider has parsed already. */
  arguments: unknown;
  provider_data?: ProviderData;
}

/** A reply as it arrives. */
export class Draft {
  text = '';
  readonly calls: DraftCall[] = [];
  readonly parts: (TextPart | ReasoningPart | DraftCall)[] = [];
  readonly usage: Usage = { input_tokens: 0, output_tokens: 0 };
  /** `unstated` is an orderly end with no reason given; `broken` is no end at all. */
  finish: 'stop' | 'length' | 'refusal' | 'unstated' | 'broken' = 'broken';

  constructor(
    private readonly provider: string,
    private readonly onText?: (piece: string) => void,
  ) {}

  addText(piece: unknown): void {
    if (typeof piece !== 'string' || piece === '') return;
    this.text += piece;
    const last = this.parts.at(-1);
    if (last?.type === 'text' && !last.provider_data) last.text += piece;
    else this.parts.push({ type: 'text', text: piece });
    this.onText?.(piece);
  }

  addCall({ id, name, arguments: args }: { id?: unknown; name?: unknown; arguments: unknown }): DraftCall {
    const call: DraftCall = { type: 'tool_call', id: stringOf(id), name: stringOf(name), arguments: args };
    this.calls.push(call);
    this.parts.push(call);
    return call;
  }

  addReasoning(data: JsonObject, position: 'first' | 'last' = 'last'): void {
    this.parts[position === 'first' ? 'unshift' : 'push']({
      type: 'reasoning',
      provider_data: this.providerData(data),
    });
  }

  providerData(data: JsonObject): ProviderData {
    return { provider: this.provider, data };
  }

  /** A figure that is missing leaves the earlier one in place. */
  count(input: unknown, output: unknown): void {
    if (isCount(input)) this.usage.input_tokens = input;
    if (isCount(output)) this.usage.output_tokens = output;
  }
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;
}

/** For formats that have no flag for a failed call. */
export function resultText({ result, failed }: WireCall): string {
  return failed && !/^error\b/i.test(result) ? `Error: ${result}` : result;
}

/** Introduces the media that follow tool results as a user message, in formats whose results are text alone. */
export const MEDIA_NOTE = 'Attached are the media in the tool results above.';
