import { createHash } from 'node:crypto';
import { serversOf, type ToolSources } from './toolbox.js';
import type { Config, Snapshot } from '../config/config.js';
import { MCPCredentialError, notFound, ServiceError, toServiceError } from '../errors.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { LIMITS } from '../schemas/limits.js';
import type { ModelTarget } from '../schemas/model.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import { IN_PROCESS_SERVERS, SUBAGENT_SERVER, type Tool } from '../tools/tool.js';

/** Something that an agent names and cannot have. */
export interface Fault {
  error: ServiceError;
  /** As validation words it. */
  lines: string[];
  /** Set when it is one of the agent's own servers. */
  server?: string;
  /** Whether `skip_unavailable` lets a run go on without it. */
  skippable: boolean;
}

/** An agent held against the configuration, as far as that can be done without connecting. */
export interface Plan extends ToolSources {
  /** The definition as it is stored. */
  stored: { hash: string; agent: string; body: string };
  model: ModelTarget | undefined;
  targets: [string, string][];
  faults: Fault[];
}

const plans = new WeakMap<Snapshot, WeakMap<AgentDefinition, Plan>>();

const DELEGATION_SCHEMA = {
  type: 'object',
  properties: {
    message: {
      type: 'string',
      minLength: 1,
      maxLength: LIMITS.messageChars,
      description: 'The whole task. The agent sees nothing else of this conversation.',
    },
  },
  required: ['message'],
};

/** The agent as its file is now. Throws when there is none, or it is broken. */
export function currentAgent(config: Config, name: string): AgentDefinition {
  const entry = config.current().agents.get(name);
  if (!entry) throw notFound('Agent', name);
  if (!entry.ok)
    throw new ServiceError(
      'agent_config_error',
      `Agent '${name}' cannot run until its file is mended: ${entry.problem}`,
    );
  return entry.value;
}

/** The same object for as long as the configuration is the same. */
export function planOf(config: Config, agent: AgentDefinition, path: readonly string[] = []): Plan {
  const snapshot = config.current();
  const known = plans.get(snapshot) ?? new WeakMap<AgentDefinition, Plan>();
  plans.set(snapshot, known);
  const plan = known.get(agent) ?? makePlan(config, agent, [...path, agent.name]);
  known.set(agent, plan);
  return plan;
}

/** The fault that keeps a run from starting, if there is one. */
export function blockingFault(plan: Plan, skipUnavailable = plan.agent.skip_unavailable): Fault | undefined {
  return plan.faults.find((fault) => !(skipUnavailable && fault.skippable));
}

/** Gives the model of a plan that can run, and throws why not otherwise. */
export function requireRunnable(plan: Plan, skipUnavailable?: boolean): ModelTarget {
  const fault = blockingFault(plan, skipUnavailable);
  if (fault || !plan.model) throw fault?.error;
  return plan.model;
}

function makePlan(config: Config, agent: AgentDefinition, path: readonly string[]): Plan {
  const snapshot = config.current();
  const faults: Fault[] = [];

  const servers = serversOf(agent).flatMap((name): (ServerDefinition | string)[] => {
    if (IN_PROCESS_SERVERS.some((local) => local === name)) return [name];
    try {
      return [snapshot.server(name)];
    } catch (thrown) {
      const error = toServiceError(thrown);
      const causes =
        error instanceof MCPCredentialError
          ? error.missingVars.map((v) => `Missing ${v} environment variable`)
          : [error.message];
      faults.push({
        error,
        server: name,
        lines: causes.map((cause) => `${name}: ${cause}`),
        skippable: snapshot.servers.has(name),
      });
      return [];
    }
  });

  let model: ModelTarget | undefined;
  try {
    model = config.resolveModel(agent);
  } catch (thrown) {
    const error = toServiceError(thrown);
    faults.push({ error, lines: [`model: ${error.message}`], skippable: false });
  }

  const delegates = agent.subagents.flatMap((name): Tool[] => {
    const entry = snapshot.agents.get(name);
    if (!entry?.ok || path.includes(name)) {
      const cause = !entry
        ? `there is no ${name}.json`
        : entry.ok
          ? `it makes a cycle, ${[...path, name].join(' -> ')}`
          : entry.problem;
      const error = new ServiceError(
        'agent_config_error',
        `Agent '${agent.name}' cannot use its subagent '${name}': ${cause}`,
      );
      faults.push({ error, lines: [`subagent ${name}: ${cause}`], skippable: false });
      return [];
    }
    const fault = blockingFault(planOf(config, entry.value, path));
    if (fault)
      faults.push({
        error: fault.error,
        lines: fault.lines.map((line) => `subagent ${name}: ${line}`),
        skippable: fault.skippable,
      });
    const description = `Hands a task to the agent '${name}', and gives its answer. ${entry.value.description}`.trim();
    return [{ server: SUBAGENT_SERVER, name, description, inputSchema: DELEGATION_SCHEMA, repeatable: true }];
  });

  const body = JSON.stringify(agent);
  const hash = createHash('sha256').update(body).digest('base64url');
  const targets = servers.flatMap((server): Plan['targets'] =>
    typeof server === 'string' ? [] : [[server.name, server.target]],
  );
  return { agent, stored: { hash, agent: agent.name, body }, model, servers, targets, delegates, faults };
}
