import {
  type Client,
  type RequestOptions,
  SseError,
  type StandardSchemaV1,
  type Transport,
} from '@modelcontextprotocol/client';
import type { ServerDefinition } from '../../config/servers/definition.js';
import { SignInRequired } from '../../errors.js';
import { markNumbers, reviveNumbers } from '../../lib/json.js';
import { truncate } from '../../lib/text.js';
import { atMost, timerMs } from '../../lib/timers.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Permit } from '../pool/process-cap.js';
import { type Redact, textResult, toResult } from '../result.js';
import {
  type CallOptions,
  type CallOutcome,
  CANCELLED,
  type RunScope,
  type SignedIn,
  signInOutcome,
  type Tool,
} from '../tool.js';
import { inputOutcome, InputRequired, unopenedOutcome } from './elicitation.js';
import { classify, type Failure, isOutage, isTimeout, NotSentError, sanitize } from './errors.js';
import { HttpTransport } from './http-transport.js';
import type { OpenCall, OpenCalls } from './open-calls.js';
import { limitReplies } from './pacer.js';
import type { Send } from './resource-and-prompt-tools.js';
import { StdioTransport } from './stdio-transport.js';
import { inRounds, metaOf, requestOptionsFor, withoutUserHeaders } from './tool-call.js';
import { type ToolList, type ToolListCache, ToolListSync } from './tool-list.js';

const HEALTH_CHECK_SECONDS = 30;
const CLOSE_WAIT_MS = 1000;
const INSTRUCTIONS_CHARS = 32_000;
const MAY_NOT_ASK = "The tool stopped to ask its user for input, which needs 'elicitation: true' on its server.";

/** The SDK's own schemas reject a whole list for one malformed tool, and a whole result for one malformed part. */
const ANY_OBJECT: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': {
    version: 1,
    vendor: 'agent-runner',
    validate: (value) => (isJsonObject(value) ? { value } : { issues: [{ message: 'not an object' }] }),
  },
};

export interface SessionOptions {
  definition: ServerDefinition;
  discoverySeconds: number;
  toolLists: ToolListCache;
  log: Logger;
  redact: Redact;
  /** For what a model reads as data. */
  redactContent: Redact;
  signedIn?: SignedIn;
}

interface SessionListener {
  /** The session takes no more calls. `problem` says why, unless it was closed on purpose or simply expired. */
  onRetired(problem?: string): void;
  onClosing(closed: Promise<void>): void;
}

/** One connection to an MCP server, over any transport. It sends each call once and reports the outcome. */
export class Session {
  readonly transportName: 'stdio' | 'http' | 'sse';
  /** A retired session takes no new calls, and closes when its last call ends. */
  retired = false;
  readonly #sync: ToolListSync;
  readonly #whenLost: Promise<void>;
  #instructions?: string;
  #lost = false;
  #closing?: Promise<void>;
  #listener?: SessionListener;
  #healthTimer?: NodeJS.Timeout;
  #checkingHealth = false;
  #inFlight = 0;
  #timedOutSinceLastReply = false;

