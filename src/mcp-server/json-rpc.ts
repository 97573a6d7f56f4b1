import { errorBody, type ServiceError } from '../errors.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';

export const RPC = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  refused: -32000,
  sessionNotFound: -32001,
  /** The 2026 SDK sends this as `invalidParams`, as its revision demands. */
  resourceNotFound: -32002,
} as const;

/** Both SDKs answer a request with the `code`, `message` and `data` of what its handler throws. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: JsonObject,
  ) {
    super(message);
  }
}

/** The service's own error goes in `data`, so that a program can branch on its type. */
export function toRpcError(error: ServiceError, code: number = codeFor(error)): RpcError {
  const body = errorBody(error, 'outside');
  return new RpcError(code, body.message, body);
}

function codeFor({ status }: ServiceError): number {
  if (status === 400) return RPC.invalidRequest;
  return status === 500 ? RPC.internalError : RPC.refused;
}

/** The message that answers the request in `body` with `error`. */
export function errorMessage({ code, message, data }: RpcError, body: unknown): JsonObject {
  const id = isJsonObject(body) && (typeof body.id === 'string' || typeof body.id === 'number') ? body.id : null;
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

export function refusal(status: number, error: RpcError, body: unknown): Response {
  return Response.json(errorMessage(error, body), { status });
}

export function methodOf(body: unknown): unknown {
  return isJsonObject(body) ? body.method : undefined;
}
