// Reads a server block as other MCP clients write it. A block that is valid as ours is only warned about, because a new
// reading would change what it does. One that can only be another client's is translated whole.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { LONGEST_TIMER_SECONDS } from '../../lib/timers.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { Variables } from '../env/variables.js';
import type { Issue } from '../files/document.js';
import type { ToolFilter } from './definition.js';
import type { Origin } from './entry.js';

/** Returns our spelling of a key's value, or undefined if the value is not of the type that the client requires. */
type Translate = (value: unknown, variables: Variables) => JsonObject | undefined;

const reference = (name: unknown): string => `\${${scalarText(name)}}`;
const rename =
  (key: string): Translate =>
  (value) => ({ [key]: value });
const toolList =
  (key: keyof ToolFilter): Translate =>
  (value) =>
    Array.isArray(value) ? { toolFilter: { [key]: value.map(scalarText) } } : undefined;
const seconds = (ms: unknown): unknown => (Number(scalarText(ms)) > 0 ? Number(scalarText(ms)) / 1000 : ms);

const LIST_TOOLS = `List the tools that an agent may use in its 'tools', each as "server/tool".`;
const EXCLUDE_TOOLS = `These tools are still offered. ${LIST_TOOLS}`;
const LIST_ENV = "List the server's variables under 'env', each as NAME: ${NAME}.";
const APPROVE = "A call waits only if it matches the agent's 'approval'.";

/** Other clients' keys, each with what to write instead, and with its translation if it has one. */
const KEYS: Record<string, [advice: string, translate?: Translate]> = {
  // Codex
  bearer_token: ["Write 'auth_token'.", rename('auth_token')],
  bearer_token_env_var: ['Write auth_token: ${NAME}.', (name) => ({ auth_token: reference(name) })],
  http_headers: ["Write 'headers'.", rename('headers')],
  env_http_headers: [
    "Write them under 'headers', each as Name: ${NAME}.",
    (names) => (isJsonObject(names) ? { headers: mapValues(names, reference) } : undefined),
  ],
  env_vars: [LIST_ENV, forwardedVariables],
  startup_timeout_sec: ["Write 'timeout'.", rename('timeout')],
  startup_timeout_ms: ["Write 'timeout', in seconds.", (ms) => ({ timeout: seconds(ms) })],
  tool_timeout_sec: ["Write 'call_timeout_seconds'.", rename('call_timeout_seconds')],
  enabled_tools: [LIST_TOOLS, toolList('include')],
  disabled_tools: [EXCLUDE_TOOLS, toolList('exclude')],
  // Gemini CLI
  includeTools: [LIST_TOOLS, toolList('include')],
  excludeTools: [EXCLUDE_TOOLS, toolList('exclude')],
  trust: [APPROVE],
  // Cline, Roo Code, Kiro and Windsurf
  disabledTools: [EXCLUDE_TOOLS, toolList('exclude')],
  allowedTools: [LIST_TOOLS],
  autoApprove: [APPROVE],
  alwaysAllow: [APPROVE],
  transportType: ["Write 'transport'.", rename('transport')],
  // opencode, Goose, Cherry Studio and Continue
  environment: ["Write 'env'.", rename('env')],
  envs: ["Write 'env'.", rename('env')],
  cmd: ["Write 'command'.", rename('command')],
  uri: ["Write 'url'.", rename('url')],
  baseUrl: ["Write 'url'.", (url) => (url === '' ? {} : { url })],
  isActive: ["Write 'enabled'.", rename('enabled')],
  connectionTimeout: ["Write 'timeout', in seconds.", (ms) => ({ timeout: seconds(ms) })],
  requestOptions: ["Write its headers under 'headers'.", (options) => (isJsonObject(options) ? options : undefined)],
  // VS Code, Cursor, Copilot and Claude Code
  envFile: [LIST_ENV],
  tools: [LIST_TOOLS, toolList('include')],
  headersHelper: ["Write the headers under 'headers', with ${NAME} for a secret."],
};

export function adviceForKey(key: string): string | undefined {
  return Object.hasOwn(KEYS, key) ? KEYS[key]?.[0] : undefined;
}

