import { randomUUID } from 'node:crypto';
import { serversOf, Toolbox } from './toolbox.js';
import type { Loaded } from '../config/files/document.js';
import { notFound, toServiceError } from '../errors.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import type { AgentSummary, Validation } from '../schemas/agent.js';
import { type Caller, mayUse } from '../auth/caller.js';
import type { Parts } from '../runs/parts.js';
import { blockingFault, type Plan, planOf } from './resolve.js';
import type { Readiness } from '../runs/runs.js';

export function createReadiness({ config, pool, models }: Pick<Parts, 'config' | 'pool' | 'models'>): Readiness {
  function entryOf(caller: Caller, name: string): Loaded<AgentDefinition> {
    const entry = mayUse(caller, 'agents', name) && config.current().agents.get(name);
    if (!entry) throw notFound('Agent', name);
    return entry;
  }

  function summarise(name: string, entry: Loaded<AgentDefinition>): AgentSummary {
    if (!entry.ok) {
      const unknown = {
        description: '',
        model: null,
        scripted: false,
        tools: [],
        approval: [],
        subagents: [],
        stratum: null,
      };
      return { name, ...unknown, ready: false, messages: [entry.problem] };
    }
    const plan = planOf(config, entry.value);
    const { description, model, script, tools, approval, subagents, stratum, output_schema, extras } = entry.value;
    return {
      name,
      description,
      model: plan.model?.id ?? model ?? null,
      scripted: script !== undefined,
      tools,
      approval,
      subagents,
      stratum,
      output_schema,
      metadata: extras.metadata,
      _metadata: extras._metadata,
      ready: !blockingFault(plan),
      messages: plan.faults.flatMap((fault) => fault.lines),
    };
  }

  /** The servers that did not answer, and all that only live tools can show. */
  async function connect(
    caller: Caller,
    plan: Plan,
    signal: AbortSignal,
  ): Promise<{ failed: string[]; messages: string[] }> {
    const key = randomUUID();
    const toolbox = await Toolbox.open(pool, plan, { caller, threadKey: key, runId: key }, { signal, tolerant: true });
    const messages = [...toolbox.failures].map(([server, error]) => `${server}: ${error.message}`);
    try {
      messages.push(...toolbox.unmatched('tools'), ...toolbox.unmatched('approval'));
      if (plan.model) messages.push(...models.chat(plan.model).checkTools(toolbox.tools()));
    } catch (error) {
      messages.push(`model: ${toServiceError(error).message}`);
    } finally {
      toolbox.close();
      pool.forgetThread(key);
    }
    return { failed: [...toolbox.failures.keys()], messages };
  }

  return {
    list: (caller) =>
      [...config.current().agents]
        .filter(([name]) => mayUse(caller, 'agents', name))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([name, entry]) => summarise(name, entry)),

    get: (caller, name) => summarise(name, entryOf(caller, name)),

    async validate(caller, name, options): Promise<Validation> {
      const entry = entryOf(caller, name);
      if (!entry.ok) return { valid: false, available_tools: [], missing_tools: [], messages: [entry.problem] };
      const plan = planOf(config, entry.value);
      const live = options.connect ? await connect(caller, plan, options.signal) : { failed: [], messages: [] };
      const missing = new Set([...plan.faults.map((fault) => fault.server), ...live.failed]);
      const messages = [...plan.faults.flatMap((fault) => fault.lines), ...live.messages];
      return {
        valid: messages.length === 0,
        available_tools: serversOf(plan.agent).filter((server) => !missing.has(server)),
        missing_tools: serversOf(plan.agent).filter((server) => missing.has(server)),
        messages,
      };
    },
  };
}
