// Bounds the images, audio and attachments in a model request. It reads only their sizes, so what is left out is never loaded.
import { type TextPart, textOf } from '../../models/messages.js';
import type { JournalMedia } from '../journal/events.js';
import type { JournalMessage } from '../journal/transcript.js';

export interface MediaTotal {
  count: number;
  /** The length in base64, which is how media are sent. */
  size: number;
}

/**
 * The limit for one request, and for one turn's results. With more than 20 images Anthropic accepts only small ones,
 * and Gemini and Bedrock limit a whole request to 20 MB.
 */
export const MEDIA_LIMIT: MediaTotal = { count: 20, size: 15 * 1024 * 1024 };
/** Media of earlier turns are uploaded again with every request, so they start to leave sooner. */
const HISTORY_LIMIT: MediaTotal = { count: 20, size: 8 * 1024 * 1024 };
const HALF_LIMIT: MediaTotal = { count: HISTORY_LIMIT.count / 2, size: HISTORY_LIMIT.size / 2 };
const NO_LIMIT: MediaTotal = { count: Infinity, size: Infinity };

/**
 * Replaces the oldest media with placeholders. Each time that the limit is reached, the oldest are dropped until half
 * of it is free, so the start of the request stays the same, and cached, for many turns.
 */
export function withoutOldMedia(messages: JournalMessage[]): JournalMessage[] {
  const shown: { part: JournalMedia; turn: number }[] = [];
  let dropped = 0;
  let turn = 0;
  const total = (): MediaTotal => shown.reduce((sum, { part }) => withMedia(sum, part), { count: 0, size: 0 });
  for (const message of messages) {
    if (message.role !== 'tool') turn++;
    if (message.role === 'assistant') continue;
    // A message's attachments were checked against their own limit.
    const turnLimit = message.role === 'user' ? NO_LIMIT : MEDIA_LIMIT;
    for (const part of message.parts) {
      if (part.type === 'text') continue;
      shown.push({ part, turn });
      if (isWithin(total(), HISTORY_LIMIT)) continue;
      // The model has not seen this turn's media yet, so they give way only to the limit on a request.
      for (; !isWithin(total(), shown[0]?.turn === turn ? turnLimit : HALF_LIMIT); dropped++) shown.shift();
    }
  }
  if (dropped === 0) return messages;

  return messages.map((message) => {
    if (message.role === 'assistant' || dropped <= 0) return message;
    const parts = message.parts.map((part) =>
      part.type !== 'text' && dropped-- > 0 ? leftOut(part, 'only the most recent media are kept') : part,
    );
    return { ...message, parts };
  });
}

export function withMedia({ count, size }: MediaTotal, part: JournalMedia): MediaTotal {
  return { count: count + 1, size: size + ('data' in part ? part.data.length : Math.ceil(part.size / 3) * 4) };
}

export function isWithin(total: MediaTotal, limit: MediaTotal): boolean {
  return total.count <= limit.count && total.size <= limit.size;
}

/** Returns the text that tells the model of media that it is not shown. */
export function leftOut(part: JournalMedia, reason: string): TextPart {
  return { type: 'text', text: `${textOf([part])} (left out: ${reason})` };
}
