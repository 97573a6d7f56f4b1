import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Starts the service of the built release in `root` as a process, and kills it when the test ends. */
export async function startRelease(root: string, { dir, env }: { dir: string; env: Record<string, string> }) {
  const child = spawn(process.execPath, [join(root, 'dist/main.js'), 'serve'], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const stop = async (signal: NodeJS.Signals) => {
    child.kill(signal);
    await exited;
  };
  onTestFinished(() => stop('SIGKILL'));

  let log = '';
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec((log += chunk))?.[1];
      if (address) resolve(address);
    });
    void exited.then(() => reject(new Error(`The release did not start:\n${log}`)));
  });
  return { url, stop };
}
