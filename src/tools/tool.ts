import type { Caller, Owner } from '../auth/caller.js';
import type { SignInServer } from '../config/servers/definition.js';
import type { SignInRequired } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import type { InputRequest as ListedRequest } from '../schemas/run.js';
import type { ContentPart } from '../models/messages.js';

/** The servers that run inside the service, and whose names no other server may take. */
export const IN_PROCESS_SERVERS = ['math', 'knowledge', 'catalog', 'planning'] as const;
export const SKILLS_SERVER = 'skills';
export const ASK_USER_SERVER = 'ask_user';
/** These run inside the service too, unless a configured server has the name. `Snapshot.inProcess` says which do. */
export const REPLACEABLE_SERVERS = ['memory', SKILLS_SERVER, ASK_USER_SERVER] as const;
/** An agent's `subagents` appear as tools of this server. */
export const SUBAGENT_SERVER = 'subagent';

/** A tool as its server lists it. The object stays the same until the list changes, so it can key a WeakMap. */
export interface Tool {
  server: string;
  name: string;
  description: string;
  inputSchema: JsonObject;
  /** Whether the server's `retry` setting allows resending a call that may already have run. */
  repeatable: boolean;
  /** Set if the tool changes nothing, so that its calls need not keep the model's order among themselves. */
  readOnly?: boolean;
}

/** The caller, thread and run that a connection is held for, or a call is made for. */
export interface RunScope {
  caller: Caller;
  /** Unique across callers, unlike the `thread_id` that a caller chooses. */
  threadKey: string;
  /** The id that the caller knows the thread by. Absent outside a run, like `agent`. */
  threadId?: string;
  runId: string;
  agent?: string;
  /** For a child run: the run that waits for it, and holds its own connections meanwhile. */
  parent?: RunScope;
  /** The agent's skills. Only `SKILLS_SERVER` is given them. */
  skills?: readonly SkillFiles[];
}

export interface SkillFiles {
  name: string;
  files: ReadonlyMap<string, { text: string }>;
}

export interface ToolResult {
  parts: ContentPart[];
  isError: boolean;
}

export interface ToolProgress {
  progress: number;
  total?: number;
  message?: string;
}

/** What a server needs from a person before it can go on. */
export interface InputRequest extends Pick<ListedRequest, 'kind' | 'message' | 'choices' | 'schema' | 'url'> {
  /** The server's own name for the request. */
  key?: string;
}

export interface InputAnswer {
  /** `cancel` means that the request expired. */
  action: 'accept' | 'decline' | 'cancel';
  content?: JsonObject;
}

/** A tool that runs in this process. If `run` throws, the model sees the message as the tool's error. */
export interface LocalTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  repeatable: boolean;
  readOnly: boolean;
  /** If it returns a request, it is run again with the `answer`. */
  run(
    args: JsonObject,
    context: RunScope & { signal: AbortSignal; answer?: InputAnswer },
  ): Promise<string> | string | InputRequest;
}

export interface LocalServer {
  name: (typeof IN_PROCESS_SERVERS | typeof REPLACEABLE_SERVERS)[number];
  tools: readonly LocalTool[];
  /** As in `Lease`. */
  memories?(scope: RunScope, maxChars: number): Promise<string | undefined>;
}

/**
 * Asks a person while a call stays open. The signal withdraws the question. Without `isCertain`, it may be for another
 * call of the same run. Rejects to refuse, and resolves to undefined if the call must be cut off.
 */
export type Ask = (
  request: InputRequest,
  options: { signal: AbortSignal; isCertain: boolean },
) => Promise<InputAnswer | undefined>;

export interface CallOptions {
  signal: AbortSignal;
  idempotencyKey: string;
  /** Sent as `_meta.traceparent`. */
  traceparent?: string;
  /**
   * Awaited just before the request is sent, after any wait for a connection or a limit. If it throws, nothing is sent
   * and `call` rejects with that error. It is awaited again if a request that certainly did not run is retried on a new
   * connection.
   */
  beforeSend?: () => Promise<void>;
  onProgress?: (progress: ToolProgress) => void;
  /** Continues a call that has needed input `round` times. The answers are in the order of the latest requests. */
  resume?: { state?: string; round: number; answers: (InputAnswer & Pick<InputRequest, 'key' | 'message'>)[] };
  ask?: Ask;
}

export type CallOutcome =
  /** The server answered. The result is redacted, cut to its limit, and never empty. */
  | ({ kind: 'result' } & ToolResult)
  /** The server ended the request to ask a person. The call continues when it is sent again with `resume`. */
  | { kind: 'needs_input'; requests: InputRequest[]; state?: string }
  /** The call certainly did not run. It is `transient` if the server was down or busy, and may take the call later. */
  | { kind: 'not_sent'; reason: string; transient?: boolean; signIn?: SignInRequired }
  /** The call may have run: it timed out, was cancelled or lost its connection. The pool never resends it. */
  | { kind: 'unanswered'; reason: string };

/** A run's use of one server. The connection is not evicted until `release`, and is reopened if it is lost. */
export interface Lease {
  /** Returns the same array until the server's tool list changes. */
  tools(): readonly Tool[];
  /** What the server tells a model about how to use it. */
  instructions?(): string | undefined;
  /** Only the `memory` server has this: what the model reads before the conversation, in about `maxChars`. */
  memories?(maxChars: number): Promise<string | undefined>;
  /**
   * Unique to the connection, even across restarts. When it changes, the server's state for that connection is lost.
   */
  connectionId(): string;
  /** Rejects only if `beforeSend` throws. */
  call(tool: Tool, args: JsonObject, options: CallOptions): Promise<CallOutcome>;
  release(): void;
}

/** The stored sign-ins. There are none where there is no database. */
export interface SignInSource {
  /** Returns the credentials for one new connection. */
  signedIn(server: SignInServer, user: Owner | undefined): SignedIn;
  /** Says why the service itself is not signed in to a server, as of a moment ago. */
  problem(server: SignInServer): string | undefined;
}

/** One connection's use of a sign-in. If `check` or `send` throws a `ServiceError`, the request has not run. */
export interface SignedIn {
  /** Set once the sign-in is found to be gone or replaced. The connection is then of no more use. */
  ended: boolean;
  check(): Promise<unknown>;
  /** Makes a request with the current token, and again if that has to be refreshed. */
  send(request: (token: string) => Promise<Response>): Promise<Response>;
  /** Hides the tokens that the connection has used. */
  redact(text: string): string;
}

export function signInOutcome(signIn: SignInRequired): CallOutcome {
  return { kind: 'not_sent', reason: signIn.message, transient: signIn.details.transient, signIn };
}

export const CANCELLED = 'The call was cancelled.';
export const STOPPED_DURING_CALL = 'the service stopped during the call.';
/** The `_meta` key under which each call carries its `idempotencyKey`. */
export const IDEMPOTENCY_KEY = 'agent-runner/idempotency-key';
export const NOBODY_TO_ASK = 'This call stopped to ask for input, and nobody is here to give it.';

/** The refusal of an `Ask` when waiting calls hold their whole share of something that other runs need. */
export function tooManyQuestions(limit: string): Error {
  return new Error(`calls that wait for a person already take half of ${limit}. Try again later, or raise it.`);
}
