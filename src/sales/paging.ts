import { createHash } from 'node:crypto';

export const STALE_CURSOR =
  'The cursor is not from this request, or the results have changed since. Start again without it.';

/**
 * How many entries a cursor's digest covers. That is a whole ranking. In a longer list, adding or removing an earlier
 * entry shifts these too.
 */
const DIGESTED = 500;

/**
 * Returns one page of a list and the cursor of the next, or undefined if continuing from `cursor` would repeat or miss
 * an entry. A cursor holds a position and a digest of the entries before it, so it works on any replica.
 */
export function pageOf<T>(
  all: readonly T[],
  idOf: (entry: T) => string,
  size: number,
  cursor?: string,
): { page: T[]; next?: string } | undefined {
  const cursorAt = (position: number): string => {
    const seen = all
      .slice(Math.max(0, position - DIGESTED), position)
      .map(idOf)
      .join('\0');
    return `${position}.${createHash('sha256').update(seen).digest('base64url').slice(0, 12)}`;
  };
  const start = cursor === undefined ? 0 : Number.parseInt(cursor, 10);
  if (cursor !== undefined && !(start > 0 && start <= all.length && cursor === cursorAt(start))) return undefined;
  const end = start + size;
  return { page: all.slice(start, end), next: end < all.length ? cursorAt(end) : undefined };
}