/** Returns the block in our spelling. Keys that have none are left in it. */
export function readBlock(
  raw: JsonObject,
  origin: Origin,
  variables: Variables,
): { block: JsonObject; toolFilter?: ToolFilter } {
  const addresses = ['url', 'serverUrl', 'httpUrl'].filter((key) => (raw[key] ?? undefined) !== undefined);
  const { serverUrl, httpUrl, ...rest } = raw;
  const given = addresses.length > 0 ? { ...rest, url: rest.url ?? serverUrl ?? httpUrl } : rest;
  for (const key of addresses.slice(1)) {
    origin.warn({ path: [key], message: `ignored '${key}', because it also has '${addresses[0]}'. Keep one.` });
  }
  const isForeign = origin.isForeign || hasForeignShape(given);
  const { toolFilter, ...translated } = isForeign ? translate(given, variables) : { ...given, toolFilter: undefined };
  const block = mapTexts(withUsableLaunch(translated, origin.baseDir), (text) =>
    // Continue writes `${{ secrets.NAME }}`, and opencode `{env:NAME}`.
    (isForeign ? text.replace(/(?<!\$)\{env:(\w+)\}/g, '$${$1}') : text).replace(
      /(?<!\$)\$\{(?:\{ *(?:secrets|env)\.(\w+) *\}|env\.(\w+))\}/g,
      '$${$1$2}',
    ),
  ) as JsonObject;
  for (const issue of warningsAbout(block, variables)) origin.warn(issue);
  return { block, toolFilter: toolFilter as ToolFilter | undefined };
}

/** Each of these makes a block invalid as ours. */
function hasForeignShape({ command, url, transport, timeout, env, oauth }: JsonObject): boolean {
  return (
    (command ?? url ?? undefined) === undefined ||
    [command, transport, timeout].some((value) => isJsonObject(value) || Array.isArray(value)) ||
    Number(scalarText(timeout)) > LONGEST_TIMER_SECONDS ||
    Array.isArray(env) ||
    scalarText(oauth) === 'false' ||
    (isJsonObject(oauth) && !('client_id' in oauth) && !('flow' in oauth))
  );
}

function translate(given: JsonObject, variables: Variables): JsonObject {
  const block: JsonObject = {};
  const add = (part: JsonObject): void => {
    for (const [key, value] of Object.entries(part)) {
      const before = block[key];
      block[key] = isJsonObject(before) && isJsonObject(value) ? { ...before, ...value } : value;
    }
  };
  const { transport, ...rest } = given;
  for (const [key, value] of Object.entries(isJsonObject(transport) ? { ...rest, ...transport } : given)) {
    const translation = Object.hasOwn(KEYS, key) ? KEYS[key]?.[1]?.(value, variables) : undefined;
    if (value !== null) add(translation ?? reshape(key, value) ?? { [key]: value });
  }
  // opencode has the first arguments in `command`.
  if (!Array.isArray(block.command)) return block;
  const [command, ...args] = block.command as unknown[];
  return { ...block, command, args: args.concat(block.args ?? []) };
}

/** Converts a value of one of our own keys from another client's type or unit. */
function reshape(key: string, value: unknown): JsonObject | undefined {
  if (key === 'timeout' && Number(scalarText(value)) >= 1000) return { timeout: seconds(value) };
  if (key === 'oauth' && scalarText(value) === 'false') return {};
  if (key === 'env' && Array.isArray(value)) {
    const pairs = value.map((entry) => /^(\w+)(?:=(.*))?$/s.exec(scalarText(entry)));
    if (pairs.includes(null)) return undefined;
    return { env: Object.fromEntries(pairs.map((pair) => [pair?.[1], pair?.[2] ?? reference(pair?.[1])])) };
  }
  if (!isJsonObject(value)) return undefined;
  // Zed has the whole launch under `command`.
  if (key === 'command' && 'path' in value) {
    const { path, ...launch } = value;
    return { ...launch, command: path };
  }
  if (key === 'timeout') {
    const { startup = null, execution = null, ...others } = mapValues(value, seconds);
    const unknown = Object.entries(others).map(([name, each]) => [`timeout.${name}`, each] as const);
    return { timeout: startup, call_timeout_seconds: execution, ...Object.fromEntries(unknown) };
  }
  if (key !== 'oauth') return undefined;
  if (Object.keys(value).length === 0 || scalarText(value.enabled) === 'false') return {};
  const { clientId, clientSecret, scopes, enabled: _, ...others } = value;
  if (clientId === undefined) return undefined;
  const scope = Array.isArray(scopes) ? scopes.join(' ') : null;
  return { oauth: { client_id: clientId, client_secret: clientSecret ?? null, scope, ...others } };
}

/** Codex passes on those of the variables that are set. */
function forwardedVariables(list: unknown, variables: Variables): JsonObject | undefined {
  if (!Array.isArray(list)) return undefined;
  const names = list.map((entry: unknown) => scalarText(isJsonObject(entry) ? entry.name : entry));
  return {
    env: Object.fromEntries(names.filter((name) => variables.text(name)).map((name) => [name, reference(name)])),
  };
}

