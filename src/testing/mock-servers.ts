// What a test's runs get in place of tool servers: the real tool lists where they can be had, and the case's results.
import { matchesTool } from '../agents/toolbox.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { approvalPatterns } from '../config/files/approval-rules.js';
import { needsUser, type ServerDefinition } from '../config/servers/definition.js';
import { messageOf } from '../errors.js';
import { matchesGlob } from '../lib/glob.js';
import { ExactNumber, stringifyJson } from '../lib/json.js';
import type { JsonObject } from '../schemas/json.js';
import type { ToolPool } from '../tools/pool/pool.js';
import { type Redact, textResult } from '../tools/result.js';
import { ASK_USER_SERVER, type Lease, type RunScope, SKILLS_SERVER, type Tool } from '../tools/tool.js';
import { inTurn } from './expectations.js';
import { mockResultsOf, type Suite } from './files.js';
import type { TestCase } from './schema.js';

interface Listing {
  tools: readonly Tool[];
  instructions?: string;
}

/** Asks each server for its tools once, however many cases use it. */
export class ToolLists {
  readonly #lists = new Map<string, Promise<Listing | string>>();

  constructor(private readonly pool: ToolPool) {}

  /** Records why a server cannot be asked. */
  markUnavailable(server: string, reason: string): void {
    this.#lists.set(server, Promise.resolve(reason));
  }

  /** Returns the server's tools, or the reason why they are not known. */
  get(server: ServerDefinition, scope: RunScope, signal: AbortSignal): Promise<Listing | string> {
    const key = needsUser(server) ? `${server.name}/${scope.caller.user}` : server.name;
    const listing = this.#lists.get(key) ?? this.#ask(server, scope, signal).catch(messageOf);
    this.#lists.set(key, listing);
    return listing;
  }

  async #ask(server: ServerDefinition, scope: RunScope, signal: AbortSignal): Promise<Listing> {
    const lease = await this.pool.acquire(server, scope, signal);
    const listing = { tools: lease.tools(), instructions: lease.instructions?.() };
    lease.release();
    return listing;
  }
}

interface MockOptions {
  pool: ToolPool;
  lists: ToolLists;
  redact: Redact;
  suite: Suite;
  agents: readonly AgentDefinition[];
  testCase: TestCase;
  warnings: Set<string>;
}

/** Returns the `acquire` of one case. Its leases on configured servers hold no connection, so they can send nothing. */
export function mockServers({
  pool,
  lists,
  redact,
  suite,
  agents,
  testCase,
  warnings,
}: MockOptions): ToolPool['acquire'] {
  const nextResult = inTurn(mockResultsOf(testCase), { repeatLast: true });

  function lease({ tools, instructions }: Listing, real?: Lease): Lease {
    return {
      tools: () => tools,
      instructions: () => instructions,
      connectionId: () => 'test',
      release() {},
      async call(tool, args, options) {
        const path = `${tool.server}/${tool.name}`;
        const entry = nextResult({ tool: path, arguments: args });
        if (!entry && real) return real.call(tool, args, options);
        await options.beforeSend?.();
        const { result, error } = entry ?? { error: `The test has no result for this call to ${path}.` };
        const text = error ?? (typeof result === 'string' ? result : result === null ? '' : stringifyJson(result));
        return { kind: 'result', ...textResult(text, error !== undefined, redact) };
      },
    };
  }

  return async (server, scope, signal) => {
    if (typeof server === 'string') {
      const own = await pool.acquire(server, scope, signal);
      // Skills are a part of the agent, like its prompt, and a question reaches nobody.
      const isReal = [SKILLS_SERVER, ASK_USER_SERVER, ...(suite.real_servers ?? [])].includes(server);
      return lease({ tools: own.tools(), instructions: own.instructions?.() }, isReal ? own : undefined);
    }
    const listing = await lists.get(server, scope, signal);
    if (typeof listing !== 'string') return lease(listing);
    warnings.add(`The tools of '${server.name}' are made up from the test and agent files. ${listing}`);
    return lease({ tools: assumedTools(server.name, suite, agents) });
  };
}

/** Returns a tool for each name that the files mention. Unless it is declared, it has the arguments that cases expect. */
function assumedTools(
  server: string,
  { tools: declared = [], cases }: Suite,
  agents: readonly AgentDefinition[],
): Tool[] {
  const selectors = cases.flatMap((each) => [...(each.expect?.calls ?? []), ...mockResultsOf(each)]);
  const scripted = agents.flatMap(({ script }) => script?.rules.flatMap(({ call }) => call ?? []) ?? []);
  const mentioned = [
    ...[...declared, ...selectors, ...scripted].map(({ tool }) => tool),
    ...agents.flatMap((agent) => [...agent.tools, ...approvalPatterns(agent)]),
  ];
  const prefix = `${server}/`;
  const names = new Set(
    mentioned.filter((path) => path.startsWith(prefix) && !path.includes('*')).map((path) => path.slice(prefix.length)),
  );
  // A run refuses to start while an approval pattern matches no tool.
  for (const pattern of agents.flatMap(approvalPatterns)) {
    const [owner = '', name = '*'] = pattern.split(/\/(.*)/s);
    const isMatched = [...names].some((each) => matchesTool(pattern, server, each));
    if (!isMatched && matchesGlob(owner, server)) names.add(name.replaceAll('*', 'any'));
  }
  return [...names].map((name) => {
    const { description = '', input_schema } = declared.find(({ tool }) => tool === prefix + name) ?? {};
    const examples = selectors.filter(({ tool }) => tool === prefix + name).map((each) => each.arguments ?? {});
    return { server, name, description, inputSchema: input_schema ?? schemaOf(examples), repeatable: false };
  });
}

function schemaOf(examples: readonly JsonObject[]): JsonObject {
  const types = new Map<string, Set<string>>();
  for (const [key, value] of examples.flatMap(Object.entries<unknown>))
    types.set(key, (types.get(key) ?? new Set<string>()).add(typeOf(value)));
  const properties = [...types].map(([key, [type, ...more]]) => [
    key,
    { type: more.length > 0 ? [type, ...more] : type },
  ]);
  return { type: 'object', properties: Object.fromEntries(properties), additionalProperties: true };
}

function typeOf(value: unknown): string {
  if (value instanceof ExactNumber) return 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}
