import { randomUUID } from 'node:crypto';
import { messageOf } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import type { ServerStatus } from '../../schemas/agent.js';
import { type RunScope, type Tool, CANCELLED, type CallOptions, type CallOutcome, type Lease } from '../tool.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { CallGate, type ProcessCap } from './gates.js';
import { Connector } from './reconnect.js';
import type { Connection } from '../mcp/session.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';

/** What the pool shares with each of its servers. */
export interface PoolContext {
  discoverySeconds: number;
  version: string;
  secrets: Secrets;
  log: Logger;
  processes: ProcessCap;
  /** False once the configuration has changed or dropped this definition. */
  isCurrent(definition: ServerDefinition): boolean;
  forget(definition: ServerDefinition): void;
  finishBeforeClose(work: Promise<unknown>): void;
}

/** One definition of one server: a slot for each party that its scope keeps apart, and the limits that they share. */
export class PooledServer {
  readonly #byOwner = new Map<string, Slot>();
  /** Also holds the slots of forgotten threads, until they are released. */
  readonly #slots = new Set<Slot>();
  readonly #connector: Connector;
  readonly #gate: CallGate;

  constructor(
    readonly definition: ServerDefinition,
    private readonly pool: PoolContext,
  ) {
    this.#connector = new Connector(definition, pool);
    this.#gate = new CallGate(definition);
  }

  async acquire(scope: RunScope, signal: AbortSignal): Promise<Lease> {
    const slot = this.#slotOf(this.#ownerOf(scope));
    slot.hold();
    try {
      const connection = await slot.connect(signal);
      if (connection.relisting) await connection.relisting;
    } catch (error) {
      slot.release();
      throw error;
    }
    let held = true;
    return {
      tools: () => slot.tools,
      connectionId: () => slot.connectionId,
      call: async (tool, args, options) =>
        held ? this.#call(slot, tool, args, options) : { kind: 'not_sent', reason: CANCELLED },
      release() {
        if (held) slot.release();
        held = false;
      },
    };
  }

  /** After a change of configuration. */
  reconsider(): void {
    if (this.pool.isCurrent(this.definition)) return;
    for (const slot of this.#slots) slot.closeIfUnheld();
    this.#forgetIfDrained();
  }

  forgetThread(threadKey: string): void {
    if (this.definition.scope !== 'thread') return;
    const slot = this.#byOwner.get(threadKey);
    this.#byOwner.delete(threadKey);
    slot?.closeIfUnheld();
  }

  get connections(): number {
    return this.#connector.connections;
  }

  get callsInFlight(): number {
    return this.#gate.inFlight;
  }

  status(): Partial<ServerStatus> {
    return this.#connector.status();
  }

  close(): void {
    this.#gate.refuseWaiting('The service is shutting down.');
    for (const slot of this.#slots) slot.close();
    this.#connector.close();
  }

  async #call(slot: Slot, tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    const refusal = await this.#gate.enter(options.signal);
    if (refusal !== undefined) return { kind: 'not_sent', reason: refusal };
    slot.hold();
    try {
      return await this.#send(slot, tool, args, options);
    } finally {
      slot.release();
      this.#gate.leave();
    }
  }

  /** A call gets a second try only when its connection proved dead or forgotten before the call could run. */
  async #send(slot: Slot, tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    for (let first = true; ; first = false) {
      let connection;
      try {
        connection = await slot.connect(options.signal);
      } catch (error) {
        return { kind: 'not_sent', reason: options.signal.aborted ? CANCELLED : messageOf(error) };
      }
      const refusal = connection.list.refusal(tool, args);
      if (refusal !== undefined) return { kind: 'not_sent', reason: refusal };
      await options.beforeSend?.();
      const outcome = await connection.call(tool, args, options);
      // A call that changed the list is followed by a model turn, which should see the new one.
      if (connection.relisting) await connection.relisting;
      if (outcome.kind !== 'not_sent' || !connection.retired || !first) return outcome;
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

  #slotOf(owner: string): Slot {
    const existing = this.#byOwner.get(owner);
    if (existing) return existing;
    const { definition } = this;
    const slot: Slot = new Slot(this.#connector, {
      idleSeconds: definition.idle_timeout_seconds,
      worthKeeping: () =>
        definition.scope !== 'run' && this.#byOwner.get(owner) === slot && this.pool.isCurrent(definition),
      onClosed: () => {
        if (this.#byOwner.get(owner) === slot) this.#byOwner.delete(owner);
        this.#slots.delete(slot);
        this.#forgetIfDrained();
      },
    });
    this.#byOwner.set(owner, slot);
    this.#slots.add(slot);
    return slot;
  }

  #forgetIfDrained(): void {
    if (this.#slots.size === 0 && !this.pool.isCurrent(this.definition)) this.pool.forget(this.definition);
  }
}

interface SlotPolicy {
  idleSeconds: number;
  /** Whether anyone could come for this slot again, once nobody holds it. */
  worthKeeping(): boolean;
  onClosed(): void;
}

/** The place of one party's connection to a server. It outlives a lost connection, and opens the next one on demand. */
export class Slot {
  /** Changes the moment a connection is lost, and then names the one that will replace it. */
  connectionId = randomUUID();
  /** The latest connection. It may be retired, and its list is then the last good one. */
  #connection?: Connection;
  #connecting?: Promise<Connection>;
  #holds = 0;
  #idleTimer?: NodeJS.Timeout;
  readonly #lifetime = new AbortController();

  constructor(
    private readonly connector: Connector,
    private readonly policy: SlotPolicy,
  ) {}

  get tools(): readonly Tool[] {
    return this.#connection?.list.tools ?? [];
  }

  hold(): void {
    this.#holds += 1;
    this.#connection?.permit?.busy();
  }

  release(): void {
    this.#holds -= 1;
    this.#rest();
  }

  /** The live connection. All who arrive while there is none share one attempt, which none of them can abort. */
  connect(signal: AbortSignal): Connection | Promise<Connection> {
    if (this.#connection && !this.#connection.retired) return this.#connection;
    this.#connecting ??= this.#open();
    return unlessAborted(this.#connecting, signal);
  }

  closeIfUnheld(): void {
    if (this.#holds === 0) this.close();
  }

  close(): void {
    if (this.#lifetime.signal.aborted) return;
    this.#lifetime.abort();
    clearTimeout(this.#idleTimer);
    this.#connection?.close();
    this.policy.onClosed();
  }

  async #open(): Promise<Connection> {
    try {
      const connection = await this.connector.connect(this.#lifetime.signal, () => {
        this.connectionId = randomUUID();
        this.#rest();
      });
      if (this.#lifetime.signal.aborted) connection.close();
      return (this.#connection = connection);
    } finally {
      this.#connecting = undefined;
      this.#rest();
    }
  }

  /** Decides what becomes of the slot while nobody holds it. */
  #rest(): void {
    if (this.#holds > 0 || this.#lifetime.signal.aborted) return;
    if (!this.policy.worthKeeping()) return this.close();
    if (this.#connecting) return;
    if (!this.#connection || this.#connection.retired) return this.close();
    this.#idleTimer ??= setTimeout(this.#evict, timerMs(this.policy.idleSeconds)).unref();
    this.#idleTimer.refresh();
    this.#connection.permit?.idle(this.#evict);
  }

  readonly #evict = (): void => this.closeIfUnheld();
}
