// People who approve, deny, edit, answer and resolve. They check the ledger first, so that no repeat is their fault.
import { setTimeout as sleep } from 'node:timers/promises';
import { NEVER, NOT_NOW } from './model.js';
import { effectOf, type Entry } from './processes.js';
import type { Random, World } from './world.js';

export const isUnresolved = (call: any) => call.status === 'unknown' && !call.resolution;

/** Handles the runs that need a person, for as long as `isOpen` says. */
export async function runDeciders(world: World, random: Random, isOpen: () => boolean) {
  const { tally, ledger } = world;
  /** The only run that may be approved to cause each effect. An order that was sent again has several that ask. */
  const chosenRuns = new Map<string, string>();
  const inHand = new Map<string, Promise<unknown>>();

  function decisionFor(run: any, call: any, effects: Map<string, Entry[]>) {
    const effect = effectOf(call.tool_name, call.arguments);
    const isTaken = effects.has(effect) || (chosenRuns.get(effect) ?? run.run_id) !== run.run_id;
    if (isTaken || random.chance(0.15)) {
      // An approval in one run resolves the other's unknown call, after which nothing would hold that one's repeat.
      return { call_id: call.id, decision: 'deny', reason: world.orderOf(run).resent ? NEVER : NOT_NOW };
    }
    chosenRuns.set(effect, run.run_id);
    const edited = random.chance(0.2) ? { ...call.arguments, amount: 1 + random.below(99) } : undefined;
    if (edited) world.editedCalls.add(call.id);
    world.approvals.set(call.id, [...(world.approvals.get(call.id) ?? []), edited ?? call.arguments]);
    return { call_id: call.id, decision: 'approve', arguments: edited };
  }

  async function decide(run: any) {
    const pending = run.tool_calls.filter((call: any) => call.status === 'pending');
    const { effects } = await ledger.readSettled();
    const decisions = pending
      .slice(0, random.chance(0.3) ? 1 : undefined)
      .map((call: any) => decisionFor(run, call, effects));
    if (decisions.length > 0)
      await world.send(`/runs/${run.run_id}/approvals`, { decisions, background: random.chance(0.7) });
  }

  /** Sometimes two different answers race. */
  async function answer({ run_id, input_requests: [{ id, call_id }] }: any) {
    const question = world.questions.get(call_id) ?? { ids: new Set<string>(), sent: [], accepted: [] };
    world.questions.set(call_id, question);
    question.ids.add(id);
    async function send() {
      const text = `Account ${question.sent.length}`;
      const responses = [{ id, action: 'accept', content: { answer: text } }];
      question.sent.push(text);
      const { status = 500 } = await world.send(`/runs/${run_id}/input`, { responses, background: random.chance(0.7) });
      if (status < 300) question.accepted.push(text);
      if (status === 409) tally.count('Second answers refused');
    }
    await Promise.all([send(), random.chance(0.3) && send()]);
  }

  async function resolve(run: any) {
    const { effects } = await ledger.readSettled();
    const resolutions = run.tool_calls.filter(isUnresolved).map((call: any) => {
      const entries = effects.get(effectOf(call.tool_name, call.arguments)) ?? [];
      return { call_id: call.id, outcome: entries.some((entry) => entry.call_id === call.id) ? 'ran' : 'did_not_run' };
    });
    if (resolutions.length > 0) await world.send(`/runs/${run.run_id}/resolutions`, { resolutions });
  }

  async function handleAll(query: string, handle: (run: any) => Promise<void>) {
    for (const run of await world.list(query)) {
      if (inHand.has(run.run_id) || world.orderOf(run).reserved) continue;
      const handled = handle(run).catch((error) => tally.violation('Errors in the storm itself', String(error)));
      inHand.set(
        run.run_id,
        handled.finally(() => inHand.delete(run.run_id)),
      );
    }
  }

  while (isOpen()) {
    // Resolutions are rare, so that most repeats meet a call that is still unresolved.
    if (world.hasRecoveryRoutes && random.chance(0.1)) await handleAll('attention=unknown_call', resolve);
    await handleAll('status=awaiting_approval', decide);
    if (world.hasRecoveryRoutes) await handleAll('status=awaiting_input', answer);
    await sleep(150);
  }
  await Promise.all(inHand.values());
}
