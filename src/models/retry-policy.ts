import { setTimeout as sleep } from 'node:timers/promises';
import { BrokenCircuitError, circuitBreaker, CircuitState, ConsecutiveBreaker, handleWhen } from 'cockatiel';
import pRetry from 'p-retry';
import { ServiceError } from '../errors.js';
import { timerMs } from '../lib/timers.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { ProviderFailure } from './providers/failure.js';
import { type Endpoint, PROVIDER_TRAITS } from './providers/endpoint.js';

const DEFAULT_TIMEOUT_SECONDS = 180;
const RETRIES = 2;
const FIRST_PAUSE_MS = 250;
/** If a provider asks for a longer wait, the call is not retried, and the caller is told how long to wait. */
const MAX_RETRY_AFTER_MS = 20_000;
const BREAKER_CALLS = 5;
const BREAKER_SECONDS = 15;
const MAX_PROVIDER_CHARS = 600;

/** The time limit, the retries and the circuit breaker for calls to one model, at one address, with one key. */
export class RetryPolicy {
  readonly #breaker = circuitBreaker(
    handleWhen((error) => error instanceof ProviderFailure && error.isOutage),
    { halfOpenAfter: BREAKER_SECONDS * 1000, breaker: new ConsecutiveBreaker(BREAKER_CALLS) },
  );

  constructor(
    readonly id: string,
    private readonly secrets: Secrets,
    private readonly log: Logger,
    /** Aborts when the service closes. */
    private readonly closing: AbortSignal,
  ) {}

  get isOpen(): boolean {
    return this.#breaker.state !== CircuitState.Closed;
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
    const deadline = Date.now() + seconds * 1000;
    // This is cheaper than AbortSignal.any and AbortSignal.timeout, and releases everything when the call ends.
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(callerSignal.aborted ? callerSignal.reason : this.closing.reason);
    const timer = setTimeout(() => controller.abort(timedOut(endpoint, seconds)), timerMs(seconds));
    timer.unref();
    for (const source of sources) source.addEventListener('abort', cancel);
    try {
      const attempts = (): Promise<T> => this.#retry(() => attempt(signal), signal, deadline);
      // A half-open breaker would make other calls wait for the whole of its trial call, so they bypass it.
      return await (this.#breaker.state === CircuitState.HalfOpen ? attempts() : this.#breaker.execute(attempts));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof BrokenCircuitError) throw paused(endpoint);
      if (!(error instanceof ProviderFailure)) throw error;
      throw new ServiceError('ai_request_error', explain(error, endpoint), {
        transient: error.isTransient && error.kind !== 'unusable',
        requestAtFault: error.isRequestAtFault,
        ...(error.isContextOverflow && { code: 'context_overflow', contextTokens: error.contextTokens }),
        providerText: error.kind === 'connection' ? undefined : this.providerText(error),
        retryAfterSeconds: error.retryAfterMs === undefined ? undefined : Math.ceil(error.retryAfterMs / 1000),
      });
    } finally {
      clearTimeout(timer);
      for (const source of sources) source.removeEventListener('abort', cancel);
    }
  }

  /** Returns the provider's error text. It is redacted before it is truncated, so that no part of a secret is left. */
  providerText(failure: ProviderFailure): string {
    return this.secrets.redact(failure.message).slice(0, MAX_PROVIDER_CHARS).trim();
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
        if (!(error instanceof ProviderFailure) || !error.isTransient || !error.mayRepeat) return false;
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

function paused({ id }: Endpoint): ServiceError {
  const message = `Model '${id}' has failed ${BREAKER_CALLS} times in a row, so calls to it are paused. Try again in ${BREAKER_SECONDS} s.`;
  return new ServiceError('ai_request_error', message, {
    code: 'model_breaker_open',
    transient: true,
    retryAfterSeconds: BREAKER_SECONDS,
  });
}

/** Says what failed and what to do. Outside callers see this, so it holds no address and no provider text. */
function explain(failure: ProviderFailure, { id, name, provider, options, apiKey }: Endpoint): string {
  const { kind, status } = failure;
  const address = options.base_url ? 'model_options.base_url' : PROVIDER_TRAITS[provider].urlVariable;
  const key = options.api_key_env ?? PROVIDER_TRAITS[provider].keyVariable ?? 'model_options.api_key_env';
  const subject = `The provider of model '${id}'`;

  if (kind === 'connection') {
    return `The connection to model '${id}' failed (${failure.message}). Check that its server is up, and ${address}.`;
  }
  if (kind === 'unusable')
    return `Model '${id}' returned an empty or malformed reply. Try again, or use another model.`;
  if (failure.isKeyRejected) {
    const cause = apiKey ? 'rejected its key' : 'requires a key';
    return `${subject} ${cause} (HTTP ${status}). Set ${key} to a key that may use this model, then restart.`;
  }
  if (failure.isOutOfCredit)
    return `${subject} says that the account has no credit left. Add some, or use another key.`;
  if (status === 404 && provider === 'ollama') {
    return `Ollama does not have model '${name}' (HTTP 404). Run "ollama pull ${name}", or check ${address}.`;
  }
  if (status === 404)
    return `${subject} has no such model or route (HTTP 404). Check the model's name, and ${address}.`;
  if (status < 400) return `${subject} answered with a redirect (HTTP ${status}). Set ${address} to the final address.`;
  if (status === 429)
    return `${subject} is limiting requests (HTTP 429). Try again later, or raise the account's limits.`;
  if (failure.isTransient) return `${subject} failed (HTTP ${status}). Try again later.`;
  if (failure.isContextOverflow) {
    return `The request is too long for model '${id}' (HTTP ${status}). Set model_options.context_tokens to its window, send less, or start a new thread.`;
  }
  if (provider === 'openai' && failure.message.includes('/v1/responses')) {
    return `${subject} refused the request (HTTP ${status}). Set model_options.api to "responses".`;
  }
  return `${subject} refused the request (HTTP ${status}). Check the model's name and its model_options.`;
}
