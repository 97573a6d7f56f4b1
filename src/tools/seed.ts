import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, rename, rm } from 'node:fs/promises';

/** Creates `folder` as a copy of `seed`, unless it exists. It appears whole or not at all, whoever else is copying. */
export async function seedFolder(folder: string, seed: string): Promise<void> {
  if (existsSync(folder)) return;
  const draft = `${folder}.${randomUUID()}`;
  try {
    await cp(seed, draft, { recursive: true, dereference: true });
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true }).catch(() => {});
    if (existsSync(folder)) return;
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(
      `its seed could not be copied to its cwd (${code}). Check that the one exists and the other is writable.`,
    );
  }
}
