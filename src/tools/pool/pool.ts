import type { ServerDefinition, ServerEntry } from '../../config/servers/definition.js';
import type { ServerStatus } from '../../schemas/agent.js';
import type { Lease, LocalServer, RunScope } from '../tool.js';
import { MCPConfigurationError, MCPConnectionError } from '../../errors.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { InProcessServer } from '../builtin/in-process-server.js';
import { PooledServer, type PoolContext } from './pooled-server.js';
import { ProcessCap } from './gates.js';

export interface ToolPool {
  /**
   * Connects if need be. A string names an in-process server. Throws `MCPConnectionError` or `MCPTimeoutError`, or the
   * signal's reason.
   */
  acquire(server: ServerDefinition | string, scope: RunScope, signal: AbortSignal): Promise<Lease>;
  /** Takes the current configuration. Connections of a changed or removed server close once nobody holds them. */
  configure(servers: ReadonlyMap<string, ServerEntry>): void;
  /** Closes a deleted thread's connections, so that a new thread of that name inherits no state. */
  forgetThread(threadKey: string): void;
  status(): ServerStatus[];
  /** Leaves no child process behind. */
  close(): Promise<void>;
}

interface PoolOptions {
  local: readonly LocalServer[];
  maxProcesses: number;
  /** How often a connection lists its tools again unprompted. */
  discoverySeconds: number;
  /** Of this package, for the handshake. */
  version: string;
  secrets: Secrets;
  log: Logger;
}

export function createToolPool({ local, maxProcesses, ...options }: PoolOptions): ToolPool {
  const inProcess = new Map<string, InProcessServer>(
    local.map((server) => [server.name, new InProcessServer(server, options.secrets)]),
  );
  const servers = new Map<string, PooledServer>();
  const unfinished = new Set<Promise<unknown>>();
  /** Undefined until `configure`, and every definition then counts as current. */
  let configured: ReadonlyMap<string, ServerEntry> | undefined;
  let closed = false;

  const context: PoolContext = {
    ...options,
    processes: new ProcessCap(maxProcesses),
    isCurrent(definition) {
      const entry = configured?.get(definition.name);
      return !configured || (entry?.state === 'ready' && entry.definition.fingerprint === definition.fingerprint);
    },
    forget: (definition) => servers.delete(keyOf(definition)),
    finishBeforeClose(work) {
      const settled = work.catch(() => {}).finally(() => unfinished.delete(settled));
      unfinished.add(settled);
    },
  };

  function statusOf(entry: ServerEntry): ServerStatus {
    // A changed server's old connections count until they have drained.
    const versions = [...servers.values()].filter((server) => server.definition.name === entry.name);
    const load = {
      connections: versions.reduce((sum, server) => sum + server.connections, 0),
      calls_in_flight: versions.reduce((sum, server) => sum + server.callsInFlight, 0),
    };
    if (entry.state !== 'ready') {
      const problem = entry.state === 'missing_credentials' ? `Missing ${entry.missingVars.join(', ')}` : entry.problem;
      return { ...UNUSED, ...load, name: entry.name, state: entry.state, last_error: problem };
    }
    const { name, scope, launch } = entry.definition;
    const live = servers.get(keyOf(entry.definition))?.status();
    return { ...UNUSED, name, scope, transport: launch.transport, ...live, ...load };
  }

  return {
    async acquire(server, scope, signal) {
      signal.throwIfAborted();
      if (typeof server === 'string') {
        const found = inProcess.get(server);
        if (!found) throw new MCPConfigurationError(server, [...inProcess.keys()]);
        return found.lease(scope);
      }
      if (closed) throw new MCPConnectionError(server.name, 'the service is shutting down.');
      const key = keyOf(server);
      let pooled = servers.get(key);
      if (!pooled) servers.set(key, (pooled = new PooledServer(server, context)));
      return pooled.acquire(scope, signal);
    },
    configure(entries) {
      configured = entries;
      for (const server of servers.values()) server.reconsider();
    },
    forgetThread(threadKey) {
      for (const server of servers.values()) server.forgetThread(threadKey);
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
        ...[...inProcess.values()].map((server) => ({ ...UNUSED, ...server.status() })),
      ];
    },
    async close() {
      closed = true;
      for (const server of servers.values()) server.close();
      while (unfinished.size > 0) await Promise.all(unfinished);
    },
  };
}

const UNUSED: ServerStatus = {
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

function keyOf({ name, fingerprint }: ServerDefinition): string {
  return `${name}\n${fingerprint}`;
}
