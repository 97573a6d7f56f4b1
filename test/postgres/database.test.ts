import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { agent, charge, FOREVER, spawnBank, statuses } from '../runs/bank.js';
import { createDatabase, query } from '../support/postgres.js';
import { MAIN, spawnService } from '../support/service.js';

const newDatabase = () => createDatabase(process.env.TEST_POSTGRES_URL!);

test('a SQLite database is copied whole, and its runs continue in PostgreSQL', async () => {
  const admin = { authorization: 'Bearer admin-secret' };
  const env = { DATABASE_URL: '', ADMIN_TOKEN: 'admin-secret' };
  const bank = await spawnBank({
    agents: { teller: agent({ tools: ['bank', 'planning'], approval: ['bank/mail'] }) },
    env,
  });
  const { token } = (await bank.service.post('/tokens', { name: 'clerk', agents: ['*'] }, admin)).body;
  const clerk = { authorization: `Bearer ${token}` };
  const keyed = () =>
    bank.run(
      { message: '[["planning_write_file",{"path":"a","content":"x\\u0000y"}]]', thread_id: 't' },
      { ...clerk, 'idempotency-key': 'k' },
    );
  const done = (await keyed()).body;
  const waiting = (await bank.run({ message: '[["bank_mail"]]' }, clerk)).body;
  const working = (await bank.run({ message: charge(1, { ms: FOREVER }), background: true }, clerk)).body;
  await expect.poll(() => bank.effects()).toHaveLength(1);

  const DATABASE_URL = await newDatabase();
  const copy = () =>
    promisify(execFile)(process.execPath, [MAIN, 'copy-to-postgres', '--json'], {
      cwd: bank.dir,
      env: { DATABASE_URL },
    });
  await expect(copy()).rejects.toMatchObject({
    stdout: expect.stringContaining('Another agent-runner is using DATA_DIR'),
  });
  await bank.service.stop('SIGKILL');
  expect(JSON.parse((await copy()).stdout).copied).toMatchObject({ runs: 3, tokens: 1, notes: 1, idempotency_keys: 1 });
  await expect(copy()).rejects.toMatchObject({ stdout: expect.stringContaining('already holds') });

  await bank.restart('SIGKILL', () => (env.DATABASE_URL = DATABASE_URL));
  const read = async (run: any) => (await bank.service.get(`/runs/${run.run_id}`, clerk)).body;
  expect([(await keyed()).body, await read(waiting)]).toEqual([done, waiting]);
  expect(
    (await bank.run({ message: '[["planning_read_file",{"path":"a"}]]', thread_id: 't' }, clerk)).body.tool_calls[0]
      .result,
  ).toBe('x\u0000y');
  await expect.poll(async () => statuses(await read(working))).toEqual(['unknown']);
  expect(await query(DATABASE_URL, 'select count(*)::int as runs from agent_runner.runs')).toEqual([{ runs: 4 }]);
  expect(bank.effects()).toHaveLength(1);
});

test("another program's tables are left alone, and a newer format is refused", async () => {
  const DATABASE_URL = await newDatabase();
  await query(DATABASE_URL, 'create table runs (miles int); create table format (name text)');
  await (await spawnService({ env: { DATABASE_URL } })).stop();
  await query(DATABASE_URL, 'update agent_runner.format set version = 999');
  await expect(spawnService({ env: { DATABASE_URL } })).rejects.toThrow(/format 999/);
  expect(
    await query(DATABASE_URL, 'select version, (select count(miles)::int from runs) from agent_runner.format'),
  ).toEqual([{ version: 999, count: 0 }]);
});

test('a database that cannot be opened stops start-up with the cause, and without the password', async () => {
  const url = new URL('/missing', process.env.TEST_POSTGRES_URL);
  url.password = 'canary-password';
  const failure = await spawnService({ env: { DATABASE_URL: url.href } }).catch((error) => error.message);
  expect(failure).toMatch(/DATABASE_URL.*"missing" does not exist/);
  expect(failure).not.toContain('canary-password');
});
