import { cutText } from '../../lib/text.js';
import { textOf } from '../../models/messages.js';
import { LIMITS } from '../../schemas/limits.js';
import type { CallResult } from '../journal/events.js';
import type { CallState } from '../journal/state.js';
import { isWithin, leftOut, MEDIA_LIMIT, type MediaTotal, withMedia } from './media-window.js';

/** The limit for all the results of one turn together. */
const TURN_RESULT_CHARS = 2 * LIMITS.toolResultChars;

/** Cuts a result to fit the limits of its turn, before it is stored. */
export function fitTurn(call: CallState, parts: CallResult['parts']): CallResult['parts'] {
  return fitText(call, fitMedia(call, parts));
}

/** A turn keeps only as much media as one request can show to the model. The results that arrive first get the room. */
function fitMedia(call: CallState, parts: CallResult['parts']): CallResult['parts'] {
  if (parts.every((part) => part.type === 'text')) return parts;
  let total: MediaTotal = { count: 0, size: 0 };
  for (const other of call.run.turns.at(-1)?.calls ?? []) {
    for (const part of other.result?.parts ?? []) if (part.type !== 'text') total = withMedia(total, part);
  }
  return parts.map((part) => {
    if (part.type === 'text') return part;
    const next = withMedia(total, part);
    if (!isWithin(next, MEDIA_LIMIT)) {
      return leftOut(part, 'the results of this turn hold too much media. Ask for fewer at a time');
    }
    total = next;
    return part;
  });
}

/** Results are stored as they arrive, so each leaves a share for those to come. */
function fitText(call: CallState, parts: CallResult['parts']): CallResult['parts'] {
  const siblings = call.run.turns.at(-1)?.calls ?? [call];
  const share = Math.floor(TURN_RESULT_CHARS / 2 / siblings.length);
  const text = textOf(parts);
  if (text.length <= share) return parts;
  let room = TURN_RESULT_CHARS;
  for (const other of siblings) if (other !== call) room -= other.result ? textOf(other.result.parts).length : share;
  const limit = Math.min(LIMITS.toolResultChars, Math.max(room, share, 200));
  if (text.length <= limit) return parts;
  const words = textOf(parts.filter((part) => part.type === 'text'));
  const unredacted = parts.every((part) => part.type !== 'text' || part.unredacted) || undefined;
  return [{ type: 'text', text: cutText(words, limit), unredacted }, ...parts.filter((part) => part.type !== 'text')];
}
