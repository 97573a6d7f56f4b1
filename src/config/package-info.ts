import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const SAMPLES_DIR = join(PACKAGE_ROOT, 'agents');
export const VERSION = (require('../../package.json') as { version: string }).version;

/**
 * Reads the hash that the build wrote. Asking git at run time would report whichever repository contains the package.
 */
export function commitHash(): string {
  const stamp = new URL('../commit.txt', import.meta.url);
  return existsSync(stamp) ? readFileSync(stamp, 'utf8').trim() : 'unknown';
}

/** Returns the folders with the commands of packages installed with this one, whether or not they are hoisted. */
export function packageBinDirs(): string[] {
  const searched = require.resolve.paths('any-package') ?? [];
  return searched.map((dir) => join(dir, '.bin')).filter((dir) => existsSync(dir));
}
