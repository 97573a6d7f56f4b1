import { randomUUID } from 'node:crypto';
import { OPEN_CALLER, type Owner, ownerKeyOf } from '../../auth/caller.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { messageOf, ServiceError } from '../../errors.js';
import { unlessAborted } from '../../lib/timers.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Session } from '../mcp/session.js';
import { type CallOptions, type CallOutcome, CANCELLED, type Lease, type RunScope, type Tool } from '../tool.js';
import { CallGate } from './gates.js';
import { PoolEntry } from './pool-entry.js';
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

  async acquire(scope: RunScope, signal: AbortSignal, verify: boolean): Promise<Lease> {
    const entry = this.#entryFor(this.#ownerOf(scope));
    const release = entry.hold(scope);
    try {
      if (verify && entry.liveSession) await unlessAborted(this.reconnector.verify(entry.liveSession), signal);
      const session = await entry.connect(signal, verify);
      if (session.refreshing) await session.refreshing;
    } catch (error) {
      release();
      throw error;
    }
    let held = true;
    return {
      tools: () => entry.tools,
      instructions: () => entry.instructions,
      connectionId: () => entry.connectionId,
      call: async (tool, args, options) =>
        held ? this.#call(entry, scope, tool, args, options) : { kind: 'not_sent', reason: CANCELLED },
      release() {
        if (held) release();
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
    if (this.definition.scope === 'thread') this.#forget(threadKey);
  }

  forgetUser(owner: Owner): void {
    this.#forget(ownerKeyOf(owner));
  }

  get connections(): number {
    return this.reconnector.sessionCount;
  }

  get callsInFlight(): number {
    return this.#gate.inFlight;
  }

  /**
   * Returns why the latest connection failed, if it did. A client that starts no run while it is told so would wait for
   * ever, so asking also tries the server again in the background, at most every few seconds.
   */
  problem(): string | undefined {
    const { reconnector, definition } = this;
    if (reconnector.isDueForRetry && (definition.launch.transport !== 'stdio' || reconnector.processes.hasRoom)) {
      const id = randomUUID();
      const entry = this.#entryFor(id);
      // Without an owner the entry is not reusable, so it closes as soon as it is released.
      this.#byOwner.delete(id);
      const release = entry.hold({ caller: OPEN_CALLER, threadKey: id, runId: id });
      Promise.resolve(entry.connect(new AbortController().signal)).then(release, release);
    }
    return reconnector.unreachable;
  }

  status(): Partial<ServerStatus> {
    return this.reconnector.status();
  }

  close(): void {
    this.#gate.refuseWaiting('The service is shutting down.');
    for (const entry of this.#entries) entry.close();
    this.reconnector.close();
  }

  async #call(
    entry: PoolEntry,
    scope: RunScope,
    tool: Tool,
    args: JsonObject,
    options: CallOptions,
  ): Promise<CallOutcome> {
    const { signal } = options;
    const release = entry.hold(scope);
    let admitted = false;
    entry.hadCalls = true;
    try {
      // Connecting comes first, so that no call slot is held by a call that waits for a process.
      const session = entry.liveSession ?? (await connectForCall(entry, signal));
      if ('kind' in session) return session;
      const refusal = await this.#gate.enter(scope, signal);
      if (refusal !== undefined)
        return { kind: 'not_sent', reason: refusal, ...(!signal.aborted && { transient: true }) };
      admitted = true;
      return await this.#send(entry, tool, args, options);
    } finally {
      release();
      if (admitted) this.#gate.leave(scope);
    }
  }

  /** Tries a second time only if the session turned out to be dead or expired before the call could run. */
  async #send(entry: PoolEntry, tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    for (let first = true; ; first = false) {
      const session = entry.liveSession ?? (await connectForCall(entry, options.signal));
      if ('kind' in session) return session;
      const refusal = session.list.refusal(tool, args);
      if (refusal !== undefined) return { kind: 'not_sent', reason: refusal };
      await options.beforeSend?.();
      const outcome = await session.call(tool, args, options);
      // If the call changed the tool list, the next model turn should see the new list.
      if (session.refreshing) await session.refreshing;
      if (outcome.kind !== 'not_sent' || !session.retired || options.signal.aborted) return outcome;
      if (!first) return { ...outcome, transient: true };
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

  #forget(owner: string): void {
    const entry = this.#byOwner.get(owner);
    this.#byOwner.delete(owner);
    entry?.closeIfUnused();
  }

  #reportIfDrained(): void {
    if (this.#entries.size === 0 && !this.isCurrent()) this.onDrained();
  }
}

/** Returns the entry's session, or the outcome of a call that cannot have one. */
async function connectForCall(entry: PoolEntry, signal: AbortSignal): Promise<Session | CallOutcome> {
  try {
    return await entry.connect(signal);
  } catch (error) {
    if (signal.aborted) return { kind: 'not_sent', reason: CANCELLED };
    return {
      kind: 'not_sent',
      reason: messageOf(error),
      transient: error instanceof ServiceError && error.details.transient,
    };
  }
}
