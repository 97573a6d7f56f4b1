import { type StoredDefinition, storedDefinition } from './version.js';
import { serversOf, type ToolSources } from './toolbox.js';
import type { Config, Snapshot } from '../config/config.js';
import { type ModelChoice, withInheritedOptions } from '../config/env/models.js';
import { MCPCredentialError, notFound, ServiceError, toServiceError } from '../errors.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { SKILLS_REPLACED } from '../config/files/agents.js';
import { Skill } from '../config/files/instructions.js';
import { LIMITS } from '../schemas/limits.js';
import type { ModelTarget } from '../models/chat-model.js';
import { hasPrice } from '../models/prices.js';
import { needsUser, type ServerDefinition } from '../config/servers/definition.js';
import { toolAliases } from '../models/aliases.js';
import { skillsPrompt } from '../tools/builtin/skills.js';
import { SKILLS_SERVER, SUBAGENT_SERVER, type Tool } from '../tools/tool.js';

/** Something that an agent names and that is not available. */
export interface AgentProblem {
  error: ServiceError;
  /** The messages that validation shows for it. */
  lines: string[];
  /** Set if the problem is with one of the agent's own servers. */
  server?: string;
  /** Whether `skip_unavailable` lets a run continue without it. */
  skippable: boolean;
  /** Set if every run continues without it. */
  optional?: true;
}

/** An agent's definition resolved against the configuration, as far as that is possible without connecting. */
export interface ResolvedAgent extends ToolSources {
  stored: StoredDefinition;
  model: ModelTarget | undefined;
  /** Every model that a run may call, including fallbacks and those of subagents, each with its agent's name. */
  reachableModels: [agent: string, model: ModelTarget][];
  /** Each server's name and a digest of its command or URL, so that a resumed run can tell whether it changed. */
  targets: [string, string][];
  problems: AgentProblem[];
  /** A server that needs a user: its own, or one that a subagent cannot do without. */
  userServer: string | undefined;
}

const cache = new WeakMap<Snapshot, WeakMap<AgentDefinition, ResolvedAgent>>();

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

/** Returns the definition in the agent's file as it is now. Throws if the file is missing or broken. */
export function currentAgent(config: Config, name: string): AgentDefinition {
  const entry = config.current().agents.get(name);
  if (!entry) throw notFound('Agent', name);
  if (!entry.ok)
    throw new ServiceError(
      'agent_config_error',
      `Agent '${name}' cannot run until its file is fixed: ${entry.problem}`,
    );
  return entry.value;
}

/** Returns the same object for as long as the configuration is unchanged. `path` lists the agents that delegate to it. */
export function resolveAgent(config: Config, agent: AgentDefinition, path: readonly string[] = []): ResolvedAgent {
  const snapshot = config.current();
  const known = cache.get(snapshot) ?? new WeakMap<AgentDefinition, ResolvedAgent>();
  cache.set(snapshot, known);
  const resolved = known.get(agent) ?? resolve(config, agent, [...path, agent.name]);
  known.set(agent, resolved);
  return resolved;
}

/** Returns `run_<agent>` for each agent. A name that is too long for a provider is cut, and ends in a hash. */
export function runToolNames(agents: readonly { name: string }[]): string[] {
  return toolAliases(agents.map(({ name }) => ({ server: 'run', name })));
}

/** Returns the problem that stops a run from starting, if there is one. */
export function blockingProblem(
  resolved: ResolvedAgent,
  skipUnavailable = resolved.agent.skip_unavailable,
): AgentProblem | undefined {
  return resolved.problems.find((problem) => !problem.optional && !(skipUnavailable && problem.skippable));
}

/** Returns the agent's model if the agent can run. Otherwise throws the reason. */
export function requireRunnable(resolved: ResolvedAgent, skipUnavailable?: boolean): ModelTarget {
  const problem = blockingProblem(resolved, skipUnavailable);
  if (problem || !resolved.model) throw problem?.error;
  return resolved.model;
}

