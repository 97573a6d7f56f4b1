// `run`, `retry` and `runs`.
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { messageOf, ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { Run, RunRequest, RunsQuery } from '../../schemas/run.js';
import { type Context, jsonObject, positiveInteger, readText, URL_OPTION, validate } from '../command.js';
import { table } from '../output.js';
import { reportRun } from '../run-report.js';

interface RunOptions {
  attach?: string[];
  user?: string;
  thread?: string;
  context?: JsonObject;
  skipUnavailable?: boolean;
  idempotencyKey?: string;
  url?: string;
}

export function runCommand(program: Command, context: Context): void {
  program
    .command('run')
    .description('run an agent and print its answer; exit 3 when it awaits approval or input')
    .argument('<agent>')
    .argument('<message...>', 'the message, or - to read it from stdin')
    .option('--attach <file>', 'an image, PDF or text file for the model; repeat it for more', addPath)
    .option('--thread <id>', 'start or continue this conversation')
    .option('--user <id>', 'run it for this end user')
    .option('--context <json>', 'an object that the model sees as data', jsonObject)
    .option('--skip-unavailable', 'run without the servers that fail')
    .option('--idempotency-key <key>', 'repeating a key returns the same run, and starts no second one')
    .option(...URL_OPTION)
    .action(async (agent: string, words: string[], options: RunOptions) => {
      const schemas = await import('../../schemas/run.js');
      const { openClient } = await import('../client.js');
      const { thread: thread_id, skipUnavailable: skip_unavailable, idempotencyKey: key, url } = options;
      const request = await validate(schemas.RunRequest, {
        message: await readText(words),
        attachments: options.attach && (await readAttachments(options.attach)),
        context: options.context,
        thread_id,
        skip_unavailable,
      });
      if (key !== undefined) await validate(schemas.CallerChosenId, key);
      const client = await openClient(context, url, options.user);
      await reportRun(context, client, await client.run(agent, request, key), options);
    });
}

function addPath(path: string, earlier: string[] = []): string[] {
  return [...earlier, path];
}

async function readAttachments(paths: readonly string[]): Promise<RunRequest['attachments']> {
  const { attachmentsTooLarge } = await import('../../runs/attachments/check.js');
  const { guessType } = await import('../../runs/attachments/file-types.js');
  const attachments: RunRequest['attachments'] = [];
  let room: number = LIMITS.attachmentBytes;
  for (const path of paths) {
    // One byte past the limit is enough, however large the file is.
    const bytes = await buffer(createReadStream(path, { end: room })).catch((error: unknown) => {
      throw new ServiceError('invalid_request', `Cannot attach '${path}': ${messageOf(error)}`);
    });
    if ((room -= bytes.length) < 0) throw attachmentsTooLarge();
    attachments.push({ name: basename(path), media_type: guessType(path, bytes), data: bytes.toString('base64') });
  }
  return attachments;
}

export function retryCommand(program: Command, context: Context): void {
  program
    .command('retry')
    .description('continue a failed run, without sending any finished call again')
    .argument('<run>', "the run's id")
    .option(...URL_OPTION)
    .action(async (runId: string, { url }: { url?: string }) => {
      const client = await (await import('../client.js')).openClient(context, url);
      await reportRun(context, client, await client.retry(runId), { url });
    });
}

interface ListOptions extends Pick<
  RunsQuery,
  'status' | 'agent' | 'model' | 'caller' | 'user' | 'since' | 'until' | 'limit' | 'cursor'
> {
  attention?: RunsQuery['attention'] | true;
  agentVersion?: string;
  thread?: string;
  url?: string;
}

export function runsCommand(program: Command, context: Context): void {
  const { out } = context;
  program
    .command('runs')
    .description('list runs, newest first')
    .option('--attention [reason]', 'only those that need a look: unknown_call, failed, tool_error or stopped_early')
    .option('--status <status>', 'only those with this status')
    .option('--agent <name>', "only this agent's")
    .option('--agent-version <hash>', 'only those of this version of an agent')
    .option('--model <id>', 'only those that used this model')
    .option('--thread <id>', "only this thread's")
    .option('--caller <name>', "only this caller's")
    .option('--user <id>', "only this end user's")
    .option('--since <time>', 'only those accepted from this date or time on, such as 2027-01-05')
    .option('--until <time>', 'only those accepted before this date or time')
    .option('--limit <number>', 'how many to list, up to 100 (default: 50)', positiveInteger)
    .option('--cursor <cursor>', 'continue an earlier list')
    .option(...URL_OPTION)
    .action(async ({ url, attention, thread, agentVersion, ...same }: ListOptions) => {
      const { RunsQuery } = await import('../../schemas/run.js');
      const renamed = {
        attention: attention === true ? ('any' as const) : attention,
        thread_id: thread,
        agent_version: agentVersion,
      };
      const query = await validate(RunsQuery, { ...same, ...renamed });
      const page = await (await (await import('../client.js')).openClient(context, url)).listRuns(query);
      const head = ['RUN', 'ACCEPTED', 'AGENT', 'CALLER', 'USER', 'STATUS', 'ATTENTION'];
      out.result(page, page.runs.length > 0 ? table([head, ...page.runs.map(rowOf)]) : []);
      if (page.runs.length === 0) out.note('No run matches.');
      if (page.next_cursor) out.note(`For more, add --cursor ${page.next_cursor}`);
    });
}

function rowOf({ run_id, created_at, agent, caller, user, status, retry, attention, error }: Run): string[] {
  const cause = error ?? retry?.last_error;
  const state = `${retry ? 'retrying' : status}${cause ? ` (${cause.code ?? cause.type})` : ''}`;
  return [run_id, `${created_at.slice(0, 19)}Z`, agent, caller, user ?? '-', state, attention.join(',') || '-'];
}
