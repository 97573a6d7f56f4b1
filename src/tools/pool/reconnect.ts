import { setTimeout as sleep } from 'node:timers/promises';
import type { Owner } from '../../auth/caller.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { MCPConnectionError, MCPIntegrationError, MCPTimeoutError, ServiceError } from '../../errors.js';
import { atMost, timerMs, unlessAborted } from '../../lib/timers.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { ClientOptions, Handshake } from '../mcp/handshake.js';
import type { Session } from '../mcp/session.js';
import type { Tool } from '../tool.js';
import type { Permit, ProcessCap, ProcessUser } from './process-cap.js';

/** The pauses between the three attempts of one connection. */
const RETRY_PAUSES_MS = [1000, 2000];
const BREAKER_FAILURES = 3;
/** Short and constant: a trial costs little, and runs that wait for the server should not wait longer than it is down. */
const BREAKER_OPEN_MS = 3000;
/** A session that is lost sooner than this counts towards the restart backoff. */
const STABLE_MS = 10_000;
const RESTART_FIRST_MS = 250;
const RESTART_MAX_MS = 8000;
const LOST = 'Lost the connection to a tool server';
/** The cause may hold that user's data, such as the end of the process's stderr. */
const USER_FAILED = "One user's connection failed. The log has the cause.";

/** The server timed out while queued for a process, which is no failure of the server. */
class ProcessCapError extends MCPTimeoutError {
  constructor({ name, timeout }: ServerDefinition, max: number) {
    super(name, timeout);
    this.message = `MCP server '${name}' could not start within ${timeout} s: all ${max} server processes stayed in use. Raise MCP_MAX_PROCESSES, or share connections with a wider scope.`;
  }
}

/** A missing sign-in is no failure of the server either, and another attempt would not find one. */
function lacksCredentials(error: unknown): boolean {
  return error instanceof ServiceError && error.type === 'mcp_credential_error';
}

export interface ConnectRequest {
  user: ProcessUser;
  /** Aborts when the connection is no longer wanted. */
  signal: AbortSignal;
  /** Tries the server even while its breaker is open. */
  force: boolean;
  /** Whether the session is one user's, so that its loss says nothing about the server. */
  isPrivate: boolean;
  /** Called when the session stops taking calls. */
  onRetired(): void;
}

/** Opens and reopens the sessions of one server, with a timeout, retries, a circuit breaker and restart backoff. */
export class Reconnector {
  readonly #sessions: Set<Session>;
  #handshake?: Handshake;
  #connecting = 0;
  #latest?: Session;
  #lastError?: { message: string; at: number };
  #failed = false;
  #unreachable?: string;
  #failedAt = -Infinity;
  #failuresInARow = 0;
  /** Whether the last failure was a refusal of the credentials, which waiting does not fix. */
  #denied = false;
  /** The one connection that is let through an open breaker. */
  #trial?: Promise<unknown>;
  /** The retry in progress, whose result other retries wait for. */
  #retry?: Promise<unknown>;
  #pauseMs = 0;
  #lastEarlyLossAt = -Infinity;

  constructor(
    private readonly definition: ServerDefinition,
    private readonly options: ClientOptions,
    readonly processes: ProcessCap,
    /** Makes the pool's `close` wait for this work. */
    private readonly finishBeforeClose: (work: Promise<unknown>) => void,
    private readonly only?: { user: Owner; server: Reconnector },
  ) {
    this.#sessions = only ? only.server.#sessions : new Set();
  }

  /** For a launch that names the user, and so can fail for one alone: it has a breaker and backoff of its own. */
  forUser(user: Owner): Reconnector {
    const { definition, options, processes, finishBeforeClose } = this;
    return new Reconnector(definition, options, processes, finishBeforeClose, { user, server: this });
  }

  /** Throws `MCPConnectionError` or `MCPTimeoutError`. */
  connect(request: ConnectRequest): Promise<Session> {
    const connecting = this.#throughBreaker(request);
    this.finishBeforeClose(connecting);
    return connecting;
  }

