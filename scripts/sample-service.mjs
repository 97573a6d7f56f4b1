import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url));

/** Serves the packaged samples on loopback, with no keys and no data, while `use(url, logLines)` runs. */
export async function withSampleService(env, use) {
  const cwd = await mkdtemp(join(tmpdir(), 'agent-runner-'));
  const service = spawn(process.execPath, [MAIN, 'serve'], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(service, 'close');
  const logLines = [];
  try {
    const url = await new Promise((resolve, reject) => {
      createInterface(service.stdout).on('line', (line) => {
        logLines.push(line);
        const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
      service.on('close', () => reject(new Error(`The service did not start:\n${logLines.join('\n')}`)));
    });
    return await use(url, logLines);
  } finally {
    service.kill();
    await closed;
    await rm(cwd, { recursive: true, force: true });
  }
}
