import { randomUUID } from 'node:crypto';
import { type Caller, mayUse } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { approvalPatterns, ruleOf, ruleWarning } from '../config/files/approval-rules.js';
import { nextTick, type Timing } from '../config/files/cron.js';
import type { Loaded } from '../config/files/document.js';
import { notFound, SignInRequired, toServiceError } from '../errors.js';
import type { Models } from '../models/models.js';
import { inputLimitsOf } from '../models/provider-model.js';
import type { AgentSummary, Validation } from '../schemas/agent.js';
import type { ToolPool } from '../tools/pool/pool.js';
import { type AgentProblem, blockingProblem, resolveAgent, type ResolvedAgent } from './resolve.js';
import { selectTools, serversOf, Toolbox, unknownRuleArguments } from './toolbox.js';
import { versionOf } from './version.js';

/** Marks a message of `validate` that is not an error. */
export const NOT_CHECKED = ': not checked.';
/** Starts a message that does not make an agent invalid. */
export const WARNING = 'warning: ';

type Outage = Pick<AgentProblem, 'server' | 'lines'>;

/** What is found out about an agent's servers. `failed` names those that could not be reached. */
interface Findings {
  failed: string[];
  messages: string[];
  notes: string[];
}

/** Reports the agents that a caller may use, and whether each can run. It needs no database. */
export class Readiness {
  constructor(
    private readonly config: Config,
    private readonly pool: ToolPool,
    private readonly models: Models,
    private readonly runsSchedules: boolean,
  ) {}

