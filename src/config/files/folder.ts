import { readdirSync, type Stats, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Loaded, readTextFile, whyUnreadable } from './document.js';

/** A file that is too large to read here. `version` changes whenever its content may have. */
export interface FileRef {
  path: string;
  /** Relative to the agents folder, and so fit for a message. */
  label: string;
  size: number;
  version: string;
}

const LARGEST_FILE_BYTES = 5 * 1024 * 1024;
/** Some file systems keep times this coarsely, so a file that is younger can change again and keep its stamp. */
const CLOCK_GRAIN_MS = 2000;
const PROBES_PER_TICK = 200;

type Interpreter<T> = (label: string, text: string) => Loaded<T>;

interface Reading {
  stamp: string;
  text?: string;
  result: Loaded<unknown>;
}

/**
 * The agents folder, read by label. It notes all that a load looks at, and can tell later whether any of it changed.
 * It polls, because change events get lost behind bind mounts, network file systems and swapped symlinks.
 */
export class Folder {
  #stamps = new Map<string, string>();
  #listings = new Map<string, string>();
  #readings = new Map<Interpreter<unknown>, Map<string, Reading>>();
  #recheckAt = Infinity;

  constructor(readonly root: string) {}

  /** How many files and folders the last load looked at. */
  get size(): number {
    return this.#stamps.size + this.#listings.size;
  }

  /** Starts a load. Readings that the one before did not use are dropped. */
  begin(): void {
    for (const readings of this.#readings.values()) {
      for (const path of readings.keys()) if (!this.#stamps.has(path)) readings.delete(path);
    }
    this.#stamps.clear();
    this.#listings.clear();
    this.#recheckAt = Infinity;
  }

  async changed(): Promise<boolean> {
    if (Date.now() > this.#recheckAt) return true;
    let probes = 0;
    for (const [path, seen] of this.#listings) {
      if (String(namesIn(path)) !== seen) return true;
      if (++probes % PROBES_PER_TICK === 0) await setImmediate();
    }
    for (const [path, seen] of this.#stamps) {
      if (stampOf(stat(path)) !== seen) return true;
      if (++probes % PROBES_PER_TICK === 0) await setImmediate();
    }
    return false;
  }

  /** Sorted, and without hidden names. What is absent, or no folder, has no names. */
  list(label: string): { names: string[]; isFolder: boolean; problem?: string } {
    const path = join(this.root, label);
    const names = namesIn(path);
    this.#listings.set(path, String(names));
    if (Array.isArray(names)) return { names, isFolder: true };
    if (names === '/ENOENT' || names === '/ENOTDIR') return { names: [], isFolder: false };
    return {
      names: [],
      isFolder: true,
      problem: `${label || 'The agents folder'} ${whyUnreadable(names.slice(1))}`,
    };
  }

  /** Undefined unless it is a file. */
  ref(label: string): FileRef | undefined {
    const path = join(this.root, label);
    const stats = this.#stat(path);
    return stats?.isFile() ? { path, label, size: stats.size, version: stampOf(stats) } : undefined;
  }

  /** The same object for as long as the file's text is the same. */
  read<T>(label: string, interpret: Interpreter<T>): Loaded<T> {
    const path = resolve(this.root, label);
    const stats = this.#stat(path);
    const readings = this.#readings.get(interpret) ?? new Map<string, Reading>();
    this.#readings.set(interpret, readings);
    const before = readings.get(path);
    if (before?.stamp === stampOf(stats)) return before.result as Loaded<T>;

    const text = readText(path, label, stats);
    // Some failures pass with no change to the file, such as running out of file handles.
    if (!text.ok && stats?.isFile()) this.#recheckSoon();
    if (!text.ok) return text;
    const result = before?.text === text.value ? (before.result as Loaded<T>) : interpret(label, text.value);
    const isYoung = Math.abs(Date.now() - (stats?.ctimeMs ?? 0)) < CLOCK_GRAIN_MS;
    if (isYoung) this.#recheckSoon();
    readings.set(path, { stamp: isYoung ? 'unsettled' : stampOf(stats), text: text.value, result });
    return result;
  }

  #recheckSoon(): void {
    this.#recheckAt = Date.now() + CLOCK_GRAIN_MS / 2;
  }

  #stat(path: string): Stats | undefined {
    const stats = stat(path);
    this.#stamps.set(path, stampOf(stats));
    return stats;
  }
}

function readText(path: string, label: string, stats: Stats | undefined): Loaded<string> {
  if (stats && !stats.isFile()) return { ok: false, problem: `${label} is not a file.` };
  if (stats && stats.size > LARGEST_FILE_BYTES) return { ok: false, problem: `${label} is over the limit of 5 MB.` };
  return readTextFile(path, label);
}

/** The names, or a slash (which no name holds) and the error's code. */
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

/** The inode shows a swapped symlink, and ctime a copy that kept its mtime. */
function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}-${stats.size}-${stats.mtimeMs}-${stats.ctimeMs}` : 'absent';
}
