import type { ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';

/** The AdCP error codes that this seller gives, each with what a buyer can do about it. */
const RECOVERY = {
  INVALID_REQUEST: 'correctable',
  UNSUPPORTED_FEATURE: 'correctable',
  VERSION_UNSUPPORTED: 'correctable',
  SERVICE_UNAVAILABLE: 'transient',
  CONFIGURATION_ERROR: 'terminal',
};

export class AdcpError extends Error {
  constructor(
    readonly code: keyof typeof RECOVERY,
    message: string,
    private readonly more: { field?: string; details?: JsonObject } = {},
  ) {
    super(message);
  }

  static from({ type, message }: ServiceError): AdcpError {
    if (type === 'invalid_request') return new AdcpError('INVALID_REQUEST', message);
    const needsOperator = type === 'ai_config_error' || type === 'agent_config_error';
    return new AdcpError(needsOperator ? 'CONFIGURATION_ERROR' : 'SERVICE_UNAVAILABLE', message);
  }

  toJSON(): JsonObject {
    return { code: this.code, message: this.message, recovery: RECOVERY[this.code], ...this.more };
  }
}

/** The part of a successful reply that tells the buyer which of its conditions were not applied. */
export function notApplied(fields: readonly string[]): JsonObject {
  if (fields.length === 0) return {};
  const errors = fields.slice(0, 50).map((field) => {
    const message = `'${field}' was not applied: this seller does not support it. Check the results against it yourself.`;
    return new AdcpError('UNSUPPORTED_FEATURE', message, { field });
  });
  return { errors };
}
