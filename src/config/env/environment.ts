import { existsSync } from 'node:fs';
import { BlockList, isIP } from 'node:net';
import { resolve } from 'node:path';
import { isUsableSecret, withoutPrefix } from '../../lib/signatures.js';
import { LONGEST_TIMER_SECONDS } from '../../lib/timers.js';
import type { Secrets } from '../../telemetry/secrets.js';
import type { TracingSettings } from '../../telemetry/trace-provider.js';
import type { Loaded } from '../files/document.js';
import { commitHash, SAMPLES_DIR, VERSION } from '../package-info.js';
import { secretsInSetting, secretsInText } from './credentials.js';
import { parseModel, PROVIDER_VARIABLES } from './models.js';
import { readOtel } from './otel.js';
import { isHttpUrl, parseFlag, type RawVariables, readDotEnv, Variables } from './variables.js';

/** The validated environment variables. `.env.example` describes each one. */
export interface Settings {
  host: string;
  port: number;
  /** An absolute path. */
  agentsDir: string;
  /** True when there is no agents folder, so `agentsDir` points to the packaged samples. */
  servingSamples: boolean;
  /** An absolute path. */
  dataDir: string;
  databaseUrl?: string;
  secretKey?: string;
  mcpEnabled: boolean;
  mcpMaxProcesses: number;
  mcpToolDiscoverySeconds: number;
  adminToken?: string;
  allowAnonymous: boolean;
  allowedHosts: string[];
  corsOrigins: string[];
  /** In Fastify's format: on or off, a number of hops, or a list of addresses. */
  trustProxy: boolean | number | string[];
  publicRateLimitPerMinute: number;
  debug: boolean;
  maxConcurrentRuns: number;
  runRetentionDays: number;
  shutdownGraceSeconds: number;
  serviceName: string;
  adcpVersion: string;
  /** Unset means this server's own bound port on loopback. */
  serviceBaseUrl?: string;
  orchestrator: { timeoutMs: number; concurrency: number; breakerThreshold: number; breakerSeconds: number };
  webhook?: { url: string; secret: string };
  logLevel: string;
  otlp?: TracingSettings;
  /** About variables that are set but ignored. */
  warnings: string[];
  /** This package's version. */
  version: string;
  commitHash: string;
}

export interface EnvironmentOptions {
  cwd?: string;
  /** Replaces `process.env`. */
  env?: RawVariables;
  /** Values that take precedence over `env`, such as command-line flags. */
  overrides?: RawVariables;
  secrets: Secrets;
}

export interface Environment {
  cwd: string;
  variables: Variables;
  secrets: Secrets;
  settings: Settings;
  /** Server blocks that a program has passed to the library, by name. */
  servers?: Readonly<Record<string, unknown>>;
}

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];
const MAX_COUNT = 1_000_000_000;
/** In a variable that the service does not use, a shorter value is more likely an ordinary word than a secret. */
const SHORTEST_UNUSED_SECRET = 12;

/** Reads `.env` and the process environment, and changes neither. Throws for a bad value, naming its variable. */
export function readEnvironment(options: EnvironmentOptions): Environment {
  const environment = readToolEnvironment(options);
  const settings = { ...environment.settings, ...serviceSettings(environment.variables, options.secrets) };
  return { ...environment, settings };
}

/**
 * Reads only what tools and models need. The service's own settings keep their defaults, because inside another program
 * `HOST`, `PORT` and `DATABASE_URL` belong to that program.
 */
export function readToolEnvironment(options: EnvironmentOptions): Environment {
  const { cwd = process.cwd(), env = process.env, overrides = {}, secrets } = options;
  const variables = new Variables([readDotEnv(cwd), env, overrides]);
  registerSecrets(variables, secrets);
  checkModels(variables);
  const agentsDir = resolve(cwd, variables.text('AGENTS_DIR') ?? 'agents');
  const servingSamples = variables.text('AGENTS_DIR') === undefined && !existsSync(agentsDir);
  const settings = {
    ...serviceSettings(new Variables([]), secrets),
    agentsDir: servingSamples ? SAMPLES_DIR : agentsDir,
    servingSamples,
    dataDir: resolve(cwd, variables.text('DATA_DIR') ?? 'data'),
    mcpEnabled: variables.flag('MCP_ENABLED', true),
    mcpMaxProcesses: variables.integer('MCP_MAX_PROCESSES', 32, 1, MAX_COUNT),
    mcpToolDiscoverySeconds: variables.decimal('MCP_TOOL_DISCOVERY_INTERVAL', 3600, 0.1, LONGEST_TIMER_SECONDS),
    version: VERSION,
    commitHash: commitHash(),
  };
  return { cwd, variables, secrets, settings };
}

