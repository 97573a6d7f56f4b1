// Prints a run for a person, with the command that takes it further.
import { stringifyJson } from '../lib/json.js';
import type { InputRequest, Run, ToolCall } from '../schemas/run.js';
import type { Client } from './client.js';
import { type Context, EXIT } from './command.js';
import { dollars } from './output.js';
import { answerRequests, describeRequest } from './questions.js';

/** What follows `agent-runner answer <run>` for each kind of request. A sign-in needs no command. */
const ANSWERS: Partial<Record<InputRequest['kind'], string>> = {
  question: '"your answer"',
  form: `--content '{"field": "value"}'`,
  url: '--accept',
};

/**
 * Asks the run's questions if a person is there. Then prints only the answer to stdout, so that it can be piped, and sets
 * the exit code. `url` and `user` are the values of those flags.
 */
export async function reportRun(
  context: Context,
  client: Client,
  returned: Run,
  { url, user }: { url?: string; user?: string },
): Promise<void> {
  const { out } = context;
  const run = await answerRequests(context, client, returned);
  const command = (...words: string[]): string =>
    ['agent-runner', ...words, ...(url === undefined ? [] : ['--url', url])].join(' ');
  const settled = run.tool_calls.filter(({ status }) => status !== 'pending' && status !== 'running');
  out.note(...settled.map(({ server, tool_name, status }) => `[${status}] ${server}/${tool_name}`));
  out.note(...describeUsage(run), ...run.metadata.warnings.map((warning) => `warning: ${warning}`));
  for (const { id } of unresolvedCalls(run)) {
    const resolve = command('resolve', run.run_id, id, '--outcome ran|did_not_run');
    out.note(`warning: Call ${id} may or may not have run. Find out, then: ${resolve}`);
  }

  if (run.status === 'awaiting_approval' || run.status === 'awaiting_input') {
    const pending = pendingCalls(run);
    const asUser = user ? [`--user '${user}'`] : [];
    const requests = run.input_requests;
    out.result(run, [
      ...(pending.length > 0 ? describeWaiting(run) : []),
      ...(requests.length > 0 ? describeAsking(run) : []),
    ]);
    if (pending.length > 0) {
      const decider = pending.every(({ approval }) => approval?.decider === 'user') ? asUser : [];
      const approve = command('approve', run.run_id, ...pending.map(({ id }) => id), ...decider);
      out.note('', `To approve: ${approve}`, 'Add --deny to refuse.');
    }
    for (const { id, kind } of requests) {
      const which = [run.run_id, ...(requests.length > 1 ? ['--request', id] : []), ...asUser];
      const answer = ANSWERS[kind];
      const how = answer
        ? `To answer: ${command('answer', ...which, answer)}`
        : 'Open the address to sign in. A running server then continues the run.';
      out.note('', how, `To decline: ${command('answer', ...which, '--decline')}`);
    }
    process.exitCode = EXIT.awaiting;
  } else if (run.retry) {
    out.result(run, []);
    out.note(run.retry.last_error.message, `${run.run_id} is stored, and a running server will try it again.`);
    process.exitCode = EXIT.retrying;
  } else if (run.status === 'completed') {
    out.result(run, [run.output === undefined ? run.message : stringifyJson(run.output, undefined, 2)]);
    if (run.stop_reason === 'answer') return;
    const lacksOutput = (await client.getAgent(run.agent).catch(() => undefined))?.output_schema !== undefined;
    out.note(`${lacksOutput ? 'error' : 'warning'}: The run stopped before it had answered: ${run.stop_reason}.`);
    if (lacksOutput) process.exitCode = EXIT.failed;
  } else {
    out.result(run, []);
    out.note(`${run.run_id} is ${run.status}.`);
    process.exitCode = EXIT.failed;
  }
}

/** Returns no line for a run that used no tokens, such as a scripted one. */
function describeUsage({ metadata: { usage, cost_usd } }: Run): string[] {
  if (usage.input_tokens + usage.output_tokens === 0) return [];
  const including = (parts: Record<string, number>): string => {
    const shown = Object.entries(parts).flatMap(([name, tokens]) => (tokens > 0 ? `${tokens} ${name}` : []));
    return shown.length > 0 ? ` (${shown.join(', ')})` : '';
  };
  const input = including({ cached: usage.cached_input_tokens, 'written to the cache': usage.cache_write_tokens });
  const output = including({ reasoning: usage.reasoning_tokens });
  return [`Tokens: ${usage.input_tokens} in${input}, ${usage.output_tokens} out${output}. Cost: ${dollars(cost_usd)}.`];
}

export function pendingCalls(run: Run): ToolCall[] {
  return run.tool_calls.filter(({ status }) => status === 'pending');
}

export function unresolvedCalls(run: Run): ToolCall[] {
  return run.tool_calls.filter(({ status, resolution }) => status === 'unknown' && !resolution);
}

export function describeWaiting(run: Run): string[] {
  const calls = pendingCalls(run).map(describeCall);
  return [`${run.run_id} (agent ${run.agent}, caller ${run.caller}) awaits approval:`, ...calls];
}

export function describeAsking(run: Run): string[] {
  return [
    `${run.run_id} (agent ${run.agent}, caller ${run.caller}) awaits input:`,
    ...run.input_requests.flatMap(describeRequest),
  ];
}

/** Arguments are never shortened, since they are what the user approves or looks up. */
export function describeCall({ id, server, tool_name, arguments: args, approval }: ToolCall): string {
  const earlier = approval?.unknown_call && `: ${approval.unknown_call.call_id} of ${approval.unknown_call.run_id}`;
  const isHeld = approval?.cause === 'unknown_outcome' && !approval.decision;
  const warning = isHeld ? `  (an earlier call to this tool may have run${earlier ?? ''})` : '';
  const decider = approval?.decider === 'user' && !approval.decision ? '  (the user may confirm it)' : '';
  const explanation = approval?.explanation && !approval.decision ? `  (${approval.explanation})` : '';
  return `  ${id}  ${server}/${tool_name} ${stringifyJson(args)}${warning}${decider}${explanation}`;
}
