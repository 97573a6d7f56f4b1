import { randomUUID } from 'node:crypto';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { messageOf } from '../../errors.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Session } from '../mcp/session.js';
import { type CallOptions, type CallOutcome, CANCELLED, type Lease, type RunScope, type Tool } from '../tool.js';
import { CallGate } from './gates.js';
import type { Reconnector } from './reconnect.js';

/**
 * The pool's state for one definition of a server. It has an entry for each owner (everyone, a caller, a thread or a
 * run, depending on the server's `scope`), and one gate that limits the calls of all entries together.
 */
export class PooledServer {
  readonly #byOwner = new Map<string, PoolEntry>();
  /** Also holds the entries of deleted threads, until they are released. */
  readonly #entries = new Set<PoolEntry>();
  readonly #gate: CallGate;

  constructor(
    readonly definition: ServerDefinition,
    private readonly reconnector: Reconnector,
    /** Returns false once the configuration has changed or removed this definition. */
    private readonly isCurrent: () => boolean,
    /** Called when the definition is outdated and its last entry has closed. */
    private readonly onDrained: () => void,
  ) {
    this.#gate = new CallGate(definition);
  }

  async acquire(scope: RunScope, signal: AbortSignal): Promise<Lease> {
    const entry = this.#entryFor(this.#ownerOf(scope));
    entry.hold();
    try {
      const session = await entry.connect(signal);
      if (session.refreshing) await session.refreshing;
    } catch (error) {
      entry.release();
      throw error;
    }
    let held = true;
    return {
      tools: () => entry.tools,
      connectionId: () => entry.connectionId,
      call: async (tool, args, options) =>
        held ? this.#call(entry, tool, args, options) : { kind: 'not_sent', reason: CANCELLED },
      release() {
        if (held) entry.release();
        held = false;
      },
    };
  }

  /** Closes the unused entries if the definition is outdated. The others close when they are released. */
  drainIfOutdated(): void {
    if (this.isCurrent()) return;
    for (const entry of this.#entries) entry.closeIfUnused();
    this.#reportIfDrained();
  }

  forgetThread(threadKey: string): void {
    if (this.definition.scope !== 'thread') return;
    const entry = this.#byOwner.get(threadKey);
    this.#byOwner.delete(threadKey);
    entry?.closeIfUnused();
  }

  get connections(): number {
    return this.reconnector.sessionCount;
  }

  get callsInFlight(): number {
    return this.#gate.inFlight;
  }

  status(): Partial<ServerStatus> {
    return this.reconnector.status();
  }

  close(): void {
    this.#gate.refuseWaiting('The service is shutting down.');
    for (const entry of this.#entries) entry.close();
    this.reconnector.close();
  }

  async #call(entry: PoolEntry, tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    const refusal = await this.#gate.enter(options.signal);
    if (refusal !== undefined) return { kind: 'not_sent', reason: refusal, transient: true };
    entry.hold();
    try {
      return await this.#send(entry, tool, args, options);
    } finally {
      entry.release();
      this.#gate.leave();
    }
  }

  /** Tries a second time only if the session turned out to be dead or expired before the call could run. */
  async #send(entry: PoolEntry, tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    for (let first = true; ; first = false) {
      let session;
      try {
        session = await entry.connect(options.signal);
      } catch (error) {
        return { kind: 'not_sent', reason: options.signal.aborted ? CANCELLED : messageOf(error), transient: true };
      }
      const refusal = session.list.refusal(tool, args);
      if (refusal !== undefined) return { kind: 'not_sent', reason: refusal };
      await options.beforeSend?.();
      const outcome = await session.call(tool, args, options);
      // If the call changed the tool list, the next model turn should see the new list.
      if (session.refreshing) await session.refreshing;
      if (outcome.kind !== 'not_sent' || !session.retired || !first) return outcome;
    }
  }

  #ownerOf({ caller, threadKey, runId }: RunScope): string {
    switch (this.definition.scope) {
      case 'shared':
        return '';
      case 'caller':
        return caller.name;
      case 'thread':
        return threadKey;
      case 'run':
        return runId;
    }
  }

  #entryFor(owner: string): PoolEntry {
    const existing = this.#byOwner.get(owner);
    if (existing) return existing;
    const entry: PoolEntry = new PoolEntry(this.reconnector, {
      idleSeconds: this.definition.idle_timeout_seconds,
      isReusable: () => this.definition.scope !== 'run' && this.#byOwner.get(owner) === entry && this.isCurrent(),
      onClosed: () => {
        if (this.#byOwner.get(owner) === entry) this.#byOwner.delete(owner);
        this.#entries.delete(entry);
        this.#reportIfDrained();
      },
    });
    this.#byOwner.set(owner, entry);
    this.#entries.add(entry);
    return entry;
  }

  #reportIfDrained(): void {
    if (this.#entries.size === 0 && !this.isCurrent()) this.onDrained();
  }
}

interface EntryOptions {
  idleSeconds: number;
  /** Whether a later run could use the entry after its last holder releases it. */
  isReusable(): boolean;
  onClosed(): void;
}

/** Holds one owner's session with a server. If that session is lost, it opens another when the next call needs one. */
class PoolEntry {
  /** Changes as soon as a session is lost, and then identifies the session that will replace it. */
  connectionId = randomUUID();
  /** The latest session. It is kept after it retires, for its last good tool list. */
  #session?: Session;
  #connecting?: Promise<Session>;
  #holders = 0;
  #idleTimer?: NodeJS.Timeout;
  readonly #closed = new AbortController();

  constructor(
    private readonly reconnector: Reconnector,
    private readonly options: EntryOptions,
  ) {}

  get tools(): readonly Tool[] {
    return this.#session?.list.tools ?? [];
  }

  hold(): void {
    this.#holders += 1;
    this.#session?.permit?.busy();
  }

  release(): void {
    this.#holders -= 1;
    this.#idleOrClose();
  }

  /** Returns the live session, or opens one. Concurrent callers share one attempt, which their signals do not abort. */
  connect(signal: AbortSignal): Session | Promise<Session> {
    if (this.#session && !this.#session.retired) return this.#session;
    this.#connecting ??= this.#open();
    return unlessAborted(this.#connecting, signal);
  }

  readonly closeIfUnused = (): void => {
    if (this.#holders === 0) this.close();
  };

  close(): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    clearTimeout(this.#idleTimer);
    void this.#session?.close();
    this.options.onClosed();
  }

  async #open(): Promise<Session> {
    try {
      const session = await this.reconnector.connect(this.#closed.signal, () => {
        this.connectionId = randomUUID();
        this.#idleOrClose();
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
    if (this.#holders > 0 || this.#closed.signal.aborted) return;
    if (!this.options.isReusable()) return this.close();
    if (this.#connecting) return;
    if (!this.#session || this.#session.retired) return this.close();
    this.#idleTimer ??= setTimeout(this.closeIfUnused, timerMs(this.options.idleSeconds)).unref();
    this.#idleTimer.refresh();
    this.#session.permit?.idle(this.closeIfUnused);
  }
}
