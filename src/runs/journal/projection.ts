// What is stored beside a run's events, so that lists, usage and other runs never need to read them. Stored rows are not
// rebuilt by themselves: after a change here or to a view, add a migration that puts every run in the `backfill` table.
import { versionOf } from '../../agents/version.js';
import { stringifyJson } from '../../lib/json.js';
import { head, truncate } from '../../lib/text.js';
import type { HoldChange } from '../../store/holds.js';
import type { RunIdentity, RunProjection } from '../../store/runs.js';
import { callDigest, requestDigest } from '../digests.js';
import { defaultThreadId, threadKeyOf } from '../ids.js';
import { usageRows } from '../usage.js';
import { type CallState, toolPath } from './state.js';
import type { RunTree } from './tree.js';
import { isListedOn, viewCall, viewSummary } from './views.js';

/** How long a call that may have run holds an equal call in any thread. */
export const EQUAL_HOLD_MS = 24 * 60 * 60 * 1000;
const TITLE_CHARS = 80;

export function projectRun(
  rootId: string,
  tree: RunTree,
  changedCalls: Iterable<CallState>,
  isFirst: boolean,
): RunProjection {
  const changed = [...changedCalls];
  const { context, ...summary } = viewSummary(rootId, tree, tree.root);
  return {
    summary: stringifyJson(summary),
    context: isFirst && context ? stringifyJson(context) : undefined,
    attention: summary.attention,
    calls: changed
      .filter((call) => isListedOn(tree.root, call))
      .map((call) => [call.ordinal, stringifyJson(viewCall(rootId, call, tree.root))]),
    holds: changed.flatMap((call) => holdChange(rootId, tree, call) ?? []),
    usage: tree.needsWorker ? [] : usageRows(rootId, tree),
  };
}

export function identifyRun(rootId: string, { root: { start }, accepted }: RunTree): RunIdentity {
  const { thread_id } = accepted;
  const digest = requestDigest(start.agent, thread_id === defaultThreadId(rootId) ? undefined : thread_id, start);
  return { digest, agent_version: versionOf(start.definition), thread_id };
}

/** Returns the title of a thread that starts with this message: its first words, on one line. */
export function titleOf(message: string): string {
  const start = head(message.trimStart(), 10 * TITLE_CHARS);
  return truncate(start.replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ').trim(), TITLE_CHARS - 1);
}

function holdChange(run_id: string, tree: RunTree, call: CallState): HoldChange | undefined {
  const { request, sent, result, resolution } = call;
  const isUnknown = result?.status === 'unknown';
  const isInFlight = !result && sent?.repeatable === false;
  if (!isUnknown && !isInFlight) return call.wasRisky ? { state: 'settled', call_id: request.id } : undefined;
  return {
    state: isUnknown ? 'unknown' : 'sent',
    call_id: request.id,
    run_id,
    digest: callDigest(tree, call),
    asked_digest: call.arguments === request.arguments ? null : callDigest(tree, call, request.arguments),
    thread_key: resolution ? null : threadKeyOf(tree.accepted.caller, tree.accepted.thread_id),
    tool: resolution ? null : toolPath(request),
    expires_at: result ? result.at + EQUAL_HOLD_MS : null,
    outcome: resolution?.outcome ?? null,
    resolution: null,
  };
}
