// A 2025 server asks with a request of its own, while a call is open. That request does not say which call it is for.
import {
  type Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestId,
  SdkError,
  SdkErrorCode,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../errors.js';
import { markNumbers, tryParseExactJson } from '../../lib/json.js';
import { Countdown, timerMs } from '../../lib/timers.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Redact } from '../result.js';
import { type CallOptions, IDEMPOTENCY_KEY, type InputAnswer, type RunScope, STOPPED_DURING_CALL } from '../tool.js';
import { MAX_ASKS, readRequest, RefusedRequest, SCHEMA_CHARS } from './elicitation.js';

/** A call in flight. Its time limit is kept here, because the SDK's cannot be paused. */
export class OpenCall {
  readonly signal: AbortSignal;
  readonly timer: Countdown;
  /** The server's requests that came on this call's HTTP stream. */
  readonly requestIds = new Set<unknown>();
  asks = 0;
  readonly #controller = new AbortController();

  constructor(
    readonly scope: RunScope,
    readonly options: CallOptions,
    timeoutSeconds: number,
  ) {
    this.signal = AbortSignal.any([options.signal, this.#controller.signal]);
    this.timer = new Countdown(timerMs(timeoutSeconds), () => this.abort(SdkErrorCode.RequestTimeout, 'it timed out.'));
  }

  /** The SDK rejects the call with the reason, if that is one of its own errors. */
  abort(code: SdkErrorCode, message: string): void {
    this.#controller.abort(new SdkError(code, message));
  }
}

/** The open calls of one session. It passes each of the server's requests to the run that it is for, or refuses it. */
export class OpenCalls {
  readonly #calls = new Set<OpenCall>();
  readonly #questions = new Map<AbortController, readonly OpenCall[]>();
  /** Set once a call has been given up. The server may still be at work on it, and ask. */
  #hasAbandoned = false;

  constructor(private readonly options: { log: Logger; redactContent: Redact }) {}

  serve(client: Client, isHttp: boolean): void {
    // The fallback gets a request as it was sent. A handler for the method would refuse many forms that can be filled in.
    client.fallbackRequestHandler = async (request, { mcpReq }) => {
      try {
        const { action, content } = await this.#ask(request, mcpReq.signal);
        return { action, content: isHttp ? markNumbers(content) : content };
      } catch (error) {
        const message = `The server's request was refused: ${messageOf(error)}`;
        if (request.method !== 'elicitation/create') throw new ProtocolError(ProtocolErrorCode.MethodNotFound, message);
        if (this.#calls.size > 0) this.options.log.warn(message);
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
      }
    };
  }

  open(scope: RunScope, options: CallOptions, timeoutSeconds: number): OpenCall {
    const call = new OpenCall(scope, options, timeoutSeconds);
    this.#calls.add(call);
    return call;
  }

  /** Withdraws the questions that no open call can be waiting for any more. */
  close(call: OpenCall, isAbandoned: boolean): void {
    call.timer.stop();
    this.#calls.delete(call);
    this.#hasAbandoned ||= isAbandoned;
    for (const [question, calls] of this.#questions) if (!calls.some((each) => this.#calls.has(each))) question.abort();
  }

  /** Returns a listener for the events of the stream that answers an HTTP request with this body. */
  watch(body: unknown): (data: string) => void {
    return (data) => {
      const request = data.length <= 4 * SCHEMA_CHARS && data.includes('elicitation') && tryParseExactJson(data);
      if (!isJsonObject(request) || request.method !== 'elicitation/create' || typeof body !== 'string') return;
      const sent = JSON.parse(body) as { params?: { _meta?: JsonObject } };
      const call = [...this.#calls].find(
        (each) => each.options.idempotencyKey === sent.params?._meta?.[IDEMPOTENCY_KEY],
      );
      if (call && call.requestIds.size <= MAX_ASKS) call.requestIds.add(request.id);
    };
  }

  async #ask(message: { id: RequestId }, withdrawn: AbortSignal): Promise<InputAnswer> {
    const request = readRequest(message, this.options.redactContent);
    const calls = this.#callsFor(message.id);
    const call = calls.reduce((least, each) => (each.asks < least.asks ? each : least));
    if (!call.options.ask) throw new RefusedRequest('nobody is here to answer it.');
    if (++call.asks > MAX_ASKS) throw new RefusedRequest(`its call has already asked ${MAX_ASKS} times.`);
    const question = new AbortController();
    if (withdrawn.aborted) return { action: 'cancel' };
    withdrawn.addEventListener('abort', () => question.abort());
    this.#questions.set(question, calls);
    const releases = calls.map(({ timer }) => timer.hold());
    try {
      const answer = await call.options.ask(request, { signal: question.signal, isCertain: calls.length === 1 });
      if (!answer) for (const each of calls) each.abort(SdkErrorCode.ConnectionClosed, STOPPED_DURING_CALL);
      return answer ?? { action: 'cancel' };
    } finally {
      this.#questions.delete(question);
      for (const { timer } of calls) timer.restart();
      for (const release of releases) release();
    }
  }

  /** Returns the calls that a request may be for. They all belong to one run. */
  #callsFor(id: RequestId): OpenCall[] {
    const calls = [...this.#calls];
    const known = calls.find(({ requestIds }) => requestIds.delete(id));
    if (known) return [known];
    if (calls.length === 0) throw new RefusedRequest('no call is open, so there is nobody to ask.');
    if (this.#hasAbandoned) throw new RefusedRequest('it may be for a call that was given up.');
    if (calls.every(({ scope }) => scope.runId === calls[0]?.scope.runId)) return calls;
    throw new RefusedRequest(
      "several runs have a call open on this connection, and it does not say which it is for. Remove the server's scope, or set it to run.",
    );
  }
}
