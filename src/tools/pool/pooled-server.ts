import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { OPEN_CALLER, type Owner, ownerKeyOf } from '../../auth/caller.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { messageOf, ServiceError, SignInRequired } from '../../errors.js';
import { unlessAborted } from '../../lib/timers.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Session } from '../mcp/session.js';
import {
  type Ask,
  type CallOptions,
  type CallOutcome,
  CANCELLED,
  type Lease,
  type RunScope,
  signInOutcome,
  type Tool,
  tooManyQuestions,
} from '../tool.js';
import { CallGate } from './gates.js';
import { PoolEntry } from './pool-entry.js';
import type { Reconnector } from './reconnect.js';

/** For each server: how many idle connections of users are kept, and how many users' breakers. */
const MAX_USERS = 1000;

/**
 * The pool's state for one definition of a server. It has an entry for each owner (everyone, a caller, a user, a thread
 * or a run, depending on the server's `scope`), and one gate that limits the calls of all entries together.
 */
export class PooledServer {
  readonly #byKey = new Map<string, PoolEntry>();
  /** Also holds the entries of deleted threads, until they are released. */
  readonly #entries = new Set<PoolEntry>();
  /** The users' entries that no run holds, longest idle first. */
  readonly #idleUsers = new Set<PoolEntry>();
  /** Only if the launch names the user. They outlast an entry, which closes as soon as it fails. */
  #reconnectors?: LRUCache<string, Reconnector>;
  readonly #gate: CallGate;
  #questions = 0;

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
    let entry = this.#entryFor(scope);
    // A 2025 server does not say which call a question is for, so runs that overlap get a connection each.
    if (this.definition.elicitation && this.definition.scopeIsDefault && entry.holders.size > 0) {
      const unhold = entry.hold(scope);
      const { modern } = await Promise.resolve(entry.connect(signal, verify)).finally(unhold);
      let copy = 0;
      do entry = this.#entryFor(scope, copy++);
      while (!modern && entry.holders.size > 0);
    }
    this.#idleUsers.delete(entry);
    const unhold = entry.hold(scope);
    const release = (): void => {
      unhold();
      if (entry.owner !== undefined) this.#keepIdle(entry);
    };
    try {
      if (this.definition.signIn) await entry.liveSession?.checkSignIn();
      if (verify && entry.liveSession) await unlessAborted(entry.reconnector.verify(entry.liveSession), signal);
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

  forgetUser(user: Owner): void {
    const owner = ownerKeyOf(user);
    this.#reconnectors?.delete(owner);
    for (const [key, entry] of this.#byKey) if (entry.owner === owner) this.#forget(key);
  }

  get connections(): number {
    return this.reconnector.sessionCount;
  }

  get tools(): readonly Tool[] | undefined {
    return this.reconnector.tools;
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
      this.probe(new AbortController().signal, false).catch(() => {});
    }
    return reconnector.unreachable;
  }

  /** Opens a connection of its own, and returns the server's status before it closes that again. */
  async probe(signal: AbortSignal, force: boolean): Promise<Partial<ServerStatus>> {
    const id = randomUUID();
    const entry = this.#newEntry(id, this.reconnector);
    // Without a key the entry is not reusable, so it closes as soon as it is released.
    this.#byKey.delete(id);
    const release = entry.hold({ caller: OPEN_CALLER, threadKey: id, runId: id });
    try {
      await entry.connect(signal, force);
      return this.status();
    } finally {
      release();
    }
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
      const { ask } = options;
      const limited = ask && this.definition.elicitation ? { ...options, ask: this.#limitQuestions(ask) } : options;
      return await this.#send(entry, scope, tool, args, limited);
    } finally {
      release();
      if (admitted) this.#gate.leave(scope);
    }
  }

  /** A call that waits for a person keeps its place at the gate, and its process. Half of each are left to other calls. */
  #limitQuestions(ask: Ask): Ask {
    const { launch, max_concurrency } = this.definition;
    const processes = launch.transport === 'stdio' ? this.reconnector.processes : undefined;
    return async (request, options) => {
      if (this.#questions >= max_concurrency / 2) throw tooManyQuestions("the server's max_concurrency");
      if (processes && processes.questions >= processes.max / 2) throw tooManyQuestions('MCP_MAX_PROCESSES');
      const count = (change: number): void => {
        this.#questions += change;
        if (processes) processes.questions += change;
      };
      count(1);
      return ask(request, options).finally(() => count(-1));
    };
  }

  /** Tries a second time only if the session turned out to be dead or expired before the call could run. */
  async #send(
    entry: PoolEntry,
    scope: RunScope,
    tool: Tool,
    args: JsonObject,
    options: CallOptions,
  ): Promise<CallOutcome> {
    for (let first = true; ; first = false) {
      const session = entry.liveSession ?? (await connectForCall(entry, options.signal));
      if ('kind' in session) return session;
      const refusal = session.list.refusal(tool, args);
      if (refusal !== undefined) return { kind: 'not_sent', reason: refusal };
      await options.beforeSend?.();
      const outcome = await session.call(tool, args, scope, options);
      // If the call changed the tool list, the next model turn should see the new list.
      if (session.refreshing) await session.refreshing;
      if (outcome.kind !== 'not_sent' || outcome.signIn || !session.retired || options.signal.aborted) return outcome;
      if (!first) return { ...outcome, transient: true };
    }
  }

