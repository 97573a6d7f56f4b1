import { ServiceError, toServiceError } from '../errors.js';
import type { ChatModel } from '../models/chat-model.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { matchesGlob } from '../lib/glob.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import { type RunScope, SUBAGENT_SERVER, type Tool, type Lease } from '../tools/tool.js';
import type { ToolPool } from '../tools/pool/pool.js';

/** What an agent may call, as the configuration has it. */
export interface ToolSources {
  agent: AgentDefinition;
  /** A string names an in-process server. */
  servers: readonly (ServerDefinition | string)[];
  /** One for each subagent. */
  delegates: readonly Tool[];
  /** What the agent names and is known to lack. */
  faults: readonly { lines: string[] }[];
}

/** Runs of one agent get one array while its servers' lists stay the same, so that its conversion is reused. */
const selections = new WeakMap<ToolSources, { lists: (readonly Tool[])[]; tools: readonly Tool[] }>();

/** The connections that one run holds, and those of their tools that its agent names. */
export class Toolbox {
  private constructor(
    private readonly sources: ToolSources,
    private readonly leases: ReadonlyMap<string, Lease>,
    /** The servers that could not be reached. */
    readonly failures: ReadonlyMap<string, ServiceError>,
  ) {}

  /** Connects side by side. Unless `tolerant`, the first failure is thrown without waiting for the rest. */
  static async open(
    pool: ToolPool,
    sources: ToolSources,
    scope: RunScope,
    options: { signal: AbortSignal; tolerant: boolean },
  ): Promise<Toolbox> {
    const { signal, tolerant } = options;
    const failures = new Map<string, ServiceError>();
    const attempts = sources.servers.map(async (server): Promise<[string, Lease][]> => {
      const name = typeof server === 'string' ? server : server.name;
      try {
        return [[name, await pool.acquire(server, scope, signal)]];
      } catch (error) {
        if (!tolerant || signal.aborted) throw error;
        failures.set(name, toServiceError(error));
        return [];
      }
    });
    try {
      return new Toolbox(sources, new Map((await Promise.all(attempts)).flat()), failures);
    } catch (error) {
      for (const attempt of attempts)
        attempt.then(
          (held) => held[0]?.[1].release(),
          () => {},
        );
      throw error;
    }
  }

  tools(): readonly Tool[] {
    const lists = [...this.leases.values()].map((lease) => lease.tools());
    const last = selections.get(this.sources);
    if (last?.lists.length === lists.length && lists.every((list, i) => list === last.lists[i])) return last.tools;
    const { agent, delegates } = this.sources;
    const named = lists
      .flat()
      .filter((tool) => agent.tools.some((pattern) => matchesTool(pattern, tool.server, tool.name)));
    const tools = [...named, ...delegates];
    selections.set(this.sources, { lists, tools });
    return tools;
  }

  find(server: string, name: string): Tool | undefined {
    return this.tools().find((tool) => tool.name === name && tool.server === server);
  }

  lease(server: string): Lease | undefined {
    return this.leases.get(server);
  }

  /** A line for each pattern under this key that matches none of the tools, unless it is for a server that was skipped. */
  unmatched(key: 'tools' | 'approval'): string[] {
    const { agent, delegates } = this.sources;
    const skipped = serversOf(agent).filter((name) => !this.leases.has(name));
    if (delegates.length < agent.subagents.length) skipped.push(SUBAGENT_SERVER);
    const tools = this.tools();
    return agent[key]
      .filter((pattern) => !tools.some((tool) => matchesTool(pattern, tool.server, tool.name)))
      .filter((pattern) => !skipped.some((server) => matchesGlob(serverPart(pattern), server)))
      .map(
        (pattern) =>
          `${key}: '${pattern}' matches none of the tools of agent '${agent.name}'.${this.#offer(pattern, key)}`,
      );
  }

  /** What a run goes without. Throws when the model cannot take this many tools. */
  warnings(model: ChatModel): string[] {
    const failures = [...this.failures].map(([server, { message }]) => `${server}: ${message}`);
    const skipped = [...this.sources.faults.flatMap((fault) => fault.lines), ...failures];
    return [...skipped.map((line) => `Skipped ${line}`), ...this.unmatched('tools'), ...model.checkTools(this.tools())];
  }

  /** A gate that guards nothing is most likely a typo, and the tool that it was meant for would run unasked. */
  requireGates(): void {
    const faults = this.unmatched('approval');
    if (faults.length > 0) throw new ServiceError('agent_config_error', faults.join(' '));
  }

  close(): void {
    for (const lease of this.leases.values()) lease.release();
  }

  #offer(pattern: string, key: 'tools' | 'approval'): string {
    const server = serverPart(pattern);
    const choices =
      key === 'tools' ? this.lease(server)?.tools() : this.tools().filter((tool) => tool.server === server);
    if (!choices?.length) return ' Correct it or remove it.';
    const names = choices.slice(0, 30).map((tool) => tool.name);
    return ` Choose among: ${names.join(', ')}${choices.length > names.length ? ', ...' : '.'}`;
  }
}

/** `server` stands for all its tools; `server/tool` may hold globs. */
export function matchesTool(pattern: string, server: string, tool: string): boolean {
  const slash = pattern.indexOf('/');
  return matchesGlob(serverPart(pattern), server) && (slash < 0 || matchesGlob(pattern.slice(slash + 1), tool));
}

export function serversOf(agent: AgentDefinition): string[] {
  return [...new Set(agent.tools.map(serverPart))];
}

function serverPart(pattern: string): string {
  return pattern.split('/', 1)[0] ?? pattern;
}
