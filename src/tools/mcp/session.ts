import { setTimeout as sleep } from 'node:timers/promises';
import {
  type RequestOptions,
  type Client,
  SseError,
  type StandardSchemaV1,
  type Transport,
} from '@modelcontextprotocol/client';
import { type JsonObject, isJsonObject } from '../../schemas/json.js';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { type Tool, type ToolResult, CANCELLED, type CallOptions, type CallOutcome } from '../tool.js';
import type { Logger } from '../../telemetry/logger.js';
import { textResult, toResult, type Redact } from '../result.js';
import { cutText } from '../../lib/text.js';
import { type Diagnosis, diagnose, isTimeout, presentable, Undelivered } from './errors.js';
import { ListKeeper, type ToolList, type ToolLists } from './tool-list.js';
import type { Permit } from '../pool/gates.js';
import type { Send } from './resource-and-prompt-tools.js';
import { timerMs, atMost } from '../../lib/timers.js';
import { HttpTransport } from './http-transport.js';
import { StdioTransport } from './stdio-transport.js';

const HEALTH_SECONDS = 30;
const PROGRESS_CHARS = 1000;
const MAX_ROUNDS = 10;
const ROUND_PAUSE_MS = 250;

export interface ConnectionContext {
  definition: ServerDefinition;
  discoverySeconds: number;
  lists: ToolLists;
  log: Logger;
  redact: Redact;
  finishBeforeClose(work: Promise<unknown>): void;
}

interface Watcher {
  /** It takes no more calls. `fault` says why, unless it was closed on purpose or its session merely expired. */
  retired(fault?: string): void;
  closed(): void;
}

/** A live connection. It sends a call once, and says what became of it. */
export class Connection {
  retired = false;
  readonly #keeper: ListKeeper;
  #watcher?: Watcher;
  #healthTimer?: NodeJS.Timeout;
  #checking = false;
  #closed = false;
  #inFlight = 0;
  /** Whether a call has timed out since the server last answered one. */
  #suspect = false;

  constructor(
    private readonly link: Link,
    private readonly context: ConnectionContext,
  ) {
    this.#keeper = new ListKeeper(link, context);
  }

  start(): Promise<void> {
    return this.#keeper.start();
  }

  get transport(): Link['kind'] {
    return this.link.kind;
  }

  get protocolVersion(): string | null {
    return this.link.client.getNegotiatedProtocolVersion() ?? null;
  }

  get permit(): Permit | undefined {
    return this.link.permit;
  }

  get list(): ToolList {
    return this.#keeper.list;
  }

  /** Set for a moment after the server has announced a change to its list. */
  get relisting(): Promise<void> | undefined {
    return this.#keeper.relisting;
  }

  watch(watcher: Watcher): void {
    this.#watcher = watcher;
    const seconds = Math.min(HEALTH_SECONDS, this.context.discoverySeconds || HEALTH_SECONDS);
    this.#healthTimer = setInterval(() => void this.#checkHealth(), timerMs(seconds)).unref();
    this.link.onLost = () => this.#retire(this.link.explain('the connection closed.'));
    if (this.link.lost) this.link.onLost();
  }

