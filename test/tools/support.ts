import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execFileSync } from 'node:child_process';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { OPEN_CALLER } from '../../src/auth/caller.js';
import type { Launch, ServerDefinition, ServerEntry } from '../../src/config/servers/definition.js';
import type { RunScope, CallOptions, Lease } from '../../src/tools/tool.js';
import { textOf } from '../../src/models/messages.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { mathServer } from '../../src/tools/builtin/math.js';
import { createToolPool } from '../../src/tools/pool/pool.js';
import { ROOT, workspace } from '../support/workspace.js';

export const SECRET = 'sk-canary-0123456789';

type Settings = Partial<ServerDefinition>;

function define(launch: Launch, settings: Settings = {}): ServerDefinition {
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([launch, settings]))
    .digest('hex');
  return {
    name: 'mock',
    launch,
    target: fingerprint,
    fingerprint,
    timeout: 40,
    call_timeout_seconds: 40,
    scope: 'caller',
    max_concurrency: 64,
    idle_timeout_seconds: 300,
    resources: false,
    prompts: false,
    retry: 'read_only',
    ...settings,
  };
}

export function command(
  launch: { command: string; args?: string[]; env?: Record<string, string>; cwd?: string; seed?: string },
  settings?: Settings,
) {
  return define({ transport: 'stdio', args: [], env: {}, cwd: ROOT, ...launch }, settings);
}

export function remote(url: string, launch: object = {}, settings?: Settings) {
  return define({ transport: 'http', url, headers: {}, ...launch }, settings);
}

/** Defines the mock as a child process, and reads what its processes have logged. */
export function stdioMock(
  { program = 'mock-stdio.mjs', ...options }: Record<string, unknown> = {},
  settings?: Settings,
  env: Record<string, string> = {},
) {
  const file = join(workspace(), 'diary');
  const args = [join(ROOT, 'test/tools/servers', program as string), JSON.stringify({ ...options, diary: file })];
  const diary = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);
  const started = () => diary().flatMap((line) => (line.startsWith('start ') ? [Number(line.slice(6))] : []));
  return {
    server: command({ command: process.execPath, args, env }, settings),
    diary,
    started,
    running: () => started().filter(isRunning),
  };
}

/** An orphan that was killed stays a zombie where nothing reaps it, as in many containers. */
function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    const state =
      process.platform === 'linux'
        ? readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]
        : execFileSync('ps', ['-o', 'stat=', '-p', String(pid)]).toString();
    return !state?.startsWith('Z');
  } catch {
    return false;
  }
}

export function entries(...servers: ServerDefinition[]) {
  return new Map<string, ServerEntry>(
    servers.map((definition) => [definition.name, { name: definition.name, written: {}, state: 'ready', definition }]),
  );
}

export function scopeOf({ caller = 'ann', user = '', thread = 't1', run = 'r1' } = {}): RunScope {
  return { caller: { ...OPEN_CALLER, name: caller, ...(user && { user }) }, threadKey: thread, runId: run };
}

export function startPool(options: Partial<Parameters<typeof createToolPool>[0]> = {}) {
  const secrets = new Secrets();
  secrets.add(SECRET);
  const logged: string[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => void logged.push(secrets.redact(line)) });
  const pool = createToolPool({
    local: [mathServer],
    maxProcesses: 32,
    discoverySeconds: 3600,
    version: '1.0.0',
    secrets,
    log,
    ...options,
  });
  onTestFinished(() => pool.close());
  return {
    pool,
    log: () => logged.join(''),
    lease: (server: ServerDefinition | string, scope?: Parameters<typeof scopeOf>[0]) =>
      pool.acquire(server, scopeOf(scope), new AbortController().signal),
    status: (name = 'mock') => pool.status().find((server) => server.name === name)!,
  };
}

export function call(lease: Lease, name: string, args = {}, options: Partial<CallOptions> = {}) {
  // The mocks also answer calls to a few tools that they do not list.
  const tool = lease.tools().find((each) => each.name === name) ?? {
    server: 'mock',
    name,
    description: '',
    inputSchema: {},
    repeatable: false,
  };
  return lease.call(tool, args, { signal: new AbortController().signal, idempotencyKey: randomUUID(), ...options });
}

/** Returns the text of a call that must succeed. */
export async function ask(...args: Parameters<typeof call>) {
  const outcome = await call(...args);
  if (outcome.kind !== 'result' || outcome.isError) throw new Error(`The call failed: ${JSON.stringify(outcome)}`);
  return textOf(outcome.parts);
}

export async function askJson(...args: Parameters<typeof call>) {
  return JSON.parse(await ask(...args));
}

export const names = (lease: Lease) => lease.tools().map((tool) => tool.name);
