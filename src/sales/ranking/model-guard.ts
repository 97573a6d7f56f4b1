import {
  BrokenCircuitError,
  bulkhead,
  BulkheadRejectedError,
  circuitBreaker,
  CircuitState,
  ConsecutiveBreaker,
  handleWhen,
} from 'cockatiel';
import { ServiceError } from '../../errors.js';

const CONCURRENT_CALLS = 16;
const WAITING_CALLS = 512;
const TIMEOUTS_TO_OPEN = 5;
const OPEN_SECONDS = 15;

/**
 * Caps one tenant's model calls, so that it cannot use up a provider's quota for the rest. The model's own breaker
 * counts the provider's failures, but takes an abort for a caller's leaving: this one counts `timeout_ms` running out.
 */
export class ModelGuard {
  private readonly slots = bulkhead(CONCURRENT_CALLS, WAITING_CALLS);
  private readonly breaker = circuitBreaker(
    handleWhen((error) => error instanceof ServiceError && error.type === 'timeout'),
    { breaker: new ConsecutiveBreaker(TIMEOUTS_TO_OPEN), halfOpenAfter: OPEN_SECONDS * 1000 },
  );

  get isOpen(): boolean {
    return this.breaker.state === CircuitState.Open;
  }

  async run<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
    try {
      return await this.slots.execute(() => this.breaker.execute(call), signal);
    } catch (error) {
      if (error instanceof BulkheadRejectedError) {
        const message = `This tenant has ${WAITING_CALLS} rankings waiting for its model. Try again shortly.`;
        throw new ServiceError('overloaded', message, { retryAfterSeconds: 1 });
      }
      if (error instanceof BrokenCircuitError) {
        const message = `The ranking model timed out ${TIMEOUTS_TO_OPEN} times in a row, and is rested for ${OPEN_SECONDS} s. Try again later, or raise the tenant's timeout_ms.`;
        throw new ServiceError('timeout', message, { retryAfterSeconds: OPEN_SECONDS });
      }
      throw error;
    }
  }
}
