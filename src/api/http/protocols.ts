// Some paths speak another party's protocol. Every failure there has that protocol's shape, even when no route matched.
import type { TSchema } from '@sinclair/typebox';
import { errorBody } from '../../errors.js';
import { acceptsEventStream } from '../mcp/exchange.js';
import { errorMessage, RPC, RpcReply, toRpcError } from '../mcp/json-rpc.js';
import { forbidsRetry, openAiError } from '../openai/errors.js';
import { OpenAiError } from '../openai/schemas.js';
import type { ErrorShape } from './route.js';

interface Protocol {
  errorShape: ErrorShape;
  errorSchema: TSchema;
}

const OPENAI: Protocol = {
  errorShape(error, reply) {
    if (forbidsRetry(error)) reply.header('x-should-retry', 'false');
    return openAiError(error);
  },
  errorSchema: OpenAiError,
};

const JSON_RPC: Protocol = {
  errorShape(error, { request }) {
    const code = error.details.code === 'malformed_json' ? RPC.parseError : undefined;
    return errorMessage(toRpcError(errorBody(error, 'outside'), code), request.body);
  },
  errorSchema: RpcReply,
};

export function protocolAt(method: string, path: string, accept?: string): Protocol | undefined {
  if (/^\/v1(\/|$)/.test(path)) return OPENAI;
  if (/^\/mcp\/agents\/[^/]+\/?$/.test(path)) return JSON_RPC;
  const asksForInformation = method === 'GET' && !acceptsEventStream(accept);
  return /^\/mcp\/?$/.test(path) && !asksForInformation ? JSON_RPC : undefined;
}
