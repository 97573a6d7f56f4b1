import { randomUUID } from 'node:crypto';
import { timerMs, unlessAborted } from '../../lib/timers.js';
import type { Session } from '../mcp/session.js';
import type { RunScope, Tool } from '../tool.js';
import type { ProcessUser } from './process-cap.js';
import type { Reconnector } from './reconnect.js';

interface EntryOptions {
  idleSeconds: number;
  /** The `ownerKeyOf` of the user, if only one user's runs hold it. */
  owner: string | undefined;
  /** Whether a later run could use the entry after its last holder releases it. */
  isReusable(): boolean;
  onClosed(): void;
}

/** Holds one owner's session with a server. If that session is lost, it opens another when the next call needs one. */
export class PoolEntry implements ProcessUser {
  /** Changes as soon as a session is lost, and then identifies the session that will replace it. */
  connectionId = randomUUID();
  hadCalls = false;
  readonly holders = new Set<RunScope>();
  /** The latest session. It is kept after it retires, for its last good tool list. */
  #session?: Session;
  #connecting?: Promise<Session>;
  #idleTimer?: NodeJS.Timeout;
  readonly #closed = new AbortController();

  constructor(
    readonly reconnector: Reconnector,
    private readonly options: EntryOptions,
  ) {}

  get owner(): string | undefined {
    return this.options.owner;
  }

  get tools(): readonly Tool[] {
    return this.#session?.list.tools ?? [];
  }

  get instructions(): string | undefined {
    return this.#session?.instructions;
  }

  get liveSession(): Session | undefined {
    return this.#session?.retired ? undefined : this.#session;
  }

  /** Returns the function that releases the entry. */
  hold(scope: RunScope): () => void {
    // A copy, since one run may hold the entry several times.
    const holder = { ...scope };
    this.holders.add(holder);
    this.#session?.permit?.busy();
    return () => {
      this.holders.delete(holder);
      this.#idleOrClose();
    };
  }

  giveWay(): boolean {
    const session = this.liveSession;
    void session?.close();
    return session !== undefined;
  }

  /** Returns the live session, or opens one. Concurrent callers share one attempt, which their signals do not abort. */
  connect(signal: AbortSignal, force = false): Session | Promise<Session> {
    return this.liveSession ?? unlessAborted((this.#connecting ??= this.#open(force)), signal);
  }

  readonly closeIfUnused = (): void => {
    if (this.holders.size === 0) this.close();
  };

  close(): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    clearTimeout(this.#idleTimer);
    void this.#session?.close();
    this.options.onClosed();
  }

  async #open(force: boolean): Promise<Session> {
    try {
      const session = await this.reconnector.connect({
        user: this,
        signal: this.#closed.signal,
        force,
        isPrivate: this.owner !== undefined,
        onRetired: () => {
          this.connectionId = randomUUID();
          this.#idleOrClose();
        },
      });
      if (this.#closed.signal.aborted) void session.close();
      return (this.#session = session);
    } finally {
      this.#connecting = undefined;
      this.#idleOrClose();
    }
  }

  /** If nobody holds the entry, closes it, or starts its idle timer when it has a session worth keeping. */
  #idleOrClose(): void {
    if (this.holders.size > 0 || this.#closed.signal.aborted) return;
    if (!this.options.isReusable()) return this.close();
    if (this.#connecting) return this.reconnector.processes.isWaiting(this) ? this.close() : undefined;
    if (!this.#session || this.#session.retired) return this.close();
    this.#idleTimer ??= setTimeout(this.closeIfUnused, timerMs(this.options.idleSeconds)).unref();
    this.#idleTimer.refresh();
    this.#session.permit?.idle(this.closeIfUnused);
  }
}
