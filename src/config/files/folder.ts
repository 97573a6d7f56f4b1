import { readdirSync, type Stats, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Loaded, readTextFile, whyUnreadable } from './document.js';

/** A file that may be large, so it is not read here. `version` changes whenever its content may have. */
export interface FileRef {
  path: string;
  /** The path relative to the agents folder, which is safe to show in a message. */
  label: string;
  size: number;
  version: string;
}

const LARGEST_FILE_BYTES = 5 * 1024 * 1024;
/** Some file systems have timestamps this coarse, so a more recent file can change again without a new timestamp. */
const TIMESTAMP_RESOLUTION_MS = 2000;
const CHECKS_PER_TICK = 200;
const ROTATED_PER_POLL = 500;

type Parser<T> = (label: string, text: string) => Loaded<T>;

interface CachedRead {
  stamp: string;
  text?: string;
  result: Loaded<unknown>;
}

/**
 * Reads the agents folder by relative path (label). It records everything that a load reads, so that it can tell later
 * whether any of it changed. It polls, because change events get lost behind bind mounts, network file systems and
 * swapped symlinks.
 */
export class Folder {
  /** What was seen at each path. A key that ends in a slash is a folder's listing. */
  #watched = new Map<string, string>();
  #rotated = new Map<string, string>();
  #recording = this.#watched;
  #rotation: Iterator<[string, string], undefined> | undefined;
  #cache = new Map<Parser<unknown>, Map<string, CachedRead>>();
  #recheckAt = Infinity;

  constructor(readonly root: string) {}

  /** Returns a reader that shares what this one has parsed, and whose reads this one does not watch. */
  fork(): Folder {
    const fork = new Folder(this.root);
    fork.#cache = this.#cache;
    return fork;
  }

  /** How many files and folders one call of `changed` looks at. */
  get size(): number {
    return this.#watched.size + Math.min(this.#rotated.size, ROTATED_PER_POLL);
  }

  /** Starts a load, and drops the cached files that the previous load did not use. */
  begin(): void {
    for (const byPath of this.#cache.values()) {
      for (const path of byPath.keys()) if (!this.#watched.has(path) && !this.#rotated.has(path)) byPath.delete(path);
    }
    this.#watched.clear();
    this.#rotated.clear();
    this.#rotation = undefined;
    this.#recheckAt = Infinity;
  }

  /** What `read` looks at is checked a share at a time, so that a poll's cost is bounded however much of it there is. */
  inRotation<T>(read: () => T): T {
    const before = this.#recording;
    this.#recording = this.#rotated;
    try {
      return read();
    } finally {
      this.#recording = before;
    }
  }

  async changed(): Promise<boolean> {
    if (Date.now() > this.#recheckAt) return true;
    let checks = 0;
    for (const [key, seen] of this.#due()) {
      if ((key.endsWith('/') ? String(namesIn(key)) : stampOf(stat(key))) !== seen) return true;
      if (++checks % CHECKS_PER_TICK === 0) await setImmediate();
    }
    return false;
  }

  *#due(): Generator<[key: string, seen: string]> {
    yield* this.#watched;
    for (let count = 0; count < ROTATED_PER_POLL; count++) {
      const { value } = (this.#rotation ??= this.#rotated.entries()).next();
      if (!value) return void (this.#rotation = undefined);
      yield value;
    }
  }

  /** Lists a folder's names in order, without hidden ones. A missing path or a file has no names. */
  list(label: string): { names: string[]; isFolder: boolean; problem?: string } {
    const path = join(this.root, label);
    const names = namesIn(path);
    this.#record(`${path}/`, String(names));
    if (Array.isArray(names)) return { names, isFolder: true };
    if (names === '/ENOENT' || names === '/ENOTDIR') return { names: [], isFolder: false };
    return {
      names: [],
      isFolder: true,
      problem: `${label || 'The agents folder'} ${whyUnreadable(names.slice(1))}`,
    };
  }

  /** Returns undefined if the path is not a file. */
  ref(label: string): FileRef | undefined {
    const path = join(this.root, label);
    const stats = this.#stat(path);
    return stats?.isFile() ? { path, label, size: stats.size, version: stampOf(stats) } : undefined;
  }

  /** Reads and parses a file. Returns the same object for as long as the file's text is unchanged. */
  read<T>(label: string, parse: Parser<T>): Loaded<T> {
    const path = resolve(this.root, label);
    const stats = this.#stat(path);
    const byPath = this.#cache.get(parse) ?? new Map<string, CachedRead>();
    this.#cache.set(parse, byPath);
    const before = byPath.get(path);
    if (before?.stamp === stampOf(stats)) return before.result as Loaded<T>;

    const text = readText(path, label, stats);
    if (!text.ok && text.unread) {
      // Some failures, such as running out of file handles, clear up without a change to the file.
      if (stats) this.#recheckSoon();
      return { ok: false, problem: text.problem };
    }
    const result = !text.ok ? text : before?.text === text.value ? before.result : parse(label, text.value);
    const isRecent = Math.abs(Date.now() - (stats?.ctimeMs ?? 0)) < TIMESTAMP_RESOLUTION_MS;
    if (isRecent) this.#recheckSoon();
    byPath.set(path, {
      stamp: isRecent ? 'unsettled' : stampOf(stats),
      text: text.ok ? text.value : undefined,
      result,
    });
    return result as Loaded<T>;
  }

  #recheckSoon(): void {
    this.#recheckAt = Date.now() + TIMESTAMP_RESOLUTION_MS / 2;
  }

  #stat(path: string): Stats | undefined {
    const stats = stat(path);
    this.#record(path, stampOf(stats));
    return stats;
  }

  /** The first look counts, because a later one would hide a change that the load has missed. */
  #record(key: string, seen: string): void {
    if (!this.#recording.has(key)) this.#recording.set(key, seen);
  }
}

function readText(path: string, label: string, stats: Stats | undefined): ReturnType<typeof readTextFile> {
  if (stats && !stats.isFile()) return { ok: false, problem: `${label} is not a file.` };
  if (stats && stats.size > LARGEST_FILE_BYTES) return { ok: false, problem: `${label} is over the limit of 5 MB.` };
  return readTextFile(path, label);
}

/** Returns the names, or on failure a slash (which no name contains) followed by the error code. */
function namesIn(path: string): string[] | string {
  try {
    return readdirSync(path)
      .filter((name) => !name.startsWith('.'))
      .sort();
  } catch (error) {
    return `/${(error as NodeJS.ErrnoException).code}`;
  }
}

function stat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The inode reveals a swapped symlink, and ctime reveals a copy that kept its mtime. */
function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}-${stats.size}-${stats.mtimeMs}-${stats.ctimeMs}` : 'absent';
}
