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
import type { ServerDefinition } from '../../config/servers/definition.js';
import { MCPConnectionError, MCPIntegrationError, MCPTimeoutError } from '../../errors.js';
import { timerMs, unlessAborted } from '../../lib/timers.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { ClientOptions, Handshake } from '../mcp/handshake.js';
import type { Session } from '../mcp/session.js';
import type { Permit, ProcessCap } from './gates.js';

/** Three attempts, 1 s and then 2 s apart. */
const RETRY = { retries: 2, minTimeout: 1000, factor: 2 };
const BREAKER_FAILURES = 3;
const BREAKER_OPEN = { initialDelay: 5000, maxDelay: 60_000, generator: noJitterGenerator };
/** A session that is lost sooner than this counts towards the restart backoff. */
const STABLE_MS = 10_000;
const RESTART_FIRST_MS = 250;
const RESTART_MAX_MS = 8000;

/** The server timed out while queued for a process, so its circuit breaker does not count the failure. */
class ProcessCapError extends MCPTimeoutError {
  constructor({ name, timeout }: ServerDefinition, max: number) {
    super(name, timeout);
    this.message = `MCP server '${name}' could not start within ${timeout} s: all ${max} server processes stayed in use. Raise MCP_MAX_PROCESSES, or share connections with a wider scope.`;
  }
}

