// `approve` and `resolve`: what an approver does.
import { type Command, Option } from 'commander';
import { conflict, ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Decision, Run } from '../../schemas/run.js';
import { type Context, jsonObject, URL_OPTION, validate } from '../command.js';
import { describeCall, describeWaiting, pendingCalls, reportRun, unresolvedCalls } from '../run-report.js';

interface ApproveOptions {
  deny?: boolean;
  reason?: string;
  arguments?: JsonObject;
  user?: string;
  url?: string;
}

export function approveCommand(program: Command, context: Context): void {
  program
    .command('approve')
    .description("approve or deny a run's pending calls; without a run, list all pending calls")
    .argument('[run]', "the run's id")
    .argument('[call...]', 'ids of the calls to decide (default: all pending calls)')
    .option('--deny', 'deny the calls; the run continues without them')
    .option('--reason <text>', 'with --deny, the reason that the model is told')
    .option('--arguments <json>', "approve one call with these arguments instead of the model's", jsonObject)
    .option('--user <id>', 'confirm as this end user, and not as an approver')
    .option(...URL_OPTION)
    .action(
      async (
        runId: string | undefined,
        named: string[],
        { url, user, ...choice }: ApproveOptions,
        command: Command,
      ) => {
        if (runId === undefined && Object.keys(choice).length > 0) command.error('error: name the run to decide');
        const { ApprovalsRequest } = await import('../../schemas/run.js');
        const { listAll, openClient } = await import('../client.js');
        const client = await openClient(context, url, user);
        if (runId === undefined) {
          const runs = await listAll(client, { status: 'awaiting_approval' });
          context.out.result({ runs }, runs.flatMap(describeWaiting));
          if (runs.length === 0) context.out.note('No run awaits approval.');
          return;
        }

        const ids = named.length > 0 ? named : pendingIds(await client.getRun(runId));
        if (choice.arguments && ids.length > 1) {
          throw new ServiceError('invalid_request', `--arguments is for one call. Name one of: ${ids.join(', ')}.`);
        }
        const { deny, ...details } = choice;
        const decisions = ids.map((call_id): Decision => ({
          call_id,
          decision: deny ? 'deny' : 'approve',
          ...details,
        }));
        const run = await client.decide(runId, await validate(ApprovalsRequest, { decisions }));
        await reportRun(context, client, run, { url, user });
      },
    );
}

function pendingIds(run: Run): string[] {
  const ids = pendingCalls(run).map(({ id }) => id);
  if (ids.length === 0)
    throw conflict('not_pending', `This run has no pending calls: it is ${run.status}.`, run.run_id);
  return ids;
}

interface ResolveOptions {
  outcome: 'ran' | 'did_not_run';
  note?: string;
  url?: string;
}

export function resolveCommand(program: Command, context: Context): void {
  const { out } = context;
  program
    .command('resolve')
    .description('say whether a call with an unknown outcome ran; without a run, list all such calls')
    .argument('[run]', "the run's id")
    .argument('[call...]', "ids of the calls (default: the run's only unresolved call)")
    .addOption(new Option('--outcome <outcome>', 'what you found in the other system').choices(['ran', 'did_not_run']))
    .option('--note <text>', 'stored with the call, and shown to the model')
    .option(...URL_OPTION)
    .action(async (runId: string | undefined, named: string[], { url, ...found }: ResolveOptions, command: Command) => {
      if (runId === undefined && Object.keys(found).length > 0) command.error('error: name the run to resolve');
      if (runId !== undefined && !found.outcome) command.error('error: add --outcome ran or --outcome did_not_run');
      const { ResolutionsRequest } = await import('../../schemas/run.js');
      const { listAll, openClient } = await import('../client.js');
      const client = await openClient(context, url);
      if (runId === undefined) {
        const runs = await listAll(client, { attention: 'unknown_call' });
        out.result({ runs }, runs.flatMap(describeUnresolved));
        if (runs.length === 0) out.note('No call is unresolved.');
        return;
      }

      const ids = named.length > 0 ? named : [onlyUnresolvedId(await client.getRun(runId))];
      const request = await validate(ResolutionsRequest, {
        resolutions: ids.map((call_id) => ({ call_id, ...found })),
      });
      const run = await client.resolve(runId, request);
      out.result(
        run,
        ids.map((id) => `Resolved ${id}: ${found.outcome}.`),
      );
      if (run.status === 'awaiting_approval')
        out.note('Its pending calls still need a decision.', ...describeWaiting(run));
    });
}

/** One outcome is rarely true of several calls, so those must be named. */
function onlyUnresolvedId(run: Run): string {
  const [first, ...others] = unresolvedCalls(run).map(({ id }) => id);
  if (first === undefined) throw conflict('not_unknown', 'This run has no unresolved call.', run.run_id);
  if (others.length === 0) return first;
  throw new ServiceError('invalid_request', `Name the calls to resolve, among: ${[first, ...others].join(', ')}.`);
}

function describeUnresolved(run: Run): string[] {
  const calls = unresolvedCalls(run).map(describeCall);
  return [`${run.run_id} (agent ${run.agent}, caller ${run.caller}) may or may not have made:`, ...calls];
}
