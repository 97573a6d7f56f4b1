import type { Run, ToolCall } from '../schemas/run.js';
import { EXIT } from './command.js';
import type { Output } from './output.js';

/** The answer alone goes to stdout, so that it can be piped. `url` is the `--url` that was given. */
export function reportRun(out: Output, run: Run, url: string | undefined): void {
  const settled = run.tool_calls.filter(({ status }) => status !== 'pending');
  out.note(...settled.map(({ server, tool_name, status }) => `[${status}] ${server}/${tool_name}`));
  out.note(...run.metadata.warnings.map((warning) => `warning: ${warning}`));

  if (run.status === 'awaiting_approval') {
    const ids = pendingCalls(run).map(({ id }) => id);
    const command = ['agent-runner approve', run.run_id, ...ids, ...(url === undefined ? [] : ['--url', url])].join(
      ' ',
    );
    out.result(run, describeWaiting(run));
    out.note('', `To go on: ${command}`, 'Add --deny to refuse.');
    process.exitCode = EXIT.awaitingApproval;
  } else if (run.status === 'completed') {
    out.result(run, [run.output === undefined ? run.message : JSON.stringify(run.output, null, 2)]);
    if (run.stop_reason !== 'answer') out.note(`warning: The run stopped before it had answered: ${run.stop_reason}.`);
  } else {
    out.result(run, []);
    out.note(`${run.run_id} is ${run.status}.`);
    process.exitCode = EXIT.failed;
  }
}

export function pendingCalls(run: Run): ToolCall[] {
  return run.tool_calls.filter(({ status }) => status === 'pending');
}

/** Arguments are shown whole, since they are what gets approved. */
export function describeWaiting(run: Run): string[] {
  const calls = pendingCalls(run).map((call) => {
    const doubt = call.approval?.cause === 'unknown_outcome' ? '  (an earlier call to this tool may have run)' : '';
    return `  ${call.id}  ${call.server}/${call.tool_name} ${JSON.stringify(call.arguments)}${doubt}`;
  });
  return [`${run.run_id} (agent ${run.agent}, caller ${run.caller}) awaits approval:`, ...calls];
}