  list(caller: Caller): AgentSummary[] {
    return [...this.config.current().agents]
      .filter(([name]) => mayUse(caller, 'agents', name))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, file]) => this.#summarise(caller, name, file));
  }

  get(caller: Caller, name: string): AgentSummary {
    return this.#summarise(caller, name, this.#find(caller, name));
  }

  /** Returns the types of file, other than text, that the agent's model is not known to refuse. */
  async fileTypes(caller: Caller, name: string): Promise<string[]> {
    const file = this.#find(caller, name);
    const model = file.ok && resolveAgent(this.config, file.value).model;
    if (!model) return [];
    const { takes } = await inputLimitsOf(model);
    return ['image/png', 'image/jpeg', 'image/webp', 'image/gif', 'application/pdf'].filter(takes);
  }

  async validate(
    caller: Caller,
    name: string,
    options: { connect: boolean; signal: AbortSignal },
  ): Promise<Validation> {
    const file = this.#find(caller, name);
    if (!file.ok) return { valid: false, available_tools: [], missing_tools: [], messages: [file.problem] };
    return this.validateDefinition(caller, file.value, options);
  }

  /** Like `validate`, for a definition that need not be in a file. */
  async validateDefinition(
    caller: Caller,
    agent: AgentDefinition,
    options: { connect: boolean; signal: AbortSignal },
  ): Promise<Validation> {
    const resolved = resolveAgent(this.config, agent);
    const live = options.connect ? await this.#connect(caller, resolved, options.signal) : this.#recall(resolved);
    // What a connection has just shown replaces what was known about the agent's own servers.
    const outages = options.connect ? this.#subagentOutages(resolved) : this.#outages(resolved);
    const problems = [...resolved.problems, ...outages];
    const missing = new Set([...problems.map((problem) => problem.server), ...live.failed]);
    const messages = [...problems.flatMap((problem) => problem.lines), ...live.messages];
    return {
      valid: messages.length === 0,
      available_tools: serversOf(agent).filter((server) => !missing.has(server)),
      missing_tools: serversOf(agent).filter((server) => missing.has(server)),
      messages: [...messages, ...ruleWarnings(agent), ...live.notes],
    };
  }

  #find(caller: Caller, name: string): Loaded<AgentDefinition> {
    const file = mayUse(caller, 'agents', name) && this.config.current().agents.get(name);
    if (!file) throw notFound('Agent', name);
    return file;
  }

  #summarise(caller: Caller, name: string, file: Loaded<AgentDefinition>): AgentSummary {
    if (!file.ok) {
      const empty = { description: '', model: null, scripted: false, tools: [], approval: [], subagents: [] };
      return { name, version: null, ...empty, stratum: null, ready: false, messages: [file.problem] };
    }
    const resolved = resolveAgent(this.config, file.value);
    const outages = this.#outages(resolved);
    const { description, model, script, tools, subagents, stratum, output_schema, extras } = file.value;
    return {
      name,
      description,
      version: versionOf(resolved.stored.hash),
      model: resolved.model?.id ?? model ?? null,
      scripted: script !== undefined,
      tools,
      approval: approvalPatterns(file.value),
      // Whoever knows a condition can stay just below it.
      approval_rules: caller.approve ? approvalRules(file.value) : undefined,
      subagents,
      skills: file.value.skills?.map((skill) => skill.name),
      stratum,
      output_schema,
      metadata: extras.metadata,
      _metadata: extras._metadata,
      schedules: file.value.schedules?.map((schedule) => this.#describeSchedule(schedule)),
      hook: file.value.hook && true,
      ready: !blockingProblem(resolved) && (outages.length === 0 || file.value.skip_unavailable),
      messages: [
        ...[...resolved.problems, ...outages].flatMap((problem) => problem.lines),
        ...ruleWarnings(file.value),
      ],
    };
  }

  #describeSchedule({ cron, timezone }: Timing): NonNullable<AgentSummary['schedules']>[number] {
    const next = this.runsSchedules ? nextTick({ cron, timezone }, Date.now()) : Infinity;
    return { cron, timezone: timezone ?? 'UTC', next_at: next < Infinity ? new Date(next).toISOString() : null };
  }

  /** Returns the servers that are known to be down. Unlike the agent's `problems`, they stop no run from trying. */
  #outages(resolved: ResolvedAgent, seen = new Set<string>()): Outage[] {
    const own = resolved.servers.flatMap((server) => {
      if (typeof server === 'string') return [];
      const problem = this.pool.problem(server);
      return problem === undefined ? [] : { server: server.name, lines: [`${server.name}: ${problem}`] };
    });
    return [...own, ...this.#subagentOutages(resolved, seen)];
  }

  #subagentOutages({ agent }: ResolvedAgent, seen = new Set<string>()): Outage[] {
    seen.add(agent.name);
    return agent.subagents.flatMap((name) => {
      const file = this.config.current().agents.get(name);
      if (!file?.ok || file.value.skip_unavailable || seen.has(name)) return [];
      const outages = this.#outages(resolveAgent(this.config, file.value), seen);
      return outages.map(({ lines }) => ({ lines: lines.map((line) => `subagent ${name}: ${line}`) }));
    });
  }

  /** Checks the agent against the tool lists that are known without a connection. They may be old, so it only warns. */
  #recall(resolved: ResolvedAgent): Findings {
    const listed = resolved.servers.flatMap((server) => this.pool.knownTools(server));
    const warnings = unknownRuleArguments(resolved.agent, selectTools(resolved, listed));
    return { failed: [], messages: [], notes: warnings.map((line) => WARNING + line) };
  }

  /** Returns the servers that could not be reached, and the problems that only their real tool lists can show. */
  async #connect(caller: Caller, resolved: ResolvedAgent, signal: AbortSignal): Promise<Findings> {
    const key = randomUUID();
    const scope = { caller, threadKey: key, runId: key };
    const toolbox = await Toolbox.open(this.pool, resolved, scope, { signal, skipUnavailable: true, verify: true });
    const failed: string[] = [];
    const messages: string[] = [];
    const notes: string[] = [];
    for (const [server, error] of toolbox.failures) {
      const { code } = error.details;
      if (
        code === 'user_required' ||
        code === 'sign_in_unavailable' ||
        (error instanceof SignInRequired && error.perUser)
      ) {
        notes.push(`${server}${NOT_CHECKED} ${error.message}`);
        continue;
      }
      failed.push(server);
      messages.push(`${server}: ${error.message}`);
    }
    try {
      messages.push(...toolbox.unmatched('tools'), ...toolbox.unmatched('approval'));
      notes.push(...unknownRuleArguments(resolved.agent, toolbox.tools()).map((line) => WARNING + line));
      if (resolved.model) messages.push(...this.models.chat(resolved.model).checkTools(toolbox.tools()));
    } catch (error) {
      messages.push(`model: ${toServiceError(error).message}`);
    } finally {
      toolbox.close();
      this.pool.forgetThread(key);
    }
    return { failed, messages, notes };
  }
}

function approvalRules({ approval }: AgentDefinition): AgentSummary['approval_rules'] {
  if (approval.every((entry) => typeof entry === 'string')) return undefined;
  return approval.map(ruleOf).map(({ tool, when, by = 'approver' }) => ({ tool, when, by }));
}

function ruleWarnings({ approval }: AgentDefinition): string[] {
  return approval.flatMap((entry) => ruleWarning(ruleOf(entry)) ?? []).map((line) => WARNING + line);
}
