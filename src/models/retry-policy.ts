import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { ServiceError } from '../errors.js';
import { timerMs } from '../lib/timers.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { Breaker, BREAKER_CALLS } from './breaker.js';
import { ProviderFailure } from './providers/failure.js';
import { type Endpoint, PROVIDER_TRAITS } from './providers/endpoint.js';
import { lastEventTimes } from './providers/transport.js';

const DEFAULT_TIMEOUT_SECONDS = 180;
const RETRIES = 2;
const FIRST_PAUSE_MS = 250;
/** If a provider asks for a longer wait, the call is not retried, and the caller is told how long to wait. */
const MAX_RETRY_AFTER_MS = 20_000;
const MAX_PROVIDER_CHARS = 600;

/** The time limit, the retries and the circuit breaker for calls to one model, at one address, with one key. */
export class RetryPolicy {
  readonly #breaker = new Breaker();

  constructor(
    readonly id: string,
    private readonly secrets: Secrets,
    private readonly log: Logger,
    /** Aborts when the service closes. */
    private readonly closing: AbortSignal,
  ) {}

  get isOpen(): boolean {
    return this.#breaker.isOpen;
  }

  /** Runs `attempt` with retries. Rejects with a `ServiceError`, or with the reason of `callerSignal`. */
  async call<T>(
    endpoint: Endpoint,
    callerSignal: AbortSignal,
    attempt: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const sources = [callerSignal, this.closing];
    for (const source of sources) source.throwIfAborted();
    const seconds = endpoint.options.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS;
    const wait = this.#breaker.secondsToWait(seconds);
    if (wait > 0) throw paused(endpoint, wait);
    const permit = this.#breaker.admit(seconds);
    const deadline = Date.now() + seconds * 1000;
    // This is cheaper than AbortSignal.any and AbortSignal.timeout, and releases everything when the call ends.
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(callerSignal.aborted ? callerSignal.reason : this.closing.reason);
    const timer = setTimeout(() => {
      // A reply that was still arriving in the second half of its time is long, not hung.
      if ((lastEventTimes.get(signal) ?? 0) < deadline - seconds * 500) permit.failed(seconds);
      controller.abort(timedOut(endpoint, seconds));
    }, timerMs(seconds));
    timer.unref();
    for (const source of sources) source.addEventListener('abort', cancel);
    try {
      const result = await this.#retry(() => attempt(signal), signal, deadline);
      permit.answered();
      return result;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ProviderFailure)) throw error;
      if (error.isOutage) permit.failed();
      else permit.answered();
      throw new ServiceError('ai_request_error', explain(error, endpoint), {
        transient: error.isTransient,
        requestAtFault: error.isRequestAtFault,
        ...(error.isContextOverflow && { code: 'context_overflow', contextTokens: error.contextTokens }),
        providerText: error.kind === 'connection' ? undefined : this.providerText(error),
        retryAfterSeconds: error.retryAfterMs === undefined ? undefined : Math.ceil(error.retryAfterMs / 1000),
      });
    } finally {
      permit.release();
      clearTimeout(timer);
      for (const source of sources) source.removeEventListener('abort', cancel);
    }
  }

  /** Returns the provider's error text. It is redacted before it is truncated, so that no part of a secret is left. */
  providerText(failure: ProviderFailure): string {
    // Some servers quote the request, and with it the bytes of a user's file.
    const text = this.secrets.redact(failure.message).replace(/[\w+/]{64}[\w+/=]*/g, '…');
    return text.slice(0, MAX_PROVIDER_CHARS).trim();
  }

  logFailure(failure: ProviderFailure, message: string): void {
    this.log.warn(
      { model: this.id, status: failure.status || undefined, provider_text: this.providerText(failure) },
      message,
    );
  }

  #retry<T>(attempt: () => Promise<T>, signal: AbortSignal, deadline: number): Promise<T> {
    return pRetry(attempt, {
      retries: RETRIES,
      minTimeout: FIRST_PAUSE_MS,
      randomize: true,
      signal,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (error instanceof ProviderFailure) this.logFailure(error, `Attempt ${attemptNumber} of a model call failed`);
      },
      shouldRetry: async ({ error, retryDelay }) => {
        if (!(error instanceof ProviderFailure) || !error.isWorthRetrying || !error.mayRepeat) return false;
        if (error.isOutage && this.#breaker.isOpenToAll) return false;
        const asked = error.retryAfterMs ?? 0;
        if (asked > MAX_RETRY_AFTER_MS || Date.now() + Math.max(asked, retryDelay) >= deadline) return false;
        if (asked > retryDelay) await sleep(asked - retryDelay, undefined, { signal });
        return true;
      },
    });
  }
}

function timedOut({ id }: Endpoint, seconds: number): ServiceError {
  const message = `Model '${id}' did not finish within ${seconds} s. Try again, or raise model_options.timeout_seconds.`;
  return new ServiceError('timeout', message, { transient: true });
}

function paused({ id }: Endpoint, seconds: number): ServiceError {
  const message = `Model '${id}' has failed ${BREAKER_CALLS} times in a row, so calls to it are paused. Try again in ${seconds} s.`;
  return new ServiceError('ai_request_error', message, {
    code: 'model_breaker_open',
    transient: true,
    retryAfterSeconds: seconds,
  });
}

/** Says what failed and what to do. Outside callers see this, so it holds no address and no provider text. */
function explain(
  { reason, status, message }: ProviderFailure,
  { id, name, provider, options, apiKey }: Endpoint,
): string {
  const address = options.base_url ? 'model_options.base_url' : PROVIDER_TRAITS[provider].urlVariable;
  const key = options.api_key_env ?? PROVIDER_TRAITS[provider].keyVariable ?? 'model_options.api_key_env';
  const subject = `The provider of model '${id}'`;
  const http = `(HTTP ${status})`;
  const otherApi =
    options.api === 'responses' ? ' If the server has no Responses API, set model_options.api to "chat".' : '';

  const explanations: Record<ProviderFailure['reason'], string> = {
    connection: `The connection to model '${id}' failed (${message}). Check that its server is up, and ${address}.`,
    bad_output: `Model '${id}' returned an empty or malformed reply. Try again, or use another model.`,
    key: `${subject} ${apiKey ? 'rejected its key' : 'requires a key'} ${http}. Set ${key} to a key that may use this model, then restart.`,
    credit: `${subject} says that the account has no credit left. Add some, or use another key.`,
    unknown_model:
      provider === 'ollama'
        ? `Ollama does not have model '${name}' ${http}. Run "ollama pull ${name}", or check ${address}.`
        : `${subject} has no such model or route ${http}. Check the model's name, and ${address}.${otherApi}`,
    redirect: `${subject} answered with a redirect ${http}. Set ${address} to the final address.`,
    rate_limit: `${subject} is limiting requests ${http}. Try again later, or raise the account's limits.`,
    server: `${subject} failed ${http}. Try again later.`,
    overflow: `The request is too long for model '${id}' ${http}. Set model_options.context_tokens to its window, send less, or start a new thread.`,
    needs_responses: `${subject} refused the request ${http}. Set model_options.api to "responses".`,
    refusal: `${subject} blocked the request under its content policy ${http}.`,
    request: `${subject} refused the request ${http}. Check the model's name and its model_options.`,
  };
  return explanations[reason];
}
