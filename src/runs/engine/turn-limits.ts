import { cutText } from '../../lib/text.js';
import { textOf } from '../../models/messages.js';
import { LIMITS } from '../../schemas/limits.js';
import type { CallResult } from '../journal/events.js';
import type { CallState } from '../journal/state.js';

/** The limit for all the results of one turn together. */
const TURN_RESULT_CHARS = 2 * LIMITS.toolResultChars;

/** Cuts a result to fit its turn's limit. Results are stored as they arrive, so each leaves a share for those to come. */
export function fitTurn(call: CallState, parts: CallResult['parts']): CallResult['parts'] {
  const siblings = call.run.turns.at(-1)?.calls ?? [call];
  const share = Math.floor(TURN_RESULT_CHARS / 2 / siblings.length);
  const text = textOf(parts);
  if (text.length <= share) return parts;
  let room = TURN_RESULT_CHARS;
  for (const other of siblings) if (other !== call) room -= other.result ? textOf(other.result.parts).length : share;
  const limit = Math.min(LIMITS.toolResultChars, Math.max(room, share, 200));
  if (text.length <= limit) return parts;
  const words = textOf(parts.filter((part) => part.type === 'text'));
  return [{ type: 'text', text: cutText(words, limit) }, ...parts.filter((part) => part.type !== 'text')];
}
