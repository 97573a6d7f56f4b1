import { text } from 'node:stream/consumers';
import { Type } from '@sinclair/typebox';
import { httpRequest } from '../../lib/http-client.js';
import { compileSchema } from '../../lib/json-schema.js';
import { tryParseJson } from '../../lib/text.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { Interpretation, ProductDetails, type ProductFilters, type Ranking } from '../../schemas/sales.js';
import type { Product } from '../product.js';

/** A request for one agent's ranking of a brief. */
export interface AgentCall {
  url: string;
  headers: Record<string, string>;
  brief: string;
  filters?: ProductFilters;
  limit?: number;
  details?: boolean;
  contextId: string;
  signal: AbortSignal;
  bypassProxy?: boolean;
}

export interface AgentItem {
  product_id: string;
  reason: string;
  score?: number;
  /** What the agent said of the product, if it said anything. */
  product?: Product;
}

export interface AgentAnswer {
  items: AgentItem[];
  ranker?: string;
  interpretation?: Ranking['interpretation'];
  /** The names of the request's filters that the agent says it did not apply. */
  ignored: string[];
}

/** Calls an agent that implements the rank route. Throws `AgentFailure`. */
export async function callRank({
  url,
  headers,
  brief,
  filters,
  limit,
  details,
  contextId,
  signal,
  bypassProxy,
}: AgentCall): Promise<AgentAnswer> {
  const sent = new Headers(headers);
  sent.set('content-type', 'application/json');
  sent.set('accept', 'application/json');
  const body = JSON.stringify({ brief, context_id: contextId, filters, limit, details });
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
  const ignored = new Set(String(reply.headers['x-ignored-filters'] ?? '').split(/\s*,\s*/));
  return {
    items: checkedItems(answer.items, productIn),
    ranker: reply.headers['x-ranker']?.toString(),
    interpretation: interpretationIn(answer),
    ignored: Object.keys(filters ?? {}).filter((name) => ignored.has(name)),
  };
}

/** Details are optional, so malformed ones are dropped and the ranking is kept. */
export function interpretationIn({ interpretation }: JsonObject): AgentAnswer['interpretation'] {
  if (interpretation === undefined || compileSchema(Interpretation)(interpretation)) return undefined;
  const { topics, exclusions, conditions, empty_reason } = interpretation as NonNullable<AgentAnswer['interpretation']>;
  return { topics, exclusions, conditions, empty_reason };
}

const PartialDetails = Type.Partial(ProductDetails);

function productIn({ product_id, product }: JsonObject): Product | undefined {
  if (product === undefined || compileSchema(PartialDetails)(product)) return undefined;
  const id = String(product_id);
  const {
    name = id,
    description = '',
    prices = [],
    formats = [],
    channels = [],
    countries = [],
    ...rest
  } = product as Partial<ProductDetails>;
  return {
    id,
    name,
    description,
    deliveryType: rest.delivery_type,
    prices: prices.map(({ model, currency, fixed, amount, min_spend }) => ({
      model,
      currency,
      fixed,
      amount,
      minSpend: min_spend,
    })),
    formats,
    channels,
    countries,
    expiresAt: Date.parse(rest.expires_at ?? '') || undefined,
  };
}

/** Validates an agent's items. Repeated products and unknown keys are dropped. */
export function checkedItems(
  items: readonly unknown[],
  productOf: (item: JsonObject, index: number) => Product | undefined,
): AgentItem[] {
  const byId = new Map<string, AgentItem>();
  for (const [index, item] of items.entries()) {
    const { product_id, reason, score } = isJsonObject(item) ? item : {};
    const invalid = (what: string): AgentFailure => invalidResponse(`item ${index + 1} has ${what}`);
    if (typeof product_id !== 'string' || product_id === '') throw invalid("no 'product_id'");
    if (typeof reason !== 'string' || reason.trim() === '') throw invalid("no 'reason'");
    const isScored = typeof score === 'number' && score >= 0 && score <= 1;
    if (!isScored && score !== undefined && score !== null) throw invalid("a 'score' that is not a number from 0 to 1");
    if (!byId.has(product_id))
      byId.set(product_id, {
        product_id,
        reason,
        ...(isScored && { score }),
        product: productOf(item as JsonObject, index),
      });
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
