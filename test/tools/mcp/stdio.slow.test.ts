import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MCPConnectionError, MCPTimeoutError } from '../../../src/errors.js';
import { EVERYTHING, ROOT, workspace } from '../../support/workspace.js';
import { ask, askJson, call, command, entries, names, SECRET, startPool, stdioMock } from '../support.js';

test('calls the reference server, and reports it in the status', async () => {
  const { lease, status } = startPool();
  const held = await lease(command(EVERYTHING));
  expect(await ask(held, 'get-sum', { a: 2, b: 3 })).toContain('5');
  expect(status()).toMatchObject({
    state: 'connected',
    transport: 'stdio',
    connections: 1,
    calls_in_flight: 0,
    protocol_version: '2025-11-25',
    tools: names(held),
    breaker: 'closed',
    last_error: null,
  });
});

test("gives the child its declared variables and none of the service's", async () => {
  const held = await startPool().lease(stdioMock({}, {}, { COLOR: 'red' }).server);
  const { env } = await askJson(held, 'whoami');
  expect(process.env.PATH).toBeDefined();
  expect(env.COLOR).toBe('red');
  expect(Object.keys(env).filter((name) => !name.startsWith('__CF'))).toEqual(['COLOR']);
});

test('says why a server does not start, with no secret, stack or path', async () => {
  const { lease } = startPool();
  const dying = stdioMock(
    { dieSaying: `Error: key ${SECRET} refused by ${ROOT}lib/auth.js\n    at check (${ROOT}lib/auth.js:1:2)\n` },
    { name: 'dying' },
  );
  const [missing, homeless, locked, died] = await Promise.all(
    [
      command({ command: '/opt/nowhere/no-such-bin' }, { name: 'missing' }),
      command({ command: process.execPath, cwd: join(ROOT, 'no-such-folder') }, { name: 'homeless' }),
      command({ command: join(workspace({ 'notes.txt': '' }), 'notes.txt') }, { name: 'locked' }),
      dying.server,
    ].map((server) => lease(server).catch((error) => error)),
  );
  expect(missing).toBeInstanceOf(MCPConnectionError);
  expect(missing.message).toMatch(/'missing': 'no-such-bin' was not found/);
  expect(homeless.message).toContain('cwd does not exist');
  expect(locked.message).toContain("'notes.txt' could not start (EACCES)");
  expect(died.message).toBe(
    "Could not connect to MCP server 'dying': 'node' exited with code 3. Its stderr ended with: Error: key [redacted] refused by …/auth.js",
  );
  expect(dying.started()).toHaveLength(3);
});

test('creates a missing cwd from its seed, once', async () => {
  const dir = workspace({ 'seed/a.txt': 'a', 'seed/b.txt': 'b' });
  const cwd = join(dir, 'data/notes');
  const args = [join(ROOT, 'test/tools/servers/mock-stdio.mjs')];
  const server = command({ command: process.execPath, args, cwd, seed: join(dir, 'seed') });
  const { lease } = startPool();
  expect(await askJson(await lease(server), 'whoami')).toMatchObject({ cwd });
  rmSync(join(cwd, 'a.txt'));
  await lease(server, { caller: 'bob' });
  expect(readdirSync(cwd)).toEqual(['b.txt']);
});

test('skips banners and log lines on stdout, and drains a flood on stderr', async () => {
  const mock = stdioMock({ junk: true, stderrBytes: 1_000_000 });
  const { lease, log } = startPool();
  const held = await lease(mock.server);
  expect(await ask(held, 'echo', { text: 'one' })).toBe('one');
  expect(await ask(held, 'echo', { text: 'two\u2028\0' })).toBe('two\u2028\0');
  expect(mock.started()).toHaveLength(1);
  expect(log()).toContain('warming up');
});

test('cuts a 5 MB result, and skips a 40 MB one without losing the connection', async () => {
  const mock = stdioMock();
  const held = await startPool().lease(mock.server);
  const text = await ask(held, 'big', { bytes: 5_000_000 });
  expect(text.length).toBeLessThanOrEqual(100_000);
  expect(text).toMatch(/^start(😀)+\n\[… cut from \d+ characters …\]\n(😀)+end$/u);
  expect(await call(held, 'big', { bytes: 40_000_000 })).toEqual({
    kind: 'unanswered',
    reason: expect.stringContaining('larger than 32 MiB'),
  });
  expect(await ask(held, 'echo', { text: 'still here' })).toBe('still here');
  expect(mock.started()).toHaveLength(1);
});

test("stops a launcher's unresponsive child at shutdown: closes stdin, then sends TERM, then KILL", async () => {
  const mock = stdioMock({ launcher: true });
  const { pool, lease } = startPool();
  await lease(mock.server);
  expect(mock.running()).toHaveLength(2);
  await pool.close();
  expect(mock.running()).toEqual([]);
  expect(mock.diary().slice(-2)).toEqual(['EOF', 'TERM']);
});

test("leaves no process after eviction, a reload, a failed handshake or the launcher's death", async () => {
  const evicted = stdioMock({ launcher: true }, { name: 'evicted', idle_timeout_seconds: 0.05 });
  const removed = stdioMock({ launcher: true }, { name: 'removed' });
  const beheaded = stdioMock({ launcher: true }, { name: 'beheaded' });
  const mute = stdioMock({ launcher: true, ignore: ['server/discover', 'initialize'] }, { name: 'mute', timeout: 2 });
  const { pool, lease } = startPool();
  const timedOut = expect(lease(mute.server)).rejects.toBeInstanceOf(MCPTimeoutError);
  await Promise.all([evicted, removed, beheaded].map(async (mock) => (await lease(mock.server)).release()));
  pool.configure(entries(evicted.server, beheaded.server, mute.server));
  process.kill(beheaded.started()[0]!, 'SIGKILL');
  await timedOut;
  await expect.poll(() => [evicted, removed, beheaded, mute].flatMap((mock) => mock.running())).toEqual([]);
});

test('shutting down during a handshake fails the waiting run, and leaves no process', async () => {
  const mock = stdioMock({ stubborn: true, ignore: ['server/discover', 'initialize'] });
  const { pool, lease } = startPool();
  const refused = expect(lease(mock.server)).rejects.toThrow('shutting down');
  await expect.poll(mock.diary).toContain('server/discover');
  await pool.close();
  await refused;
  expect(mock.running()).toEqual([]);
});
