import type { Owner } from '../../auth/caller.js';
import { needsSignIn, needsUser, type ServerDefinition, type ServerEntry } from '../../config/servers/definition.js';
import {
  MCPConfigurationError,
  MCPConnectionError,
  MCPIntegrationError,
  userRequired,
  messageOf,
} from '../../errors.js';
import type { ServerStatus } from '../../schemas/agent.js';
import { InProcessServer } from '../builtin/in-process-server.js';
import type { ClientOptions } from '../mcp/handshake.js';
import type { Lease, LocalServer, RunScope, Tool } from '../tool.js';
import { launchProblem } from './launch-problem.js';
import { PooledServer } from './pooled-server.js';
import { ProcessCap } from './process-cap.js';
import { Reconnector } from './reconnect.js';

/**
 * Shares connections to tool servers between runs. `acquire` finds the server's `PooledServer`, which returns a lease
 * on one of its entries. `lease.call` passes that server's `CallGate`, and the entry's `Session` sends it over a
 * transport.
 */
export interface ToolPool {
  /**
   * Connects if necessary. A string names an in-process server. Throws `MCPConnectionError`, `MCPTimeoutError`,
   * `userRequired` or the signal's reason.
   * With `verify` the server is really asked, even if a connection is open or its breaker is.
   */
  acquire(server: ServerDefinition | string, scope: RunScope, signal: AbortSignal, verify?: boolean): Promise<Lease>;
  /** Says why connecting would probably fail, as far as is known without waiting for the server. */
  problem(server: ServerDefinition): string | undefined;
  /** Returns the tools that the server last listed, or none if it has not been connected to. It opens no connection. */
  knownTools(server: ServerDefinition | string): readonly Tool[];
  /** Applies a new configuration. Connections to a changed or removed server close once no run holds them. */
  configure(servers: ReadonlyMap<string, ServerEntry>): void;
  /** Closes a deleted thread's connections, so that a new thread of that name inherits no state. */
  forgetThread(threadKey: string): void;
  /** Closes an erased user's connections. One that a run still holds closes on release, and no later run gets it. */
  forgetUser(owner: Owner): void;
  status(): ServerStatus[];
  /** Opens a new connection, even past an open breaker, and reports how that went. Runs keep their connections. */
  check(name: string, signal: AbortSignal): Promise<ServerStatus | undefined>;
  /** Resolves when every child process has ended. */
  close(): Promise<void>;
}

interface PoolOptions extends ClientOptions {
  local: readonly LocalServer[];
  maxProcesses: number;
}

