import type { ErrorBody, ErrorType } from './schemas/error.js';

/** The default HTTP status of each error type. An `invalid_request` or `timeout` may set a more specific one. */
const STATUS: Record<ErrorType, number> = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  rate_limited: 429,
  timeout: 408,
  ai_config_error: 500,
  ai_request_error: 502,
  agent_config_error: 500,
  mcp_configuration_error: 503,
  mcp_credential_error: 503,
  mcp_connection_error: 503,
  mcp_timeout_error: 503,
  overloaded: 503,
  internal: 500,
};

interface ErrorDetails {
  status?: number;
  /** A stable code that programs can match. */
  code?: string;
  runId?: string;
  retryAfterSeconds?: number;
  /** True for an outage, which may end by itself. A run then waits and tries again, or fails as `retryable`. */
  transient?: boolean;
  /** True if a model refused the request for what it holds, so that another model would refuse it too. */
  requestAtFault?: boolean;
  /** With the code `context_overflow`: the model's window, if the provider's error states it. */
  contextTokens?: number;
  /** True once the run has sent a tool call, after which a client must not retry the request automatically. */
  toolsRan?: boolean;
  /**
   * The provider's error text, already redacted. A run's caller sees it, but outside callers of sales routes do not.
   */
  providerText?: string;
  cause?: unknown;
}

/**
 * An error that is safe to show to the caller. It says what went wrong and what to do, with no secret, stack or path.
 */
export class ServiceError extends Error {
  readonly status: number;

  constructor(
    readonly type: ErrorType,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message, { cause: details.cause });
    this.name = new.target.name;
    this.status = details.status ?? STATUS[type];
  }
}

/** The base class of all tool server errors. `toolName` is the server's name in the configuration. */
export class MCPIntegrationError extends ServiceError {
  constructor(
    readonly toolName: string,
    message: string,
    type: ErrorType = 'mcp_connection_error',
    cause?: unknown,
  ) {
    super(type, message, { cause, transient: type === 'mcp_connection_error' || type === 'mcp_timeout_error' });
  }
}

/** The server is unknown, or (with `problem`) its definition cannot be used. */
export class MCPConfigurationError extends MCPIntegrationError {
  constructor(toolName: string, validNames: readonly string[] = [], problem?: string) {
    const valid = validNames.length > 0 ? ` Valid names: ${validNames.join(', ')}.` : '';
    const unknown = `Unknown MCP server '${toolName}'.${valid} Define it in mcp_servers.yaml, or correct the name.`;
    super(
      toolName,
      problem ? `MCP server '${toolName}' cannot be used: ${problem}` : unknown,
      'mcp_configuration_error',
    );
  }
}

export class MCPCredentialError extends MCPIntegrationError {
  constructor(
    toolName: string,
    readonly missingVars: readonly string[],
  ) {
    const message = `MCP server '${toolName}' needs ${missingVars.join(', ')}. Set ${missingVars.length > 1 ? 'them' : 'it'} in the environment or in .env, then restart.`;
    super(toolName, message, 'mcp_credential_error');
  }
}

/** A server cannot be used until a person signs in to it. */
export class SignInRequired extends MCPIntegrationError {
  readonly perUser: boolean;
  /** When the sign-in that is not good enough was made, if there is one. */
  readonly signedInAt?: number;
  /** The scope that it lacks. */
  readonly scope?: string;

  constructor(
    { name, signIn }: { name: string; signIn: { per: 'service' | 'user' } },
    { signedInAt, scope, cause }: { signedInAt?: number; scope?: string; cause?: string } = {},
  ) {
    const perUser = signIn.per === 'user';
    const sentences = [
      `MCP server '${name}' needs ${perUser ? 'its user to sign in' : 'a sign-in'}.`,
      scope ? `It asks for the scope '${scope}'.` : cause,
      !perUser && `Run: agent-runner mcp login ${name}`,
    ];
    super(name, sentences.filter(Boolean).join(' '), 'mcp_credential_error');
    // Until the admin has signed in, a run waits as in an outage, and so keeps its approvals.
    Object.assign(this.details, { code: 'sign_in_required', transient: !perUser });
    this.perUser = perUser;
    this.signedInAt = signedInAt;
    this.scope = scope;
  }
}

export class MCPConnectionError extends MCPIntegrationError {
  constructor(toolName: string, cause: unknown) {
    super(
      toolName,
      `Could not connect to MCP server '${toolName}': ${messageOf(cause)}`,
      'mcp_connection_error',
      cause,
    );
  }
}

export class MCPTimeoutError extends MCPIntegrationError {
  /** @param timeout in seconds */
  constructor(
    toolName: string,
    readonly timeout: number,
  ) {
    const message = `MCP server '${toolName}' did not connect and list its tools within ${timeout} s. Check that it starts, or raise its timeout.`;
    super(toolName, message, 'mcp_timeout_error');
  }
}

export function notFound(kind: string, name: string): ServiceError {
  return new ServiceError('invalid_request', `${kind} '${name}' not found`, { status: 404 });
}

export function userRequired(server: string): ServiceError {
  const message = `MCP server '${server}' acts for one user, and none was named. Send the service the header x-agent-user, or give the command --user.`;
  return new ServiceError('invalid_request', message, { code: 'user_required' });
}

export function conflict(code: string, message: string, runId?: string): ServiceError {
  return new ServiceError('invalid_request', message, { status: 409, code, runId });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Wraps an unexpected error as `internal`. The calling code should log its `cause`. */
export function toServiceError(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  return new ServiceError('internal', 'Internal error. The service log has the detail.', { cause: error });
}

/** Builds the `error` field of a response. An `outside` caller gets only the type, message and status. */
export function errorBody(error: ServiceError, audience: 'caller' | 'outside' = 'caller'): ErrorBody {
  const { type, message, status } = error;
  if (audience === 'outside') return { type, message, status };
  const { code, runId, providerText } = error.details;
  return {
    type,
    message: providerText ? `${message} The provider said: ${providerText}` : message,
    status,
    ...(code !== undefined && { code }),
    ...(runId !== undefined && { run_id: runId }),
  };
}

export function invalidCursor(): ServiceError {
  return new ServiceError('invalid_request', '`cursor` must be the `next_cursor` of an earlier page.');
}
