// Bounds the memory of the model requests in flight. Each holds several copies of its messages until it is answered.
import { getHeapStatistics } from 'node:v8';
import { ByteBudget, LARGE_BYTES, ownTurn } from '../../lib/large-data.js';
import type { JournalMessage } from '../journal/transcript.js';
import { type RunContext, throwIfStopping } from './context.js';
import { withMedia } from './media-window.js';

const ROOM = getHeapStatistics().heap_size_limit / 16;
const budget = new ByteBudget(ROOM, 1.5 * ROOM);

/** Calls `request` once there is room for these messages. Small requests never wait. */
export function withRoomFor<T>(
  context: RunContext,
  messages: readonly JournalMessage[],
  request: () => Promise<T>,
): Promise<T> {
  let total = { count: 0, size: 0 };
  for (const { parts } of messages) {
    for (const part of parts) {
      if (part.type === 'text') total.size += part.text.length;
      // Attachments count double, since one message's may be larger than any other request.
      else if ('name' in part) total = withMedia(withMedia(total, part), part);
      else if (part.type !== 'tool_call' && part.type !== 'reasoning') total = withMedia(total, part);
    }
  }
  return total.size < LARGE_BYTES ? request() : whenAdmitted(context, total.size, request);
}

async function whenAdmitted<T>(context: RunContext, bytes: number, request: () => Promise<T>): Promise<T> {
  const release = await budget.take(context.journal.tree.accepted.caller.name, bytes, context.signal);
  try {
    await ownTurn();
    throwIfStopping(context);
    return await request();
  } finally {
    release();
  }
}
