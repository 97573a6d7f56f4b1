// `run` and `approve`, which both end by printing a run.
import type { Command } from 'commander';
import { conflict, ServiceError } from '../../errors.js';
import { stringifyJson } from '../../lib/json.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Decision, Run, ToolCall } from '../../schemas/run.js';
import type { Client } from '../client.js';
import { type Context, EXIT, jsonObject, readText, URL_OPTION, validate } from '../command.js';
import type { Output } from '../output.js';

interface RunOptions {
  thread?: string;
  context?: JsonObject;
  skipUnavailable?: boolean;
  idempotencyKey?: string;
  url?: string;
}

export function runCommand(program: Command, context: Context): void {
  program
    .command('run')
    .description('run an agent and print its answer; exit 3 when it awaits approval')
    .argument('<agent>')
    .argument('<message...>', 'the message, or - to read it from stdin')
    .option('--thread <id>', 'start or continue this conversation')
    .option('--context <json>', 'an object that the model sees as data', jsonObject)
    .option('--skip-unavailable', 'run without the servers that fail')
    .option('--idempotency-key <key>', 'repeating a key returns the same run, and starts no second one')
    .option(...URL_OPTION)
    .action(async (agent: string, words: string[], options: RunOptions) => {
      const { CallerChosenId, RunRequest } = await import('../../schemas/run.js');
      const { openClient } = await import('../client.js');
      const { thread: thread_id, skipUnavailable: skip_unavailable, idempotencyKey: key, url } = options;
      const request = await validate(RunRequest, {
        message: await readText(words),
        context: options.context,
        thread_id,
        skip_unavailable,
      });
      if (key !== undefined) await validate(CallerChosenId, key);
      const client = await openClient(context, url);
      reportRun(context.out, await client.run(agent, request, key), url);
    });
}

interface ApproveOptions {
  deny?: boolean;
  reason?: string;
  arguments?: JsonObject;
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
    .option(...URL_OPTION)
    .action(
      async (runId: string | undefined, named: string[], { url, ...choice }: ApproveOptions, command: Command) => {
        if (runId === undefined && Object.keys(choice).length > 0) command.error('error: name the run to decide');
        const { ApprovalsRequest } = await import('../../schemas/run.js');
        const { openClient } = await import('../client.js');
        const client = await openClient(context, url);
        if (runId === undefined) return listWaiting(client, context.out);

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
        reportRun(context.out, await client.decide(runId, await validate(ApprovalsRequest, { decisions })), url);
      },
    );
}

function pendingIds(run: Run): string[] {
  const ids = pendingCalls(run).map(({ id }) => id);
  if (ids.length === 0)
    throw conflict('not_pending', `This run has no pending calls: it is ${run.status}.`, run.run_id);
  return ids;
}

async function listWaiting(client: Client, out: Output): Promise<void> {
  const runs: Run[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.waitingRuns(cursor);
    runs.push(...page.runs);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
  out.result({ runs }, runs.flatMap(describeWaiting));
  if (runs.length === 0) out.note('No run awaits approval.');
}

/** Prints only the answer to stdout, so that it can be piped. `url` is the value of `--url`. */
function reportRun(out: Output, run: Run, url: string | undefined): void {
  const settled = run.tool_calls.filter(({ status }) => status !== 'pending');
  out.note(...settled.map(({ server, tool_name, status }) => `[${status}] ${server}/${tool_name}`));
  out.note(...run.metadata.warnings.map((warning) => `warning: ${warning}`));

  if (run.status === 'awaiting_approval') {
    const ids = pendingCalls(run).map(({ id }) => id);
    const command = ['agent-runner approve', run.run_id, ...ids, ...(url === undefined ? [] : ['--url', url])].join(
      ' ',
    );
    out.result(run, describeWaiting(run));
    out.note('', `To approve: ${command}`, 'Add --deny to refuse.');
    process.exitCode = EXIT.awaitingApproval;
  } else if (run.status === 'completed') {
    out.result(run, [run.output === undefined ? run.message : stringifyJson(run.output, undefined, 2)]);
    if (run.stop_reason !== 'answer') out.note(`warning: The run stopped before it had answered: ${run.stop_reason}.`);
  } else {
    out.result(run, []);
    out.note(`${run.run_id} is ${run.status}.`);
    process.exitCode = EXIT.failed;
  }
}

function pendingCalls(run: Run): ToolCall[] {
  return run.tool_calls.filter(({ status }) => status === 'pending');
}

/** Arguments are never shortened, since they are what the user approves. */
function describeWaiting(run: Run): string[] {
  const calls = pendingCalls(run).map((call) => {
    const warning = call.approval?.cause === 'unknown_outcome' ? '  (an earlier call to this tool may have run)' : '';
    return `  ${call.id}  ${call.server}/${call.tool_name} ${stringifyJson(call.arguments)}${warning}`;
  });
  return [`${run.run_id} (agent ${run.agent}, caller ${run.caller}) awaits approval:`, ...calls];
}
