import { delimiter, dirname, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { isHttpUrl, type Variables } from '../env/variables.js';
import type { Issue } from '../files/document.js';
import type { ServerBlock } from '../files/schemas.js';
import { packageBinDirs } from '../package-info.js';
import type { Launch, SignIn } from './definition.js';

/** The variables that a program needs to start, find its caches and reach the network. Nothing else is inherited. */
const INHERITED =
  `HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR TEMP TMP XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME
  HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR
  NPM_CONFIG_CACHE NPM_CONFIG_REGISTRY UV_CACHE_DIR UV_DEFAULT_INDEX DO_NOT_TRACK
  APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES SYSTEMDRIVE
  SYSTEMROOT USERNAME USERPROFILE WINDIR`.split(/\s+/);

const TRANSPORTS = new Map<string, Launch['transport']>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamable', 'http'],
  ['streamablehttp', 'http'],
  ['httpstream', 'http'],
  ['sse', 'sse'],
  ['remote', 'auto'],
]);

/** Finds missing or conflicting settings for starting or reaching the server. */
export function launchIssues(block: ServerBlock): Issue[] {
  const issue = (key: string, message: string): Issue[] => [{ path: [key], message }];
  const isStdio = block.command !== undefined;
  if (isStdio && block.url !== undefined) return issue('url', "it has both 'command' and 'url'. Keep one.");
  if (!isStdio && block.url === undefined) return issue('command', "it needs a 'command' or a 'url'.");
  for (const key of ['transport', 'type'] as const) {
    if (block[key] === undefined) continue;
    const transport = transportNamed(block[key]);
    if (transport === undefined) return issue(key, `'${key}' must be stdio, http or sse.`);
    if ((transport === 'stdio') !== isStdio)
      return issue(key, `${transport} needs a '${isStdio ? 'url' : 'command'}'.`);
    if (transport !== transportOf(block)) return issue(key, "'transport' and 'type' disagree. Keep one.");
  }
  if (block.url === undefined) {
    const texts = [block.command, block.cwd, ...(block.args ?? []), ...Object.entries(block.env ?? {}).flat()];
    if (texts.some((text) => text?.includes('\0'))) return issue('command', 'a command cannot take a NUL character.');
    return block.seed !== undefined && block.cwd === undefined
      ? issue('seed', "'seed' needs a 'cwd' to be copied to.")
      : [];
  }
  if (!isHttpUrl(block.url)) return issue('url', "'url' must start with http:// or https://, and be a valid URL.");
  if (/[^ -~]/.test(block.auth_token ?? '')) return issue('auth_token', "'auth_token' must be one line of ASCII.");
  if ([block.auth_token, block.oauth, hasAuthorization(block)].filter(Boolean).length > 1) {
    return issue('auth_token', "keep one of 'auth_token', 'oauth' and an Authorization header.");
  }
  return [...oauthIssues(block), ...headerIssues(block.headers ?? {})];
}

function oauthIssues({ oauth, scope }: ServerBlock): Issue[] {
  const issue = (key: string, message: string): Issue[] => [{ path: ['oauth', key], message }];
  if (!oauth) return [];
  if (oauth.flow !== 'authorization_code') {
    if (oauth.per) return issue('per', "'oauth.per' needs 'flow: authorization_code'.");
    const missing = (['client_id', 'client_secret'] as const).find((key) => oauth[key] === undefined);
    if (!missing) return [];
    return issue(missing, `'oauth.${missing}' is required. For a sign-in by a person, add 'flow: authorization_code'.`);
  }
  if (oauth.client_secret && !oauth.client_id) return issue('client_id', "'oauth.client_secret' needs a 'client_id'.");
  if (oauth.per !== 'user' || (scope !== 'shared' && scope !== 'caller')) return [];
  const message = `with scope '${scope}', others would share one user's sign-in. Set scope to user, thread or run.`;
  return [{ path: ['scope'], message }];
}

/** An empty value, as from a variable with an empty default, counts as unset. */
export function signInOf({ oauth, url }: ServerBlock): SignIn | undefined {
  if (oauth?.flow !== 'authorization_code' || url === undefined) return undefined;
  const [client_id, client_secret, scope] = [oauth.client_id, oauth.client_secret, oauth.scope].map(
    (value) => value || undefined,
  );
  return { per: oauth.per ?? 'service', client_id, client_secret, scope };
}

export function headerIssues(headers: Record<string, string>): Issue[] {
  return Object.entries(headers)
    .filter(([name, value]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~\u00a0-\u00ff]/.test(value))
    .map(([name]) => ({
      path: ['headers', name],
      message: `the header '${name}' holds a character that HTTP forbids.`,
    }));
}

export function hasAuthorization({ headers }: Pick<ServerBlock, 'headers'>): boolean {
  return Object.keys(headers ?? {}).some((name) => name.toLowerCase() === 'authorization');
}

/** Expects a block with no `launchIssues`. Relative paths start at `baseDir`. */
export function launchOf(block: ServerBlock, baseDir: string, variables: Variables): Launch {
  const transport = transportOf(block);
  if (transport !== 'stdio') {
    const { client_id = '', client_secret = '', scope } = block.oauth ?? {};
    const oauth = block.oauth &&
      !signInOf(block) && { client_id, client_secret, ...(scope !== undefined && { scope }) };
    return { transport, ...addressOf(block), ...(oauth && { oauth }) };
  }
  const { command = '', args = [], env, cwd = '.', seed } = block;
  return {
    transport,
    command: /[\\/]/.test(command) ? resolve(baseDir, command) : command,
    args,
    env: { ...baseEnvironment(variables), ...env },
    cwd: resolve(baseDir, cwd),
    ...(seed !== undefined && { seed: resolve(baseDir, seed) }),
  };
}

function transportNamed(spelling: string): Launch['transport'] | undefined {
  return TRANSPORTS.get(spelling.toLowerCase().replace(/[^a-z]/g, ''));
}

function transportOf({ transport, type, command }: ServerBlock): Launch['transport'] {
  return transportNamed(transport ?? type ?? '') ?? (command === undefined ? 'auto' : 'stdio');
}

/** `fetch` rejects a URL with a password, so the password moves to a header. */
function addressOf(block: ServerBlock): { url: string; headers: Record<string, string> } {
  const url = new URL(block.url ?? '');
  const headers = { ...block.headers };
  if (block.auth_token) headers.Authorization = `Bearer ${block.auth_token.replace(/^bearer\s+/i, '')}`;
  if ((url.username || url.password) && !hasAuthorization({ headers })) {
    headers.Authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
  }
  url.username = url.password = '';
  return { url: url.href, headers };
}

function baseEnvironment(variables: Variables): Record<string, string> {
  const env: Record<string, string> = {};
  for (const name of INHERITED) {
    const value = variables.text(name);
    // A proxy or registry address with a password in it is one of the service's secrets.
    if (value !== undefined && !/:[^/]*@|\/\/[^/]*@/.test(value)) env[name] = value;
  }
  // Under a version manager or a service unit, the Node that runs this service is often not on PATH.
  const folders = [variables.text('PATH') ?? [], dirname(process.execPath), packageBinDirs()];
  return { ...env, PATH: folders.flat().join(delimiter) };
}
