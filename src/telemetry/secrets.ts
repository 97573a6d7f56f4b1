/** A shorter value cannot be told from ordinary text. */
const SHORTEST_SECRET = 6;

/** The secret values that this service knows of, so that no log, reply or event repeats one. */
export class Secrets {
  /** Longest first, so that a secret which contains another is hidden whole. */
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
