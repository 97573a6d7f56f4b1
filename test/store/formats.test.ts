// formats/<n>.sql is a database as a release wrote it, and <n>.json what that release said of it. Neither may change.
// Only the deadline of the waiting call was moved, to the year 2100.
import { readFileSync, rmSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { agent, calls, spawnBank, statuses } from '../runs/bank.js';
import { ROOT } from '../support/workspace.js';

const read = (name: string) => readFileSync(new URL(`formats/${name}`, import.meta.url), 'utf8');

/** The configuration under which 1.sql was written. The variable keeps this checkout's path out of the server's target. */
function openOldBank() {
  return spawnBank({
    agents: {
      teller: agent({ tools: ['bank', 'planning'], approval: ['bank/charge'] }),
      boss: agent({ tools: [], subagents: ['teller'] }),
    },
    server: {
      command: 'node',
      args: ['--input-type=module', '--eval', 'await import(process.env.PROGRAM)'],
      env: { PROGRAM: join(ROOT, 'test/support/bank-server.mjs'), LEDGER: '../ledger' },
    },
    env: { ADMIN_TOKEN: 'admin-secret' },
  });
}

test('a database of format 1 opens whole, and its runs, keys, doubts and tokens still work', async () => {
  const bank = await openOldBank();
  await bank.restart('SIGTERM', () => {
    const data = join(bank.dir, 'data');
    rmSync(data, { recursive: true });
    mkdirSync(data);
    const database = new Database(join(data, 'agent-runner.db'));
    database.exec(read('1.sql'));
    database.close();
  });
  const { token, runs, thread } = JSON.parse(read('1.json'));
  const clerk = { authorization: `Bearer ${token}` };
  expect((await bank.service.get('/runs', clerk)).body.runs).toMatchObject(runs);
  expect((await bank.service.get('/threads/t', clerk)).body).toMatchObject(thread);

  const [waiting, keyed] = [runs[0], runs.at(-1)];
  const again = { message: keyed.input, context: { a: 2, b: 1 }, thread_id: 't' };
  expect((await bank.run(again, { ...clerk, 'idempotency-key': 'k' })).body.run_id).toBe(keyed.run_id);
  const decisions = [{ call_id: waiting.tool_calls[1].id, decision: 'approve' }];
  expect(statuses((await bank.service.post(`/runs/${waiting.run_id}/approvals`, { decisions }, clerk)).body)).toEqual([
    'ok',
    'ok',
  ]);

  const next = async (...call: [string, object?]) =>
    (await bank.run({ message: calls(call), thread_id: 't' }, clerk)).body.tool_calls[0];
  expect((await next('planning_read_file', { path: 'a.md' })).result).toBe('kept');
  expect((await next('bank_mail')).approval.cause).toBe('unknown_outcome');
});
