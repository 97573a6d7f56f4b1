import { LIMITS } from '../../schemas/limits.js';
import { type ContentPart, textOf } from '../../models/messages.js';
import { cutText } from '../../lib/text.js';
import type { CallResult, Ending } from '../journal/events.js';
import type { RunJournal } from './context.js';
import { type CallState, openCalls, type RunState } from '../journal/state.js';

/** For all the results of one turn together. */
const TURN_RESULT_CHARS = 2 * LIMITS.toolResultChars;

export function textResult(status: CallResult['status'], text: string): CallResult {
  return { status, parts: [{ type: 'text', text }] };
}

/** For a call that was sent and never answered. One that is safe to repeat is a plain error, and casts no doubt. */
export function openOutcome(repeatable: boolean, why: string): CallResult {
  if (repeatable) return textResult('error', `No result came: ${why}`);
  return textResult(
    'unknown',
    `The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person's approval. No result came: ${why}`,
  );
}

export function denial(call: CallState): CallResult | undefined {
  const decided = call.approval?.decided;
  if (decided?.decision !== 'deny') return undefined;
  return textResult(
    'denied',
    `This call was denied, and was not run.${decided.reason ? ` Reason: ${decided.reason}` : ''}`,
  );
}

/** Gives a call its one result. */
export function settle(journal: RunJournal, call: CallState, { status, parts }: CallResult): void {
  journal.record(call.run, { type: 'tool.completed', call_id: call.request.id, status, parts: fitTurn(call, parts) });
}

/** Ends a run and its unfinished descendants, leaving no call without a result. */
export function endRun(journal: RunJournal, run: RunState, ending: Ending): void {
  const why = `the run ${fateOf(ending)}.`;
  for (const call of openCalls(run)) {
    if (call.child && !call.child.ending) endRun(journal, call.child, { status: 'cancelled' });
    if (call.child) settle(journal, call, delegationResult(call.child));
    else if (call.sent) settle(journal, call, openOutcome(call.sent.repeatable, why));
    else settle(journal, call, denial(call) ?? textResult('error', `This call was not sent: ${why}`));
  }
  journal.record(run, { type: 'run.ended', ...ending });
}

/** What a parent's model reads of a child that has ended. With no answer, it learns what was done, lest it ask again. */
export function delegationResult(child: RunState): CallResult {
  const { ending } = child;
  const text = child.turns.at(-1)?.message.text ?? '';
  if (ending?.status === 'completed' && ending.stop_reason === 'answer') {
    return textResult('ok', ending.output === undefined ? text : JSON.stringify(ending.output));
  }
  const sent = child.turns.flatMap((turn) => turn.calls).filter((call) => call.sent);
  const lines = sent.map(
    (call) =>
      `It called ${call.request.tool_name} ${cutText(JSON.stringify(call.arguments), 500)}: ${call.result?.status}`,
  );
  return textResult(
    'error',
    [`Agent '${child.start.agent}' ${fateOf(ending)} before it had answered.`, ...lines, text].join('\n').trim(),
  );
}

function fateOf(ending: Ending | undefined): string {
  if (ending?.status === 'completed') return `stopped (${ending.stop_reason})`;
  return ending?.status === 'failed' ? `failed (${ending.error.message})` : 'was cancelled';
}

/** Results are stored as they come, so each leaves a share of the turn's room for those still out. */
function fitTurn(call: CallState, parts: ContentPart[]): ContentPart[] {
  const siblings = call.run.turns.at(-1)?.calls ?? [call];
  const share = Math.floor(TURN_RESULT_CHARS / 2 / siblings.length);
  const text = textOf(parts);
  if (text.length <= share) return parts;
  let room = TURN_RESULT_CHARS;
  for (const other of siblings) if (other !== call) room -= other.result ? textOf(other.result.parts).length : share;
  const limit = Math.min(LIMITS.toolResultChars, Math.max(room, share, 200));
  if (text.length <= limit) return parts;
  const words = textOf(parts.filter((part) => part.type === 'text'));
  return [{ type: 'text', text: cutText(words, limit) }, ...parts.filter((part) => part.type !== 'text')];
}
