import { createHash } from 'node:crypto';
import type { JsonObject } from '../../schemas/json.js';
import { AdcpError } from './adcp-error.js';
import type { Pagination } from './schemas.js';

const DEFAULT_PAGE = 50;
/** Enough for any ranking. In a longer list, an earlier entry that comes or goes shifts these too. */
const DIGESTED = 500;

/**
 * One page of a list. A cursor holds a position and a digest of the entries before it, so it needs no state, works on any
 * replica, and is refused when going on would repeat or miss an entry.
 */
export function pageOf<T>(
  all: readonly T[],
  idOf: (entry: T) => string,
  { max_results: size = DEFAULT_PAGE, cursor }: Pagination = {},
): { page: T[]; pagination: JsonObject } {
  const cursorAt = (position: number): string => {
    const seen = all
      .slice(Math.max(0, position - DIGESTED), position)
      .map(idOf)
      .join('\0');
    return `${position}.${createHash('sha256').update(seen).digest('base64url').slice(0, 12)}`;
  };
  const start = cursor === undefined ? 0 : Number.parseInt(cursor, 10);
  if (cursor !== undefined && !(start > 0 && start <= all.length && cursor === cursorAt(start))) {
    const message = 'The cursor is not from this request, or the results have changed since. Start again without it.';
    throw new AdcpError('INVALID_REQUEST', message, { field: 'pagination.cursor' });
  }
  const end = start + size;
  const hasMore = end < all.length;
  return {
    page: all.slice(start, end),
    pagination: { has_more: hasMore, cursor: hasMore ? cursorAt(end) : undefined, total_count: all.length },
  };
}
