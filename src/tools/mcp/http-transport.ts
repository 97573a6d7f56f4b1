import {
  type JSONRPCMessage,
  type RequestId,
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { ExactNumber } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';

/** Backoff for reopening a broken stream. That uses a GET, so it never repeats a request. */
const REOPEN = {
  initialReconnectionDelay: 500,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 5000,
  maxRetries: 3,
};

/**
 * The SDK's streamable HTTP transport, with two fixes. A request whose stream ends without a reply fails at once
 * instead of timing out. A cancelled request releases its socket, which a 2025 server would otherwise hold forever.
 */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #unanswered = new Map<RequestId | undefined, AbortController | undefined>();

  constructor(url: URL, options: StreamableHTTPClientTransportOptions) {
    super(url, { ...options, reconnectionOptions: REOPEN });
    // The client keeps a handler that is already set, and calls it before its own.
    this.onmessage = (message) => {
      if (!('method' in message)) this.#unanswered.delete(message.id);
    };
  }

  override async send(message: JSONRPCMessage | JSONRPCMessage[], options: TransportSendOptions = {}): Promise<void> {
    if (Array.isArray(message) || !('method' in message)) return super.send(message, options);
    // Ordinary requests have numeric ids. The probe and subscriptions have string ids, and the client manages those.
    if ('id' in message && typeof message.id === 'number') return this.#request(message, message.id, options);
    if (message.method === 'notifications/cancelled')
      this.#unanswered.get(message.params?.requestId as RequestId)?.abort();
    return super.send(message, options);
  }

  /** The client gets the reply through `onmessage`, and uses this promise only if it rejects. */
  #request(message: JSONRPCMessage, id: RequestId, options: TransportSendOptions): Promise<void> {
    const own = options.requestSignal ? undefined : new AbortController();
    const requestSignal = options.requestSignal ?? own?.signal;
    this.#unanswered.set(id, own);
    requestSignal?.addEventListener('abort', () => this.#unanswered.delete(id), { once: true });
    return new Promise((resolve, reject) => {
      const onRequestStreamEnd = (): void => {
        if (this.#unanswered.delete(id)) reject(new Error('the connection closed before the reply.'));
        else resolve();
      };
      super.send(message, { ...options, requestSignal, onRequestStreamEnd }).catch((error: unknown) => {
        this.#unanswered.delete(id);
        reject(error);
      });
    });
  }
}

// Over HTTP, revision 2026-07-28 requires a client to copy each argument marked `x-mcp-header` into a header, so that
// gateways can route on it. The SDK does this only in `callTool`, which also resends calls and rejects some results.

const MARK = 'x-mcp-header';
const HEADER_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
/** Printable ASCII with no space at either end. */
const PLAIN_VALUE = /^[!-~](?:[\t -~]*[!-~])?$/;
/** Keywords whose values are data and not schemas, so a mark inside them is ignored. */
const DATA_KEYWORDS = new Set(['default', 'const', 'enum', 'examples']);

export interface HeaderParam {
  header: string;
  path: string[];
}

/** Finds the marked arguments. Throws if a mark is invalid, which makes the tool unusable. */
export function findHeaderParams(schema: JsonObject): HeaderParam[] {
  const found = new Map<string, HeaderParam>();
  /** `path` is undefined below any keyword but `properties`. */
  function visit(node: unknown, path?: string[]): void {
    if (Array.isArray(node)) return node.forEach((item) => visit(item));
    if (!isJsonObject(node)) return;
    for (const [keyword, value] of Object.entries(node)) {
      if (keyword === MARK) {
        const usable = typeof value === 'string' && HEADER_TOKEN.test(value) && !found.has(value.toLowerCase());
        if (!usable || !path?.length || !HEADER_TYPES.has(node.type)) {
          throw new Error(
            `Its ${MARK} ${JSON.stringify(value)} is not a unique header name on a string, integer or boolean property.`,
          );
        }
        found.set(value.toLowerCase(), { header: `Mcp-Param-${value}`, path });
      } else if (keyword === 'properties' && isJsonObject(value)) {
        for (const [name, property] of Object.entries(value)) visit(property, path && [...path, name]);
      } else if (!DATA_KEYWORDS.has(keyword)) visit(value);
    }
  }
  visit(schema, []);
  return [...found.values()];
}

export function headersFor(params: readonly HeaderParam[], args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { header, path } of params) {
    const value = path.reduce<unknown>((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), args);
    const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
    if (!isScalar && !(value instanceof ExactNumber)) continue;
    const text = String(value);
    const plain = PLAIN_VALUE.test(text) && !(text.startsWith('=?base64?') && text.endsWith('?='));
    headers[header] = plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
  }
  return headers;
}