type ServiceSettings = Omit<
  Settings,
  'agentsDir' | 'servingSamples' | 'dataDir' | `mcp${string}` | 'version' | 'commitHash'
>;

function serviceSettings(variables: Variables, secrets: Secrets): ServiceSettings {
  const warnings: string[] = [];
  return {
    ...accessSettings(variables),
    databaseUrl: databaseUrl(variables),
    secretKey: variables.text('SECRET_KEY'),
    maxConcurrentRuns: variables.integer('MAX_CONCURRENT_RUNS', 1000, 1, MAX_COUNT),
    runRetentionDays: variables.decimal('RUN_RETENTION_DAYS', 0, 0, 36_500),
    shutdownGraceSeconds: variables.decimal('SHUTDOWN_GRACE_SECONDS', 25, 0, 86_400),
    serviceName: variables.text('SERVICE_NAME') ?? 'AdCP Demo Orchestrator',
    adcpVersion: variables.text('ADCP_VERSION') ?? 'adcp-demo-0.1',
    serviceBaseUrl: variables.url('SERVICE_BASE_URL')?.replace(/\/+$/, ''),
    orchestrator: {
      timeoutMs: variables.integer('ORCH_TIMEOUT_MS_DEFAULT', 35_000, 1, 600_000),
      concurrency: variables.integer('ORCH_CONCURRENCY', 8, 1, MAX_COUNT),
      breakerThreshold: variables.integer('CB_FAILURE_THRESHOLD', 3, 1, MAX_COUNT),
      breakerSeconds: variables.decimal('CB_TTL_SECONDS', 60, 0, LONGEST_TIMER_SECONDS),
    },
    webhook: webhook(variables, secrets),
    logLevel: logLevel(variables),
    otlp: readOtel(variables, warnings),
    warnings,
  };
}

function registerSecrets(variables: Variables, secrets: Secrets): void {
  const own = [
    'ADMIN_TOKEN',
    'MCP_AUTH_TOKEN',
    'WEBHOOK_SECRET',
    'PGPASSWORD',
    ...Object.values(PROVIDER_VARIABLES).flatMap(({ keys }) => keys),
  ];
  for (const name of own) secrets.add(variables.text(name) ?? '');
  for (const secret of secretsInText(variables.text('DATABASE_URL') ?? '')) secrets.add(secret);
  for (const [name, value] of variables.entries()) {
    for (const secret of secretsInSetting(name, value)) {
      const isUsed = name.endsWith('_URL') || name.startsWith('OTEL_');
      if ((isUsed || secret.length >= SHORTEST_UNUSED_SECRET) && !secret.includes('${')) secrets.add(secret);
    }
  }
}

function checkModels(variables: Variables): void {
  for (const { address } of Object.values(PROVIDER_VARIABLES)) variables.url(address);
  for (const name of ['DEFAULT_MODEL', 'RANK_MODEL']) {
    const model = variables.text(name);
    if (model === undefined || (name === 'RANK_MODEL' && model === 'builtin')) continue;
    const parsed = parseModel(model);
    if (typeof parsed === 'string') throw new Error(`${name} is not valid. ${parsed}`);
  }
}

type AccessSettings = Pick<
  Settings,
  | 'host'
  | 'port'
  | 'adminToken'
  | 'allowAnonymous'
  | 'allowedHosts'
  | 'corsOrigins'
  | 'trustProxy'
  | 'publicRateLimitPerMinute'
  | 'debug'
>;

