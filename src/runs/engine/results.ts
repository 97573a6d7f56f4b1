// The results that calls get, including those for calls that no server answered, and the end of a run.
import { stringifyJson } from '../../lib/json.js';
import { cutText } from '../../lib/text.js';
import { assistantText } from '../../models/messages.js';
import { STOPPED_DURING_CALL } from '../../tools/tool.js';
import type { CallResult, Ending } from '../journal/events.js';
import type { Journal } from '../journal/journal.js';
import { type CallState, openCalls, type RunState } from '../journal/state.js';
import { fitTurn } from './turn-limits.js';

export function textResult(status: CallResult['status'], text: string): CallResult {
  return { status, parts: [{ type: 'text', text }] };
}

/** The result of a call that was sent and never answered: an error if it is safe to repeat, and `unknown` if not. */
export function unansweredResult(repeatable: boolean, reason: string): CallResult {
  if (repeatable) return textResult('error', `No result came: ${reason}`);
  return textResult(
    'unknown',
    `The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person's approval. No result came: ${reason}`,
  );
}

/** The result of a call that cannot be sent. One that has paused was sent before, and may have done a part of its work. */
export function unsentResult({ paused }: CallState, reason: string): CallResult {
  const what = paused ? 'stopped to ask for input, and did not finish' : 'was not sent';
  return textResult('error', `This call ${what}: ${reason}`);
}

export function deniedResult({ decided, paused }: CallState): CallResult | undefined {
  if (decided?.decision !== 'deny') return undefined;
  const reason = decided.reason ? ` Reason: ${decided.reason}` : '';
  const what = paused ? 'denied after it had stopped to ask for input, and did not finish' : 'denied, and was not run';
  return textResult('denied', `This call was ${what}.${reason}`);
}

/** The result of a child run that has ended. If it gave no answer, this lists its calls, so the parent does not repeat them. */
export function subagentResult(child: RunState): CallResult {
  const { ending } = child;
  const last = child.turns.at(-1);
  const text = last ? assistantText(last.message) : '';
  if (ending?.status === 'completed' && ending.stop_reason === 'answer') {
    return textResult('ok', ending.output === undefined ? text : stringifyJson(ending.output));
  }
  const sent = child.turns.flatMap((turn) => turn.calls).filter((call) => call.sent ?? call.paused);
  const lines = sent.map(
    (call) =>
      `It called ${call.request.tool_name} ${cutText(stringifyJson(call.arguments), 500)}: ${call.result?.status}`,
  );
  const heading = `Agent '${child.start.agent}' ${describeEnding(ending)} before it had answered.`;
  return textResult('error', [heading, ...lines, text].join('\n').trim());
}

export function recordResult(journal: Journal, call: CallState, { parts, ...result }: CallResult): void {
  journal.record(call.run, {
    type: 'tool.completed',
    call_id: call.request.id,
    ...result,
    parts: fitTurn(call, parts),
  });
}

/** Marks as `unknown` the calls that were in flight when their worker stopped, and that must not be sent again. */
export function markCutOffCalls(journal: Journal): void {
  for (const call of journal.tree.runs.flatMap(openCalls)) {
    if (call.sent?.repeatable === false) recordResult(journal, call, unansweredResult(false, STOPPED_DURING_CALL));
  }
}

/** Ends a run and its unfinished descendants, and gives every open call a result. */
export function endRun(journal: Journal, run: RunState, ending: Ending): void {
  const reason = `the run ${describeEnding(ending)}.`;
  for (const call of openCalls(run)) {
    const { child, sent } = call;
    if (child && !child.ending) endRun(journal, child, { status: 'cancelled' });
    let result = deniedResult(call) ?? unsentResult(call, reason);
    if (sent) result = child ? subagentResult(child) : unansweredResult(sent.repeatable, reason);
    recordResult(journal, call, result.status === 'error' ? { ...result, abandoned: true } : result);
  }
  journal.record(run, { type: 'run.ended', ...ending });
}

function describeEnding(ending: Ending | undefined): string {
  if (ending?.status === 'completed') return `stopped (${ending.stop_reason})`;
  return ending?.status === 'failed' ? `failed (${ending.error.message})` : 'was cancelled';
}
