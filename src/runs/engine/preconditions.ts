// Whether an accepted run may continue under the current files and tokens. What an edit in progress could explain is
// thrown as a transient error, and the rest as a final one.
import { blockingProblem, currentAgent, resolveAgent, type ResolvedAgent } from '../../agents/resolve.js';
import type { Caller } from '../../auth/caller.js';
import type { Config } from '../../config/config.js';
import type { AgentDefinition } from '../../config/files/agent-file.js';
import { MCPConfigurationError, ServiceError } from '../../errors.js';
import { parseExactJson } from '../../lib/json.js';
import type { DefinitionStore } from '../../store/definitions.js';
import type { RunStart } from '../journal/events.js';
import type { RunTree } from '../journal/tree.js';

export const REMOVED_AFTER_MS = 30_000;
/** Half of a servers file is often valid YAML, so a server that has only just changed may be about to change back. */
const SERVERS_SETTLE_MS = 5000;

export class Preconditions {
  /** An agent that was already absent at the start counts as missing since then. */
  readonly #startedAt = Date.now();
  readonly #missingSince = new Map<string, number>();
  #serversChangedAt = 0;

  constructor(
    private readonly config: Config,
    private readonly definitions: DefinitionStore,
    private readonly tokens: { isRevoked(caller: Caller): Promise<boolean> },
  ) {
    let before = config.current();
    config.onChange((now) => {
      for (const name of before.agents.keys()) if (!now.agents.has(name)) this.#missingSince.set(name, Date.now());
      if (now.servers !== before.servers) this.#serversChangedAt = Date.now();
      before = now;
    });
  }

  /** A file that was deleted through the API is not in the middle of being saved, so no run waits for it. */
  markDeleted(name: string): void {
    this.config.reload();
    if (!this.config.current().agents.has(name)) this.#missingSince.set(name, -Infinity);
  }

  /** Whether an absent agent was deleted through the API. */
  wasDeleted(name: string): boolean {
    return this.#missingSince.get(name) === -Infinity;
  }

  /** Throws while an agent's file is broken or absent, because the calls that it gates are then unknown. */
  requireFile(name: string): void {
    const file = this.config.current().agents.get(name);
    if (file?.ok) return;
    if (file) {
      const message = `Agent '${name}' cannot run until its file is fixed: ${file.problem}`;
      throw new ServiceError('agent_config_error', message, { transient: true });
    }
    const transient = Date.now() - (this.#missingSince.get(name) ?? this.#startedAt) < REMOVED_AFTER_MS;
    const message = transient
      ? `The file of agent '${name}' is missing. Unless it is back within ${REMOVED_AFTER_MS / 1000} s, the agent counts as removed.`
      : `Agent '${name}' was removed after this run started, so the run cannot continue.`;
    throw new ServiceError('agent_config_error', message, { code: 'agent_removed', transient });
  }

  async requireCaller({ accepted }: RunTree): Promise<void> {
    if (!(await this.tokens.isRevoked(accepted.caller))) return;
    const message = 'The token that started this run was revoked, so the run cannot continue.';
    throw new ServiceError('forbidden', message, { code: 'caller_revoked' });
  }

  /** Returns the definition that a run started with. */
  async definitionOf({ agent, definition }: RunStart): Promise<AgentDefinition> {
    if (this.config.current().agents.get(agent)?.ok) {
      const current = currentAgent(this.config, agent);
      if (resolveAgent(this.config, current).stored.hash === definition) return current;
    }
    return parseExactJson(await this.definitions.read(definition)) as AgentDefinition;
  }

  /** Resolves a run's definition against the current configuration. Throws if its file or one of its servers has changed. */
  resolve(start: RunStart, definition: AgentDefinition): ResolvedAgent {
    this.requireFile(start.agent);
    const resolved = resolveAgent(this.config, definition);
    const before = new Map(start.targets);
    const [moved] = resolved.targets.find(([name, target]) => (before.get(name) ?? target) !== target) ?? [];
    if (moved === undefined) return resolved;
    const message = `MCP server '${moved}' has changed its address or command since this run started, so the run cannot continue. Start a new one.`;
    const transient = Date.now() - this.#serversChangedAt < SERVERS_SETTLE_MS;
    throw new ServiceError('mcp_configuration_error', message, { code: 'server_changed', transient });
  }

  /** Throws if a broken or absent file stops the agent from running. */
  requireOtherFiles(resolved: ResolvedAgent, skipUnavailable: boolean | undefined): void {
    const outage = this.asOutage(blockingProblem(resolved, skipUnavailable)?.error);
    if (!outage) return;
    // A subagent that stays absent counts as removed, like the run's own agent.
    for (const name of resolved.agent.subagents) this.requireFile(name);
    throw outage;
  }

  /** Returns an agent's problem as a transient error, if fixing a file would end it. A disabled server is meant to be off. */
  asOutage(error: ServiceError | undefined): ServiceError | undefined {
    const isInFile =
      error instanceof MCPConfigurationError
        ? this.config.current().servers.get(error.toolName)?.state !== 'disabled'
        : error?.type === 'agent_config_error';
    return error && isInFile
      ? new ServiceError(error.type, error.message, { ...error.details, transient: true })
      : undefined;
  }
}