  /** Makes a round trip over a session. Throws `MCPConnectionError` if that fails and the session is not replaceable. */
  async verify(session: Session): Promise<void> {
    const problem = await session.verify();
    if (session.retired) return;
    this.#unreachable = undefined;
    if (problem !== undefined) throw this.#recordConnectFailure(new MCPConnectionError(this.definition.name, problem));
  }

  get sessionCount(): number {
    return this.#sessions.size;
  }

  /** Why the latest connection failed, if it did. */
  get unreachable(): string | undefined {
    return this.#unreachable;
  }

  /** Whether the latest connection failed a while ago, and nothing has tried since. */
  get isDueForRetry(): boolean {
    return this.#unreachable !== undefined && this.#connecting === 0 && this.#openMs <= 0;
  }

  /** The tools that the latest session listed. */
  get tools(): readonly Tool[] | undefined {
    return this.#latest?.list.tools;
  }

  status(): Partial<ServerStatus> {
    const latest = this.#latest;
    return {
      state: this.#state(),
      ...(latest && {
        transport: latest.transportName,
        protocol_version: latest.protocolVersion,
        tool_count: latest.list.tools.length,
        tools: latest.list.tools.map((tool) => tool.name),
      }),
      breaker: !this.#isTripped ? 'closed' : this.#trial ? 'half_open' : 'open',
      last_error: this.#lastError?.message ?? null,
      last_error_at: this.#lastError && new Date(this.#lastError.at).toISOString(),
    };
  }

  /** Closes every session, including retired ones that still have calls in flight. */
  close(): void {
    for (const session of this.#sessions) void session.close();
  }

  get #isTripped(): boolean {
    return this.#failuresInARow >= BREAKER_FAILURES;
  }

