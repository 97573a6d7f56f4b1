import { createHash } from 'node:crypto';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { IN_PROCESS_SERVERS, SUBAGENT_SERVER } from '../../tools/tool.js';
import { secretsInArguments, secretsInSetting, secretsInText } from '../env/credentials.js';
import type { Environment } from '../env/environment.js';
import { expand } from '../env/variables.js';
import { type Document, invalid, type Issue } from '../files/document.js';
import { ServerBlock } from '../files/schemas.js';
import { coerce, schemaIssues } from '../files/validate.js';
import { ANY_USER_MARK, type Launch, type ServerDefinition, type ServerEntry, USER_MARKS } from './definition.js';
import { launchIssues, launchOf, signInOf } from './launch.js';
import { adviceForKey, readBlock } from './other-clients.js';

export const RESERVED_SERVERS: readonly string[] = [...IN_PROCESS_SERVERS, SUBAGENT_SERVER];

/** Where a block was written. */
export interface Origin extends Pick<Document, 'describe'> {
  /** Where its relative paths start. */
  baseDir: string;
  /** Set if the file's format or layout is another client's, so that its blocks are too. */
  isForeign?: boolean;
  warn(issue: Issue): void;
}

/** Turns one block into a server entry, which is either ready or says why not. Also registers the block's secrets. */
export function defineServer(name: string, raw: unknown, origin: Origin, environment: Environment): ServerEntry {
  const { block: read, toolFilter } = readBlock(isJsonObject(raw) ? raw : {}, origin, environment.variables);
  const written = coerce(ServerBlock, read) as JsonObject;
  const broken = (issues: Issue[]): ServerEntry => ({
    name,
    written,
    state: 'broken',
    problem: invalid(origin, issues).problem,
  });
  const unusable =
    nameProblem(name) ?? (isJsonObject(raw) ? undefined : "it must be an object with a 'command' or a 'url'.");
  if (unusable) return broken([{ path: [], message: unusable }]);

  // Other clients' keys are dropped first, so that variables used only in them are not required.
  const supported = Object.entries(written).filter(([key]) => Object.hasOwn(ServerBlock.properties, key));
  const userNames = new Set<string>();
  const expansion = expand(Object.fromEntries(supported), environment, (name, [key]) => {
    if (key !== 'headers' && key !== 'env' && key !== 'args') return undefined;
    userNames.add(name);
    return USER_MARKS[name];
  });
  const block = coerce(ServerBlock, expansion.value) as ServerBlock;
  for (const { path, message, unknownKey } of schemaIssues(ServerBlock, written)) {
    if (!unknownKey || path.length > 1) continue;
    const advice = adviceForKey(String(path[0]));
    const ignored = advice ? `key '${path[0]}'. ${advice}` : message.replace(/ The keys are .*/, '');
    origin.warn({ path, message: `ignored the ${ignored}` });
  }

  const issues = [...expansion.issues, ...schemaIssues(ServerBlock, block)];
  const secrets = [...expansion.secrets, ...(issues.length === 0 ? secretsOf(block) : [])].filter(
    (secret) => !secret.includes('${'),
  );
  for (const secret of secrets) environment.secrets.add(secret);

  if (block.enabled === false || block.disabled === true) {
    return {
      name,
      written,
      state: 'disabled',
      problem: origin.describe({ path: [], message: 'it is disabled. Enable it there.' }),
    };
  }
  issues.push(...(issues.length === 0 ? [...launchIssues(block), ...scopeIssues(block, userNames)] : []));
  for (const issue of issues.length === 0 ? shellWarnings(block) : []) origin.warn(issue);
  // A value that still has a placeholder cannot be checked until its variable is set.
  const { missingVars } = expansion;
  const certain = issues.filter(
    (issue) => expansion.issues.includes(issue) || !dependsOnMissingVariable(block, issue, missingVars),
  );
  if (certain.length > 0) return broken(certain);
  const signIn = signInOf(block);
  // Replicas share no folder in which a key could be made.
  if (signIn && environment.settings.databaseUrl && !environment.settings.secretKey) missingVars.push('SECRET_KEY');
  if (missingVars.length > 0) return { name, written, state: 'missing_credentials', missingVars };
  const launch = launchOf(block, origin.baseDir, environment.variables);
  if (launch.transport !== 'stdio')
    secretsOf({ headers: launch.headers }).forEach((secret) => environment.secrets.add(secret));
  const ignoredInTarget = [...secrets, environment.settings.dataDir];
  return {
    name,
    written,
    state: 'ready',
    definition: definitionOf(
      name,
      { ...block, toolFilter, signIn, ...((userNames.size > 0 || signIn?.per === 'user') && { namesUser: true }) },
      launch,
      ignoredInTarget,
    ),
  };
}

