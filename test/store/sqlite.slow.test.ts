import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { agent, charge, obey, openBank, spawnBank, statuses } from '../runs/bank.js';
import { startService } from '../support/service.js';

const chat = { teller: agent({ tools: [] }) };
const databaseIn = (dir: string) => join(dir, 'data/agent-runner.db');

test('a second server on the same folder is refused, and the first keeps working', async () => {
  const bank = await openBank({ agents: chat });
  await expect(startService({ dir: bank.dir })).rejects.toThrow('Another agent-runner is using DATA_DIR');
  expect((await bank.run({ message: 'hi' })).status).toBe(200);
});

test('a database of a newer format is refused and left unchanged', async () => {
  const bank = await openBank({ agents: chat });
  await bank.service.stop();
  const database = new Database(databaseIn(bank.dir));
  database.exec('update format set version = 999; pragma wal_checkpoint(truncate)');
  database.close();
  const before = readFileSync(databaseIn(bank.dir));
  await expect(startService({ dir: bank.dir })).rejects.toThrow(/format 999.*upgrade/);
  expect(readFileSync(databaseIn(bank.dir)).equals(before)).toBe(true);
});

test('a thread of 100 short turns takes under 1 MB, and none of its text remains after it is deleted', async () => {
  const bank = await openBank({ agents: chat });
  for (let turn = 0; turn < 100; turn++) await bank.run({ message: `private remark ${turn}`, thread_id: 't' });
  await bank.restart('SIGTERM', () => expect(statSync(databaseIn(bank.dir)).size).toBeLessThan(1_000_000));
  expect((await bank.service.get('/threads/t')).body.messages).toHaveLength(200);
  await bank.service.request('DELETE', '/threads/t');
  await bank.service.stop();
  for (const file of readdirSync(join(bank.dir, 'data'))) {
    expect(readFileSync(join(bank.dir, 'data', file)).includes('private remark')).toBe(false);
  }
});

// A limit on file size fails writes as a full disk does, and needs no privilege.
test.runIf(process.platform === 'linux')(
  'a full disk refuses new runs, and no call is sent until its intent is stored',
  async () => {
    const limitFiles = (bytes: string) =>
      execFileSync('prlimit', ['--pid', String(bank.service.child.pid), `--fsize=${bytes}:`]);
    const bank = await spawnBank({
      model(body) {
        if (body.messages.at(-1).role === 'user') limitFiles('1');
        return obey(body);
      },
    });
    const { body } = await bank.run({ message: charge(1), background: true });
    await expect.poll(() => bank.service.log()).toContain('The run waits');
    const refused = await bank.run({ message: 'hi' });
    expect(refused.body.error).toMatchObject({
      status: 503,
      code: 'storage_unavailable',
      message: expect.stringContaining('full'),
    });
    expect((await bank.service.get('/ready')).status).toBe(503);
    expect(bank.effects()).toEqual([]);

    limitFiles('unlimited');
    expect(statuses(await bank.reaches(body.run_id, 'completed'))).toEqual(['ok']);
    expect(bank.effects()).toHaveLength(1);
    expect((await bank.service.get('/ready')).status).toBe(200);
  },
);
