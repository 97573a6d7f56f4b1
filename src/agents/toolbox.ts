import { ServiceError, SignInRequired, toServiceError } from '../errors.js';
import type { ChatModel } from '../models/chat-model.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { approvalPatterns, argumentsNamed, ruleOf } from '../config/files/approval-rules.js';
import { matchesGlob } from '../lib/glob.js';
import { suggestion } from '../lib/text.js';
import { isJsonObject } from '../schemas/json.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import {
  type RunScope,
  type SkillFiles,
  SKILLS_SERVER,
  SUBAGENT_SERVER,
  type Tool,
  type Lease,
} from '../tools/tool.js';
import type { ToolPool } from '../tools/pool/pool.js';

/** The tools that an agent may call, according to the configuration. */
export interface ToolSources {
  agent: AgentDefinition;
  /** A string names an in-process server. */
  servers: readonly (ServerDefinition | string)[];
  subagentTools: readonly Tool[];
  /** Set if the agent's skills are on offer. `prompt` lists them for the model. */
  skills?: { files: readonly SkillFiles[]; prompt: string };
  /** What the agent names that is known to be unavailable. */
  problems: readonly { lines: string[] }[];
}

interface OpenOptions {
  signal: AbortSignal;
  skipUnavailable: boolean;
  verify?: boolean;
  /** Called for a server that the user has to sign in to. It is left out, with the returned error as the reason. */
  onSignIn?: (need: SignInRequired) => ServiceError;
}

/** Runs of one agent share one array while its servers' tool lists are unchanged, so its conversion for the model is reused. */
const selections = new WeakMap<ToolSources, { lists: (readonly Tool[])[]; tools: readonly Tool[] }>();

/** The connections that one run holds, and the tools on them that its agent may call. */
export class Toolbox {
  private constructor(
    private readonly sources: ToolSources,
    private readonly leases: ReadonlyMap<string, Lease>,
    /** The servers that could not be reached. */
    readonly failures: ReadonlyMap<string, ServiceError>,
  ) {}

