// The step from format 1 to format 2, on either database. test/compatibility checks the migrated records.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readDatabaseFixture, restorePostgres, restoreSqlite } from '../compatibility/fixtures.js';
import { queryDatabase } from '../support/database.js';
import { createDatabase } from '../support/postgres.js';
import { MAIN, mainProgram, startService } from '../support/service.js';
import { workspace } from '../support/workspace.js';

const POSTGRES = process.env.TEST_POSTGRES_URL;
const COPIES = 700;
const copyId = (n: number) => `run_${String(n).padStart(32, '0')}`;

/** The release's database, cut down to its finished runs, with copies of one that made calls. The copies sort first. */
async function oldDatabase() {
  const { answers } = readDatabaseFixture(1, POSTGRES ? 'postgres' : 'sqlite');
  const dir = workspace();
  const url = POSTGRES && (await createDatabase(POSTGRES));
  if (url) await restorePostgres(url);
  else restoreSqlite(join(dir, 'data'));
  const sql = (text: string) => queryDatabase({ dir, url }, text);
  const original: any = Object.values<any>(answers.runs).find(
    (run) => run.status === 'completed' && !run.parent_run_id && run.tool_calls?.[0]?.server === 'bank',
  );
  const copies = `(values ${Array.from({ length: COPIES }, (_, n) => `('${copyId(n)}')`).join()}) as copies`;
  await sql(`delete from runs where status in ('queued', 'running', 'awaiting_approval');
    delete from events where run_id not in (select id from runs);
    insert into runs select column1, caller, 'copy', column1, 1, status, last_seq, null, updated_at
      from runs, ${copies} where id = '${original.run_id}';
    insert into events select column1, seq, data from events, ${copies} where run_id = '${original.run_id}'`);
  const env = { DATABASE_URL: url ?? '', RUN_RETENTION_DAYS: '0' };
  const count = async (table: string) => Number((await sql(`select count(*) as n from ${table}`))[0].n);

  async function listCopies(service: Awaited<ReturnType<typeof startService>>) {
    const runs = [];
    let cursor: string | null = null;
    do {
      const { body } = await service.get(`/runs?agent=copy&limit=100${cursor ? `&cursor=${cursor}` : ''}`);
      runs.push(...body.runs);
      cursor = body.next_cursor;
    } while (cursor);
    return runs.reverse();
  }
  const expected = Array.from({ length: COPIES }, (_, n) => ({ ...original, run_id: copyId(n) }));
  return { dir, env, sql, count, listCopies, expected };
}

test('a migration that is killed in the middle of a batch continues at the next start, and rewrites no event', async () => {
  const { dir, env, sql, count, listCopies, expected } = await oldDatabase();
  const events = () => sql('select run_id, seq, data from events order by run_id, seq');
  const [before, runs] = [await events(), await count('runs')];
  // Hangs in the third batch, after half of its writes.
  const when = `before update on runs for each row when (new.id = '${copyId(500)}')`;
  await sql(
    POSTGRES
      ? `create function hang() returns trigger language plpgsql as 'begin perform pg_sleep(600); end';
        create trigger hang ${when} execute function hang()`
      : `create trigger hang ${when} begin
        select (with recursive up(n) as (select 1 union all select n + 1 from up) select max(n) from up); end`,
  );

  const child = spawn(process.execPath, [await mainProgram(), 'serve'], {
    cwd: dir,
    env: { ...env, PORT: '0' },
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => count('backfill'), { timeout: 50_000, interval: 200 }).toBe(runs - 400);
  child.kill('SIGKILL');
  await once(child, 'exit');
  // The previous release refuses any format but its own, so it cannot open the half-migrated database.
  expect(await sql('select version from format')).toMatchObject([{ version: 2 }]);
  await sql(
    POSTGRES
      ? `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid();
        drop trigger hang on runs`
      : 'drop trigger hang',
  );
  expect(await count('backfill')).toBe(runs - 400);

  // With PostgreSQL, two replicas share what is left.
  const [service] = await Promise.all(Array.from({ length: POSTGRES ? 2 : 1 }, () => startService({ dir, env })));
  expect(await listCopies(service!)).toMatchObject(expected);
  expect(await count('backfill')).toBe(0);
  expect(await events()).toEqual(before);
});

test('a migration whose last change to the tables fails leaves the database in format 1', async () => {
  const { dir, env, sql } = await oldDatabase();
  await sql('create table backfill (in_the_way text)');
  await expect(startService({ dir, env })).rejects.toThrow(/backfill.*already exists/);
  expect(await sql('select version from format')).toMatchObject([{ version: 1 }]);
  expect(Object.keys((await sql('select * from events limit 1'))[0])).toEqual(['run_id', 'seq', 'data']);
});

test('a damaged journal is named in the log, and the other runs are still migrated', async () => {
  const { dir, env, sql, listCopies, expected } = await oldDatabase();
  await sql(`update events set data = '{' where run_id = '${copyId(0)}' and seq = 2`);
  const service = await startService({ dir, env });
  expect(service.log()).toMatch(new RegExp(`${copyId(0)}.*cannot be read`));
  expect(await listCopies(service)).toMatchObject(expected.slice(1));
  expect(await sql('select run_id from backfill')).toMatchObject([{ run_id: copyId(0) }]);
});

test.runIf(POSTGRES)('the previous release cannot write an event once the database is migrated', async () => {
  const { dir, env, sql } = await oldDatabase();
  await startService({ dir, env });
  const append = `insert into events (run_id, seq, data) values ('${copyId(0)}', 99, '{}')`;
  await expect(sql(append)).rejects.toThrow(/"format".*not-null/);
});

test.runIf(POSTGRES)(
  'nothing is left of a run that the previous release deletes from a migrated database',
  async () => {
    const { dir, env, sql } = await oldDatabase();
    await (await startService({ dir, env })).stop();
    await sql('delete from events; delete from runs');
    expect(await sql('select * from calls')).not.toEqual([]);
    await startService({ dir, env });
    await expect.poll(() => sql('select * from calls')).toEqual([]);
  },
);

test.runIf(POSTGRES)(
  'a SQLite database of format 1 is copied to PostgreSQL, and is itself left as it was',
  async () => {
    const dir = workspace();
    const path = restoreSqlite(join(dir, 'data'));
    const before = readFileSync(path);
    const env = { DATABASE_URL: await createDatabase(POSTGRES!), RUN_RETENTION_DAYS: '0' };
    execFileSync(process.execPath, [MAIN, 'copy-to-postgres'], { cwd: dir, env });
    expect(readFileSync(path).equals(before)).toBe(true);
    const service = await startService({ dir, env });
    const finished = Object.values<any>(readDatabaseFixture(1, 'sqlite').answers.runs).filter((run) => run.stop_reason);
    expect(finished.length).toBeGreaterThan(10);
    for (const run of finished) expect((await service.get(`/runs/${run.run_id}`)).body).toMatchObject(run);
  },
);