  #entryFor({ caller, threadKey, runId }: RunScope, copy = 0): PoolEntry {
    const { scope, scopeIsDefault, namesUser } = this.definition;
    const sharing = scopeIsDefault ? 'user' : scope;
    const name = { shared: '', caller: caller.name, user: ownerKeyOf(caller), thread: threadKey, run: runId }[sharing];
    const key = copy === 0 ? name : `\n${copy}\n${name}`;
    const existing = this.#byKey.get(key);
    if (existing) return existing;
    const isPrivate = caller.user !== undefined && sharing !== 'shared' && sharing !== 'caller';
    const owner = isPrivate ? ownerKeyOf(caller) : undefined;
    const reconnector = namesUser ? this.#reconnectorOf(owner ?? caller.name, caller) : this.reconnector;
    return this.#newEntry(key, reconnector, owner);
  }

  #reconnectorOf(key: string, { name, user }: Owner): Reconnector {
    this.#reconnectors ??= new LRUCache({ max: MAX_USERS });
    const reconnector = this.#reconnectors.get(key) ?? this.reconnector.forUser({ name, user });
    this.#reconnectors.set(key, reconnector);
    return reconnector;
  }

  #newEntry(key: string, reconnector: Reconnector, owner?: string): PoolEntry {
    const entry: PoolEntry = new PoolEntry(reconnector, {
      owner,
      idleSeconds: this.definition.idle_timeout_seconds,
      isReusable: () => this.definition.scope !== 'run' && this.#byKey.get(key) === entry && this.isCurrent(),
      onClosed: () => {
        if (this.#byKey.get(key) === entry) this.#byKey.delete(key);
        this.#entries.delete(entry);
        this.#idleUsers.delete(entry);
        this.#reportIfDrained();
      },
    });
    this.#byKey.set(key, entry);
    this.#entries.add(entry);
    return entry;
  }

  /** Remote connections have no other limit than their idle timeout, and there can be any number of users. */
  #keepIdle(entry: PoolEntry): void {
    if (entry.holders.size > 0 || !this.#entries.has(entry)) return;
    if (this.#idleUsers.add(entry).size <= MAX_USERS) return;
    const [oldest] = this.#idleUsers;
    oldest?.closeIfUnused();
  }

  #forget(key: string): void {
    const entry = this.#byKey.get(key);
    this.#byKey.delete(key);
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
    if (error instanceof SignInRequired) return signInOutcome(error);
    return {
      kind: 'not_sent',
      reason: messageOf(error),
      transient: error instanceof ServiceError && error.details.transient,
    };
  }
}
