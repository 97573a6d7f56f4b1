// Starts the processes that a benchmark needs. They inherit no environment variable except PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  closeSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PEERS = ['bare', 'ai-sdk', 'langchain', 'mastra'] as const;
export const AGENT = {
  system_prompt: 'You are a helpful assistant.',
  model: 'openai:gpt-4o-mini',
  tools: ['everything'],
};
const EVERYTHING = {
  command: process.execPath,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'],
};

const PEERS_DIR = join(ROOT, 'bench/peers');
const NO_TELEMETRY = { DO_NOT_TRACK: '1', MASTRA_TELEMETRY_DISABLED: '1', LANGSMITH_TRACING: 'false' };

type Env = Record<string, string>;

/** The command-line options. */
export interface Options {
  /** The path of another built checkout, which `cost`, `idle`, `lists` and `neighbours` measure in the same batch. */
  baseline?: string;
  /** Makes `lists` and `users` use PostgreSQL instead of SQLite. */
  postgres?: boolean;
  /** Shortens the benchmarks that support it, to check that they run. */
  quick?: boolean;
  /** The tool list that `prompt-cache` uses. */
  tools?: string;
  /** The cases that `neighbours` runs. With none, it runs them all. */
  cases?: string[];
}

interface Usage {
  /** The CPU time of all the process's threads, excluding its child processes. */
  cpuMs: number;
  rssMb: number;
  peakMb: number;
  heapMb: number;
  handles: number;
  /** The most CPU time between two turns of the event loop, since `watch`. */
  stallMs: number;
}

export interface Server {
  name: string;
  url: string;
  pid: number;
  dir: string;
  http: Pool;
  /**
   * Returns what the process has used. With `collect`, it first runs a full garbage collection. `watch` starts to
   * measure `stallMs`, and `skipMs` moves the process's clock forward.
   */
  usage(options?: { collect?: boolean; watch?: boolean; skipMs?: number }): Promise<Usage>;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const running = new Set<Server>();
const folders: string[] = [];

export function startModel(delayMs = 0): Promise<Server> {
  return launch('model', [join(ROOT, 'bench/support/fake-model.mjs'), String(delayMs)], folder(), {});
}

/** Starts this checkout's build, with default settings apart from `env`. */
export function startService(model: Pick<Server, 'url'>, dir = agentsFolder(), env: Env = {}): Promise<Server> {
  return launch('agent-runner', [join(ROOT, 'dist/main.js')], dir, serviceEnv(model, env));
}

/** Starts the build in another checkout. */
export function startBaseline(checkout: string, model: Server, dir = agentsFolder(), env: Env = {}): Promise<Server> {
  return launch('baseline', [join(checkout, 'dist/main.js')], dir, serviceEnv(model, env));
}

function serviceEnv(model: Pick<Server, 'url'>, env: Env): Env {
  return { ...NO_TELEMETRY, PORT: '0', OPENAI_BASE_URL: `${model.url}/v1`, ...env };
}

/** Returns the `NODE_OPTIONS` that the container image sets, which hold its heap flags. */
export function imageEnv(): Env {
  const match = /^[^#\n]*\bNODE_OPTIONS=(?:"([^"]+)"|(\S+))/m.exec(readFileSync(join(ROOT, 'Dockerfile'), 'utf8'));
  if (!match) throw new Error('The Dockerfile does not set NODE_OPTIONS.');
  return { NODE_OPTIONS: match[1] ?? match[2]! };
}

/** Returns the configuration of a bulk-server.mjs that has this many tools. */
export function bulkServer(tools: number): object {
  return { command: process.execPath, args: [join(ROOT, 'bench/support/bulk-server.mjs'), String(tools)] };
}

export function startPeer(name: (typeof PEERS)[number], model: Pick<Server, 'url'>, env: Env = {}): Promise<Server> {
  installPeers();
  return launch(name, [join(PEERS_DIR, `${name}.mjs`)], folder(), {
    ...NO_TELEMETRY,
    NODE_ENV: 'production',
    OPENAI_BASE_URL: `${model.url}/v1`,
    OPENAI_API_KEY: 'unused',
    MCP_SERVER: JSON.stringify(EVERYTHING),
    ...env,
  });
}

/** Creates a working directory with the agent `bench` and these files in agents/. Objects are written as JSON. */
export function agentsFolder(files: Record<string, string | object> = {}): string {
  const dir = folder();
  const all = { 'bench.json': AGENT, 'mcp_servers.json': { servers: { everything: EVERYTHING } }, ...files };
  for (const [name, content] of Object.entries<string | object>(all)) {
    const path = join(dir, 'agents', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
  return dir;
}

/** Stops every server, and removes every folder. */
export async function cleanUp(): Promise<void> {
  await Promise.all([...running].map((server) => server.stop()));
  for (const dir of folders.splice(0)) rmSync(dir, { recursive: true, force: true });
}

function folder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'agent-runner-bench-'));
  folders.push(dir);
  return dir;
}

function installPeers(): void {
  const installed = join(PEERS_DIR, 'node_modules/.package-lock.json');
  const wanted = statSync(join(PEERS_DIR, 'package-lock.json'));
  if (existsSync(installed) && statSync(installed).mtimeMs >= wanted.mtimeMs) return;
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: PEERS_DIR,
    stdio: ['ignore', 2, 2],
  });
}

/** The server's log goes to a file, so that the load generator spends no time reading it. */
async function launch(name: string, args: string[], dir: string, env: Env): Promise<Server> {
  const logFile = join(dir, 'output.log');
  const log = openSync(logFile, 'w');
  const child = spawn(process.execPath, ['--import', new URL('probe.mjs', import.meta.url).href, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
    stdio: ['ignore', log, log, 'ipc'],
  });
  closeSync(log);
  const exited = once(child, 'exit');
  const failure = () => new Error(`${name} has exited:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);

  let url: string | undefined;
  while (!(url = /Listening on (http:\/\/[\d.]+:\d+)/.exec(readFileSync(logFile, 'utf8'))?.[1])) {
    if (!child.connected) throw failure();
    await sleep(10);
  }
  const server: Server = {
    name,
    url,
    pid: child.pid!,
    dir,
    http: new Pool(url),
    async usage(options = { collect: false }) {
      if (!child.connected) throw failure();
      child.send(options);
      return (await once(child, 'message'))[0];
    },
    async stop(signal) {
      if (!running.delete(server)) return;
      await server.http.destroy();
      child.kill(signal);
      await exited;
    },
  };
  running.add(server);
  return server;
}
