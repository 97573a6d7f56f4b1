interface Session<T> {
  owner: string;
  value: T;
  /** Requests that are waiting for a response. */
  calls: number;
  /** Open streams that only receive notifications. */
  listeners: number;
  expiry: NodeJS.Timeout;
}

interface Options<T> {
  capacity: number;
  /** How long a session lasts with no request open. */
  idleMs: number;
  onEnd: (value: T) => void;
}

/**
 * MCP sessions, each bound to the caller who opened it. They are capped and expire, because few clients end their own.
 * This is not a plain LRU cache: a session with a call in progress is never evicted, and eviction is fair by caller.
 */
export class SessionTable<T> {
  /** Least recently used first. */
  readonly #sessions = new Map<string, Session<T>>();
  #closed = false;

  constructor(private readonly options: Options<T>) {}

  /** Returns false if the table is full and no session can be evicted. */
  add(id: string, owner: string, value: T): boolean {
    if (this.#closed || (this.#sessions.size >= this.options.capacity && !this.#evict(owner))) return false;
    const expiry = setTimeout(() => {
      if (session.calls + session.listeners === 0) this.end(id);
    }, this.options.idleMs).unref();
    const session = { owner, value, calls: 0, listeners: 0, expiry };
    this.#sessions.set(id, session);
    return true;
  }

  /** Keeps the session alive until `ended` resolves. Returns undefined for an unknown or another caller's session. */
  use(id: string, owner: string, kind: 'calls' | 'listeners', ended: Promise<void>): T | undefined {
    const session = this.#sessions.get(id);
    if (session?.owner !== owner) return undefined;
    this.#sessions.delete(id);
    this.#sessions.set(id, session);
    session[kind]++;
    void ended.then(() => {
      session[kind]--;
      if (this.#closed && session.calls === 0) this.end(id);
      else if (this.#sessions.has(id)) session.expiry.refresh();
    });
    return session.value;
  }

  end(id: string): void {
    const session = this.#sessions.get(id);
    if (!session) return;
    this.#sessions.delete(id);
    clearTimeout(session.expiry);
    this.options.onEnd(session.value);
  }

  /** Ends each session as soon as it has no call open. */
  close(): void {
    this.#closed = true;
    for (const [id, session] of this.#sessions) if (session.calls === 0) this.end(id);
  }

  /** Evicts from the caller with the most sessions, so that a caller who floods the table loses only their own. */
  #evict(newcomer: string): boolean {
    const held = new Map([[newcomer, 1]]);
    for (const { owner } of this.#sessions.values()) held.set(owner, (held.get(owner) ?? 0) + 1);
    const [topOwner] = [...held].reduce((most, next) => (next[1] > most[1] ? next : most));
    const candidates = [...this.#sessions].filter(([, { owner, calls }]) => owner === topOwner && calls === 0);
    const victim = candidates.find(([, { listeners }]) => listeners === 0) ?? candidates[0];
    if (victim) this.end(victim[0]);
    return victim !== undefined;
  }
}
