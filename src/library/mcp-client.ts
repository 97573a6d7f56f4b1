import { randomUUID } from 'node:crypto';
import { DynamicStructuredTool, type StructuredToolInterface } from '@langchain/core/tools';
import type { ServerBlock } from '../config/files/schemas.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import { messageOf } from '../errors.js';
import { mapLeaves, roundNumbers } from '../lib/json.js';
import { LONGEST_TIMER_SECONDS } from '../lib/timers.js';
import { toolAliases } from '../models/aliases.js';
import { OPEN_CALLER } from '../auth/caller.js';
import type { JsonObject } from '../schemas/json.js';
import { RedactionGuard, writesMarker } from '../tools/redaction-guard.js';
import { type Lease, NOBODY_TO_ASK, type Tool } from '../tools/tool.js';
import { textOf } from '../models/messages.js';
import { contentOf } from './messages.js';
import { openRuntime } from '../app/runtime.js';

export interface ConnectOptions {
  /** Server blocks by name, as in mcp_servers.yaml. Each replaces any other server of its name. */
  servers?: Readonly<Record<string, ServerBlock>>;
  /** Seconds for each server to connect and list its tools. Default: the server's own `timeout`, which is 30. */
  timeout?: number;
}

/** Holds the connections. Pass it to `getMcpTools`. */
export interface McpClient {
  /** Closes the connections and stops the servers' processes. */
  close(): Promise<void>;
}

export interface McpConnection {
  client: McpClient;
  /** Server names, like `failedTools`. */
  connectedTools: string[];
  failedTools: string[];
  /** Why each of `failedTools` failed. */
  errors: Record<string, string>;
}

const leasesOf = new WeakMap<McpClient, Lease[]>();

/** Returns a function that applies a caller's `timeout` to a server. Without a timeout, each server keeps its own. */
export function connectTimeout(
  timeout: number | undefined,
): (server: ServerDefinition | string) => ServerDefinition | string {
  if (timeout === undefined) return (server) => server;
  if (!(timeout > 0 && timeout <= LONGEST_TIMER_SECONDS)) {
    throw new RangeError('timeout must be a number of seconds, above 0.');
  }
  return (server) => (typeof server === 'string' ? server : { ...server, timeout });
}

export async function connectMcpServers(
  names: readonly string[],
  { timeout, servers }: ConnectOptions,
): Promise<McpConnection> {
  const withTimeout = connectTimeout(timeout);
  const runtime = await openRuntime('error', servers);
  const snapshot = runtime.config.current();
  const scope = { caller: OPEN_CALLER, threadKey: 'library', runId: 'library' };
  const attempts = await Promise.all(
    [...new Set(names)].map(async (name) => {
      try {
        const server = snapshot.inProcess.includes(name) ? name : snapshot.server(name);
        return { name, lease: await runtime.pool.acquire(withTimeout(server), scope, new AbortController().signal) };
      } catch (error) {
        return { name, problem: messageOf(error) };
      }
    }),
  );
  const failed = attempts.flatMap(({ name, problem }) => (problem === undefined ? [] : [[name, problem] as const]));
  const client = { close: () => runtime.close() };
  leasesOf.set(
    client,
    attempts.flatMap(({ lease }) => lease ?? []),
  );
  return {
    client,
    connectedTools: attempts.filter(({ lease }) => lease).map(({ name }) => name),
    failedTools: failed.map(([name]) => name),
    errors: Object.fromEntries(failed),
  };
}

const guards = new WeakMap<McpClient, RedactionGuard>();

export function getMcpTools(client: McpClient): StructuredToolInterface[] {
  const leases = leasesOf.get(client);
  if (!leases) throw new TypeError('getMcpTools takes the `client` that connectMcpServers returned.');
  const available = leases.flatMap((lease) => lease.tools().map((tool) => ({ lease, tool })));
  const guard = guards.get(client) ?? new RedactionGuard();
  guards.set(client, guard);
  const names = toolAliases(available.map(({ tool }) => tool));
  return available.map(
    ({ lease, tool }, index) =>
      new DynamicStructuredTool({
        name: names[index] ?? tool.name,
        description: tool.description,
        // LangChain's validator writes into the schema that it is given.
        schema: structuredClone(roundNumbers(tool.inputSchema)),
        verboseParsingErrors: true,
        func: (args: JsonObject, _run, config) => call(lease, tool, args, guard, config?.signal),
      }),
  );
}

/** A failure is thrown, which LangGraph's `ToolNode` turns into an error message for the model. */
async function call(
  lease: Lease,
  tool: Tool,
  args: JsonObject,
  guard: RedactionGuard,
  signal = new AbortController().signal,
): Promise<unknown> {
  const refusal = roundedNumber(args) ?? (writesMarker(tool, args) ? guard.refusal(args) : undefined);
  if (refusal) throw new Error(`This call was not sent: ${refusal}`);
  const outcome = await lease.call(tool, args, { signal, idempotencyKey: randomUUID() });
  if (outcome.kind === 'needs_input') throw new Error(NOBODY_TO_ASK);
  if (outcome.kind === 'not_sent') throw new Error(`This call was not sent: ${outcome.reason}`);
  if (outcome.kind === 'unanswered') throw new Error(`No result came, and the call may have run: ${outcome.reason}`);
  guard.addResult(outcome.parts);
  if (outcome.isError) throw new Error(textOf(outcome.parts));
  return contentOf(outcome.parts);
}

/** The program's own model client has parsed the arguments, so a long integer has already lost its last digits. */
function roundedNumber(args: JsonObject): string | undefined {
  let refusal: string | undefined;
  mapLeaves(args, (leaf, key) => {
    // A short mantissa with an exponent, as in 6.02e+23, was written that way.
    if (typeof leaf === 'number' && Math.abs(leaf) > Number.MAX_SAFE_INTEGER && !/^[-\d.]{1,12}e/.test(String(leaf)))
      refusal ??= `'${key}' is too large for a JavaScript number, so it may have been rounded. Give it as a string, if the tool takes one.`;
    return leaf;
  });
  return refusal;
}
