import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { charge, FOREVER, openBank, statuses } from '../runs/bank.js';
import { createDatabase, query } from '../support/postgres.js';
import { startService } from '../support/service.js';
import { startPgBouncer, startRelay } from './network.js';

/** Far above the few seconds that a dropped connection costs, and below the 30 s limit of a query. */
const SOON = { timeout: 15_000, interval: 100 };

const newDatabase = () => createDatabase(process.env.TEST_POSTGRES_URL!);

async function bankBehindRelay() {
  const direct = await newDatabase();
  const relay = await startRelay(direct);
  return { direct, relay, bank: await openBank({ env: { DATABASE_URL: relay.url } }) };
}

async function storeAt(databaseUrl: string) {
  const store = await openStore({ dataDir: '', databaseUrl }, createLogger('silent', new Secrets(), 'stderr'));
  onTestFinished(() => store.close());
  return store;
}

test('two replicas start and share runs behind PgBouncer in session mode', async () => {
  const DATABASE_URL = await startPgBouncer(await newDatabase(), 'session');
  const bank = await openBank({ env: { DATABASE_URL }, replicas: 2 });
  const other = bank.replicas[1]!;
  expect((await other.get('/ready')).status).toBe(200);
  expect(statuses((await bank.run({ message: charge(1) })).body)).toEqual(['ok']);
  const { body } = await bank.run({ message: 'hang', background: true });
  await other.post(`/runs/${body.run_id}/cancel`);
  await bank.reaches(body.run_id, 'cancelled');
});

test.each(['transaction', 'statement'])('a pooler in %s mode is refused before anything is written', async (mode) => {
  const direct = await newDatabase();
  const DATABASE_URL = await startPgBouncer(direct, mode);
  await expect(startService({ env: { DATABASE_URL } })).rejects.toThrow('pool_mode = session');
  expect(await query(direct, `select 1 from pg_namespace where nspname like 'agent_runner%'`)).toEqual([]);
});

test('requests are served when every open connection has been dropped in silence', async () => {
  const { bank, relay } = await bankBehindRelay();
  await Promise.all(Array.from({ length: 10 }, () => bank.run({ message: 'fill the pool' })));
  relay.drop();
  const [run, list] = await Promise.all([bank.run({ message: charge(1) }), bank.service.get('/runs')]);
  expect([run.status, list.status]).toEqual([200, 200]);
  expect(bank.effects()).toHaveLength(1);
  expect((await bank.service.get('/ready')).status).toBe(200);
});

test('a write whose connection is dropped is repeated, unless it may have been committed', async () => {
  const direct = await newDatabase();
  const relay = await startRelay(direct);
  const { notes } = await storeAt(relay.url);
  relay.dropAfter('insert into "notes"');
  await notes.write('t', 'first', '');
  relay.dropAfter('commit');
  await expect(notes.write('t', 'second', '')).rejects.toThrow('cannot be reached');
  expect(await notes.names('t')).toEqual(['first', 'second']);
});

test('a slow query is not taken for a dropped connection', async () => {
  const direct = await newDatabase();
  const { notes } = await storeAt(await startPgBouncer(direct, 'session'));
  const holder = new pg.Client(direct);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('begin; lock table agent_runner.notes');
  const unlocked = holder.query('select pg_sleep(7); commit');
  expect(await notes.names('t')).toEqual([]);
  await unlocked;
});

test('a database that answers nothing is reported, and is used again when it is back', async () => {
  const { bank, relay } = await bankBehindRelay();
  relay.setDown(true);
  const [ready, run] = await Promise.all([bank.service.get('/ready'), bank.run({ message: 'hi' })]);
  expect(ready.body.error).toMatchObject({ status: 503, message: expect.stringContaining('database') });
  expect(run.body.error).toMatchObject({ status: 503, code: 'storage_unavailable' });
  relay.setDown(false);
  await expect.poll(async () => (await bank.service.get('/ready')).status, SOON).toBe(200);
  expect((await bank.run({ message: 'hi' })).status).toBe(200);
});

test('the queue recovers from connections that stop responding, as after a failover', async () => {
  const { bank, relay, direct } = await bankBehindRelay();
  const other = await startService({ dir: bank.dir, env: { DATABASE_URL: direct, OPENAI_BASE_URL: bank.modelUrl } });
  const { body } = await other.post('/agents/teller/run', { message: charge(1, { ms: FOREVER }), background: true });
  await expect.poll(() => bank.effects()).toHaveLength(1);
  relay.drop();
  await other.stop();
  const status = async () =>
    (await query(direct, `select status from agent_runner.runs where id = '${body.run_id}'`))[0].status;
  await expect.poll(status, SOON).toBe('completed');
});

test('a replica hears the others again after only its listening connection was dropped', async () => {
  const direct = await newDatabase();
  const relay = await startRelay(direct);
  const [near, far] = [(await storeAt(relay.url)).channel!, (await storeAt(direct)).channel!];
  const heard: string[] = [];
  near.onMessage((message) => heard.push(message));
  relay.drop('listen agent_runner');
  await expect.poll(() => (far.send('hello'), heard), SOON).toContain('hello');
  expect(await far.isAlive(near.replicaId)).toBe(true);

  relay.setDown(true);
  await expect.poll(() => far.isAlive(near.replicaId), { timeout: 25_000 }).toBe(false);
});
