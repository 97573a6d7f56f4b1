import { text } from 'node:stream/consumers';
import { tryParseJson } from '../../lib/text.js';
import { isJsonObject } from '../../schemas/json.js';
import type { RankedItem } from '../../schemas/sales.js';
import { AgentFailure, httpFailure, invalidResponse } from './agent-failure.js';
import { sendToAgent } from './http-client.js';

/** One question to one agent. */
export interface AgentCall {
  url: string;
  headers: Record<string, string>;
  brief: string;
  contextId: string;
  signal: AbortSignal;
  bypassProxy?: boolean;
}

/** Asks an agent that speaks the rank route's protocol. Throws `AgentFailure`. */
export async function callRank({
  url,
  headers,
  brief,
  contextId,
  signal,
  bypassProxy,
}: AgentCall): Promise<RankedItem[]> {
  const sent = new Headers(headers);
  sent.set('content-type', 'application/json');
  sent.set('accept', 'application/json');
  const body = JSON.stringify({ brief, context_id: contextId });
  const reply = await sendToAgent(url, {
    method: 'POST',
    headers: Object.fromEntries(sent),
    body,
    signal,
    bypassProxy,
  });
  const answer = tryParseJson(await text(reply.body));
  const { status } = reply;

  if (status >= 300 && status < 400) throw httpFailure(status);
  const error = isJsonObject(answer) && isJsonObject(answer.error) ? answer.error : {};
  if (typeof error.type === 'string' && typeof error.message === 'string') {
    const stated = Number.isInteger(error.status) ? Number(error.status) : null;
    throw new AgentFailure(error.type, error.message, status >= 400 ? status : stated);
  }
  if (status >= 400) throw httpFailure(status);
  if (answer === undefined) throw invalidResponse('it is not JSON');
  if (!isJsonObject(answer) || !Array.isArray(answer.items)) throw invalidResponse("it has no list of 'items'");
  return checkedItems(answer.items);
}

/** Each product once, with only the keys of a ranked item. */
export function checkedItems(items: readonly unknown[]): RankedItem[] {
  const byId = new Map<string, RankedItem>();
  for (const [index, item] of items.entries()) {
    const { product_id, reason, score } = isJsonObject(item) ? item : {};
    const fault = (what: string): AgentFailure => invalidResponse(`item ${index + 1} has ${what}`);
    if (typeof product_id !== 'string' || product_id === '') throw fault("no 'product_id'");
    if (typeof reason !== 'string' || reason.trim() === '') throw fault("no 'reason'");
    const isScored = typeof score === 'number' && score >= 0 && score <= 1;
    if (!isScored && score !== undefined && score !== null) throw fault("a 'score' that is not a number from 0 to 1");
    if (!byId.has(product_id)) byId.set(product_id, { product_id, reason, ...(isScored && { score }) });
  }
  return [...byId.values()];
}
