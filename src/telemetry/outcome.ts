import { ServiceError } from '../errors.js';
import type { ErrorType } from '../schemas/error.js';

/** One of a fixed set of words for why work threw. An error's message may quote a user, so telemetry never has it. */
export function failureOutcome(error: unknown, signal: AbortSignal): ErrorType | 'cancelled' {
  if (error instanceof ServiceError) return error.type;
  return signal.aborted ? 'cancelled' : 'internal';
}
