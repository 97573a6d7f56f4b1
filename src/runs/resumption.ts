import type { RunState, RunTree } from './journal/state.js';
import { ServiceError } from '../errors.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import type { Parts } from './parts.js';
import { currentAgent, type Plan, planOf } from '../agents/resolve.js';

/**
 * The plan of each unfinished run in a tree that was stored, from the definition that it started with. All are checked
 * before any goes on, so that nothing is sent on a footing that has since gone.
 */
export async function resumePlans(parts: Parts, tree: RunTree): Promise<Map<RunState, Plan>> {
  if (await parts.isRevoked(tree.accepted.caller)) {
    const message = 'The token that started this run was revoked, so the run cannot go on.';
    throw new ServiceError('forbidden', message, { code: 'caller_revoked' });
  }
  const plans = new Map<RunState, Plan>();
  for (const run of tree.runs) if (!run.ending) plans.set(run, await resumePlan(parts, run));
  return plans;
}

async function resumePlan({ config, store }: Parts, { start }: RunState): Promise<Plan> {
  if (!config.current().agents.has(start.agent)) {
    const message = `Agent '${start.agent}' was removed after this run started, so the run cannot go on.`;
    throw new ServiceError('agent_config_error', message, { code: 'agent_removed' });
  }
  let plan = planOf(config, currentAgent(config, start.agent));
  if (plan.stored.hash !== start.definition) {
    plan = planOf(config, JSON.parse(await store.journals.readDefinition(start.definition)) as AgentDefinition);
  }
  const before = new Map(start.targets);
  const [moved] = plan.targets.find(([name, target]) => (before.get(name) ?? target) !== target) ?? [];
  if (moved !== undefined) {
    const message = `MCP server '${moved}' points elsewhere than when this run started, so the run cannot go on. Start a new one.`;
    throw new ServiceError('mcp_configuration_error', message, { code: 'server_changed' });
  }
  return plan;
}
