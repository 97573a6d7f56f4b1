// What a file of routes works with.
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  FastifyRequest,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { TokenService } from '../../auth/tokens.js';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { ServiceError } from '../../errors.js';
import type { Readiness, Runs } from '../../runs/runs.js';
import type { Sales } from '../../sales/sales.js';
import type { Caller } from '../../auth/caller.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import type { ToolPool } from '../../tools/pool/pool.js';

/** Fastify, with each handler's types taken from its TypeBox schemas. */
export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

export interface AppParts {
  settings: Settings;
  config: Config;
  runs: Runs;
  readiness: Readiness;
  sales: Sales;
  tokens: TokenService;
  pool: Pick<ToolPool, 'status'>;
  /** In Prometheus's text format. */
  metrics: () => Promise<string>;
  secrets: Secrets;
  log: Logger;
}

/**
 * Who may use a route once `ADMIN_TOKEN` is set. `tenant` is for a route with a `:tenant` parameter: anyone if that
 * tenant is public, and otherwise a token that has it. Its 404 comes before the body is read.
 */
export type AccessRule = 'public' | 'token' | 'tenant' | 'admin';

/** Gives the body of a failed reply, whose status is already set and may be changed. */
export type ErrorShape = (error: ServiceError, reply: FastifyReply) => unknown;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** `token` unless given. */
    access?: AccessRule | ((request: FastifyRequest) => AccessRule);
    /** The error envelope unless given. It also shapes the guard's refusals, bad bodies and a wrong method. */
    errorShape?: ErrorShape;
    /** Logs a success at `debug`: for probes, static files and the lists that the console polls. */
    quiet?: boolean;
  }
  interface FastifyRequest {
    /** Set before any route runs. On a public route it may use nothing. */
    caller: Caller;
    /** Why the request failed, for its log line. */
    failure: ServiceError | undefined;
  }
}

/** Aborts when the client leaves before the reply is complete. (The request's own `close` only ends its body.) */
export function goneSignal({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort();
  const gone = new AbortController();
  raw.once('close', () => {
    if (!raw.writableFinished) gone.abort();
  });
  return gone.signal;
}

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

/** W3C Trace Context has a malformed header ignored, not refused. MCP carries one in the message, which wins. */
export function traceparentOf({ headers }: FastifyRequest, inMessage?: unknown): string | undefined {
  return [inMessage, headers.traceparent].find(
    (value): value is string => typeof value === 'string' && TRACEPARENT.test(value),
  );
}
