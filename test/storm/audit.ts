// Once the storm has passed: lets every run end, then compares the runs with the ledger and with what clients were told.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isUnresolved } from './deciders.js';
import { effectOf } from './processes.js';
import type { Order, World } from './world.js';

/** Longer than the longest backoff and a takeover together. */
const CALM_MS = 150_000;
const UNFINISHED = ['queued', 'running', 'awaiting_approval'];

/** Waits until no run needs work or a person. Then retries the failed runs, and waits again. */
export async function calmDown(world: World) {
  await waitForRest(world);
  for (const run of await world.list('status=failed')) {
    const order = world.orderOf(run);
    const hasDecision = run.tool_calls.some((call: any) => call.approval?.decision === 'approve');
    if (run.error.code === 'too_many_crashes') world.tally.count('Runs stopped by `too_many_crashes`, then retried');
    else if (order.background || hasDecision) world.tally.violation('Runs that failed instead of waiting', run);
    else if (world.hasRecoveryRoutes && !run.retryable) world.tally.violation('Failures not marked `retryable`', run);

    if (!world.hasRecoveryRoutes || order.resent) continue;
    const reply = await world.send(`/runs/${run.run_id}/retry`, { background: true });
    if (reply.status === 202) world.tally.count('Failed runs continued by `retry`');
    else if (reply.body?.error?.code !== 'thread_moved_on') world.tally.violation('Retries wrongly refused', reply);
  }
  await waitForRest(world);
}

async function waitForRest(world: World) {
  const queries = UNFINISHED.map((status) => `status=${status}`);
  if (world.hasRecoveryRoutes) queries.push('status=awaiting_input', 'attention=unknown_call');
  // A run can move between two lists while they are read, so they must be empty several times in a row.
  for (let quiet = 0, end = Date.now() + CALM_MS; quiet < 3 && Date.now() < end; await sleep(200)) {
    const lists = await Promise.all(queries.map((query) => world.list(query)));
    quiet = lists.flat().length === 0 ? quiet + 1 : 0;
  }
}

export async function audit(world: World) {
  const runs = await world.list();
  auditRuns(world, runs);
  const calls = new Map<string, any>();
  const runsOfOrder = new Map<Order, any[]>();
  for (const root of runs) {
    const order = world.orderOf(root);
    runsOfOrder.set(order, [...(runsOfOrder.get(order) ?? []), root]);
    const family = [root];
    for (const run of family) {
      for (const call of run.tool_calls) {
        if (call.child_run_id) family.push(await world.get(`/runs/${call.child_run_id}`));
        else if (call.server === 'bank') calls.set(call.id, { ...call, root });
        else if (call.server === 'ask_user') auditQuestion(world, root, call);
      }
    }
    world.tally.count('Child runs', family.length - 1);
  }
  for (const [order, its] of runsOfOrder) {
    if (order.hasKey && its.length > 1) world.tally.violation('Keys with more than one run', its);
  }
  auditEffects(world, calls, (item) => runsOfOrder.get(world.orders[Number.parseInt(item)]!));
}

function auditRuns(world: World, runs: any[]) {
  const { tally } = world;
  const stored = new Set(runs.map((run) => run.run_id));
  tally.count('Runs', runs.length);
  for (const id of world.accepted) if (!stored.has(id)) tally.violation('Accepted runs lost', id);
  for (const run of runs) {
    const order = world.orderOf(run);
    const hasWaited = run.tool_calls.some((call: any) => call.approval?.decision || world.questions.has(call.id));
    const outlivesCaller = order.outlivesCaller || hasWaited;
    tally.count(`Runs ${run.status}`);
    if ([...UNFINISHED, 'awaiting_input'].includes(run.status)) tally.violation('Runs that never ended', run);
    if (run.status === 'cancelled' && outlivesCaller && !order.cancelled) tally.violation('Accepted runs lost', run);
    if (run.status === 'failed' && outlivesCaller && !order.resent) tally.violation('Runs failed for good', run);
    if (world.hasRecoveryRoutes && run.tool_calls.some(isUnresolved)) {
      tally.violation('Unknown calls that could not be found or resolved', run);
    }
  }
}

function auditQuestion({ tally, questions }: World, run: any, call: any) {
  const question = questions.get(call.id);
  if (!question || run.status === 'cancelled') return;
  const { ids, sent, accepted } = question;
  tally.count('Questions answered');
  if (ids.size > 1) tally.violation('Questions asked twice', run);
  if (!sent.includes(call.result) || accepted.some((text) => text !== call.result)) {
    tally.violation('Answers lost', { run, sent, accepted });
  }
}

function auditEffects(
  { tally, ledger, approvals, editedCalls }: World,
  calls: Map<string, any>,
  runsOf: (item: string) => unknown,
) {
  const { effects } = ledger.read();
  for (const [effect, entries] of effects) {
    tally.count('Effects', entries.length);
    if (entries.length > 1)
      tally.violation('Effects repeated', { effect, entries, runs: runsOf(entries[0]!.args.item) });
    for (const entry of entries) {
      const call = calls.get(entry.call_id);
      if (!['ok', 'unknown'].includes(call?.status)) tally.violation('Calls recorded wrongly', { entry, call });
      const wasApproved = approvals.get(entry.call_id)?.some((args) => isDeepStrictEqual(args, entry.args));
      if ((entry.tool === 'refund' || call?.approval) && !(wasApproved && call?.approval?.decision === 'approve')) {
        tally.violation('Calls sent without their approval', { entry, call });
      }
    }
  }
  for (const call of calls.values()) {
    const { status, approval, resolution } = call;
    const ran = effects.get(effectOf(call.tool_name, call.arguments))?.some((entry) => entry.call_id === call.id);
    if (status === 'ok' && !ran) tally.violation('Calls recorded wrongly', call);
    if (status === 'unknown') tally.count(ran ? 'Unknown calls that had run' : 'Unknown calls that had not run');
    if (resolution) tally.count(`Unknown calls resolved as \`${resolution.outcome}\``);
    if (approval?.cause === 'unknown_outcome') tally.count('Calls held for an unknown outcome');
    if (approval?.unknown_call && calls.get(approval.unknown_call.call_id)?.root.thread_id !== call.root.thread_id) {
      tally.count('Calls held for an unknown outcome in another thread');
    }
    if (call.arguments.item.endsWith('b')) tally.count('Calls that the model added to a repeat');
    if (approval?.decision === 'deny') tally.count('Denials');
    if (approval?.decision !== 'approve') continue;
    tally.count(editedCalls.has(call.id) ? 'Approvals with an edit' : 'Approvals');
    if (status === 'error' && call.root.status !== 'cancelled')
      tally.violation('Approvals spent with nothing sent', call);
  }
}
