import {
  type CallToolResult,
  Client,
  type FetchLike,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { tryParseJson } from '../../lib/text.js';
import { LONGEST_TIMER_MS } from '../../lib/timers.js';
import { isJsonObject } from '../../schemas/json.js';
import {
  type AgentAnswer,
  type AgentCall,
  AgentFailure,
  checkedItems,
  httpFailure,
  interpretationIn,
  invalidResponse,
  sendToAgent,
} from './agent-call.js';
import { readAdcpProducts } from './external-products.js';

/** The largest page that AdCP allows. */
const MAX_PAGE = 100;
const END_SESSION_TIMEOUT_MS = 2000;
/** Disables the SDK's own 60-second time-out, since the call's signal enforces the limit. */
const NO_SDK_TIMEOUT_MS = LONGEST_TIMER_MS;

/** Asks an AdCP seller for `get_products` over MCP, in a session of its own. Throws `AgentFailure`. */
export async function callAdcp(call: AgentCall, version: string): Promise<AgentAnswer> {
  const http = new SessionFetch(call.signal);
  const client = new Client({ name: 'agent-runner', version }, { versionNegotiation: { mode: 'auto' } });
  const transport = new StreamableHTTPClientTransport(new URL(call.url), {
    fetch: http.fetch,
    requestInit: { headers: call.headers },
  });
  const options = { signal: http.signal, timeout: NO_SDK_TIMEOUT_MS };
  const request = {
    buying_mode: 'brief',
    brief: call.brief,
    filters: call.filters,
    // With filters the page is as large as it can be, because some of its products may yet be dropped here.
    pagination: call.limit && { max_results: call.filters ? MAX_PAGE : Math.min(call.limit, MAX_PAGE) },
    adcp_major_version: 3,
    context: { correlation_id: call.contextId },
  };
  try {
    await client.connect(transport, options);
    return await answerOf(await client.callTool({ name: 'get_products', arguments: request }, options), call);
  } catch (error) {
    if (error instanceof AgentFailure) throw error;
    throw http.failure ?? invalidResponse('it did not answer get_products over MCP');
  } finally {
    void transport
      .terminateSession()
      .finally(() => client.close())
      .catch(() => {})
      .finally(() => http.close());
  }
}

/** Supplies the SDK's `fetch`, and records the HTTP-level cause of a failure, which the SDK's errors hide. */
class SessionFetch {
  failure: AgentFailure | undefined;
  readonly signal: AbortSignal;
  readonly #ended = new AbortController();

  constructor(callSignal: AbortSignal) {
    this.signal = AbortSignal.any([callSignal, this.#ended.signal]);
  }

  readonly fetch: FetchLike = async (url, { method = 'GET', headers, body } = {}) => {
    // A single call does not need the notification stream.
    if (method === 'GET') return new Response(null, { status: 405 });
    // The session is ended even after a time-out.
    const signal = method === 'DELETE' ? AbortSignal.timeout(END_SESSION_TIMEOUT_MS) : this.signal;
    const request = {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      body: body as string | undefined,
      signal,
    };
    const reply = await sendToAgent(String(url), request).catch((error: AgentFailure) => this.#end(error));
    this.failure = reply.status >= 300 ? httpFailure(reply.status) : undefined;
    if (this.failure && reply.status < 400) this.#end(this.failure);

    const chunks = reply.body[Symbol.asyncIterator]();
    const stream = new ReadableStream<Buffer>({
      pull: async (controller) => {
        const next = await chunks.next().catch((error: AgentFailure) => this.#end(error));
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    });
    const pairs = Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]);
    return new Response(reply.status === 204 ? null : stream, { status: reply.status, headers: pairs });
  };

  close(): void {
    this.#ended.abort();
  }

  #end(failure: AgentFailure): never {
    this.failure = failure;
    this.close();
    throw failure;
  }
}

async function answerOf(
  { isError, structuredContent, content }: CallToolResult,
  { filters, details, signal }: AgentCall,
): Promise<AgentAnswer> {
  const answer: unknown = structuredContent ?? tryParseJson(content.find((part) => part.type === 'text')?.text ?? '');
  const { products, adcp_error, errors, status, ext } = isJsonObject(answer) ? answer : {};
  if (isError || status === 'failed' || !Array.isArray(products)) {
    const error: unknown = adcp_error ?? (Array.isArray(errors) ? errors[0] : undefined);
    if (!isJsonObject(error) || typeof error.code !== 'string' || typeof error.message !== 'string') {
      throw invalidResponse(isError ? 'get_products failed with no AdCP error' : "it has no list of 'products'");
    }
    const isBuyerError = error.recovery === 'correctable' || error.code === 'INVALID_REQUEST';
    throw new AgentFailure(error.code, error.message, isBuyerError ? 400 : 502);
  }
  const read = filters || details ? await readAdcpProducts(products, signal) : [];
  const items = checkedItems(
    products.map((product: unknown) => {
      const { product_id, brief_relevance, description, name } = isJsonObject(product) ? product : {};
      const reason = [brief_relevance, description, name].find(
        (words) => typeof words === 'string' && words.trim() !== '',
      );
      return { product_id, reason };
    }),
    (_item, index) => read[index],
  );
  const own = isJsonObject(ext) && isJsonObject(ext.agent_runner) ? ext.agent_runner : {};
  const fields = Array.isArray(errors) ? errors.filter(isJsonObject).map(({ field }) => field) : [];
  return {
    items,
    ranker: typeof own.ranker === 'string' ? own.ranker : undefined,
    interpretation: interpretationIn(own),
    ignored: Object.keys(filters ?? {}).filter((name) => fields.includes(`filters.${name}`)),
  };
}