  constructor(
    readonly client: Client,
    readonly transport: Transport,
    private readonly options: SessionOptions,
    readonly permit?: Permit,
    /** Only for a server with `elicitation`. */
    private readonly openCalls?: OpenCalls,
  ) {
    this.transportName =
      transport instanceof StdioTransport ? 'stdio' : transport instanceof HttpTransport ? 'http' : 'sse';
    limitReplies(transport);
    openCalls?.serve(client, this.transportName !== 'stdio');
    this.#sync = new ToolListSync(this, options);
    // Like ANY_OBJECT, for 2026 replies. The hook is experimental, so package.json pins the SDK's minor version.
    for (const method of ['tools/list', 'tools/call']) client.acceptResultType(method, 'complete');
    // The client calls this before its own handler, which would reject a result that has no type.
    const { onmessage } = transport;
    transport.onmessage = (message, extra) => {
      onmessage?.(message, extra);
      if (this.modern && 'result' in message && isJsonObject(message.result)) message.result.resultType ??= 'complete';
    };
    this.#whenLost = new Promise((resolve) => {
      client.onclose = () => {
        this.#lost = true;
        resolve();
        this.#retireIfLost();
      };
      if (transport instanceof StdioTransport) transport.onexit = client.onclose;
    });
    client.onerror = (error) => {
      // Unless it is closed, an SSE stream reconnects into a new session that has had no handshake.
      if (error instanceof SseError) void transport.close();
      else if (error.message.startsWith('Maximum reconnection attempts')) this.#sync.notificationsLost = true;
    };
  }

  /** Whether the session uses revision 2026-07-28. */
  get modern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  get protocolVersion(): string | null {
    return this.client.getNegotiatedProtocolVersion() ?? null;
  }

  get instructions(): string | undefined {
    return this.#instructions;
  }

  get list(): ToolList {
    return this.#sync.list;
  }

  /** Set briefly while the tool list is being read again. */
  get refreshing(): Promise<void> | undefined {
    return this.#sync.refreshing;
  }

  /** Reads the tool list, and keeps it up to date from then on. */
  loadTools(): Promise<void> {
    const instructions = this.client.getInstructions();
    this.#instructions = instructions && truncate(this.options.redactContent(instructions), INSTRUCTIONS_CHARS);
    return this.#sync.start();
  }

  /** Starts the health checks, and reports the end of the session to the listener. */
  monitor(listener: SessionListener): void {
    this.#listener = listener;
    const seconds = Math.min(HEALTH_CHECK_SECONDS, this.options.discoverySeconds || HEALTH_CHECK_SECONDS);
    this.#healthTimer = setInterval(() => void this.#checkHealth(), timerMs(seconds)).unref();
    this.#retireIfLost();
  }

  async call(tool: Tool, args: JsonObject, scope: RunScope, options: CallOptions): Promise<CallOutcome> {
    if (options.signal.aborted) return { kind: 'not_sent', reason: CANCELLED };
    if (this.retired) return { kind: 'not_sent', reason: this.#reason('the connection was closed.'), transient: true };
    const { definition, redactContent } = this.options;
    const unopened = unopenedOutcome(options.resume, redactContent);
    if (unopened) return unopened;
    const _meta = metaOf(scope, options);
    const open = this.modern ? undefined : this.openCalls?.open(scope, options, definition.call_timeout_seconds);
    const requestOptions = requestOptionsFor(options, definition.call_timeout_seconds, redactContent, open);
    let partlyRan = false;
    const sendOnce: Send = async (method, params, headers) => {
      const reply = await this.request(
        method,
        { ...params, _meta },
        headers ? { ...requestOptions, headers: withoutUserHeaders(headers, definition) } : requestOptions,
      );
      partlyRan = true;
      this.#timedOutSinceLastReply = false;
      return reply;
    };
    const send = inRounds(sendOnce, tool.repeatable || definition.elicitation === true, options);
    let outcome: CallOutcome | undefined;
    this.#inFlight += 1;
    try {
      const added = this.list.addedTools.get(tool.name);
      const reply = await (added
        ? added.run(args, send)
        : send('tools/call', { name: tool.name, arguments: args }, this.list.headers(tool, args)));
      return { kind: 'result', ...toResult(reply, redactContent) };
    } catch (error) {
      return (outcome = this.#outcomeOf(error, partlyRan, options));
    } finally {
      if (open) this.#closeCall(open, outcome?.kind === 'unanswered');
      this.#inFlight -= 1;
      if (this.retired && this.#inFlight === 0) void this.close();
    }
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (this.#lost || this.#closing) return Promise.reject(new NotSentError('the connection was closed.'));
    if (this.transportName === 'stdio') return this.client.request({ method, params }, ANY_OBJECT, options);
    // Over HTTP, the SDK writes and parses the JSON.
    return this.client.request({ method, params: markNumbers(params) }, ANY_OBJECT, options).then(reviveNumbers);
  }

  /** Makes a round trip, and returns what went wrong, if anything. A session that proves unusable is retired. */
  async verify(): Promise<string | undefined> {
    try {
      await this.request('tools/list', {}, { timeout: timerMs(this.options.definition.timeout) });
      return undefined;
    } catch (error) {
      const failure = this.#classify(error);
      this.#retireIfUnusable(failure);
      return failure.request === 'answered' ? undefined : this.describe(failure.text);
    }
  }

  /** Retires the session if the sign-in that it was opened with is gone or replaced. */
  async checkSignIn(): Promise<void> {
    const { signedIn } = this.options;
    await signedIn?.check().catch(() => signedIn.ended && this.#retire());
  }

  /** Waits briefly for a dying process to exit, so that `describe` can report its exit code. */
  async waitForExit(): Promise<void> {
    if (this.transportName === 'stdio') await atMost(CLOSE_WAIT_MS, this.#whenLost);
  }

  /** Describes a failure for a caller. If the process has exited, its exit code and stderr are more useful. */
  describe(failure: string): string {
    const { redact } = this.options;
    if (!(this.transport instanceof StdioTransport) || !this.#lost) return sanitize(failure, redact);
    const { exit = failure, stderr } = this.transport.exitReport();
    const tail = sanitize(stderr, redact);
    return sanitize(exit, redact) + (tail && ` Its stderr ended with: ${tail}`);
  }

  /** Ends the remote session or the process group. Calls in flight end as `unanswered`. Never rejects. */
  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = this.#closeTransport();
      this.#retire();
      this.#listener?.onClosing(this.#closing);
    }
    return this.#closing;
  }

  async #closeTransport(): Promise<void> {
    this.permit?.stopping();
    await (this.transport instanceof HttpTransport
      ? atMost(CLOSE_WAIT_MS, this.transport.terminateSession())
      : undefined);
    await this.transport.close().catch(() => {});
    this.permit?.release();
  }

  /** The server may still ask about a call that was given up, and that question must not reach the next run. */
  #closeCall(call: OpenCall, isAbandoned: boolean): void {
    this.openCalls?.close(call, isAbandoned);
    if (isAbandoned) this.#retire();
  }

  #outcomeOf(error: unknown, partlyRan: boolean, { signal, resume }: CallOptions): CallOutcome {
    const { definition, redact, redactContent } = this.options;
    const paused = definition.elicitation && inputOutcome(error, resume, redactContent);
    if (paused) return paused;
    if (error instanceof InputRequired) return { kind: 'result', ...textResult(MAY_NOT_ASK, true, redact) };
    if (signal.aborted) return { kind: 'unanswered', reason: CANCELLED };
    if (isTimeout(error)) {
      this.#timedOutSinceLastReply = true;
      const seconds = definition.call_timeout_seconds;
      const reason = this.#reason(`it timed out, with no result or progress for ${seconds} s (call_timeout_seconds).`);
      return { kind: 'unanswered', reason };
    }
    const failure = this.#classify(error);
    if (failure.request === 'answered') {
      this.#timedOutSinceLastReply = false;
      return { kind: 'result', ...textResult(failure.text, true, redact) };
    }
    this.#retireIfUnusable(failure);
    const reason = this.#reason(failure.text);
    if (failure.request !== 'refused' || partlyRan) return { kind: 'unanswered', reason };
    const { credentials } = failure;
    if (credentials instanceof SignInRequired) return signInOutcome(credentials);
    return { kind: 'not_sent', reason, ...(isOutage(error, failure) && { transient: true }) };
  }

  #classify(error: unknown): Failure {
    return classify(error, this.transportName === 'sse' || this.transport.sessionId !== undefined);
  }

  #reason(failure: string): string {
    return `MCP server '${this.options.definition.name}': ${this.describe(failure)}`;
  }

  /** Before `monitor`, a lost connection is a failed handshake, which is reported there. */
  #retireIfLost(): void {
    if (this.#lost && this.#listener && !this.retired) this.#retire(this.describe('the connection closed.'));
  }

  #retireIfUnusable({ session, text }: Failure): void {
    if (session !== 'usable' || this.options.signedIn?.ended)
      this.#retire(session === 'dead' ? this.describe(text) : undefined);
  }

  /** Lets calls in flight finish, because closing now would lose their results and refusals. */
  #retire(problem?: string): void {
    if (this.retired) return;
    this.retired = true;
    clearInterval(this.#healthTimer);
    this.#sync.stop();
    this.#listener?.onRetired(problem);
    if (this.#inFlight === 0) void this.close();
  }

  async #checkHealth(): Promise<void> {
    // A healthy server that handles one request at a time cannot answer a ping during a call.
    const busy = (): boolean => this.#inFlight > 0 && !this.#timedOutSinceLastReply;
    if (this.#checkingHealth || busy()) return;
    this.#checkingHealth = true;
    try {
      await this.#ping();
      this.#timedOutSinceLastReply = false;
      this.#sync.catchUp();
    } catch (error) {
      this.#retireIfUnusable(this.#classify(error));
      if (isTimeout(error) && !busy()) this.#retire('it stopped answering health checks.');
    } finally {
      this.#checkingHealth = false;
    }
  }

  /** Any reply counts, even an error. Some servers ignore pings, so after a timeout it also asks for the tool list. */
  async #ping(): Promise<void> {
    const options = { timeout: timerMs(this.options.definition.timeout) };
    try {
      await this.request(this.modern ? 'server/discover' : 'ping', {}, options).catch((error: unknown) => {
        if (!isTimeout(error)) throw error;
        return this.request('tools/list', {}, options);
      });
    } catch (error) {
      if (classify(error).request !== 'answered') throw error;
    }
  }
}
