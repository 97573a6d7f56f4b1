import type { JournalEvent } from './events.js';
import { RunTree } from './state.js';
import { notFound, type ServiceError } from '../../errors.js';
import type { EventFrame } from '../../schemas/run.js';
import { StorageError } from '../../store/storage-error.js';
import type { Followers, News } from './subscribers.js';
import { publicEvent, publicLiveEvent } from '../public-events.js';
import { runIdOf } from '../ids.js';

/** Characters of deltas and progress that may wait for one reader. Stored events are bounded by the run itself. */
const LIVE_BACKLOG = 1024 * 1024;
const LIVE_OVERHEAD = 100;

export interface Following {
  rootId: string;
  /** Which run of the tree. */
  index: number;
  afterId: number;
  /** For a reader that joins deltas into the answer, and so must not get the second half of a message alone. */
  wholeMessages: boolean;
  gone: AbortSignal;
  /** The stored events after this many. */
  read(afterSeq: number): Promise<readonly JournalEvent[]>;
}

/**
 * A run's events, first from the journal and then as they happen, up to the one that ends a stream. Returns the reason
 * when it was cut short. A reader that falls far behind misses the rest of a message's deltas, and no stored event.
 */
export async function* follow(
  followers: Followers,
  following: Following,
): AsyncGenerator<EventFrame, ServiceError | undefined> {
  const { rootId, index, afterId, gone } = following;
  const inbox = new Inbox(following);
  const stop = followers.add(rootId, (news) => inbox.put(news));
  gone.addEventListener('abort', inbox.wake);
  let tree: RunTree | undefined;
  let seq = 0;
  try {
    while (!gone.aborted) {
      for (const news of inbox.takeAll() ?? (await inbox.next())) {
        if (news.kind === 'interrupted') return news.error;
        if (news.kind === 'live') {
          if (news.afterSeq >= seq) yield { event: publicLiveEvent(runIdOf(rootId, index), news.event) };
          continue;
        }
        const { afterSeq = Infinity } = news;
        const events =
          news.events && afterSeq <= seq ? news.events.slice(seq - afterSeq) : await readOn(following, seq);
        if (!events) return notFound('Run', runIdOf(rootId, index));
        const lastSeq = seq + events.length;
        for (const stored of events) {
          if (tree) tree.apply(stored);
          else tree = new RunTree(stored);
          const run = tree.runs[index];
          const event = ++seq > afterId && run && publicEvent(rootId, tree, run, stored);
          if (!event) continue;
          yield { id: seq, event };
          // A wait that has since been decided is history, and the replay goes on past it.
          if ('run' in event && (event.type !== 'run.awaiting_approval' || seq === lastSeq)) return undefined;
        }
      }
    }
    return undefined;
  } finally {
    stop();
    gone.removeEventListener('abort', inbox.wake);
  }
}

/** The events after `seq`, or undefined when the run was deleted. Reading one that is known tells the two apart. */
async function readOn(following: Following, seq: number): Promise<readonly JournalEvent[] | undefined> {
  const known = Math.min(seq, 1);
  try {
    const events = await following.read(seq - known);
    return events.length > 0 ? events.slice(known) : undefined;
  } catch (error) {
    // A stream outlasts a restart of the database: the follower is told to look again.
    if (error instanceof StorageError) return [];
    throw error;
  }
}

class Inbox {
  #waiting: News[] = [{ kind: 'stored' }];
  #backlog = 0;
  #muted: boolean;
  #resolve: (() => void) | undefined;

  constructor(private readonly following: Following) {
    this.#muted = following.wholeMessages;
  }

  readonly wake = (): void => this.#resolve?.();

  put(news: News): void {
    if (news.kind === 'live' && !this.#admits(news)) return;
    this.#waiting.push(news);
    this.wake();
  }

  takeAll(): News[] | undefined {
    const taken = this.#waiting;
    if (taken.length === 0) return undefined;
    this.#waiting = [];
    this.#backlog = 0;
    return taken;
  }

  async next(): Promise<News[]> {
    await new Promise<void>((resolve) => (this.#resolve = resolve));
    return this.takeAll() ?? [];
  }

  #admits({ run, event }: News & { kind: 'live' }): boolean {
    if (run !== this.following.index) return false;
    const hasRoom = this.#backlog < LIVE_BACKLOG;
    if (event.type === 'message.delta') this.#muted = !hasRoom || (this.#muted && !event.first);
    if (event.type === 'message.delta' ? this.#muted : !hasRoom) return false;
    this.#backlog += LIVE_OVERHEAD + ((event.type === 'message.delta' ? event.text : event.message)?.length ?? 0);
    return true;
  }
}