  async call(tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome> {
    if (options.signal.aborted) return { kind: 'not_sent', reason: CANCELLED };
    if (this.retired) return { kind: 'not_sent', reason: this.#blame('the connection was closed.') };
    const _meta = { 'agent-runner/idempotency-key': options.idempotencyKey, traceparent: options.traceparent };
    const requestOptions = this.#requestOptions(options);
    let answers = 0;
    const send: Send = async (method, params, headers) => {
      const reply = await this.link.request(
        method,
        { ...params, _meta },
        headers ? { ...requestOptions, headers } : requestOptions,
      );
      answers += 1;
      this.#suspect = false;
      return reply;
    };
    this.#inFlight += 1;
    try {
      const standIn = this.list.standIn(tool);
      const reply = await (standIn ? standIn.run(args, send) : this.#callTool(tool, args, send, options.signal));
      return { kind: 'result', ...this.#resultOf(reply) };
    } catch (error) {
      return this.#outcomeOf(error, answers > 0, options.signal);
    } finally {
      this.#inFlight -= 1;
      if (this.retired && this.#inFlight === 0) this.close();
    }
  }

  /** Calls in flight end as open. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#retire();
    this.context.finishBeforeClose(this.link.close());
    this.#watcher?.closed();
  }

  /**
   * A 2026 server may answer that it needs another round, with a state to send back. The first round may have had its
   * effect, so only a tool that may be repeated gets a second.
   */
  async #callTool(tool: Tool, args: JsonObject, send: Send, signal: AbortSignal): Promise<JsonObject> {
    const headers = this.list.headers(tool, args);
    let reply = await send('tools/call', { name: tool.name, arguments: args }, headers);
    for (let round = 1; reply.resultType === 'input_required' && !asksForInput(reply); round += 1) {
      if (!tool.repeatable) throw new Error('it asked for the call to be sent again, which its retry setting forbids.');
      if (round === MAX_ROUNDS) throw new Error(`it had no result after ${MAX_ROUNDS} rounds.`);
      await sleep(ROUND_PAUSE_MS, undefined, { signal });
      reply = await send('tools/call', { name: tool.name, arguments: args, requestState: reply.requestState }, headers);
    }
    return reply;
  }

  #requestOptions({ signal, onProgress }: CallOptions): RequestOptions {
    const { definition, redact } = this.context;
    return {
      signal,
      timeout: timerMs(definition.call_timeout_seconds),
      resetTimeoutOnProgress: true,
      allowInputRequired: true,
      // Always given, since a server reports progress only to a request that asks for it.
      onprogress: ({ progress, total, message }) =>
        onProgress?.({
          progress,
          ...(total !== undefined && { total }),
          ...(message !== undefined && { message: cutText(redact(message), PROGRESS_CHARS) }),
        }),
    };
  }

  #resultOf(reply: JsonObject): ToolResult {
    const { redact } = this.context;
    if (!asksForInput(reply)) return toResult(reply, redact);
    return textResult('The tool stopped to ask its user for input, which this service cannot give.', true, redact);
  }

  #outcomeOf(error: unknown, begun: boolean, signal: AbortSignal): CallOutcome {
    if (signal.aborted) return { kind: 'open', reason: CANCELLED };
    if (isTimeout(error)) {
      this.#suspect = true;
      const seconds = this.context.definition.call_timeout_seconds;
      return {
        kind: 'open',
        reason: this.#blame(`it timed out, with no result or progress for ${seconds} s (call_timeout_seconds).`),
      };
    }
    const diagnosis = diagnose(error, this.link.hasSession);
    if (diagnosis.request === 'answered') {
      this.#suspect = false;
      return { kind: 'result', ...textResult(diagnosis.text, true, this.context.redact) };
    }
    this.#heed(diagnosis);
    return {
      kind: diagnosis.request === 'refused' && !begun ? 'not_sent' : 'open',
      reason: this.#blame(diagnosis.text),
    };
  }

  #blame(failure: string): string {
    return `MCP server '${this.context.definition.name}': ${this.link.explain(failure)}`;
  }

  #heed({ connection, text }: Diagnosis): void {
    if (connection !== 'usable') this.#retire(connection === 'dead' ? this.link.explain(text) : undefined);
  }

  /** Calls in flight are left to finish: closing under them would turn answers and plain refusals into open outcomes. */
  #retire(fault?: string): void {
    if (this.retired) return;
    this.retired = true;
    clearInterval(this.#healthTimer);
    this.#keeper.stop();
    this.#watcher?.retired(fault);
    if (this.#inFlight === 0) this.close();
  }

  async #checkHealth(): Promise<void> {
    // A server that does one thing at a time cannot answer while it works, and is not ill for that.
    const working = (): boolean => this.#inFlight > 0 && !this.#suspect;
    if (this.#checking || working()) return;
    this.#checking = true;
    try {
      await this.#ping();
      this.#suspect = false;
      this.#keeper.catchUp();
    } catch (error) {
      const diagnosis = diagnose(error, this.link.hasSession);
      this.#heed(diagnosis);
      if (isTimeout(error) && !working()) this.#retire('it stopped answering health checks.');
    } finally {
      this.#checking = false;
    }
  }

  /** Any reply will do, an error included. Some servers ignore pings, so silence is confirmed by asking for the list. */
  async #ping(): Promise<void> {
    const options = { timeout: timerMs(this.context.definition.timeout) };
    try {
      await this.link.request(this.link.modern ? 'server/discover' : 'ping', {}, options).catch((error: unknown) => {
        if (!isTimeout(error)) throw error;
        return this.link.request('tools/list', {}, options);
      });
    } catch (error) {
      if (diagnose(error).request !== 'answered') throw error;
    }
  }
}

function asksForInput(reply: JsonObject): boolean {
  return reply.resultType === 'input_required' && Object.keys(reply.inputRequests ?? {}).length > 0;
}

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