  get #openMs(): number {
    return this.#failedAt + BREAKER_OPEN_MS - performance.now();
  }

  #state(): ServerStatus['state'] {
    if ([...this.#sessions].some((session) => !session.retired)) return 'connected';
    if (this.#connecting > 0) return 'connecting';
    return this.#failed ? 'failed' : 'idle';
  }

  async #throughBreaker(request: ConnectRequest): Promise<Session> {
    if (this.#trial && !request.force) await atMost(BREAKER_OPEN_MS, this.#trial);
    if (!this.#isTripped || request.force) return this.#connect(request);
    if (this.#trial || this.#openMs > 0) {
      const problem = `its breaker is open after repeated failures, and it will be tried again within seconds. The last failure: ${this.#lastError?.message}`;
      throw this.#withAdvice(new MCPConnectionError(this.definition.name, problem));
    }
    const trial = this.#connect(request).finally(() => (this.#trial = undefined));
    this.#trial = trial;
    return trial;
  }

  async #connect(request: ConnectRequest): Promise<Session> {
    this.#connecting += 1;
    try {
      const session = await this.#withRetries(request);
      this.#failuresInARow = 0;
      this.#register(session, request.isPrivate, () => request.onRetired());
      return session;
    } catch (error) {
      const { name } = this.definition;
      if (request.signal.aborted) throw new MCPConnectionError(name, 'the service is shutting down.');
      if (lacksCredentials(error)) throw error;
      if (!(error instanceof MCPIntegrationError)) throw new MCPConnectionError(name, error);
      if (!(error instanceof ProcessCapError)) throw this.#recordConnectFailure(error);
      (this.only?.server ?? this).#noteError(error.message);
      this.options.log.warn({ server: name, problem: error.message }, 'No process was free for a tool server');
      throw error;
    } finally {
      this.#connecting -= 1;
    }
  }

  /** The server's `timeout` covers all attempts together, but not the wait for a process, which has its own. */
  async #withRetries({ user, signal }: ConnectRequest): Promise<Session> {
    const { definition, processes } = this;
    const timeoutMs = timerMs(definition.timeout);
    // The MCP SDK is slow to import, so it loads on first use, before the server's timeout starts.
    const { AccessDeniedError, Handshake } = await import('../mcp/handshake.js');
    const handshake = ((this.only?.server ?? this).#handshake ??= new Handshake(definition, this.options));
    const open = handshake.attempt.bind(handshake, handshake.routeFor(this.only?.user));
    let deadline = performance.now() + timeoutMs;
    const restartMs = Math.min(this.#lastEarlyLossAt + this.#pauseMs - performance.now(), timeoutMs / 2);
    if (restartMs > 0) await sleep(restartMs, undefined, { signal });

    for (let attempt = 0; ; attempt += 1) {
      try {
        // However many connections are retrying, a server that is down gets one attempt at a time.
        if (attempt > 0 && this.#retry) await unlessAborted(this.#retry, signal);
        let permit: Permit | undefined;
        if (definition.launch.transport === 'stdio') {
          const queuedAt = performance.now();
          permit = await processes.take(user, timeoutMs, signal);
          if (!permit) throw new ProcessCapError(definition, processes.max);
          deadline += performance.now() - queuedAt;
        }
        const opening = this.#attempt((expired) => open(expired, permit), deadline - performance.now(), signal);
        if (attempt > 0 && !this.#retry) {
          this.#retry = opening;
          void opening.catch(() => {}).then(() => (this.#retry = undefined));
        }
        return await opening;
      } catch (error) {
        if (signal.aborted || error instanceof ProcessCapError || lacksCredentials(error)) throw error;
        this.#denied = error instanceof AccessDeniedError;
        if (error instanceof MCPTimeoutError) throw error;
        const pauseMs = RETRY_PAUSES_MS[attempt] ?? Infinity;
        if (performance.now() + pauseMs >= deadline) throw new MCPConnectionError(definition.name, error);
        await sleep(pauseMs, undefined, { signal });
      }
    }
  }

  async #attempt(open: (deadline: AbortSignal) => Promise<Session>, ms: number, closed: AbortSignal): Promise<Session> {
    const { name, timeout } = this.definition;
    const deadline = new AbortController();
    const abort = (): void => deadline.abort(closed.reason);
    const timer = setTimeout(() => deadline.abort(new MCPTimeoutError(name, timeout)), Math.max(ms, 1));
    closed.addEventListener('abort', abort, { once: true });
    if (closed.aborted) abort();
    const opening = open(deadline.signal);
    try {
      return await unlessAborted(opening, deadline.signal);
    } catch (error) {
      // The attempt may still be stopping its process, or may succeed just after the deadline.
      this.finishBeforeClose(opening.then((late) => late.close()));
      throw error;
    } finally {
      clearTimeout(timer);
      closed.removeEventListener('abort', abort);
    }
  }

  #recordConnectFailure(error: MCPIntegrationError): MCPIntegrationError {
    this.#recordFailure(error.message, 'Could not connect to a tool server');
    this.#unreachable = error.message;
    this.#failedAt = performance.now();
    this.#failuresInARow += 1;
    return this.#withAdvice(error);
  }

  /** Says whether another try may help, and how long the breaker will refuse one. */
  #withAdvice(error: MCPIntegrationError): MCPIntegrationError {
    error.details.transient = !this.#denied;
    if (this.#isTripped) error.details.retryAfterSeconds = Math.max(1, Math.ceil(this.#openMs / 1000));
    return error;
  }

  #register(session: Session, isPrivate: boolean, onRetired: () => void): void {
    const openedAt = performance.now();
    const { transportName: transport, protocolVersion: protocol } = session;
    this.#sessions.add(session);
    // A server that is told the user may list other tools for each, which the status must not show.
    if (!this.only) this.#latest = session;
    this.#failed = false;
    this.#unreachable = undefined;
    this.options.log.info(
      { server: this.definition.name, transport, protocol, tools: session.list.tools.length },
      'Connected to a tool server',
    );
    session.monitor({
      onRetired: (problem) => {
        if (problem !== undefined && isPrivate && !this.only) {
          this.#noteError(USER_FAILED);
          this.options.log.warn({ server: this.definition.name, problem }, LOST);
        } else if (problem !== undefined) {
          this.#recordFailure(problem, LOST);
          // A process that exits says nothing about the next one, but a remote server that is lost is probably down.
          if (transport !== 'stdio') this.#unreachable = `Lost the connection: ${problem}`;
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
    this.#noteError(problem);
    if (this.only) this.only.server.#noteError(USER_FAILED);
    this.options.log.warn({ server: this.definition.name, problem }, event);
  }

  #noteError(message: string): void {
    this.#lastError = { message, at: Date.now() };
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
