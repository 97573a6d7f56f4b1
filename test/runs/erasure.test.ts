import { createHash } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { WriteConflict } from '../../src/store/backend.js';
import { openStore } from '../../src/store/store.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { queryDatabase } from '../support/database.js';
import { createDatabase } from '../support/postgres.js';
import { startService } from '../support/service.js';
import { workspace } from '../support/workspace.js';

const POSTGRES = process.env.TEST_POSTGRES_URL;
const EVERY_RUN = { endedBefore: Number.MAX_SAFE_INTEGER, idBefore: 'z', keepUndelivered: false };
const BIG = 600_000;

async function openDatabase() {
  const dir = workspace();
  const url = POSTGRES && (await createDatabase(POSTGRES));
  const log = createLogger('silent', new Secrets(), 'stderr');
  const store = await openStore({ dataDir: join(dir, 'data'), databaseUrl: url }, log);
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= store.close());
  onTestFinished(close);

  /** Stores a failed run whose event, summary and blob each have this size. */
  function add(runId: string, thread_key: string, turn: number, size = 1, more: object = {}) {
    const data = Buffer.alloc(size, runId);
    const text = JSON.stringify({ run_id: runId, message: 'x'.repeat(size) });
    return store.journals.append({
      runId,
      afterSeq: 0,
      status: 'failed',
      wake_at: null,
      events: [text],
      blobs: [{ hash: createHash('sha256').update(data).digest('hex'), data }],
      projection: { summary: text, attention: [], calls: [], holds: [], usage: [] },
      accept: {
        caller: 'c',
        user_id: null,
        agent: 'a',
        thread_key,
        thread_id: '',
        turn,
        title: '',
        digest: '',
        agent_version: '',
      },
      ...more,
    });
  }
  const retry = (runId: string) => add(runId, '', 0, 1, { accept: undefined, afterSeq: 1, status: 'queued' });

  async function bytesLeft() {
    const sums = ['events', 'calls', 'blobs'].map((table) => `(select coalesce(sum(length(data)), 0) from ${table})`);
    return Number((await queryDatabase({ dir, url }, `select ${sums.join(' + ')} as bytes`))[0].bytes);
  }
  return { dir, url, store, close, add, retry, bytesLeft };
}

test('a deleted thread is gone at once, and a purge that was cut short is finished at the next start', async () => {
  const { dir, url, store, close, add, retry, bytesLeft } = await openDatabase();
  await add('first', 't', 1, BIG);
  await add('second', 't', 2, BIG);
  await store.notes.write('t', 'todo', 'private');
  expect(await store.runs.read(['first'])).toMatchObject([{ message: expect.stringMatching(/^x+$/) }]);
  expect(await store.erase.threads(['t'])).toEqual({ deleted: ['first', 'second'] });

  const before = await bytesLeft();
  expect(before).toBeGreaterThan(6 * BIG);
  expect(await store.runs.read(['first', 'second'])).toEqual([]);
  expect(await store.journals.read('first')).toEqual([]);
  expect(await store.notes.names('t')).toEqual([]);
  await expect(retry('second')).rejects.toThrow(WriteConflict);
  await add('again', 't', 1);
  expect([...(await store.journals.readThread('t')).keys()]).toEqual(['again']);

  const stop = new AbortController();
  const purging = store.erase.purge(['first', 'second'], stop.signal);
  stop.abort();
  await purging;
  expect(before - (await bytesLeft())).toSatisfy((purged: number) => purged > BIG && purged < 3 * BIG);

  await close();
  await startService({ dir, env: { DATABASE_URL: url ?? '' } });
  await expect.poll(bytesLeft).toSatisfy((bytes: number) => bytes > 0 && bytes < 100);
});

test('a run that has been retried is deleted neither by retention nor with its thread', async () => {
  const { store, add, retry } = await openDatabase();
  await add('retried', 'a', 1, 3000);
  await add('old', 'b', 1);
  await retry('retried');
  expect(await store.erase.oldRuns(EVERY_RUN)).toEqual(['old']);
  expect(await store.erase.threads(['a'])).toEqual({ unfinished: ['retried'] });
  expect(await store.runs.read(['retried'])).toMatchObject([{ message: 'x' }]);
});

test.runIf(POSTGRES).each([
  ['retry', `update runs set status = 'queued' where id = 'failed'`, 'failed'],
  [
    'next turn',
    `update runs set last_seq = last_seq; insert into runs (id, caller, agent, thread_key, turn, status, last_seq, updated_at)
      values ('next', 'c', 'a', 't', 2, 'queued', 1, 0)`,
    'next',
  ],
])('a deletion does not overtake a %s that is being committed', async (_name, write, unfinished) => {
  const { url, store, add } = await openDatabase();
  await add('failed', 't', 1);
  const other = new pg.Client(url);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query(`set search_path to agent_runner; begin; ${write}`);
  expect(await store.erase.oldRuns(EVERY_RUN)).toEqual([]);
  const deleting = store.erase.threads(['t']).catch(() => store.erase.threads(['t']));
  await expect.poll(async () => (await other.query('select from pg_locks where not granted')).rowCount).toBeTruthy();
  await other.query('commit');
  expect(await deleting).toEqual({ unfinished: [unfinished] });
});
