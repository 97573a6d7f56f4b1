import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Undelivered } from './failure.js';

/** Makes a missing `cwd` as a copy of `seed`. It appears whole or not at all, since it is never filled a second time. */
export function seedFolder(cwd: string, seed: string): void {
  if (existsSync(cwd)) return;
  let draft: string | undefined;
  try {
    // The parent may be DATA_DIR, which is private.
    mkdirSync(dirname(cwd), { recursive: true, mode: 0o700 });
    draft = mkdtempSync(`${cwd}.`);
    cpSync(seed, draft, { recursive: true, dereference: true });
    renameSync(draft, cwd);
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    // Another replica may have been first.
    if (existsSync(cwd)) return;
    const { code } = error as NodeJS.ErrnoException;
    throw new Undelivered(
      `its 'seed' could not be copied to its 'cwd' (${code}). Check that the one exists and the other can be written.`,
    );
  }
}
