// JSON-RPC messages and errors, as MCP and A2A use them over HTTP.
import { Type } from '@sinclair/typebox';
import type { ErrorBody } from '../../schemas/error.js';
import { AnyObject, isJsonObject, type JsonObject, StringEnum } from '../../schemas/json.js';

const jsonrpc = StringEnum(['2.0']);

export const RpcMessage = Type.Object({
  jsonrpc,
  id: Type.Optional(Type.Union([Type.String(), Type.Integer()], { description: 'Absent in a notification.' })),
  method: Type.String(),
  params: Type.Optional(AnyObject()),
});

export const RpcReply = Type.Object({
  jsonrpc,
  id: Type.Optional(Type.Union([Type.String(), Type.Number(), Type.Null()])),
  result: Type.Optional(AnyObject()),
  error: Type.Optional(
    Type.Object({ code: Type.Integer(), message: Type.String(), data: Type.Optional(Type.Unknown()) }),
  ),
});

export const RPC = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  refused: -32000,
  sessionNotFound: -32001,
  /** The 2026 SDK sends this as `invalidParams`, as that revision requires. */
  resourceNotFound: -32002,
} as const;

/** Both SDKs respond with the `code`, `message` and `data` of the error that a handler throws. */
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
export function toRpcError(error: ErrorBody, code: number = codeFor(error)): RpcError {
  return new RpcError(code, error.message, error);
}

function codeFor({ status }: ErrorBody): number {
  if (status === 400) return RPC.invalidRequest;
  return status === 500 ? RPC.internalError : RPC.refused;
}

/** Returns the JSON-RPC error message for the request in `body`. */
export function errorMessage(
  { code, message, data }: { code: number; message: string; data?: unknown },
  body: unknown,
): JsonObject {
  const id = isJsonObject(body) && (typeof body.id === 'string' || typeof body.id === 'number') ? body.id : null;
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

export function errorResponse(status: number, error: RpcError, body: unknown): Response {
  return Response.json(errorMessage(error, body), { status });
}

export function methodOf(body: unknown): unknown {
  return isJsonObject(body) ? body.method : undefined;
}

/** The type must be named explicitly, so a wildcard, which curl sends, gets JSON. */
export function acceptsEventStream(accept: string | undefined): boolean {
  return /text\/event-stream/i.test(String(accept));
}