/** Opens and reopens the sessions of one server, with a timeout, retries, a circuit breaker and restart backoff. */
export class Reconnector {
  readonly #sessions = new Set<Session>();
  readonly #breaker = circuitBreaker(
    handleWhen((error) => error instanceof MCPIntegrationError && !(error instanceof ProcessCapError)),
    { breaker: new ConsecutiveBreaker(BREAKER_FAILURES), halfOpenAfter: new ExponentialBackoff(BREAKER_OPEN) },
  );
  #handshake?: Handshake;
  #connecting = 0;
  #latest?: Session;
  #lastError?: string;
  #failed = false;
  #pauseMs = 0;
  #lastEarlyLossAt = -Infinity;

  constructor(
    private readonly definition: ServerDefinition,
    private readonly options: ClientOptions,
    private readonly processes: ProcessCap,
    /** Makes the pool's `close` wait for this work. */
    private readonly finishBeforeClose: (work: Promise<unknown>) => void,
  ) {}

  /** Throws `MCPConnectionError` or `MCPTimeoutError`. `onRetired` is called when the session stops taking calls. */
  connect(signal: AbortSignal, onRetired: () => void): Promise<Session> {
    const connecting = this.#connect(signal, onRetired);
    this.finishBeforeClose(connecting);
    return connecting;
  }

  get sessionCount(): number {
    return this.#sessions.size;
  }

  status(): Partial<ServerStatus> {
    const latest = this.#latest;
    const { state } = this.#breaker;
    return {
      state: this.#state(),
      ...(latest && {
        transport: latest.transportName,
        protocol_version: latest.protocolVersion,
        tool_count: latest.list.tools.length,
        tools: latest.list.tools.map((tool) => tool.name),
      }),
      breaker: state === CircuitState.Closed ? 'closed' : state === CircuitState.HalfOpen ? 'half_open' : 'open',
      last_error: this.#lastError ?? null,
    };
  }

  /** Closes every session, including retired ones that still have calls in flight. */
  close(): void {
    for (const session of this.#sessions) void session.close();
  }

  #state(): ServerStatus['state'] {
    if ([...this.#sessions].some((session) => !session.retired)) return 'connected';
    if (this.#connecting > 0) return 'connecting';
    return this.#failed ? 'failed' : 'idle';
  }

  async #connect(signal: AbortSignal, onRetired: () => void): Promise<Session> {
    const { name, timeout } = this.definition;
    const deadline = new AbortController();
    const abort = (): void => deadline.abort(new Error('the service is shutting down.'));
    let timer: NodeJS.Timeout | undefined;
    signal.addEventListener('abort', abort, { once: true });
    this.#connecting += 1;
    try {
      if (signal.aborted) abort();
      // The MCP SDK is slow to import, so it loads on first use, before the server's timeout starts.
      const { Handshake } = await import('../mcp/handshake.js');
      const handshake = (this.#handshake ??= new Handshake(this.definition, this.options));
      timer = setTimeout(() => deadline.abort(new MCPTimeoutError(name, timeout)), timerMs(timeout));
      deadline.signal.throwIfAborted();
      const session = await this.#breaker.execute(() => this.#withRetries(handshake, deadline.signal));
      this.#register(session, onRetired);
      return session;
    } catch (error) {
      if (error instanceof BrokenCircuitError) {
        throw new MCPConnectionError(
          name,
          `its breaker is open after repeated failures, and it will be tried again within a minute. The last failure: ${this.#lastError}`,
        );
      }
      if (!(error instanceof MCPIntegrationError)) throw new MCPConnectionError(name, error);
      this.#recordFailure(error.message, 'Could not connect to a tool server');
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
      this.#connecting -= 1;
    }
  }

  async #withRetries(handshake: Handshake, signal: AbortSignal): Promise<Session> {
    const { definition, processes } = this;
    const halfTime = performance.now() + timerMs(definition.timeout) / 2;
    let opening: Promise<Session> | undefined;
    /** A more specific error to throw if the timeout expires now. */
    let errorOnTimeout: MCPIntegrationError | undefined;
    const takePermit = async (): Promise<Permit> => {
      const askedEarly = performance.now() < halfTime;
      errorOnTimeout = new ProcessCapError(definition, processes.max);
      const permit = await processes.take(signal);
      // If the queue used up most of the timeout, missing the deadline is not counted against the server.
      if (!askedEarly || performance.now() < halfTime) errorOnTimeout = undefined;
      return permit;
    };
    const attempt = async (): Promise<Session> => {
      errorOnTimeout = undefined;
      opening = handshake.attempt(signal, definition.launch.transport === 'stdio' ? await takePermit() : undefined);
      try {
        return await unlessAborted(opening, signal);
      } catch (error) {
        if (!signal.aborted) errorOnTimeout = new MCPConnectionError(definition.name, error);
        throw error;
      }
    };
    try {
      const pause = Math.min(this.#lastEarlyLossAt + this.#pauseMs, halfTime) - performance.now();
      if (pause > 0) await sleep(pause, undefined, { signal });
      return await pRetry(attempt, { ...RETRY, signal });
    } catch (error) {
      // The last attempt may still be stopping its process, or may succeed just after the deadline.
      if (opening) this.finishBeforeClose(opening.then((late) => late.close()));
      if (signal.aborted && !(signal.reason instanceof MCPTimeoutError)) throw signal.reason;
      throw errorOnTimeout ?? signal.reason ?? error;
    }
  }

  #register(session: Session, onRetired: () => void): void {
    const openedAt = performance.now();
    const { transportName: transport, protocolVersion: protocol } = session;
    this.#sessions.add(session);
    this.#latest = session;
    this.#failed = false;
    this.options.log.info(
      { server: this.definition.name, transport, protocol, tools: session.list.tools.length },
      'Connected to a tool server',
    );
    session.monitor({
      onRetired: (problem) => {
        if (problem !== undefined) {
          this.#recordFailure(problem, 'Lost the connection to a tool server');
          this.#backOff(openedAt);
        }
        onRetired();
      },
      onClosing: (closed) => {
        this.#sessions.delete(session);
        this.finishBeforeClose(closed);
      },
    });
  }

  #recordFailure(problem: string, event: string): void {
    this.#failed = true;
    this.#lastError = problem;
    this.options.log.warn({ server: this.definition.name, problem }, event);
  }

  /** A server that dies once restarts at once. One that keeps dying soon after it starts waits longer each time. */
  #backOff(openedAt: number): void {
    const now = performance.now();
    // One outage ends many sessions, but counts only once.
    if (now - openedAt >= STABLE_MS || openedAt < this.#lastEarlyLossAt) return;
    const inARow = now - this.#lastEarlyLossAt < STABLE_MS + RESTART_MAX_MS;
    this.#pauseMs = inARow ? Math.min(this.#pauseMs * 2 || RESTART_FIRST_MS, RESTART_MAX_MS) : 0;
    this.#lastEarlyLossAt = now;
    if (this.#pauseMs === 0) return;
    this.options.log.warn(
      { server: this.definition.name, pause_ms: this.#pauseMs },
      'A tool server keeps exiting, so its next start is delayed',
    );
  }
}
