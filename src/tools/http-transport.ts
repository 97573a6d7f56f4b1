import {
  type JSONRPCMessage,
  type RequestId,
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';

/** For a broken stream. Reopening one is a GET, so it never repeats a request. */
const REOPEN = {
  initialReconnectionDelay: 500,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 5000,
  maxRetries: 3,
};

/**
 * The SDK's streamable HTTP, with two gaps closed. A request whose stream ends without a reply fails at once, not at
 * its time-out. And a cancelled request lets go of its socket, which a 2025 server would otherwise hold for good.
 */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #unanswered = new Map<RequestId | undefined, AbortController | undefined>();

  constructor(url: URL, options: StreamableHTTPClientTransportOptions) {
    super(url, { ...options, reconnectionOptions: REOPEN });
    // The client calls a handler that it finds here before its own.
    this.onmessage = (message) => {
      if (!('method' in message)) this.#unanswered.delete(message.id);
    };
  }

  override async send(message: JSONRPCMessage | JSONRPCMessage[], options: TransportSendOptions = {}): Promise<void> {
    if (Array.isArray(message) || !('method' in message)) return super.send(message, options);
    // The client numbers ordinary requests. It names the probe and subscriptions, and looks after those itself.
    if ('id' in message && typeof message.id === 'number') return this.#request(message, message.id, options);
    if (message.method === 'notifications/cancelled')
      this.#unanswered.get(message.params?.requestId as RequestId)?.abort();
    return super.send(message, options);
  }

  /** The client awaits the reply and not this promise, of which it heeds only a rejection. */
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
