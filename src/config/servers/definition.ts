import type { Owner } from '../../auth/caller.js';
import type { JsonObject } from '../../schemas/json.js';

export type Launch =
  | {
      transport: 'stdio';
      command: string;
      args: string[];
      /** The child's whole environment: a small base, overridden by the file's `env`. */
      env: Record<string, string>;
      cwd: string;
      /** A folder to copy to `cwd` before the child starts, when `cwd` does not exist yet. */
      seed?: string;
    }
  | {
      /** `auto` is a bare `url`: streamable HTTP, then SSE. */
      transport: 'http' | 'sse' | 'auto';
      url: string;
      /** Includes the header for `auth_token`. */
      headers: Record<string, string>;
      oauth?: { client_id: string; client_secret: string; scope?: string };
    };

/** The settings of OAuth's authorization code flow. Without `client_id`, the service registers itself. */
export interface SignIn {
  per: 'service' | 'user';
  client_id?: string;
  client_secret?: string;
  scope?: string;
}

/** Another client's lists of the tools to offer and to hide. Each entry is a name or a glob. */
export type ToolFilter = Partial<Record<'include' | 'exclude', string[]>>;

/** A tool server with its defaults filled in and variables expanded. It contains secrets, so it is never stored. */
export interface ServerDefinition {
  name: string;
  launch: Launch;
  /** A digest of where the server points (its command or URL). Rotating a credential does not change it. */
  target: string;
  /** A digest of the whole definition, including credentials. Only equal fingerprints share connections. */
  fingerprint: string;
  timeout: number;
  call_timeout_seconds: number;
  scope: 'shared' | 'caller' | 'user' | 'thread' | 'run';
  /** Set if the block has no `scope`, so that a user's run gets that user's own connection. */
  scopeIsDefault?: true;
  /** Set if the server is told who the user is: by their sign-in, or by `USER_MARKS`, which `launchFor` fills in. */
  namesUser?: true;
  signIn?: SignIn;
  max_concurrency: number;
  rate_limit_per_minute?: number;
  idle_timeout_seconds: number;
  resources: boolean | string[];
  prompts: boolean;
  elicitation?: true;
  retry: 'never' | 'read_only' | 'idempotent' | 'always';
  toolFilter?: ToolFilter;
}

export type SignInServer = ServerDefinition & { signIn: SignIn; launch: Exclude<Launch, { transport: 'stdio' }> };

export function needsSignIn(server: ServerDefinition): server is SignInServer {
  return server.signIn !== undefined;
}

/** What the configuration says about one server name. `written` is its block before variables are expanded. */
export type ServerEntry = { name: string; written: JsonObject } & (
  | { state: 'ready'; definition: ServerDefinition }
  | { state: 'missing_credentials'; missingVars: string[] }
  | { state: 'disabled' | 'broken'; problem: string }
);

const MARK = '_7f0c2b9e41d64a53b8e75d19c3a6f024}';

/**
 * What `${user.id}` and `${user.caller}` become until a connection is opened. They cannot stay as written, because `$${`
 * or a variable's value may give that same text, which must stay text. Waiting runs store a digest of these.
 */
export const USER_MARKS = { 'user.id': `\${id${MARK}`, 'user.caller': `\${caller${MARK}` };
export const ANY_USER_MARK = new RegExp(`\\$\\{(id|caller)${MARK}`);

/** Whether only a run for a user may use the server. */
export function needsUser({ scope, namesUser }: ServerDefinition): boolean {
  return scope === 'user' || namesUser === true;
}

/** Fills in the user's id and their caller's name. */
export function launchFor(launch: Launch, { name, user = '' }: Owner): Launch {
  // A name is any printable text. Encoded, it cannot be an option, a path or a second header, and no two are alike.
  const caller = name.replace(/^[^A-Za-z0-9]|[^\w.-]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  const fill = (text: string): string =>
    text.replaceAll(USER_MARKS['user.id'], user).replaceAll(USER_MARKS['user.caller'], caller);
  const fillEach = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
  return launch.transport === 'stdio'
    ? { ...launch, args: launch.args.map(fill), env: fillEach(launch.env) }
    : { ...launch, headers: fillEach(launch.headers) };
}
