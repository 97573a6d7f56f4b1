import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { MAIN } from '../support/service.js';

/** Starts the built command in `dir`, with none of this shell's variables. */
export function startCli(dir: string, args: string[], env: Record<string, string> = {}, input = '') {
  const child = spawn(process.execPath, [MAIN, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
  });
  onTestFinished(() => void child.kill());
  child.stdin.end(input);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]).then(([stdout, stderr]) => ({
    code: child.exitCode,
    stdout,
    stderr,
    json: (args.includes('--json') ? JSON.parse(stdout) : undefined) as any,
  }));
  return { child, ended };
}

export const cli = (...args: Parameters<typeof startCli>) => startCli(...args).ended;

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
