import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFailed, onTestFinished } from 'vitest';
import { bundledMain } from './bundles.js';
import { type Files, ROOT, workspace } from './workspace.js';

export const MAIN = join(ROOT, 'dist/main.js');

export interface ServiceOptions {
  /** Relative to the working directory, so an agent is `agents/<name>.json`. */
  files?: Files;
  /** The working directory of an earlier service, to start again on its files and data. */
  dir?: string;
  env?: Record<string, string>;
}

export type Service = Awaited<ReturnType<typeof startService>>;

/** Starts the real service from `src/` in this process, on a free port, and closes it when the test ends. */
export async function startService({ files, dir = workspace(files), env = {} }: ServiceOptions = {}) {
  const { createServer } = await import('../../src/app/server.js');
  const log = captureLog();
  const server = await createServer({ cwd: dir, env: serviceEnv(dir, env), logTo: log });
  onTestFinished(() => server.close());
  const url = await server.listen();

  /** Shuts down gracefully, as SIGTERM does. */
  async function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<unknown> {
    if (signal !== 'SIGTERM') throw new Error(`${signal} needs a real process: use spawnService or spawnBank.`);
    return server.close();
  }

  return { url, dir, stop, log: log.read, ...httpClient(url) };
}

/**
 * Returns the program to start as a process. In `npm test` and the slow suite it is a bundle of the source, which starts
 * in half the time. The other suites, which repeat the crash tests on PostgreSQL, start `dist/`.
 */
export async function mainProgram() {
  return (process.env.TEST_SUITE ?? 'slow') === 'slow' ? bundledMain() : MAIN;
}

/**
 * Starts the service as a process, and stops it when the test ends. This is many times slower than `startService`, so
 * use it only to test the process itself: kills, signals, resource limits and its output.
 */
export async function spawnService({ files, dir = workspace(files), env = {} }: ServiceOptions = {}, main?: string) {
  const child = spawn(process.execPath, [main ?? (await mainProgram()), 'serve'], {
    cwd: dir,
    env: serviceEnv(dir, env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');

  /** Sends the signal and returns the exit code. */
  async function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    await exited;
    return child.exitCode;
  }
  onTestFinished(async () => {
    await stop();
  });

  const log = captureLog();
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', log.write);
    child.stdout.on('data', log.write);
    child.stdout.on('data', function findAddress() {
      const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(log.read())?.[1];
      if (!address) return;
      child.stdout.off('data', findAddress);
      resolve(address);
    });
    child.on('close', (code) => reject(new Error(`The service exited with ${code}:\n${log.read()}`)));
  });

  return { url, dir, child, stop, log: log.read, ...httpClient(url) };
}

/** The service sees no variable of this shell but PATH, so it cannot reach a real provider with a developer's key. */
function serviceEnv(dir: string, env: Record<string, string>) {
  return { PATH: process.env.PATH, HOME: dir, PORT: '0', SHUTDOWN_GRACE_SECONDS: '1', ...env };
}

/** Collects a service's log, and prints its end if the test fails. */
function captureLog() {
  let text = '';
  onTestFailed(() => console.error(`The end of the service's log:\n${text.slice(-4000)}`));
  return { write: (chunk: string) => void (text += chunk), read: () => text };
}

function httpClient(url: string) {
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      ...(body !== undefined && { body: typeof body === 'string' ? body : JSON.stringify(body) }),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: (isJson ? JSON.parse(text) : undefined) as any,
    };
  }

  return {
    request,
    get: (path: string, headers?: Record<string, string>) => request('GET', path, undefined, headers),
    post: (path: string, body?: unknown, headers?: Record<string, string>) => request('POST', path, body, headers),
  };
}