export function createToolPool({ local, maxProcesses, ...options }: PoolOptions): ToolPool {
  const inProcess = new Map<string, InProcessServer>(
    local.map((server) => [server.name, new InProcessServer(server, options.secrets)]),
  );
  const servers = new Map<string, PooledServer>();
  const processes = new ProcessCap(maxProcesses);
  const unfinished = new Set<Promise<unknown>>();
  /** Until `configure` is called this is undefined, and every definition counts as current. */
  let configured: ReadonlyMap<string, ServerEntry> | undefined;
  let closed = false;

  function isCurrent({ name, fingerprint }: ServerDefinition): boolean {
    const entry = configured?.get(name);
    return !configured || (entry?.state === 'ready' && entry.definition.fingerprint === fingerprint);
  }

  function finishBeforeClose(work: Promise<unknown>): void {
    const settled = work.catch(() => {}).finally(() => unfinished.delete(settled));
    unfinished.add(settled);
  }

  function pooledServer(definition: ServerDefinition): PooledServer {
    const key = keyOf(definition);
    let server = servers.get(key);
    if (!server) {
      const reconnector = new Reconnector(definition, options, processes, finishBeforeClose);
      server = new PooledServer(
        definition,
        reconnector,
        () => isCurrent(definition),
        () => servers.delete(key),
      );
      servers.set(key, server);
    }
    return server;
  }

  function signInProblem(server: ServerDefinition): string | undefined {
    return needsSignIn(server) && server.signIn.per === 'service' ? options.signIns?.problem(server) : undefined;
  }

  function statusOf(entry: ServerEntry): ServerStatus {
    // Connections opened under an earlier definition count until they close.
    const versions = [...servers.values()].filter((server) => server.definition.name === entry.name);
    const load = {
      connections: versions.reduce((sum, server) => sum + server.connections, 0),
      calls_in_flight: versions.reduce((sum, server) => sum + server.callsInFlight, 0),
    };
    if (entry.state !== 'ready') {
      const problem = entry.state === 'missing_credentials' ? `Missing ${entry.missingVars.join(', ')}` : entry.problem;
      return { ...DEFAULT_STATUS, ...load, name: entry.name, state: entry.state, last_error: problem };
    }
    const { name, scope, launch, signIn } = entry.definition;
    const live = servers.get(keyOf(entry.definition))?.status();
    const status: ServerStatus = { ...DEFAULT_STATUS, name, scope, transport: launch.transport, ...live, ...load };
    const last_error = signInProblem(entry.definition);
    if (last_error)
      return { ...status, state: 'missing_credentials', sign_in: 'required', last_error, last_error_at: undefined };
    if (signIn) status.sign_in = signIn.per === 'user' ? 'per_user' : 'signed_in';
    const problem = status.state === 'idle' ? launchProblem(entry.definition) : undefined;
    return problem === undefined
      ? status
      : { ...status, state: 'failed', last_error: problem, last_error_at: undefined };
  }

  return {
    async acquire(server, scope, signal, verify = false) {
      signal.throwIfAborted();
      if (typeof server === 'string') {
        const found = inProcess.get(server);
        if (!found) throw new MCPConfigurationError(server, [...inProcess.keys()]);
        return found.lease(scope);
      }
      if (closed) throw new MCPConnectionError(server.name, 'the service is shutting down.');
      // A check calls no tool, so it needs a user only if the launch does.
      if (scope.caller.user === undefined && (verify ? server.namesUser : needsUser(server)))
        throw userRequired(server.name);
      if (server.signIn && !options.signIns) throw noSignIns(server.name);
      return pooledServer(server).acquire(scope, signal, verify);
    },
    problem(definition) {
      const server = closed ? undefined : servers.get(keyOf(definition));
      const known = server?.connections ? undefined : launchProblem(definition);
      return signInProblem(definition) ?? known ?? server?.problem();
    },
    knownTools(server) {
      return (typeof server === 'string' ? inProcess.get(server) : servers.get(keyOf(server)))?.tools ?? [];
    },
    configure(entries) {
      configured = entries;
      for (const server of servers.values()) server.drainIfOutdated();
    },
    forgetThread(threadKey) {
      for (const server of servers.values()) server.forgetThread(threadKey);
    },
    forgetUser(owner) {
      for (const server of servers.values()) server.forgetUser(owner);
    },
    status() {
      const entries: Iterable<ServerEntry> =
        configured?.values() ??
        [...servers.values()].map(({ definition }) => ({
          name: definition.name,
          written: {},
          state: 'ready',
          definition,
        }));
      return [
        ...[...entries].map(statusOf),
        ...[...inProcess]
          .filter(([name]) => !configured?.has(name))
          .map(([, server]) => ({ ...DEFAULT_STATUS, ...server.status() })),
      ];
    },
    async check(name, signal) {
      const entry = configured?.get(name);
      if (!entry) return this.status().find((status) => status.name === name);
      // A launch that names the user cannot be tried without one.
      if (entry.state !== 'ready' || entry.definition.namesUser || signInProblem(entry.definition) || closed)
        return statusOf(entry);
      const found = await pooledServer(entry.definition)
        .probe(signal, true)
        .then(
          (status) => ({ ...status, last_error: null, last_error_at: undefined }),
          (error: unknown) => ({
            state: 'failed' as const,
            last_error: messageOf(error),
            last_error_at: new Date().toISOString(),
          }),
        );
      return { ...statusOf(entry), ...found };
    },
    async close() {
      closed = true;
      for (const server of servers.values()) server.close();
      while (unfinished.size > 0) await Promise.all(unfinished);
    },
  };
}

const DEFAULT_STATUS: ServerStatus = {
  name: '',
  state: 'idle',
  transport: null,
  scope: null,
  connections: 0,
  calls_in_flight: 0,
  tool_count: null,
  tools: [],
  protocol_version: null,
  breaker: 'closed',
  last_error: null,
};

function noSignIns(name: string): MCPIntegrationError {
  const message = `MCP server '${name}' needs a sign-in, which only the service keeps, in its database. Use or check the server through the service.`;
  const error = new MCPIntegrationError(name, message, 'mcp_credential_error');
  error.details.code = 'sign_in_unavailable';
  return error;
}

function keyOf({ name, fingerprint }: ServerDefinition): string {
  return `${name}\n${fingerprint}`;
}
