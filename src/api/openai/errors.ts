import { errorBody, ServiceError } from '../../errors.js';
import type { ErrorType } from '../../schemas/error.js';
import type { OpenAiError } from './schemas.js';

/** The error types that OpenAI's clients know. The rest keep our names, which are more specific than `server_error`. */
const TYPES: Partial<Record<ErrorType, string>> = {
  invalid_request: 'invalid_request_error',
  unauthorized: 'authentication_error',
  forbidden: 'permission_error',
  rate_limited: 'rate_limit_error',
};

const CODES: Partial<Record<ErrorType, string>> = {
  unauthorized: 'invalid_api_key',
  rate_limited: 'rate_limit_exceeded',
};

/** An error in one parameter of the request. */
export class ParameterError extends ServiceError {
  constructor(
    readonly param: string,
    message: string,
    details: { code?: string; status?: number } = {},
  ) {
    super('invalid_request', message, details);
  }
}

export function openAiError(error: ServiceError): OpenAiError {
  const { type, message, code, run_id } = errorBody(error);
  return {
    error: {
      message,
      type: TYPES[type] ?? type,
      param: error instanceof ParameterError ? error.param : null,
      code: CODES[type] ?? code ?? type,
      ...(run_id !== undefined && { run_id }),
    },
  };
}

/**
 * OpenAI's clients retry a 408, 409, 429 or 5xx automatically. That could call a tool twice, or restart a run that
 * someone has just cancelled.
 */
export function forbidsRetry(error: ServiceError): boolean {
  return error.details.toolsRan === true || error.status === 409;
}