/** `$NAME`, `{env:NAME}` and `%NAME%`. The bounds leave out the middle of a password, and percent-encoding. */
const FOREIGN_VARIABLE = /(?<![\w$])\$([A-Za-z_]\w*)|(?<!\$)\{env:(\w+)\}|%([A-Z_]{3}\w*)%/g;
const HOME = /^~(?=$|[\\/])/;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;

/** Fixes a program, folder or host that cannot exist as it is written, because another client would expand it. */
function withUsableLaunch(block: JsonObject, baseDir: string): JsonObject {
  const exists = (path: string): boolean => existsSync(resolve(baseDir, path.replace(HOME, homedir())));
  const expanded = (text: string): string =>
    text.includes('${') || existsSync(resolve(baseDir, text))
      ? text
      : text.replace(HOME, '${userHome}').replace(FOREIGN_VARIABLE, '$${$1$2$3}');
  const { command, args, cwd, url, seed } = block;
  if (typeof url === 'string') {
    const [, start = '', host = '', path = ''] = /^(\w+:\/\/(?:[^/]*@)?)?([^/?#]*)(.*)$/s.exec(url) ?? [];
    return { ...block, url: start + host.replace(FOREIGN_VARIABLE, '$${$1$2$3}') + path };
  }
  if (typeof command !== 'string') return block;

  // Cursor allows a whole command line. Only the file system can tell that from a path with a space in it.
  const [program = '', ...words] = (command.match(WORD) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
  );
  const isPlainLine = !args && /^[\w.-]+ [^"'\\]+$/.test(command);
  const isLine = program !== command && !exists(command) && (/^[\w.-]+$/.test(program) || exists(program));
  return {
    ...block,
    command: expanded(isPlainLine || isLine ? program : command),
    ...((isPlainLine || isLine) && {
      args: Array.isArray(args) ? [...words, ...(args as unknown[])] : args || words,
    }),
    // A seed creates its folder, whatever that is called.
    ...(typeof cwd === 'string' && !seed && { cwd: expanded(cwd) }),
  };
}

/** Finds what is valid, but probably does not mean here what its author meant. */
function warningsAbout(block: JsonObject, variables: Variables): Issue[] {
  const issues: Issue[] = [];
  const timeout = Number(scalarText(block.timeout));
  if (timeout >= 1000) {
    const message = `'timeout' is in seconds, so this is ${timeout} s. If you meant milliseconds, write ${timeout / 1000}. The limit for a call is 'call_timeout_seconds'.`;
    issues.push({ path: ['timeout'], message });
  }

  const isRemote = block.url !== undefined;
  for (const key of isRemote ? ['args', 'env', 'cwd', 'seed'] : ['headers', 'auth_token', 'oauth']) {
    if (Object.keys(block[key] ?? {}).length === 0) continue;
    const advice = isRemote ? "Send a credential in 'headers' or 'auth_token'." : "Pass a credential in 'env'.";
    const message = `ignored '${key}', which only a server with a '${isRemote ? 'command' : 'url'}' takes. ${advice}`;
    issues.push({ path: [key], message });
  }

  const { args, env, cwd, url, headers, auth_token, oauth } = block;
  // A shell expands its own script.
  const isScript = Array.isArray(args) && args.some((arg) => /^(?:-l?c|\/c|-command)$/i.test(scalarText(arg)));
  mapTexts({ args: isScript ? [] : args, env, cwd, url, headers, auth_token, oauth }, (text, path) => {
    const literal = (written: string, advice: string): number =>
      issues.push({ path, message: `${written} is passed on as it is written. ${advice}` });
    for (const [written, ...names] of text.matchAll(FOREIGN_VARIABLE)) {
      const name = names.find(Boolean) ?? '';
      const isLikely = !written.startsWith('$') || /^[A-Z][A-Z\d_]+$/.test(name) || variables.text(name);
      if (isLikely) literal(written, `For the variable, write ${reference(name)}.`);
    }
    if (/\{file:[^}]+\}/.test(text)) literal('{file:...}', 'Put the value in a variable, and write ${NAME}.');
    if (/(?:^|=)~(?:$|[\\/])/.test(text)) literal('~', 'For the home folder, write ${userHome}.');
    return text;
  });
  return issues;
}

/** YAML's scalars are text, and JSON's are not. */
function scalarText(value: unknown): string {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : '';
}

function mapTexts(
  value: unknown,
  change: (text: string, path: Issue['path']) => string,
  path: Issue['path'] = [],
): unknown {
  if (typeof value === 'string') return change(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...path, index]));
  return isJsonObject(value) ? mapValues(value, (item, key) => mapTexts(item, change, [...path, key])) : value;
}

function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
