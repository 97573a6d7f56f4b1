import { closeSync, openSync, readFileSync, renameSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { agent, openBank } from '../runs/bank.js';

const PAGE_BYTES = 4096;

type Bank = Awaited<ReturnType<typeof openBank>>;

const openChat = () => openBank({ agents: { teller: agent({ tools: [] }) } });
const databaseOf = (bank: Bank) => join(bank.dir, 'data/agent-runner.db');

async function expectRefusal(bank: Bank, cause: RegExp, request: object = {}) {
  const message = expect.stringMatching(cause);
  const { body } = await bank.run({ message: 'hi', ...request });
  expect(body.error).toMatchObject({ status: 503, code: 'storage_unavailable', message });
  expect((await bank.service.get('/ready')).body.error).toMatchObject({ status: 503, message });
  expect((await bank.service.get('/health')).status).toBe(200);
}

async function expectService(bank: Bank) {
  expect((await bank.service.get('/ready')).status).toBe(200);
  expect((await bank.run({ message: 'hi' })).status).toBe(200);
}

test('the service is not ready while a table or the data folder is missing, and probes leave no row', async () => {
  const bank = await openChat();
  await bank.sql('alter table events rename to lost');
  expect((await bank.service.get('/ready')).status).toBe(503);
  await expectRefusal(bank, /no such table: events/);
  await bank.sql('alter table lost rename to events');
  await expectService(bank);

  renameSync(join(bank.dir, 'data'), join(bank.dir, 'moved'));
  await expectRefusal(bank, /DATA_DIR were deleted/);
  renameSync(join(bank.dir, 'moved'), join(bank.dir, 'data'));
  await expectService(bank);

  const counts = ['runs', 'deleted_runs', 'tokens', 'notices', 'blobs'].map(
    (table) => `(select count(*) from ${table})`,
  );
  expect(await bank.sql(`select json_array(${counts.join()}) as n`)).toMatchObject([{ n: '[2,0,0,0,0]' }]);
});

test('the service is not ready while a page that runs need is zeroed', async () => {
  const bank = await openChat();
  const [{ rootpage }] = await bank.sql(`select rootpage from sqlite_master where name = 'runs_by_agent'`);
  const offset = (rootpage - 1) * PAGE_BYTES;
  function overwrite(page: Buffer) {
    const file = openSync(databaseOf(bank), 'r+');
    writeSync(file, page, 0, PAGE_BYTES, offset);
    closeSync(file);
  }
  let original = Buffer.alloc(0);
  await bank.restart('SIGTERM', () => {
    original = readFileSync(databaseOf(bank)).subarray(offset);
    overwrite(Buffer.alloc(PAGE_BYTES));
  });
  expect((await bank.service.get('/ready')).status).toBe(503);
  await expectRefusal(bank, /damaged.*malformed/);
  overwrite(original);
  await expectService(bank);
});

test("a write waits for another program's lock without blocking the event loop", async () => {
  const bank = await openChat();
  const other = new Database(databaseOf(bank));
  onTestFinished(() => void other.close());
  other.exec('begin immediate');
  const ready = bank.service.get('/ready');
  expect((await bank.service.get('/runs')).status).toBe(200);
  other.exec('rollback');
  expect((await ready).status).toBe(200);
});
