import { type ChildProcessWithoutNullStreams, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { NotSentError } from './errors.js';
import { Pacer } from './pacer.js';

const WINDOWS = process.platform === 'win32';
/** How long a server gets to exit after its stdin closes, and again after each signal. */
const GRACE_MS = 1000;
const POLL_MS = 20;

const running = new Set<number>();

// Kills any remaining servers if this process exits without closing its pool.
process.once('exit', () => {
  for (const pid of running) signalGroup(pid, 'SIGKILL');
});

/**
 * Starts a command as the leader of a new process group, since launchers such as `npx` and `uvx` leave the real server
 * running when only they are stopped. `cross-spawn` resolves Windows' `.cmd` shims and quotes their arguments.
 */
export function startGroup(
  command: string,
  args: readonly string[],
  options: { env: Record<string, string>; cwd: string },
): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { ...options, stdio: 'pipe', detached: !WINDOWS, windowsHide: true });
  if (child.pid !== undefined) running.add(child.pid);
  return child as ChildProcessWithoutNullStreams;
}

/** Closes stdin, then sends SIGTERM, then SIGKILL. Returns as soon as the whole group has exited. */
export async function stopGroup(child: ChildProcessWithoutNullStreams): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  const leaderRuns = (): boolean => child.exitCode === null && child.signalCode === null;
  const groupRuns = (): boolean => leaderRuns() || (!WINDOWS && signalGroup(pid, 0));
  child.stdin.end();
  await waitWhile(leaderRuns);
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (!groupRuns()) break;
    signalGroup(pid, signal);
    await waitWhile(groupRuns);
  }
  running.delete(pid);
}

async function waitWhile(condition: () => boolean): Promise<void> {
  const until = performance.now() + GRACE_MS;
  while (condition() && performance.now() < until) await sleep(POLL_MS);
}

/** Returns false if the group is empty. Windows has no groups or signals, so there the process tree is killed. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  if (WINDOWS) return spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).status === 0;
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

/** The work of skipping a line that cannot be a message, as a number of bytes to read. */
const PLAIN_LINE_BYTES = 100;
const NEWLINE = 0x0a;
const EXCERPT_BYTES = 2048;

interface LineHandlers {
  line(text: string): void;
  /** Called for a line over the limit, with only its start and end. The whole line is never held in memory. */
  overlong(start: string, end: string): void;
}

/** Splits a stream into lines in linear time. Unlike `readline`, it limits line length and splits only at `\n`. */
export function readLines(stream: Readable, maxBytes: number, handlers: LineHandlers): void {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let overlongStart: string | undefined;
  const pacer = new Pacer();

  function add(piece: Buffer): void {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes <= maxBytes) return;
    overlongStart ??= Buffer.concat(pieces, Math.min(bytes, EXCERPT_BYTES)).toString();
    pieces = [Buffer.concat(pieces).subarray(-EXCERPT_BYTES)];
  }

  function finish(): void {
    const text = (pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces)).toString();
    const start = overlongStart;
    pieces = [];
    bytes = 0;
    overlongStart = undefined;
    pacer.count(text.startsWith('{') ? undefined : PLAIN_LINE_BYTES);
    if (start === undefined) handlers.line(text);
    else handlers.overlong(start, text);
  }

  stream.on('data', (chunk: Buffer) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      add(chunk.subarray(from, end));
      from = end + 1;
      finish();
    }
    if (from < chunk.length) add(chunk.subarray(from));
    pacer.count(chunk.length);
    const pause = pacer.pause();
    if (!pause) return;
    stream.pause();
    void pause.then(() => stream.resume());
  });
  stream.on('end', () => {
    if (bytes > 0) finish();
  });
}

/**
 * Creates a missing `cwd` as a copy of `seed`. The copy is atomic, because an existing folder is never seeded again.
 */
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
    // Another replica may have created it first.
    if (existsSync(cwd)) return;
    const { code } = error as NodeJS.ErrnoException;
    throw new NotSentError(
      `its 'seed' could not be copied to its 'cwd' (${code}). Check that 'seed' exists and 'cwd' is writable.`,
    );
  }
}
