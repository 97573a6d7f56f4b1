import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROOT, workspace } from '../support/workspace.js';

// npm puts the checkout's own commands on PATH, where they would hide one that the package lacks.
const PATH = process.env.PATH?.split(':')
  .filter((dir) => !dir.includes('node_modules'))
  .join(':');
const NPM_FLAGS = ['--no-audit', '--no-fund', '--prefer-offline'];

async function run(cwd: string, command: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(command, args, {
    cwd,
    env: { ...process.env, PATH },
    maxBuffer: 2 ** 26,
  });
  return stdout.trim();
}

/** A project inside a repository of its own, whose commit the service must never report. */
async function project() {
  const dir = workspace({ 'package.json': { private: true, type: 'module' } });
  await run(dir, 'git', 'init', '-q');
  await run(
    dir,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-q',
    '--allow-empty',
    '-m',
    'Start',
  );
  return dir;
}

/** Starts the installed command, and has it do both sample jobs. */
async function expectToServe(dir: string) {
  const child = spawn(join(dir, 'node_modules/.bin/agent-runner'), { cwd: dir, env: { PATH, HOME: dir, PORT: '0' } });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill());
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (log += chunk));
  await expect.poll(() => log, { timeout: 60_000 }).toMatch(/Listening on \S+ /);
  const url = /Listening on (\S+)/.exec(log)![1];
  const ask = async (path: string, body?: object): Promise<any> => {
    const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    return (await fetch(url + path, body && post)).json();
  };

  expect(await ask('/agents/notes/run', { message: 'list my notes' })).toMatchObject({
    message: expect.stringContaining('welcome.md'),
  });
  const { run_id, tool_calls } = await ask('/agents/notes/run', { message: 'write idea: ship it' });
  await ask(`/runs/${run_id}/approvals`, { decisions: [{ call_id: tool_calls[0].id, decision: 'approve' }] });
  expect(existsSync(join(dir, 'data/notes/idea.md'))).toBe(true);
  expect(readdirSync(join(dir, 'node_modules/agent-runner/agents/sample-notes'))).not.toContain('idea.md');
  expect((await ask('/mcp/agents/publisher-a/rank', { brief: 'video' })).items.length).toBeGreaterThan(0);
  expect((await ask('/mcp/')).commit_hash).toBe(await run(ROOT, 'git', 'rev-parse', 'HEAD'));
  for (const page of ['/', '/docs']) expect((await fetch(url + page)).status).toBe(200);

  child.kill();
  expect(await exited).toEqual([0, null]);
}

describe('the package', { timeout: 900_000 }, () => {
  it('installs from a tarball, with its samples, library and types', async () => {
    const dir = await project();
    const tarball = (await run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', dir)).split('\n').at(-1);
    await run(dir, 'npm', 'install', ...NPM_FLAGS, `./${tarball}`, '@types/node@22');
    await expectToServe(dir);
    const example = readdirSync(join(dir, 'node_modules/agent-runner/examples/chat'));
    expect([example.includes('page.jsx'), example.includes('node_modules')]).toEqual([true, false]);

    await run(dir, 'node_modules/.bin/agent-runner', 'init');
    expect(existsSync(join(dir, 'agents/.schemas/agent.json'))).toBe(true);
    copyFileSync(join(ROOT, 'examples/library.mjs'), join(dir, 'example.mjs'));
    expect(await run(dir, 'node', 'example.mjs')).toContain('welcome.md');
    const flags = '--noEmit --checkJs --strict --skipLibCheck --module nodenext --types node'.split(' ');
    expect(await run(dir, join(ROOT, 'node_modules/.bin/tsc'), ...flags, 'example.mjs')).toBe('');
  });

  it('installs from a git URL, with its dependencies not hoisted', async () => {
    const dir = await project();
    const commit = await run(ROOT, 'git', 'rev-parse', 'HEAD');
    await run(dir, 'npm', 'install', ...NPM_FLAGS, '--install-strategy=shallow', `git+file://${ROOT}#${commit}`);
    expect(existsSync(join(dir, 'node_modules/.bin/mcp-server-filesystem'))).toBe(false);
    await expectToServe(dir);
  });
});
