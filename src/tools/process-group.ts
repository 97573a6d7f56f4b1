import { type ChildProcessWithoutNullStreams, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';

const WINDOWS = process.platform === 'win32';
/** How long a server gets to leave after its input closes, and again after each signal. */
const GRACE_MS = 1000;
const POLL_MS = 20;

const running = new Set<number>();

// The last resort, for a process that exits without closing its pool.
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

/** Closes the input, then sends TERM, then KILL, and stops at the first step that empties the group. */
export async function stopGroup(child: ChildProcessWithoutNullStreams): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  const leaderRuns = (): boolean => child.exitCode === null && child.signalCode === null;
  const groupRuns = (): boolean => leaderRuns() || (!WINDOWS && signalGroup(pid, 0));
  child.stdin.end();
  await graceWhile(leaderRuns);
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (!groupRuns()) break;
    signalGroup(pid, signal);
    await graceWhile(groupRuns);
  }
  running.delete(pid);
}

async function graceWhile(condition: () => boolean): Promise<void> {
  const until = performance.now() + GRACE_MS;
  while (condition() && performance.now() < until) await sleep(POLL_MS);
}

/** False when the group is empty. Windows has neither groups nor signals, so there the tree is ended outright. */
function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  if (WINDOWS) return spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).status === 0;
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
