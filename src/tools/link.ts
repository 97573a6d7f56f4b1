import {
  type Client,
  type RequestOptions,
  SseError,
  type StandardSchemaV1,
  type Transport,
} from '@modelcontextprotocol/client';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import { presentable, type Redact, Undelivered } from './failure.js';
import { HttpTransport } from './http-transport.js';
import type { Permit } from './process-cap.js';
import { StdioTransport } from './stdio-transport.js';
import { atMost } from './waiting.js';

const GOODBYE_MS = 1000;

/** The SDK's own schemas refuse a whole list for one odd tool, and a whole result for one odd part. */
const ANY_OBJECT: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': {
    version: 1,
    vendor: 'agent-runner',
    validate: (value) => (isJsonObject(value) ? { value } : { issues: [{ message: 'not an object' }] }),
  },
};

/** An MCP client with its transport. It hides how the three transports differ in the way that they end. */
export class Link {
  /** The other side is gone, and nothing more can be sent. */
  onLost?: () => void;
  /** The stream that carries notifications broke, and could not be reopened. */
  onDeaf?: () => void;
  readonly #ended: Promise<void>;
  #lost = false;
  #closing?: Promise<void>;

  constructor(
    readonly kind: 'stdio' | 'http' | 'sse',
    readonly client: Client,
    readonly transport: Transport,
    private readonly redact: Redact,
    readonly permit?: Permit,
  ) {
    // Spares 2026 replies the same strict check. The hook is experimental, so package.json holds the SDK's minor version.
    for (const method of ['tools/list', 'tools/call']) client.acceptResultType(method, 'complete');
    this.#ended = new Promise((resolve) => {
      const lose = (): void => {
        if (this.#lost) return;
        this.#lost = true;
        resolve();
        this.onLost?.();
      };
      client.onclose = lose;
      if (transport instanceof StdioTransport) transport.onexit = lose;
    });
    client.onerror = (error) => {
      // Left alone, an SSE stream reconnects into a new session that never had a handshake.
      if (error instanceof SseError) void transport.close();
      else if (error.message.startsWith('Maximum reconnection attempts')) this.onDeaf?.();
    };
  }

  get modern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  get hasSession(): boolean {
    return this.kind === 'sse' || this.transport.sessionId !== undefined;
  }

  get lost(): boolean {
    return this.#lost;
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (this.#lost || this.#closing) return Promise.reject(new Undelivered('the connection was closed.'));
    return this.client.request({ method, params }, ANY_OBJECT, options);
  }

  /** Gives a process that is on its way out a moment to say how it ended. */
  async ended(): Promise<void> {
    if (this.kind === 'stdio') await atMost(GOODBYE_MS, this.#ended);
  }

  /** Words a failure for a caller. A process that ended says more by its exit code and stderr than the failure does. */
  explain(failure: string): string {
    if (!(this.transport instanceof StdioTransport) || !this.#lost) return presentable(failure, this.redact);
    const { ending = failure, stderr } = this.transport.lastWords();
    const tail = presentable(stderr, this.redact);
    return presentable(ending, this.redact) + (tail && ` Its stderr ended with: ${tail}`);
  }

  /** Ends the session or the process group. Never rejects. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    this.permit?.stopping();
    await (this.transport instanceof HttpTransport ? atMost(GOODBYE_MS, this.transport.terminateSession()) : undefined);
    await this.transport.close().catch(() => {});
    this.permit?.release();
  }
}
