// Clients that place orders in every way that the promise covers. They avoid the repeats that it does not cover: a
// request sent again with no key after its call was answered, and equal calls of two runs that are both at work.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageFor, type Task } from './model.js';
import { effectOf } from './processes.js';
import type { Order, Random, Reply, World } from './world.js';

const APIS = ['REST', 'REST', '/v1', 'MCP'] as const;

interface Delivery {
  api?: (typeof APIS)[number];
  key?: string;
  thread_id?: string;
  background?: boolean;
  stream?: boolean;
  leaveAfterMs?: number;
}

/** Places orders, one after another, for as long as `isOpen` says. */
export async function runClient(world: World, random: Random, name: string, isOpen: () => boolean) {
  const { tally, ledger } = world;
  let thread = 0;

  function newOrder(fields: Omit<Order, 'task'> = {}) {
    const delegates = random.chance(0.2);
    // Sending a whole task again would repeat those of its calls that were answered, so such a task has only one.
    const isSingle = delegates || fields.reserved;
    const task: Task = {
      order: world.orders.length,
      tools: !isSingle && random.chance(0.15) ? ['charge', 'refund'] : [random.chance(0.15) ? 'refund' : 'charge'],
      // A large amount is answered slowly, so its reply is often lost after the call has run.
      amount: fields.reserved && random.chance(0.4) ? 1000 : 100,
      insists: random.chance(0.75),
      addsCall: !isSingle && random.chance(0.5),
      delegates,
      asks: !isSingle && world.hasRecoveryRoutes && random.chance(0.15),
    };
    const order = { task, ...fields };
    world.orders.push(order);
    return order;
  }

  async function submit({ task }: Order, { api = 'REST', key, leaveAfterMs, ...fields }: Delivery) {
    const agent = task.delegates ? 'manager' : task.asks ? 'asker' : 'teller';
    const message = messageFor(task);
    const completion = { model: agent, messages: [{ role: 'user', content: message }], stream: fields.stream };
    const params = { name: `run_${agent}`, arguments: { message, idempotency_key: key, thread_id: fields.thread_id } };
    const reply = await {
      REST: () => world.send(`/agents/${agent}/run`, { message, ...fields }, { key, leaveAfterMs }),
      '/v1': () => world.send('/v1/chat/completions', completion, { key, leaveAfterMs }),
      MCP: () => world.send('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, { leaveAfterMs }),
    }[api]();
    if (reply.runId) tally.count(`Requests accepted on ${api}`);
    if (!reply.status) tally.count('Replies lost');
    if (!reply.runId || hasFailed(reply)) await sleep(150);
    return reply;
  }

  const anyApi = () => ({ api: random.pick(APIS), stream: random.chance(0.25) });

  async function waitAndRetry() {
    let reply = await submit(newOrder(), anyApi());
    const { runId } = reply;
    for (let tries = 0; world.hasRecoveryRoutes && runId && hasFailed(reply) && tries < 3; tries++) {
      reply = await world.send(`/runs/${runId}/retry`, { background: random.chance(0.5) });
      if (reply.status && reply.status < 300) tally.count('Failed runs continued by `retry`');
      else await sleep(150);
    }
  }

  async function repeatUnderKey() {
    const order = newOrder({ outlivesCaller: true, hasKey: true });
    const delivery = { ...anyApi(), key: `order-${order.task.order}` };
    for (let tries = 0, failedBefore = false; tries < 6; tries++) {
      const reply = await submit(order, delivery);
      if (tries > 0 && reply.runId) tally.count('Requests repeated under their key');
      const isAnswered = reply.status && reply.runId && !hasFailed(reply);
      if (isAnswered && failedBefore && !delivery.stream) tally.count('Failed runs continued by their key');
      if (isAnswered && random.chance(0.85)) return;
      failedBefore = !isAnswered && (failedBefore || (!!reply.runId && hasFailed(reply)));
    }
  }

  async function inBackground() {
    const order = newOrder({ outlivesCaller: true, background: true });
    const { runId } = await submit(order, { background: true });
    await sleep(random.below(200));
    if (!runId || random.chance(0.7)) return;
    order.cancelled = true;
    const { body } = await world.send(`/runs/${runId}/cancel`, {});
    if (body?.status === 'cancelled') tally.count('Cancellations');
  }

  async function leaveEarly() {
    const reply = await submit(newOrder(), { ...anyApi(), leaveAfterMs: 30 + random.below(200) });
    if (!reply.status) tally.count('Callers that disconnected');
  }

  /**
   * Sends the request again with no key, as an SDK does, but only while the tool server has answered no call for it.
   * Its first run has then either sent nothing or has a call that may have run.
   */
  async function resendWithoutKey(first: Delivery) {
    const order = newOrder({ reserved: true });
    const { task } = order;
    const effect = effectOf(task.tools[0]!, { item: `${task.order}` });
    const reply = await submit(order, first);
    const awaitsGate = task.tools[0] === 'refund' && reply.status;
    if (!awaitsGate && !ledger.read().answered.has(effect)) {
      order.resent = true;
      const mayHaveRun = ledger.read().effects.has(effect);
      const isSameBody = !first.thread_id && first.api === 'REST' && hasFailed(reply);
      const second = await submit(order, isSameBody || (first.thread_id && random.chance(0.5)) ? first : anyApi());
      if (second.runId) tally.count('Requests sent again with no key');
      if (second.runId && mayHaveRun) tally.count('Requests sent again with no key, after their call had run');
      if (world.hasRecoveryRoutes && isSameBody && reply.runId && second.runId) await retrySuperseded(reply.runId);
    }
    order.reserved = false;
    return reply;
  }

  async function retrySuperseded(runId: string) {
    const reply = await world.send(`/runs/${runId}/retry`, {});
    if (reply.body?.error?.code === 'superseded') tally.count('Retries refused as `superseded`');
    else if (reply.status && reply.status < 300) tally.violation('Superseded runs that were retried', reply);
  }

  async function inThread() {
    const reply = await resendWithoutKey({ api: random.pick(['REST', 'MCP']), thread_id: `${name}-${thread}` });
    if (reply.runId) tally.count('Requests accepted in a named thread');
    if (!reply.runId || random.chance(0.15)) thread++;
  }

  const resend = () => resendWithoutKey(anyApi());
  const ways = [waitAndRetry, waitAndRetry, repeatUnderKey, repeatUnderKey, inBackground, inBackground];
  while (isOpen()) await random.pick<() => Promise<unknown>>([...ways, resend, resend, inThread, leaveEarly])();
}

function hasFailed({ status = 0, body }: Reply) {
  return status >= 400 || body?.result?.isError === true;
}
