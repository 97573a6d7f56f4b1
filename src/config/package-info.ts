import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const SAMPLES_DIR = join(PACKAGE_ROOT, 'agents');
export const VERSION = (require('../../package.json') as { version: string }).version;

/** The build stamps it. Git is never asked at run time, when it would answer for whichever repository is around. */
export function commitHash(): string {
  const stamp = new URL('../commit.txt', import.meta.url);
  return existsSync(stamp) ? readFileSync(stamp, 'utf8').trim() : 'unknown';
}

/** The folders that hold the commands of packages installed with this one, hoisted or not. */
export function packageBinDirs(): string[] {
  const searched = require.resolve.paths('any-package') ?? [];
  return searched.map((dir) => join(dir, '.bin')).filter((dir) => existsSync(dir));
}
