// The two MCP endpoints: the service's own at /mcp, and each tenant's AdCP seller at /mcp/agents/:tenant.
import { Type } from '@sinclair/typebox';
import { type Caller, mayUse } from '../../auth/caller.js';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { Readiness } from '../../agents/readiness.js';
import type { Runs } from '../../runs/service.js';
import type { Sales } from '../../sales/sales.js';
import { CallerChosenId } from '../../schemas/run.js';
import { RankRequest } from '../../schemas/sales.js';
import { defineTool, type McpEndpoint, jsonResult, type McpTool } from './protocol.js';
import { runControlTools, runResources, runTools } from './runs.js';

export interface McpServices {
  settings: Settings;
  config: Config;
  runs: Runs;
  readiness: Readiness;
  sales: Sales;
}

/** The most tenants that the description of `rank_products` lists. */
const TENANTS_NAMED = 50;

const closed = { additionalProperties: false };
const NoArguments = Type.Object({}, closed);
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

/** Returns the agents, ranking and runs that `caller` may use. */
export function serviceEndpoint(
  { settings, config, runs, readiness, sales }: McpServices,
  caller: Caller,
): McpEndpoint {
  const tools = (): McpTool[] => [
    ...runTools(runs, caller, readiness.list(caller)),
    ...(caller.tenants.length > 0 ? [rankTool(sales, config, caller)] : []),
    ...agentTools(readiness, caller),
    ...runControlTools(runs, caller),
  ];
  return {
    serverInfo: { name: 'agent-runner', version: settings.version },
    instructions:
      'Each run_<agent> tool runs one agent and returns its answer. A run may pause until a person approves a tool call or answers a question. No tool here can do either: tell the user, and check later with get_run.',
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

function rankTool(sales: Sales, config: Config, caller: Caller): McpTool {
  const slugs = [...config.current().tenants.keys()].filter((slug) => mayUse(caller, 'tenants', slug));
  const named = slugs.slice(0, TENANTS_NAMED).join(', ') || 'none yet';
  const more = slugs.length > TENANTS_NAMED ? `, and ${slugs.length - TENANTS_NAMED} more` : '';
  return defineTool(
    {
      name: 'rank_products',
      description: `Ranks a publisher's advertising products for a campaign brief, best first, each with a reason. Tenants: ${named}${more}.`,
      inputSchema: RankArguments,
      annotations: { readOnlyHint: true },
    },
    async ({ tenant, ...request }, { signal }) => {
      const { items, interpretation, ranker, ignoredFilters } = await sales.rank(caller, tenant, request, signal);
      const ranking = { items, ...(interpretation && { interpretation }), ranker };
      return jsonResult({ ...ranking, ...(ignoredFilters.length > 0 && { ignored_filters: ignoredFilters }) });
    },
  );
}

function agentTools(readiness: Readiness, caller: Caller): McpTool[] {
  return [
    defineTool(
      {
        name: 'list_agents',
        description: 'Lists the agents that you may run, and whether each is ready.',
        inputSchema: NoArguments,
        annotations: { readOnlyHint: true },
      },
      () => jsonResult({ agents: readiness.list(caller) }),
    ),
    defineTool(
      {
        name: 'validate_agent',
        description: 'Checks whether an agent can run and, if not, reports what it lacks.',
        inputSchema: ValidateArguments,
        annotations: { readOnlyHint: true },
      },
      async ({ agent, connect = false }, { signal }) =>
        jsonResult(await readiness.validate(caller, agent, { connect, signal })),
    ),
  ];
}

/** Returns one tenant's AdCP tasks as tools. */
export function tenantEndpoint(
  { sales, settings }: McpServices,
  caller: Caller,
  slug: string,
  baseUrl: string,
): McpEndpoint {
  const tools = sales.adcpTools(caller, slug, baseUrl).map((task): McpTool => ({
    name: task.name,
    description: task.description,
    inputSchema: task.inputSchema,
    annotations: { readOnlyHint: true },
    async call(args, { signal }) {
      const { isError, text, structuredContent } = await task.call(args, signal);
      return { isError, content: [{ type: 'text', text }], structuredContent };
    },
  }));
  return {
    serverInfo: { name: slug, version: settings.version },
    instructions: "A publisher's sales agent, for AdCP product discovery. Call get_products with a campaign brief.",
    tools: () => tools,
  };
}
