import { setTimeout as sleep } from 'node:timers/promises';
import {
  BrokenCircuitError,
  circuitBreaker,
  CircuitState,
  ConsecutiveBreaker,
  ExponentialBackoff,
  handleWhen,
  noJitterGenerator,
} from 'cockatiel';
import pRetry from 'p-retry';
import { MCPConnectionError, MCPIntegrationError, MCPTimeoutError } from '../../errors.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { Connection } from '../mcp/session.js';
import type { Dialer } from '../mcp/handshake.js';
import type { PoolContext } from './pooled-server.js';
import type { Permit } from './gates.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';

/** Three attempts, 1 s and then 2 s apart. */
const RETRY = { retries: 2, minTimeout: 1000, factor: 2 };
const BREAKER_FAILURES = 3;
const BREAKER_OPEN = { initialDelay: 5000, maxDelay: 60_000, generator: noJitterGenerator };
/** A connection that is lost sooner than this was never stably up. */
const STABLE_MS = 10_000;
const RESTART_FIRST_MS = 250;
const RESTART_MAX_MS = 8000;

/** The server never got its turn, so its breaker does not count this. */
class NoRoomError extends MCPTimeoutError {
  constructor({ name, timeout }: ServerDefinition, max: number) {
    super(name, timeout);
    this.message = `MCP server '${name}' could not start within ${timeout} s: all ${max} server processes stayed in use. Raise MCP_MAX_PROCESSES, or share connections with a wider scope.`;
  }
}

