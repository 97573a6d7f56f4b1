import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { runCli } from '../../src/cli/cli.js';
import { MAIN } from '../support/service.js';

type Env = Record<string, string>;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

let lastCommand: Promise<unknown> = Promise.resolve();

/**
 * Runs a command from `src/` in this process, in `dir` and with none of this shell's variables. The log bypasses
 * `process.stderr` and is not captured, so use `spawnCli` to test all that a command prints, its stdin or its signals.
 */
export function cli(dir: string, args: string[], env: Env = {}) {
  // A process has only one working directory and one stdout, so commands take turns.
  const command = lastCommand.then(() => runInProcess(dir, args, env));
  lastCommand = command.catch(() => {});
  return command;
}

async function runInProcess(dir: string, args: string[], env: Env) {
  const before = { cwd: process.cwd(), env: process.env, listeners: SIGNALS.flatMap((it) => process.listeners(it)) };
  const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  process.chdir(dir);
  process.env = commandEnv(dir, env);
  try {
    await runCli(args);
    const [stdout, stderr] = writes.map(({ mock }) => mock.calls.map(([chunk]) => chunk).join(''));
    return outcome(args, Number(process.exitCode ?? 0), stdout!, stderr!);
  } finally {
    for (const write of writes) write.mockRestore();
    process.chdir(before.cwd);
    process.env = before.env;
    process.exitCode = undefined;
    for (const signal of SIGNALS) {
      for (const added of process.listeners(signal)) if (!before.listeners.includes(added)) process.off(signal, added);
    }
  }
}

/** Starts the built command as a process. */
export function startCli(dir: string, args: string[], env: Env = {}, input = '') {
  const child = spawn(process.execPath, [MAIN, ...args], { cwd: dir, env: commandEnv(dir, env) });
  onTestFinished(() => void child.kill());
  child.stdin.end(input);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]).then(([stdout, stderr]) =>
    outcome(args, child.exitCode, stdout, stderr),
  );
  return { child, ended };
}

/** Runs the built command as a process, to its end. */
export const spawnCli = (...args: Parameters<typeof startCli>) => startCli(...args).ended;

function commandEnv(dir: string, env: Env) {
  return { PATH: process.env.PATH, HOME: dir, ...env };
}

function outcome(args: string[], code: number | null, stdout: string, stderr: string) {
  return { code, stdout, stderr, json: (args.includes('--json') ? JSON.parse(stdout) : undefined) as any };
}

/** A scripted agent, `sum`, whose one tool call needs approval and no child process. */
export const GATED_SUM = {
  'agents/sum.json': {
    system_prompt: 'Add.',
    model: 'script:scripts/sum.json',
    tools: ['math'],
    approval: ['math/add'],
  },
  'agents/scripts/sum.json': {
    rules: [
      { after: 'math/add', reply: 'Result: $0' },
      { match: '(\\d+) plus (\\d+)', call: { tool: 'math/add', arguments: { a: '$1', b: '$2' } } },
      { reply: 'Heard: $0' },
    ],
  },
};