  /** Connects to the servers concurrently. Without `skipUnavailable`, throws as soon as one of them fails. */
  static async open(pool: ToolPool, sources: ToolSources, scope: RunScope, options: OpenOptions): Promise<Toolbox> {
    const { signal, skipUnavailable, verify, onSignIn } = options;
    const failures = new Map<string, ServiceError>();
    const attempts = sources.servers.map(async (server): Promise<[string, Lease][]> => {
      const name = typeof server === 'string' ? server : server.name;
      const itsScope = server === SKILLS_SERVER ? { ...scope, skills: sources.skills?.files } : scope;
      try {
        return [[name, await pool.acquire(server, itsScope, signal, verify)]];
      } catch (error) {
        const failure = error instanceof SignInRequired && error.perUser ? onSignIn?.(error) : undefined;
        if (!(skipUnavailable || failure) || signal.aborted) throw error;
        failures.set(name, failure ?? toServiceError(error));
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

  get skillsPrompt(): string | undefined {
    return this.sources.skills?.prompt;
  }

  tools(): readonly Tool[] {
    const lists = [...this.leases.values()].map((lease) => lease.tools());
    const last = selections.get(this.sources);
    if (last?.lists.length === lists.length && lists.every((list, i) => list === last.lists[i])) return last.tools;
    const tools = selectTools(this.sources, lists.flat());
    selections.set(this.sources, { lists, tools });
    return tools;
  }

  find(server: string, name: string): Tool | undefined {
    return this.tools().find((tool) => tool.name === name && tool.server === server);
  }

  lease(server: string): Lease | undefined {
    return this.leases.get(server);
  }

  /** Returns a message for each pattern under this key that matches no tool, except those of servers that were skipped. */
  unmatched(key: 'tools' | 'approval'): string[] {
    const { agent, subagentTools } = this.sources;
    const skipped = serversOf(agent).filter((name) => !this.leases.has(name));
    if (subagentTools.length < agent.subagents.length) skipped.push(SUBAGENT_SERVER);
    const tools = this.tools();
    return (key === 'tools' ? agent.tools : approvalPatterns(agent))
      .filter((pattern) => !tools.some((tool) => matchesTool(pattern, tool.server, tool.name)))
      .filter((pattern) => !skipped.some((server) => matchesGlob(serverPart(pattern), server)))
      .map(
        (pattern) =>
          `${key}: '${pattern}' matches none of the tools of agent '${agent.name}'.${this.#suggestion(pattern, key)}`,
      );
  }

  /** Returns a warning for everything that a run has to do without. Throws if the model cannot take this many tools. */
  warnings(model: ChatModel): string[] {
    const failures = [...this.failures].map(([server, { message }]) => `${server}: ${message}`);
    const skipped = [...this.sources.problems.flatMap((problem) => problem.lines), ...failures];
    return [...skipped.map((line) => `Skipped ${line}`), ...this.unmatched('tools'), ...model.checkTools(this.tools())];
  }

  /** An `approval` pattern that matches nothing is probably a typo, which would let the intended tool run unapproved. */
  requireApprovalMatches(): void {
    const problems = this.unmatched('approval');
    if (problems.length > 0) throw new ServiceError('agent_config_error', problems.join(' '));
  }

  close(): void {
    for (const lease of this.leases.values()) lease.release();
  }

  #suggestion(pattern: string, key: 'tools' | 'approval'): string {
    const server = serverPart(pattern);
    const choices =
      key === 'tools' ? this.lease(server)?.tools() : this.tools().filter((tool) => tool.server === server);
    if (!choices?.length) return ' Correct it or remove it.';
    const names = choices.slice(0, 30).map((tool) => tool.name);
    return ` Choose among: ${names.join(', ')}${choices.length > names.length ? ', ...' : '.'}`;
  }
}

/** A pattern is `server`, for all its tools, or `server/tool`. Both parts may be globs. */
export function matchesTool(pattern: string, server: string, tool: string): boolean {
  const slash = pattern.indexOf('/');
  return matchesGlob(serverPart(pattern), server) && (slash < 0 || matchesGlob(pattern.slice(slash + 1), tool));
}

export function serversOf(agent: AgentDefinition): string[] {
  return [...new Set(agent.tools.map(serverPart))];
}

/** Returns those of its servers' tools that the agent may call, and its subagents. */
export function selectTools({ agent, subagentTools, skills }: ToolSources, listed: readonly Tool[]): Tool[] {
  const patterns = skills ? [...agent.tools, SKILLS_SERVER] : agent.tools;
  const named = listed.filter((tool) => patterns.some((pattern) => matchesTool(pattern, tool.server, tool.name)));
  return [...named, ...subagentTools];
}

/** Returns a warning for each argument that a rule names and a tool of that rule lacks. `known` may omit whole servers. */
export function unknownRuleArguments(agent: AgentDefinition, known: readonly Tool[]): string[] {
  return agent.approval.map(ruleOf).flatMap(({ tool: pattern, when }) => {
    if (when === undefined) return [];
    const tools = known.filter((tool) => matchesTool(pattern, tool.server, tool.name));
    const isPartial = serversOf(agent).some(
      (server) => matchesGlob(serverPart(pattern), server) && !known.some((tool) => tool.server === server),
    );
    return argumentsNamed(when).flatMap((name) => {
      const lacking = tools.filter((tool) => argumentsOf(tool)?.includes(name) === false);
      // A rule for several tools may test which of them has the argument.
      const isTested = (isPartial || lacking.length < tools.length) && /\bhas\s*\(|\bin\s+args\b/.test(when);
      if (!lacking[0] || isTested) return [];
      const others = lacking.length > 1 ? `, like ${lacking.length - 1} more of its tools` : '';
      const advice = suggestion(name, argumentsOf(lacking[0]) ?? []);
      return `the approval rule for '${pattern}' names the argument '${name}', which ${lacking[0].server}/${lacking[0].name} lacks${others}.${advice}`;
    });
  });
}

/** Returns undefined if the schema may declare arguments elsewhere than in its own `properties`. */
function argumentsOf({ inputSchema }: Tool): string[] | undefined {
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'patternProperties'].some((key) => key in inputSchema)) return undefined;
  return isJsonObject(inputSchema.properties) ? Object.keys(inputSchema.properties) : [];
}

function serverPart(pattern: string): string {
  return pattern.split('/', 1)[0] ?? pattern;
}
