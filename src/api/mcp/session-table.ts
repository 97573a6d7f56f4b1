interface Session<T> {
  owner: string;
  value: T;
  /** Open requests that await an answer, and open streams that only await notices. */
  calls: number;
  listeners: number;
  expiry: NodeJS.Timeout;
}

interface Options<T> {
  capacity: number;
  /** How long a session lasts with no request open. */
  idleMs: number;
  onEnd: (value: T) => void;
}

/** Capped, expiring sessions, each bound to the caller who opened it. Few clients ever end their own. */
export class SessionTable<T> {
  /** Least recently used first. */
  readonly #sessions = new Map<string, Session<T>>();
  #closed = false;

  constructor(private readonly options: Options<T>) {}

  /** False when there is no room, and none can be made. */
  add(id: string, owner: string, value: T): boolean {
    if (this.#closed || (this.#sessions.size >= this.options.capacity && !this.#evict(owner))) return false;
    const expiry = setTimeout(() => {
      if (session.calls + session.listeners === 0) this.end(id);
    }, this.options.idleMs).unref();
    const session = { owner, value, calls: 0, listeners: 0, expiry };
    this.#sessions.set(id, session);
    return true;
  }

  /** Holds the session until `ended`. Another caller's session looks like none. */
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

  /** Room comes from whoever holds the most, so that a caller who floods the table pushes out only their own. */
  #evict(newcomer: string): boolean {
    const held = new Map([[newcomer, 1]]);
    for (const { owner } of this.#sessions.values()) held.set(owner, (held.get(owner) ?? 0) + 1);
    const [greediest] = [...held].reduce((most, next) => (next[1] > most[1] ? next : most));
    const candidates = [...this.#sessions].filter(([, { owner, calls }]) => owner === greediest && calls === 0);
    const victim = candidates.find(([, { listeners }]) => listeners === 0) ?? candidates[0];
    if (victim) this.end(victim[0]);
    return victim !== undefined;
  }
}