function resolve(config: Config, agent: AgentDefinition, path: readonly string[]): ResolvedAgent {
  const snapshot = config.current();
  const problems: AgentProblem[] = [];

  const skills = skillsOf(snapshot, agent, problems);
  const names = skills ? [...new Set([...serversOf(agent), SKILLS_SERVER])] : serversOf(agent);
  const servers = names.flatMap((name): (ServerDefinition | string)[] => {
    if (snapshot.inProcess.includes(name)) return [name];
    try {
      return [snapshot.server(name)];
    } catch (thrown) {
      const error = toServiceError(thrown);
      const causes =
        error instanceof MCPCredentialError
          ? error.missingVars.map((v) => `Missing ${v} environment variable`)
          : [error.message];
      problems.push({
        error,
        server: name,
        lines: causes.map((cause) => `${name}: ${cause}`),
        skippable: snapshot.servers.has(name),
      });
      return [];
    }
  });

  const fallbacks = (agent.fallback_models ?? []).map((fallback) => withInheritedOptions(fallback, agent));
  const model = resolveModels(config, agent, fallbacks, problems);
  // A price is checked even where the key is not set, as in CI.
  const reachableModels = [agent, ...fallbacks].flatMap((choice): ResolvedAgent['reachableModels'] => {
    const target = config.locateModel(choice);
    return typeof target === 'string' ? [] : [[agent.name, target]];
  });

  let userServer = servers.filter((server) => typeof server !== 'string').find(needsUser)?.name;
  const subagentTools = agent.subagents.flatMap((name): Tool[] => {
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
      problems.push({ error, lines: [`subagent ${name}: ${cause}`], skippable: false });
      return [];
    }
    const child = resolveAgent(config, entry.value, path);
    reachableModels.push(...child.reachableModels.filter((each) => !reachableModels.includes(each)));
    if (!child.agent.skip_unavailable) userServer ??= child.userServer;
    const problem = blockingProblem(child);
    if (problem)
      problems.push({
        error: problem.error,
        lines: problem.lines.map((line) => `subagent ${name}: ${line}`),
        skippable: problem.skippable,
      });
    const description = `Hands a task to the agent '${name}', and gives its answer. ${entry.value.description}`.trim();
    return [{ server: SUBAGENT_SERVER, name, description, inputSchema: DELEGATION_SCHEMA, repeatable: true }];
  });

  if (agent.max_cost_usd !== undefined) problems.push(...unknownPrices(agent, reachableModels));

  const secret = agent.hook && config.hookSecret(agent.hook.secret_env);
  if (secret?.ok === false) {
    const error = new ServiceError('agent_config_error', secret.problem);
    problems.push({ error, lines: [`hook: ${secret.problem}`], skippable: true, optional: true });
  }

  const targets = servers.flatMap((server): ResolvedAgent['targets'] =>
    typeof server === 'string' ? [] : [[server.name, server.target]],
  );
  return {
    agent,
    stored: storedDefinition(agent),
    model,
    reachableModels,
    servers,
    targets,
    subagentTools,
    skills,
    problems,
    userServer,
  };
}

function skillsOf(snapshot: Snapshot, agent: AgentDefinition, problems: AgentProblem[]): ResolvedAgent['skills'] {
  const { skills } = agent;
  if (!skills) return undefined;
  if (snapshot.servers.has(SKILLS_SERVER)) {
    const error = new ServiceError('agent_config_error', SKILLS_REPLACED);
    problems.push({ error, lines: [`skills: ${SKILLS_REPLACED}`], skippable: true, optional: true });
    return undefined;
  }
  const isRead = (skill: object): skill is Skill => skill instanceof Skill;
  const current = snapshot.agents.get(agent.name);
  // A definition that comes from the store has no text, so a run that resumes after an edit reads the edited skills.
  const files = skills.every(isRead) ? skills : current?.ok ? (current.value.skills ?? []).filter(isRead) : [];
  return { files, prompt: skillsPrompt(skills) };
}

/** Returns the agent's model with those of its fallbacks that can be used, and adds the rest to `problems`. */
function resolveModels(
  config: Config,
  agent: AgentDefinition,
  choices: ModelChoice[],
  problems: AgentProblem[],
): ModelTarget | undefined {
  let model: ModelTarget | undefined;
  try {
    model = config.resolveModel(agent);
  } catch (thrown) {
    const error = toServiceError(thrown);
    problems.push({ error, lines: [`model: ${error.message}`], skippable: false });
  }
  const fallbacks = choices.flatMap((fallback) => {
    try {
      return [config.resolveModel(fallback)];
    } catch (thrown) {
      const error = toServiceError(thrown);
      problems.push({
        error,
        lines: [`fallback ${fallback.model}: ${error.message}`],
        skippable: true,
        optional: true,
      });
      return [];
    }
  });
  return model && fallbacks.length > 0 ? { ...model, fallbacks } : model;
}

function unknownPrices(agent: AgentDefinition, models: ResolvedAgent['reachableModels']): AgentProblem[] {
  return models
    .filter(([, model]) => !hasPrice(model))
    .map(([owner, { id }]) => {
      const where = owner === agent.name ? '' : ` in ${owner}.json`;
      const cause = `the price of model '${id}' is not known. Set its model_options.price${where}, or remove max_cost_usd.`;
      const message = `Agent '${agent.name}' has max_cost_usd, but ${cause}`;
      const error = new ServiceError('agent_config_error', message, { code: 'unknown_price' });
      return { error, lines: [`max_cost_usd: ${cause}`], skippable: false };
    });
}