/** Opens the connections of one server: within its time-out, with retries, behind its breaker, and never in a storm. */
export class Connector {
  readonly #open = new Set<Connection>();
  readonly #breaker = circuitBreaker(
    handleWhen((error) => error instanceof MCPIntegrationError && !(error instanceof NoRoomError)),
    { breaker: new ConsecutiveBreaker(BREAKER_FAILURES), halfOpenAfter: new ExponentialBackoff(BREAKER_OPEN) },
  );
  #dialer?: Dialer;
  #connecting = 0;
  #latest?: Connection;
  #lastError?: string;
  #failed = false;
  #pauseMs = 0;
  #lastEarlyLossAt = -Infinity;

  constructor(
    private readonly definition: ServerDefinition,
    private readonly pool: PoolContext,
  ) {}

  /** Throws `MCPConnectionError` or `MCPTimeoutError`. `onRetired` is called when the connection stops taking calls. */
  connect(signal: AbortSignal, onRetired: () => void): Promise<Connection> {
    const connecting = this.#connect(signal, onRetired);
    this.pool.finishBeforeClose(connecting);
    return connecting;
  }

  get connections(): number {
    return this.#open.size;
  }

  status(): Partial<ServerStatus> {
    const latest = this.#latest;
    const { state } = this.#breaker;
    return {
      state: this.#state(),
      ...(latest && {
        transport: latest.transport,
        protocol_version: latest.protocolVersion,
        tool_count: latest.list.tools.length,
        tools: latest.list.tools.map((tool) => tool.name),
      }),
      breaker: state === CircuitState.Closed ? 'closed' : state === CircuitState.HalfOpen ? 'half_open' : 'open',
      last_error: this.#lastError ?? null,
    };
  }

  /** Also ends the connections that were only waiting for their last calls. */
  close(): void {
    for (const connection of this.#open) connection.close();
  }

  #state(): ServerStatus['state'] {
    if ([...this.#open].some((connection) => !connection.retired)) return 'connected';
    if (this.#connecting > 0) return 'connecting';
    return this.#failed ? 'failed' : 'idle';
  }

  async #connect(signal: AbortSignal, onRetired: () => void): Promise<Connection> {
    const { name, timeout } = this.definition;
    const deadline = new AbortController();
    const giveUp = (): void => deadline.abort(new Error('the service is shutting down.'));
    let timer: NodeJS.Timeout | undefined;
    signal.addEventListener('abort', giveUp, { once: true });
    this.#connecting += 1;
    try {
      if (signal.aborted) giveUp();
      // The MCP client is heavy, so it loads on first use, and not on the server's time.
      const { Dialer } = await import('../mcp/handshake.js');
      const dialer = (this.#dialer ??= new Dialer(this.definition, this.pool));
      timer = setTimeout(() => deadline.abort(new MCPTimeoutError(name, timeout)), timerMs(timeout));
      deadline.signal.throwIfAborted();
      const connection = await this.#breaker.execute(() => this.#withRetries(dialer, deadline.signal));
      this.#adopt(connection, onRetired);
      return connection;
    } catch (error) {
      if (error instanceof BrokenCircuitError) {
        throw new MCPConnectionError(
          name,
          `its breaker is open after repeated failures, and it will be tried again within a minute. The last failure: ${this.#lastError}`,
        );
      }
      if (!(error instanceof MCPIntegrationError)) throw new MCPConnectionError(name, error);
      this.#noteFailure(error.message, 'Could not connect to a tool server');
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      this.#connecting -= 1;
    }
  }

  async #withRetries(dialer: Dialer, signal: AbortSignal): Promise<Connection> {
    const { definition, pool } = this;
    const halfTime = performance.now() + timerMs(definition.timeout) / 2;
    let dialling: Promise<Connection> | undefined;
    /** What to report if time runs out now, when that says more than a plain time-out. */
    let verdict: MCPIntegrationError | undefined;
    const waitForRoom = async (): Promise<Permit> => {
      const askedEarly = performance.now() < halfTime;
      verdict = new NoRoomError(definition, pool.processes.max);
      const permit = await pool.processes.take(signal);
      // A server that spent most of its time in the queue is not to blame for missing the deadline.
      if (!askedEarly || performance.now() < halfTime) verdict = undefined;
      return permit;
    };
    const attempt = async (): Promise<Connection> => {
      verdict = undefined;
      dialling = dialer.dial(signal, definition.launch.transport === 'stdio' ? await waitForRoom() : undefined);
      try {
        return await unlessAborted(dialling, signal);
      } catch (error) {
        if (!signal.aborted) verdict = new MCPConnectionError(definition.name, error);
        throw error;
      }
    };
    try {
      const pause = Math.min(this.#lastEarlyLossAt + this.#pauseMs, halfTime) - performance.now();
      if (pause > 0) await sleep(pause, undefined, { signal });
      return await pRetry(attempt, { ...RETRY, signal });
    } catch (error) {
      // The last attempt may still be stopping its process, or may have succeeded a moment too late.
      if (dialling) pool.finishBeforeClose(dialling.then((late) => late.close()));
      if (signal.aborted && !(signal.reason instanceof MCPTimeoutError)) throw signal.reason;
      throw verdict ?? signal.reason ?? error;
    }
  }

  #adopt(connection: Connection, onRetired: () => void): void {
    const openedAt = performance.now();
    const { transport, protocolVersion: protocol } = connection;
    this.#open.add(connection);
    this.#latest = connection;
    this.#failed = false;
    this.pool.log.info(
      { server: this.definition.name, transport, protocol, tools: connection.list.tools.length },
      'Connected to a tool server',
    );
    connection.watch({
      retired: (fault) => {
        if (fault !== undefined) {
          this.#noteFailure(fault, 'Lost the connection to a tool server');
          this.#backOff(openedAt);
        }
        onRetired();
      },
      closed: () => this.#open.delete(connection),
    });
  }

  #noteFailure(problem: string, event: string): void {
    this.#failed = true;
    this.#lastError = problem;
    this.pool.log.warn({ server: this.definition.name, problem }, event);
  }

  /** A server that dies once comes straight back. One that keeps dying soon after its start waits longer each time. */
  #backOff(openedAt: number): void {
    const now = performance.now();
    // One outage takes down many connections, and counts once.
    if (now - openedAt >= STABLE_MS || openedAt < this.#lastEarlyLossAt) return;
    const inARow = now - this.#lastEarlyLossAt < STABLE_MS + RESTART_MAX_MS;
    this.#pauseMs = inARow ? Math.min(this.#pauseMs * 2 || RESTART_FIRST_MS, RESTART_MAX_MS) : 0;
    this.#lastEarlyLossAt = now;
    if (this.#pauseMs === 0) return;
    this.pool.log.warn(
      { server: this.definition.name, pause_ms: this.#pauseMs },
      'A tool server keeps dying, so its next start waits',
    );
  }
}
