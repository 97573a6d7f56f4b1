import type { Command } from 'commander';
import { conflict, ServiceError } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import type { Decision, Run } from '../schemas/run.js';
import { type AddCommand, jsonObject, URL_OPTION } from './command.js';
import type { Desk } from './desk.js';
import type { Output } from './output.js';
import { describeWaiting, pendingCalls, reportRun } from './run-report.js';

interface Options {
  deny?: boolean;
  reason?: string;
  arguments?: JsonObject;
  url?: string;
}

export const approve: AddCommand = (program, context) => {
  program
    .command('approve')
    .description("decide a run's waiting calls; with no run, list what waits")
    .argument('[run]', "the run's id")
    .argument('[call...]', 'ids of the calls to decide (default: all that wait)')
    .option('--deny', 'refuse the calls; the run goes on without them')
    .option('--reason <text>', 'with --deny, the model reads this')
    .option('--arguments <json>', "approve one call with these in place of the model's", jsonObject)
    .option(...URL_OPTION)
    .action(async (runId: string | undefined, named: string[], { url, ...verdict }: Options, command: Command) => {
      if (runId === undefined && Object.keys(verdict).length > 0) command.error('error: name the run to decide');
      const { checked } = await import('./input.js');
      const { ApprovalsRequest } = await import('../schemas/run.js');
      const { openDesk } = await import('./desk.js');
      const desk = await openDesk(context, url);
      if (runId === undefined) return listWaiting(desk, context.out);

      const ids = named.length > 0 ? named : pendingIds(await desk.getRun(runId));
      if (verdict.arguments && ids.length > 1) {
        throw new ServiceError('invalid_request', `--arguments is for one call. Name one of: ${ids.join(', ')}.`);
      }
      const { deny, ...details } = verdict;
      const decisions = ids.map((call_id): Decision => ({ call_id, decision: deny ? 'deny' : 'approve', ...details }));
      reportRun(context.out, await desk.decide(runId, checked(ApprovalsRequest, { decisions })), url);
    });
};

function pendingIds(run: Run): string[] {
  const ids = pendingCalls(run).map(({ id }) => id);
  if (ids.length === 0)
    throw conflict('not_pending', `No call of this run awaits a decision: it is ${run.status}.`, run.run_id);
  return ids;
}

async function listWaiting(desk: Desk, out: Output): Promise<void> {
  const runs: Run[] = [];
  let cursor: string | undefined;
  do {
    const page = await desk.waitingRuns(cursor);
    runs.push(...page.runs);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
  out.result({ runs }, runs.flatMap(describeWaiting));
  if (runs.length === 0) out.note('No run awaits approval.');
}