function accessSettings(variables: Variables): AccessSettings {
  const host = (variables.text('HOST') ?? '127.0.0.1').replace(/^\[(.*)\]$/, '$1');
  if (!isIP(host) && !/^[\w.-]+$/.test(host)) variables.reject('HOST', 'an IP address or a host name, with no port');
  const adminToken = variables.text('ADMIN_TOKEN');
  if (adminToken && /[^!-~]/.test(adminToken))
    throw new Error('ADMIN_TOKEN must be ASCII with no spaces, to fit in a header.');
  const allowAnonymous = variables.flag('ALLOW_ANONYMOUS', false);
  if (!adminToken && !allowAnonymous && !isLoopback(host)) {
    throw new Error(
      `HOST is ${host}, which other machines can reach, and there is no ADMIN_TOKEN. Set ADMIN_TOKEN, or set ALLOW_ANONYMOUS=1 to let anyone in.`,
    );
  }
  return {
    host,
    port: variables.integer('PORT', 8000, 0, 65_535),
    adminToken,
    allowAnonymous,
    allowedHosts: variables.list('ALLOWED_HOSTS').map((name) => name.toLowerCase()),
    corsOrigins: variables.list('CORS_ORIGINS').map((origin) => {
      if (origin === '*') return origin;
      if (isHttpUrl(origin)) return new URL(origin).origin;
      return /^[a-z-]+:\/\/[^/]+$/.test(origin)
        ? origin
        : variables.reject('CORS_ORIGINS', 'a list of origins such as https://app.example');
    }),
    trustProxy: trustProxy(variables),
    publicRateLimitPerMinute: variables.integer('PUBLIC_RATE_LIMIT_PER_MINUTE', 600, 1, MAX_COUNT),
    // Many libraries also read DEBUG (`DEBUG=express:*`), so an unrecognised value is not an error.
    debug: parseFlag(variables.text('DEBUG') ?? '') ?? false,
  };
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return (
    host.toLowerCase() === 'localhost' || (isIP(host) !== 0 && loopback.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4'))
  );
}

function trustProxy(variables: Variables): Settings['trustProxy'] {
  const text = variables.text('TRUST_PROXY') ?? 'false';
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  const flag = parseFlag(text);
  if (flag !== undefined) return flag;
  const addresses = variables.list('TRUST_PROXY');
  const isRange = (entry: string): boolean => {
    const [, address = '', bits = '1'] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
    return isIP(address) !== 0 && Number(bits) >= 1 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  };
  const valid = addresses.every((entry) => isRange(entry) || ['loopback', 'linklocal', 'uniquelocal'].includes(entry));
  return valid
    ? addresses
    : variables.reject('TRUST_PROXY', 'true, false, a number of hops, or a list of addresses and ranges');
}

function databaseUrl(variables: Variables): string | undefined {
  const url = variables.text('DATABASE_URL');
  if (url === undefined || /^postgres(ql)?:\/\//.test(url)) return url;
  throw new Error('DATABASE_URL must start with postgres://. Leave it unset to use SQLite in DATA_DIR.');
}

function webhook(variables: Variables, secrets: Secrets): Settings['webhook'] {
  const url = variables.url('WEBHOOK_URL');
  const secret = variables.text('WEBHOOK_SECRET');
  if (url === undefined) return undefined;
  if (secret === undefined) throw new Error('WEBHOOK_URL is set, so WEBHOOK_SECRET is needed to sign the webhooks.');
  if (!isUsableSecret(secret)) throw new Error('WEBHOOK_SECRET starts with whsec_, so the rest must be base64.');
  secrets.add(withoutPrefix(secret));
  return { url, secret };
}

/** Returns the secret of an agent's hook, which is redacted from then on. */
export function hookSecret(name: string, { variables, secrets }: Environment): Loaded<string> {
  const secret = variables.text(name);
  if (secret === undefined) {
    return {
      ok: false,
      problem: `Missing ${name} environment variable, so every delivery is refused. Set it, then restart.`,
    };
  }
  secrets.add(withoutPrefix(secret));
  if (isUsableSecret(secret)) return { ok: true, value: secret };
  return { ok: false, problem: `${name} starts with whsec_, so the rest must be base64.` };
}

function logLevel(variables: Variables): string {
  const level = (variables.text('LOG_LEVEL') ?? 'info').toLowerCase().replace('warning', 'warn');
  return LOG_LEVELS.includes(level) ? level : variables.reject('LOG_LEVEL', `one of ${LOG_LEVELS.join(', ')}`);
}
