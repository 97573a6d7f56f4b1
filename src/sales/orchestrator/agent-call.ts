import { text } from 'node:stream/consumers';
import { httpRequest } from '../../lib/http-client.js';
import { tryParseJson } from '../../lib/text.js';
import { isJsonObject } from '../../schemas/json.js';
import type { RankedItem } from '../../schemas/sales.js';

/** A request for one agent's ranking of a brief. */
export interface AgentCall {
  url: string;
  headers: Record<string, string>;
  brief: string;
  contextId: string;
  signal: AbortSignal;
  bypassProxy?: boolean;
}

/** Calls an agent that implements the rank route. Throws `AgentFailure`. */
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

/** Validates an agent's items. Repeated products and unknown keys are dropped. */
export function checkedItems(items: readonly unknown[]): RankedItem[] {
  const byId = new Map<string, RankedItem>();
  for (const [index, item] of items.entries()) {
    const { product_id, reason, score } = isJsonObject(item) ? item : {};
    const invalid = (what: string): AgentFailure => invalidResponse(`item ${index + 1} has ${what}`);
    if (typeof product_id !== 'string' || product_id === '') throw invalid("no 'product_id'");
    if (typeof reason !== 'string' || reason.trim() === '') throw invalid("no 'reason'");
    const isScored = typeof score === 'number' && score >= 0 && score <= 1;
    if (!isScored && score !== undefined && score !== null) throw invalid("a 'score' that is not a number from 0 to 1");
    if (!byId.has(product_id)) byId.set(product_id, { product_id, reason, ...(isScored && { score }) });
  }
  return [...byId.values()];
}

/**
 * Why an agent returned no ranking. `type` is the agent's own, or `timeout`, `http`, `invalid_response` or `breaker`.
 */
export class AgentFailure extends Error {
  constructor(
    readonly type: string,
    message: string,
    readonly status: number | null = null,
  ) {
    super(message);
  }

  /** Whether the agent answered with a 4xx. That shows that it is up, so its breaker does not count a failure. */
  get isRefusal(): boolean {
    return this.status !== null && this.status >= 400 && this.status < 500;
  }
}

export function httpFailure(status: number): AgentFailure {
  const hint = status >= 300 && status < 400 ? ' Redirects are not followed: configure its final URL.' : '';
  return new AgentFailure('http', `The agent answered with HTTP ${status}.${hint}`, status);
}

export function invalidResponse(problem: string): AgentFailure {
  return new AgentFailure('invalid_response', `The agent's reply is not usable: ${problem}.`);
}

const REPLY_MB = 8;

interface HttpRequest {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  bypassProxy?: boolean;
}

interface HttpReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Throws `AgentFailure` when the reply is too large or breaks off. */
  body: AsyncIterable<Buffer>;
}

/** Sends one request to a sales agent. Throws `AgentFailure`. */
export async function sendToAgent(url: string, { bypassProxy, ...request }: HttpRequest): Promise<HttpReply> {
  try {
    const { statusCode, headers, body } = await httpRequest(new URL(url), { ...request, useProxy: !bypassProxy });
    return { status: statusCode, headers, body: bounded(body) };
  } catch (error) {
    throw unreachable(error);
  }
}

async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > REPLY_MB * 2 ** 20) throw invalidResponse(`it is larger than ${REPLY_MB} MB`);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof AgentFailure ? error : unreachable(error);
  }
}

/** Reports only the error's code, because its text may hold an internal address. */
function unreachable(error: unknown): AgentFailure {
  const { code } = error as { code?: unknown };
  const detail = typeof code === 'string' ? ` (${code})` : '';
  return new AgentFailure('http', `The connection to the agent failed${detail}. Check that it is running at its URL.`);
}
