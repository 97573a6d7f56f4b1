import { setTimeout as sleep } from 'node:timers/promises';
import { BrokenCircuitError, circuitBreaker, CircuitState, ConsecutiveBreaker, handleWhen } from 'cockatiel';
import pRetry from 'p-retry';
import { ServiceError } from '../errors.js';
import { LONGEST_TIMER_MS } from '../lib/timers.js';
import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { ProviderFailure } from './failure.js';
import { type Endpoint, PROVIDERS } from './providers.js';

const DEFAULT_TIMEOUT_SECONDS = 180;
const RETRIES = 2;
const FIRST_PAUSE_MS = 250;
/** A provider that asks for a longer wait is not tried again: the caller is told instead. */
const MAX_RETRY_AFTER_MS = 20_000;
const BREAKER_CALLS = 5;
const BREAKER_SECONDS = 15;
const MAX_PROVIDER_CHARS = 600;

/** The time limit, the retries and the breaker around the calls to one model, at one address, with one key. */
export class Guard {
  readonly #breaker = circuitBreaker(
    handleWhen((error) => error instanceof ProviderFailure && error.isOutage),
    { halfOpenAfter: BREAKER_SECONDS * 1000, breaker: new ConsecutiveBreaker(BREAKER_CALLS) },
  );

  constructor(
    readonly id: string,
    private readonly secrets: Secrets,
    private readonly log: Logger,
  ) {}

  get isOpen(): boolean {
    return this.#breaker.state !== CircuitState.Closed;
  }

  /** Turns what `attempt` throws into a `ServiceError`, or rejects with the reason of `outer`. */
  async call<T>(endpoint: Endpoint, outer: AbortSignal, attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
    outer.throwIfAborted();
    const seconds = endpoint.options.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS;
    const deadline = Date.now() + seconds * 1000;
    // Cheaper than AbortSignal.any and AbortSignal.timeout, and it lets go of everything when the call ends.
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(outer.reason);
    const timer = setTimeout(
      () => controller.abort(timedOut(endpoint, seconds)),
      Math.min(seconds * 1000, LONGEST_TIMER_MS),
    );
    timer.unref();
    outer.addEventListener('abort', cancel);
    try {
      const attempts = (): Promise<T> => this.#retry(() => attempt(signal), signal, deadline);
      // While one call tests the provider, the breaker would hold up the others for as long as that model writes.
      return await (this.#breaker.state === CircuitState.HalfOpen ? attempts() : this.#breaker.execute(attempts));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof BrokenCircuitError) throw paused(endpoint);
      if (!(error instanceof ProviderFailure)) throw error;
      throw new ServiceError('ai_request_error', explain(error, endpoint), {
        providerText: error.kind === 'connection' ? undefined : this.quote(error),
        retryAfterSeconds: error.retryAfterMs === undefined ? undefined : Math.ceil(error.retryAfterMs / 1000),
      });
    } finally {
      clearTimeout(timer);
      outer.removeEventListener('abort', cancel);
    }
  }

  /** The provider's own words, redacted before they are cut, so that no part of a secret is left. */
  quote(failure: ProviderFailure): string {
    return this.secrets.redact(failure.message).slice(0, MAX_PROVIDER_CHARS).trim();
  }

  note(failure: ProviderFailure, message: string): void {
    this.log.warn({ model: this.id, status: failure.status || undefined, provider_text: this.quote(failure) }, message);
  }

  #retry<T>(attempt: () => Promise<T>, signal: AbortSignal, deadline: number): Promise<T> {
    return pRetry(attempt, {
      retries: RETRIES,
      minTimeout: FIRST_PAUSE_MS,
      randomize: true,
      signal,
      onFailedAttempt: ({ error, attemptNumber }) => {
        if (error instanceof ProviderFailure) this.note(error, `Attempt ${attemptNumber} of a model call failed`);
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
  return new ServiceError('timeout', message);
}

function paused({ id }: Endpoint): ServiceError {
  const message = `Model '${id}' has failed ${BREAKER_CALLS} times in a row, so calls to it are paused. Try again in ${BREAKER_SECONDS} s.`;
  return new ServiceError('ai_request_error', message, {
    code: 'model_breaker_open',
    retryAfterSeconds: BREAKER_SECONDS,
  });
}

/** Cause and cure in our own words. Outside callers see this, so it holds no address and none of the provider's text. */
function explain(failure: ProviderFailure, { id, name, provider, options, apiKey }: Endpoint): string {
  const { kind, status } = failure;
  const address = options.base_url ? 'model_options.base_url' : PROVIDERS[provider].urlVariable;
  const key = options.api_key_env ?? PROVIDERS[provider].keyVariable ?? 'model_options.api_key_env';
  const subject = `The provider of model '${id}'`;

  if (kind === 'connection') {
    return `The connection to model '${id}' failed (${failure.message}). Check that its server is up, and ${address}.`;
  }
  if (kind === 'unusable') return `Model '${id}' gave an empty or malformed reply. Try again, or use another model.`;
  if (failure.isKeyRejected) {
    const cause = apiKey ? 'rejected its key' : 'wants a key';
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
  if (status === 413 || /context[ _](?:length|size|window)|too long|token count/i.test(failure.message)) {
    return `The request is too long for model '${id}' (HTTP ${status}). Set model_options.context_tokens to its window, send less, or start a new thread.`;
  }
  return `${subject} refused the request (HTTP ${status}). Check the model's name and its model_options.`;
}
