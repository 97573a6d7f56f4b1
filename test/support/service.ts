import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFailed, onTestFinished } from 'vitest';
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

/** Starts the built service as a real process, with none of this shell's variables, and stops it when the test ends. */
export async function startService({ files, dir = workspace(files), env = {} }: ServiceOptions = {}) {
  const child = spawn(process.execPath, [MAIN, 'serve'], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, PORT: '0', SHUTDOWN_GRACE_SECONDS: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    await exited;
    return child.exitCode;
  };
  onTestFinished(async () => {
    await stop();
  });

  let log = '';
  onTestFailed(() => console.error(`The end of the service's log:\n${log.slice(-4000)}`));
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => (log += chunk));
    child.stdout.on('data', (chunk) => (log += chunk));
    child.stdout.on('data', function findAddress() {
      const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(log)?.[1];
      if (!address) return;
      child.stdout.off('data', findAddress);
      resolve(address);
    });
    child.on('close', (code) => reject(new Error(`The service exited with ${code}:\n${log}`)));
  });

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
    url,
    dir,
    child,
    stop,
    log: () => log,
    request,
    get: (path: string, headers?: Record<string, string>) => request('GET', path, undefined, headers),
    post: (path: string, body?: unknown, headers?: Record<string, string>) => request('POST', path, body, headers),
  };
}
