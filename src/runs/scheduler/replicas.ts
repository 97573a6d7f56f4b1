import type { LiveEvent } from '../engine/context.js';
import type { Channel } from '../../store/backend.js';
import { cutText } from '../../lib/text.js';
import type { Followers, News } from '../journal/subscribers.js';
import type { Workers } from './workers.js';

/** Messages may be lost, so followers of other replicas' runs also look for themselves this often. */
const REFRESH_MS = 2000;
/** At six bytes for an escaped character, this fits the channel. */
const PIECE_CHARS = 1000;

type Message =
  | { kind: 'stored'; id: string; seq: number }
  | { kind: 'live'; id: string; afterSeq: number; run: number; event: LiveEvent }
  /** Deltas and progress are sent only for runs that another replica has lately asked for. */
  | { kind: 'watch'; id: string }
  | { kind: 'queued' };

/** Lets a run be followed and cancelled from any replica. Returns the way to stop. */
export function linkReplicas(channel: Channel, followers: Followers, workers: Workers): () => void {
  const watchedUntil = new Map<string, number>();
  const send = (message: Message): void => channel.send(JSON.stringify(message));

  function relay(id: string, news: News): void {
    if (news.kind === 'stored' && news.events)
      send({ kind: 'stored', id, seq: (news.afterSeq ?? 0) + news.events.length });
    if (news.kind === 'live' && watchedUntil.has(id))
      for (const event of piecesOf(news.event)) send({ ...news, id, event });
  }

  function watch(id: string): void {
    if (!workers.holds(id)) send({ kind: 'watch', id });
  }

  channel.onMessage((text) => {
    const message = JSON.parse(text) as Message;
    if (message.kind === 'queued') workers.wake();
    else if (message.kind === 'watch') watchedUntil.set(message.id, Date.now() + 3 * REFRESH_MS);
    else if (message.kind === 'live') followers.tellHere(message.id, message);
    else if (message.kind === 'stored') {
      workers.writtenElsewhere(message.id, message.seq);
      followers.tellHere(message.id, { kind: 'stored' });
    }
  });
  followers.link({ onNews: relay, onFollow: watch });
  workers.onQueued = () => send({ kind: 'queued' });

  const timer = setInterval(() => {
    for (const [id, until] of watchedUntil) if (until < Date.now()) watchedUntil.delete(id);
    for (const id of followers.followed().filter((each) => !workers.holds(each))) {
      watch(id);
      followers.tellHere(id, { kind: 'stored' });
    }
  }, REFRESH_MS).unref();
  return () => clearInterval(timer);
}

function piecesOf(event: LiveEvent): LiveEvent[] {
  if (event.type === 'tool.progress')
    return [{ ...event, message: event.message && cutText(event.message, PIECE_CHARS) }];
  const pieces = event.text.match(new RegExp(`.{1,${PIECE_CHARS}}`, 'gsu')) ?? [];
  return pieces.map((text, index) => ({ ...event, text, first: event.first && index === 0 }));
}
