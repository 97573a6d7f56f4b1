/** A shorter value is not redacted, because it would match ordinary text. */
const SHORTEST_SECRET = 6;

/** The secret values that the service knows, so that they can be redacted from logs, responses and events. */
export class Secrets {
  /** Each secret as plain, JSON-escaped and URL-encoded text. Longest first, in case one secret contains another. */
  #spellings: string[] = [];

  add(secret: string): void {
    if (secret.length < SHORTEST_SECRET) return;
    const spellings = [
      secret,
      JSON.stringify(secret).slice(1, -1),
      new URLSearchParams({ s: secret }).toString().slice(2),
    ];
    this.#spellings = [...new Set([...this.#spellings, ...spellings])].sort((a, b) => b.length - a.length);
  }

  redact(text: string): string {
    let clean = text;
    for (const spelling of this.#spellings) {
      if (clean.includes(spelling)) clean = clean.replaceAll(spelling, '[redacted]');
    }
    return clean;
  }
}
