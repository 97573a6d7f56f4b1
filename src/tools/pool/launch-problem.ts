import { existsSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import which from 'which';
import type { Launch, ServerDefinition } from '../../config/servers/definition.js';

/** Readiness is read on many requests, and a search of PATH is many system calls. */
const FRESH_MS = 1000;

const checked = new WeakMap<Launch, { at: number; problem: string | undefined }>();

/** Says why a stdio server cannot start, if the file system shows that. */
export function launchProblem({ launch }: ServerDefinition): string | undefined {
  if (launch.transport !== 'stdio') return undefined;
  let last = checked.get(launch);
  if (!last || performance.now() - last.at > FRESH_MS) {
    last = { at: performance.now(), problem: check(launch) };
    checked.set(launch, last);
  }
  return last.problem;
}

function check({ command, cwd, seed, env }: Extract<Launch, { transport: 'stdio' }>): string | undefined {
  const name = basename(command);
  const folder = [cwd, seed].find((path) => path !== undefined && existsSync(path));
  if (folder === undefined) return `'${name}' cannot start, because its ${seed ? 'seed' : 'cwd'} does not exist.`;
  const path = (env.PATH ?? env.Path ?? '/usr/bin:/bin').split(delimiter).map((entry) => resolve(folder, entry));
  const found = which.sync(name === command ? command : resolve(folder, command), {
    path: path.join(delimiter),
    nothrow: true,
  });
  return found
    ? undefined
    : `'${name}' was not found or is not executable. Install it, or give its full path as the command.`;
}
