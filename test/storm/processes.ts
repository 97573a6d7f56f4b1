// The processes that the storm kills: the service's replicas and the tool server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** A program that listens on a port, and can be killed and started again. `url` is set while it is up. */
export function program(args: string[], dir: string, env: object, onCrash: (log: string) => void) {
  let stop = async () => {};
  const self = {
    url: undefined as string | undefined,
    async start() {
      const child = spawn(process.execPath, args, {
        cwd: dir,
        env: { PATH: process.env.PATH, HOME: dir, NODE_COMPILE_CACHE: compileCache(), ...env },
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      const exited = once(child, 'exit');
      let log = '';
      stop = async () => {
        self.url = undefined;
        child.kill('SIGKILL');
        await exited;
      };
      child.on('close', () => child.killed || onCrash(log));
      self.url = await new Promise<string>((resolve, reject) => {
        for (const output of [child.stdout, child.stderr]) {
          output.on('data', (chunk) => {
            log += chunk;
            const address = !self.url && /Listening on (http:\/\/[\d.]+:\d+)/.exec(log)?.[1];
            if (address) resolve(address);
            log = log.slice(-4000);
          });
        }
        child.on('close', () => reject(new Error(`${args[0]} did not start:\n${log}`)));
      });
    },
    kill: () => stop(),
  };
  return self;
}

export type Program = ReturnType<typeof program>;

const compileCache = () => join(process.env.TEST_BUNDLES!, 'compile-cache');

/** Node writes its compile cache at a normal exit, which a killed process never reaches. This writes it earlier. */
export function cacheWriter() {
  const path = join(process.env.TEST_BUNDLES!, 'write-cache.cjs');
  writeFileSync(path, "setInterval(() => require('node:module').flushCompileCache?.(), 1000).unref();");
  return path;
}

export async function bundledLedgerServer() {
  const outfile = join(process.env.TEST_BUNDLES!, 'ledger-server.mjs');
  const entryPoints = [fileURLToPath(new URL('ledger-server.mjs', import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}

export interface Entry {
  tool: string;
  args: { item: string; amount: number };
  call_id: string;
}

/** Names an effect. The amount is left out, so that a call and its edited form count as the same effect. */
export const effectOf = (tool: string, args: { item: string }) => `${tool} ${args.item}`;

/** Follows the file that the tool server writes. */
export function openLedger(path: string, server: Program) {
  const file = openSync(path, 'a+');
  const buffer = Buffer.alloc(1 << 16);
  const effects = new Map<string, Entry[]>();
  const answered = new Set<string>();
  let position = 0;

  function read() {
    for (;;) {
      const text = buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, position));
      const lines = text.split('\n').slice(0, -1);
      if (lines.length === 0) return { effects, answered };
      for (const line of lines) {
        position += line.length + 1;
        const { type, ...entry } = JSON.parse(line);
        const effect = effectOf(entry.tool, entry.args);
        if (type === 'answer') answered.add(effect);
        else effects.set(effect, [...(effects.get(effect) ?? []), entry]);
      }
    }
  }

  /** Like `read`, but first waits for the calls that are on their way. A server that is down has none. */
  async function readSettled() {
    while (server.url) {
      const reply = await fetch(`${server.url}/settle`).catch(() => sleep(20));
      if (reply) break;
    }
    return read();
  }

  return { read, readSettled, close: () => closeSync(file) };
}
