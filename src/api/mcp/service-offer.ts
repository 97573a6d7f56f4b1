import { Type } from '@sinclair/typebox';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { Readiness, Runs } from '../../runs/runs.js';
import type { Sales } from '../../sales/sales.js';
import { type Caller, mayUse } from '../../auth/caller.js';
import { CallerChosenId } from '../../schemas/run.js';
import { RankRequest } from '../../schemas/sales.js';
import { checkedTool } from './checked-tool.js';
import { dataReply, type Offer, type OfferedTool } from './offer.js';
import { runReply } from './run-reply.js';
import { runResources } from './run-resources.js';
import { runTool } from './run-tool.js';

export interface OfferSources {
  settings: Settings;
  config: Config;
  runs: Runs;
  readiness: Readiness;
  sales: Sales;
}

const TENANTS_NAMED = 50;

const closed = { additionalProperties: false };
const NoArguments = Type.Object({}, closed);
const RunArguments = Type.Object({ run_id: { ...CallerChosenId, description: "The run's id." } }, closed);
const ValidateArguments = Type.Object(
  {
    agent: { ...CallerChosenId, description: "The agent's name." },
    connect: Type.Optional(Type.Boolean({ description: 'Also connect to its tool servers, and check their tools.' })),
  },
  closed,
);
const RankArguments = Type.Object({
  tenant: { ...CallerChosenId, description: "The publisher's slug." },
  ...RankRequest.properties,
});

/** The service as one caller sees it. */
export function serviceOffer(sources: OfferSources, caller: Caller): Offer {
  const { settings, config, runs, readiness } = sources;
  const tools = (): OfferedTool[] => [
    ...readiness.list(caller).map((agent) => runTool(runs, caller, agent)),
    ...(caller.tenants.length > 0 ? [rankTool(sources, caller)] : []),
    ...inspectionTools(sources, caller),
  ];
  return {
    serverInfo: { name: 'agent-runner', version: settings.version },
    instructions:
      'Each run_<agent> tool runs one agent and gives its answer. A run may stop to wait for a decision on a tool call. No tool here can make that decision: tell the user, and check later with get_run.',
    tools,
    resources: runResources(runs, caller),
    onToolsChanged(listener) {
      let listed = JSON.stringify(tools());
      return config.onChange(() => {
        const before = listed;
        listed = JSON.stringify(tools());
        if (listed !== before) listener();
      });
    },
  };
}

function rankTool({ config, sales }: OfferSources, caller: Caller): OfferedTool {
  const slugs = [...config.current().tenants.keys()].filter((slug) => mayUse(caller, 'tenants', slug));
  const named = slugs.slice(0, TENANTS_NAMED).join(', ') || 'none yet';
  const more = slugs.length > TENANTS_NAMED ? `, and ${slugs.length - TENANTS_NAMED} more` : '';
  return checkedTool(
    {
      name: 'rank_products',
      description: `Ranks a publisher's advertising products for a campaign brief, best first, each with a reason. Tenants: ${named}${more}.`,
      inputSchema: RankArguments,
      annotations: { readOnlyHint: true },
    },
    async ({ tenant, ...request }, { signal }) => {
      const { items, ranker, ignoredFilters } = await sales.rank(caller, tenant, request, signal);
      return dataReply({ items, ranker, ...(ignoredFilters.length > 0 && { ignored_filters: ignoredFilters }) });
    },
  );
}

function inspectionTools({ runs, readiness }: OfferSources, caller: Caller): OfferedTool[] {
  return [
    checkedTool(
      {
        name: 'list_agents',
        description: 'Lists the agents that you may run, and says whether each is ready.',
        inputSchema: NoArguments,
        annotations: { readOnlyHint: true },
      },
      () => dataReply({ agents: readiness.list(caller) }),
    ),
    checkedTool(
      {
        name: 'validate_agent',
        description: 'Says whether an agent can run and, if not, what it lacks.',
        inputSchema: ValidateArguments,
        annotations: { readOnlyHint: true },
      },
      async ({ agent, connect = false }, { signal }) =>
        dataReply(await readiness.validate(caller, agent, { connect, signal })),
    ),
    checkedTool(
      {
        name: 'get_run',
        description: "Gives a run's status and tool calls, and its answer once it has one.",
        inputSchema: RunArguments,
        annotations: { readOnlyHint: true },
      },
      async ({ run_id }) => runReply(runs, caller, await runs.get(caller, run_id)),
    ),
    checkedTool(
      {
        name: 'cancel_run',
        description:
          'Stops a run. What its tools have already done is not undone. A run that has ended stays as it is.',
        inputSchema: RunArguments,
        annotations: { idempotentHint: true },
      },
      async ({ run_id }) => runReply(runs, caller, await runs.cancel(caller, run_id)),
    ),
  ];
}