function nameProblem(name: string): string | undefined {
  if (RESERVED_SERVERS.includes(name)) return `the name is reserved for in-process tools. Rename the server.`;
  return /^[^/*\p{Cc}]+$/u.test(name)
    ? undefined
    : 'a name cannot hold / or *, which tool patterns use. Rename the server.';
}

/** A connection that carries one user's id must serve nobody else. */
function scopeIssues({ scope }: ServerBlock, userNames: ReadonlySet<string>): Issue[] {
  const name = userNames.has('user.id') ? 'user.id' : [...userNames][0];
  if (!name || !(scope === 'shared' || (scope === 'caller' && name === 'user.id'))) return [];
  const message = `with scope '${scope}', others would share a connection that was opened for one \${${name}}. Set scope to user, thread or run.`;
  return [{ path: ['scope'], message }];
}

function shellWarnings({ command = '', args = [] }: ServerBlock): Issue[] {
  if (!/(^|[\\/])((ba|da|z)?sh|cmd|pwsh|powershell)(\.exe)?$/i.test(command)) return [];
  const script = args.findIndex((arg) => /^(-[a-z]*c|\/c|-command)$/i.test(arg)) + 1;
  if (script === 0 || !args[script]?.includes(USER_MARKS['user.id'])) return [];
  const message = "a shell reads this argument as code, and a user's id may hold |. Pass ${user.id} in env instead.";
  return [{ path: ['args', script], message }];
}

function dependsOnMissingVariable(block: ServerBlock, { path }: Issue, missingVars: readonly string[]): boolean {
  const value = (block as JsonObject)[path[0] ?? ''];
  return typeof value === 'string' && value.includes('${') && missingVars.some((name) => value.includes(name));
}

function secretsOf({ args = [], env, url = '', headers, auth_token, oauth }: ServerBlock): string[] {
  const named = [...Object.entries({ ...env, ...headers }), ['token', auth_token], ['secret', oauth?.client_secret]];
  return [
    ...named.flatMap(([name = '', value]) => (value ? secretsInSetting(name, value) : [])),
    ...secretsInArguments(args),
    ...secretsInText(url),
  ].flatMap(withoutUser);
}

/** The user is no secret, but a long text beside it may be, as in `Bearer <key>:${user.id}`. */
function withoutUser(secret: string): string[] {
  if (!ANY_USER_MARK.test(secret)) return [secret];
  return secret
    .split(ANY_USER_MARK)
    .map((part) => part.replace(/^[\s.:/|]+|[\s.:/|]+$/g, ''))
    .filter((part) => part.length >= 12);
}

/** `ignoredInTarget` is text, such as a credential, that can change without making this a different server. */
function definitionOf(
  name: string,
  block: ServerBlock & Pick<ServerDefinition, 'toolFilter' | 'namesUser' | 'signIn'>,
  launch: Launch,
  ignoredInTarget: readonly string[],
): ServerDefinition {
  const settings = {
    name,
    launch,
    timeout: block.timeout ?? 30,
    call_timeout_seconds: block.call_timeout_seconds ?? 30,
    scope: block.scope ?? (block.namesUser ? 'user' : 'caller'),
    ...(block.scope === undefined && { scopeIsDefault: true as const }),
    ...(block.namesUser && { namesUser: block.namesUser }),
    ...(block.signIn && { signIn: block.signIn }),
    max_concurrency: block.max_concurrency ?? 64,
    rate_limit_per_minute: block.rate_limit_per_minute,
    idle_timeout_seconds: block.idle_timeout_seconds ?? 300,
    resources: block.resources ?? false,
    prompts: block.prompts ?? false,
    ...(block.elicitation && { elicitation: true as const }),
    retry: block.retry ?? 'read_only',
    ...(block.toolFilter && { toolFilter: block.toolFilter }),
  };
  const longestFirst = ignoredInTarget.filter(Boolean).sort((a, b) => b.length - a.length);
  // Waiting runs store this digest, so changing how it is computed would make them all fail.
  const location = [block.url, block.command, block.cwd, ...(block.args ?? []), ...addressesIn(block.env)].map(
    (text = '') => longestFirst.reduce((rest, part) => rest.replaceAll(part, ''), text),
  );
  return { ...settings, target: digest(location), fingerprint: digest(settings) };
}

/** Picks the variables that tell a stdio server what to act on, such as a database URL. */
function addressesIn(env: Record<string, string> = {}): string[] {
  return Object.entries(env)
    .filter(([name]) => /(^|_)(url|uri|dsn|endpoint|host|port|region|database|db|dir|root|file)$|_path$/i.test(name))
    .map(([name, value]) => `${name}=${value}`)
    .sort();
}

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
