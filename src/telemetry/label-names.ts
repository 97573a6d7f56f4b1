import type { Secrets } from './secrets.js';

const MAX_NAMES = 200;
const MAX_CHARS = 128;
const OVERFLOW = '(other)';

/** Label values for one kind of configured name. Files change and servers list what they like, so these are capped. */
export class LabelNames {
  readonly #labels = new Map<string, string>();

  constructor(private readonly secrets: Secrets) {}

  of(name: string): string {
    let label = this.#labels.get(name);
    if (label === undefined && this.#labels.size < MAX_NAMES) {
      label = this.secrets.redact(name).slice(0, MAX_CHARS);
      this.#labels.set(name, label);
    }
    return label ?? OVERFLOW;
  }
}
