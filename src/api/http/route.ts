// The types and helpers that route handlers share.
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
import type { Caller } from '../../auth/caller.js';
import type { ServiceError } from '../../errors.js';

/** A Fastify instance that infers each handler's types from its TypeBox schemas. */
export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

/**
 * Who may use a route once `ADMIN_TOKEN` is set. `tenant` is for a route with a `:tenant` parameter: it admits anyone
 * if that tenant is public, and otherwise needs a token that lists it. The 404 for an unknown tenant comes before
 * the body is read.
 */
export type AccessRule = 'public' | 'token' | 'tenant' | 'admin';

/** Returns the body of an error response, which is sent as JSON unless it is a string. The status is already set, and may be changed. */
export type ErrorFormat = (error: ServiceError, reply: FastifyReply) => unknown;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Defaults to `token`. */
    access?: AccessRule | ((request: FastifyRequest) => AccessRule);
    /** Skips the Host and Origin checks of open mode, for a route that authenticates every request itself. */
    anyHost?: boolean;
    /** Defaults to the error envelope. It also formats authentication errors and invalid bodies. */
    formatError?: ErrorFormat;
    /** Logs a successful request at `debug`. Used for probes, static files and the lists that the console polls. */
    quiet?: boolean;
    /** Keeps every number of the body exact, and not only those in its free-form fields. */
    exactNumbers?: boolean;
  }
  interface FastifyRequest {
    /** Set before any handler runs. On a public route the caller has no permissions. */
    caller: Caller;
    /** Why the request failed, for its log line. */
    failure: ServiceError | undefined;
  }
}

/** Aborts when the client disconnects before the response is complete. (A request's `close` only ends its body.) */
export function disconnectSignal({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  raw.once('close', () => {
    if (!raw.writableFinished) controller.abort();
  });
  return controller.signal;
}

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

/** Ignores a malformed value, as W3C Trace Context requires. A value in an MCP message overrides the header. */
export function traceparentOf({ headers }: FastifyRequest, inMessage?: unknown): string | undefined {
  return [inMessage, headers.traceparent].find(
    (value): value is string => typeof value === 'string' && TRACEPARENT.test(value),
  );
}

export function pathOf(url: string): string {
  const query = url.indexOf('?');
  return query < 0 ? url : url.slice(0, query);
}
