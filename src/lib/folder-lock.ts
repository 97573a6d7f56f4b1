// For changing files in a folder that several processes share.
import { mkdir, open, rm, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** A lock is held for moments, so one that is older than this was left by a process that was killed. */
const LOCK_STALE_MS = 5000;

/** The lock is a folder at this path, which is removed afterwards with all that it holds. */
export async function whileLocked<T>(lock: string, work: () => Promise<T> | T): Promise<T> {
  for (;;) {
    try {
      await mkdir(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      await removeIfOlder(lock, LOCK_STALE_MS);
      await sleep(20);
    }
  }
  try {
    return await work();
  } finally {
    await rm(lock, { recursive: true, force: true });
  }
}

export async function removeIfOlder(path: string, ms: number): Promise<void> {
  const stats = await stat(path).catch(() => undefined);
  if (stats && Math.abs(Date.now() - stats.mtimeMs) > ms) await rm(path, { recursive: true, force: true });
}

/** Makes renames survive a power cut. Windows cannot sync a folder, and the file is in use either way. */
export async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r').catch(() => undefined);
  await folder?.sync().catch(() => {});
  await folder?.close();
}

/** A file that is mounted by itself cannot be renamed over, which gives EBUSY. */
export const READ_ONLY_CODES = ['EROFS', 'EACCES', 'EPERM', 'EBUSY'];
