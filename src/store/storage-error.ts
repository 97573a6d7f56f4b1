import { ServiceError } from '../errors.js';

/** The database cannot be reached or written just now. The same request may work later. */
export class StorageError extends ServiceError {
  constructor(message: string, cause: unknown) {
    super('overloaded', message, { code: 'storage_unavailable', retryAfterSeconds: 5, cause });
  }
}
