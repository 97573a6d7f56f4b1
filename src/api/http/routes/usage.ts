import type { ReportUsage } from '../../../runs/usage.js';
import { UsageQuery, UsageReport } from '../../../schemas/usage.js';
import { AGENT, json } from '../openapi/responses.js';
import type { App } from '../route.js';

export function usageRoutes(app: App, usage: ReportUsage): void {
  app.get('/usage', { schema: getUsage }, ({ caller, query }) => usage(caller, query));
}

const getUsage = {
  operationId: 'getUsage',
  tags: ['Runs'],
  summary: 'Total the tokens and cost of runs',
  description:
    'The admin sees every caller, a caller itself and its users, and a user only their own runs. Deleting runs does not lower a total.',
  querystring: UsageQuery,
  response: {
    200: json('One row for each value of `group_by`.', UsageReport, {
      rows: [{ key: AGENT.name, runs: 1, input_tokens: 0, output_tokens: 0, cost_usd: 0 }],
    }),
  },
};
