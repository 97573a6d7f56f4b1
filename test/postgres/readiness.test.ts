import { expect, test } from 'vitest';
import { agent, openBank } from '../runs/bank.js';
import { query } from '../support/postgres.js';

const setReadOnly = (value: string) => `do $$ begin
    execute format('alter database %I set default_transaction_read_only = ${value}', current_database());
  end $$`;
const DISCONNECT = `select pg_terminate_backend(pid) from pg_stat_activity
  where datname = current_database() and pid <> pg_backend_pid()`;

test.each([
  {
    cause: /read-only, or a standby/,
    damage: [setReadOnly('on'), DISCONNECT],
    repair: `begin read write; ${setReadOnly('off')}; commit`,
  },
  {
    cause: /"events" does not exist/,
    damage: ['alter table agent_runner.events rename to lost'],
    repair: 'alter table agent_runner.lost rename to events',
  },
  {
    cause: /agent_runner_queue.*does not exist/,
    damage: ['alter schema agent_runner_queue rename to lost'],
    repair: 'alter schema lost rename to agent_runner_queue',
  },
])('the service is not ready, and refuses runs, for as long as $cause', async ({ cause, damage, repair }) => {
  const bank = await openBank({ agents: { teller: agent({ tools: [] }) } });
  const ready = () => bank.service.get('/ready');
  for (const statement of damage) await query(bank.databaseUrl, statement);
  await expect.poll(async () => (await ready()).body.error?.message).toMatch(cause);
  expect((await bank.run({ message: 'hi' })).body.error).toMatchObject({
    status: 503,
    code: 'storage_unavailable',
    message: expect.stringMatching(cause),
  });

  await query(bank.databaseUrl, repair);
  await expect.poll(async () => (await ready()).status).toBe(200);
  expect((await bank.run({ message: 'hi' })).status).toBe(200);
  expect((await bank.service.get('/runs')).body.runs).toHaveLength(1);
});
