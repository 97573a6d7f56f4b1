// A model that reads a file with a secret in it sees the redaction marker. If it writes that text back, the secret is lost.
import { stringifyJson, mapLeaves } from '../lib/json.js';
import type { JsonObject } from '../schemas/json.js';
import { REDACTED } from '../telemetry/secrets.js';
import type { Tool } from './tool.js';

const LEAD_CHARS = 60;

const REFUSAL = `its arguments hold ${REDACTED}, which stands for a secret that was hidden from you in an earlier result. Writing it would replace the real value. Change only the parts that do not hold it, or ask the user to make this change.`;

/** Only the call of a tool that changes something, with the marker in its arguments, needs a `RedactionGuard`. */
export function writesMarker(tool: Tool, args: JsonObject): boolean {
  return !tool.readOnly && stringifyJson(args).includes(REDACTED);
}

/**
 * Tells markers that hide a secret from text that merely has the same word. Once a secret has been hidden, a marker is
 * let through only if it follows the same word as one in ordinary text, and not the same word as one that hides a secret.
 */
export class RedactionGuard {
  readonly #hiding = new Set<string>();
  readonly #ordinary = new Set<string>();

  /** Notes the markers in a result. Parts of other kinds are skipped. */
  addResult(parts: readonly { type: string; text?: string; unredacted?: true }[]): void {
    for (const { text = '', unredacted } of parts) this.addText(text, unredacted === true);
  }

  addText(text: string, isOrdinary: boolean): void {
    for (const word of wordsBeforeMarkers(text)) (isOrdinary ? this.#ordinary : this.#hiding).add(word);
  }

  /** Returns why a call with these arguments must not be sent, if it must not. */
  refusal(args: JsonObject): string | undefined {
    if (this.#hiding.size === 0) return undefined;
    const words = new Set<string>();
    mapLeaves(args, (leaf, key) => {
      for (const text of [key, leaf]) {
        if (typeof text === 'string') for (const word of wordsBeforeMarkers(text)) words.add(word);
      }
      return leaf;
    });
    return [...words].some((word) => this.#hiding.has(word) || !this.#ordinary.has(word)) ? REFUSAL : undefined;
  }
}

function wordsBeforeMarkers(text: string): string[] {
  return text
    .split(REDACTED)
    .slice(0, -1)
    .map(
      (before) =>
        before
          .slice(-LEAD_CHARS)
          .match(/[\p{L}\p{N}_]+/gu)
          ?.at(-1) ?? '',
    );
}
