import type { JsonObject } from '../../schemas/json.js';
import type { ContentPart, Usage } from '../messages.js';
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
  | { role: 'assistant'; text: string; calls: WireCall[]; pieces: Piece[] };

/** A past call with its result, so that neither can be sent without the other. */
export interface WireCall {
  id: string;
  hasProviderId: boolean;
  name: string;
  arguments: JsonObject;
  /** Never blank. It has a placeholder for each image or sound. */
  result: string;
  media: Exclude<ContentPart, { type: 'text' }>[];
  failed: boolean;
}

/** One block of a past reply: text, a call or neither, with the provider's `own` fields that go with it. */
export interface Piece {
  text?: string;
  call?: WireCall;
  own?: JsonObject;
}

/** A `Piece` as the journal stores it: the length of its text, or the index of its call. */
export interface Slot {
  text?: number;
  call?: number;
  own?: JsonObject;
}

export interface DraftCall {
  id?: string;
  name: string;
  /** Raw JSON text, or what the provider has parsed already. */
  arguments: unknown;
}

/** A reply as it arrives. */
export class Draft {
  text = '';
  readonly calls: DraftCall[] = [];
  readonly slots: Slot[] = [];
  readonly usage: Usage = { input_tokens: 0, output_tokens: 0 };
  /** `unstated` is an orderly end with no reason given; `broken` is no end at all. */
  finish: 'stop' | 'length' | 'refusal' | 'unstated' | 'broken' = 'broken';

  constructor(private readonly onText?: (piece: string) => void) {}

  addText(piece: unknown): void {
    if (typeof piece !== 'string' || piece === '') return;
    this.text += piece;
    const last = this.slots.at(-1);
    if (last?.text !== undefined && !last.own) last.text += piece.length;
    else this.slots.push({ text: piece.length });
    this.onText?.(piece);
  }

  /** Returns the call's slot. */
  addCall(call: { id?: unknown; name?: unknown; arguments: unknown }): { call: DraftCall; slot: Slot } {
    const added = { id: stringOf(call.id), name: stringOf(call.name), arguments: call.arguments };
    const slot = { call: this.calls.push(added) - 1 };
    this.slots.push(slot);
    return { call: added, slot };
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
