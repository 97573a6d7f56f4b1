const QUOTED_CHARS = 60;

/** A value, short enough for a message. */
export function quote(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return `'${text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS).replace(/\p{Cs}$/u, '')}…` : text}'`;
}
