import { existsSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN } from '../api/http/fixtures.js';
import { agent, spawnBank } from './bank.js';

test('a kill during a PUT leaves the old definition or the new one, and the next PUT succeeds', async () => {
  const versions = ['a', 'b'].map((letter) => agent({ tools: [], system_prompt: letter.repeat(900_000) }));
  const bank = await spawnBank({ agents: { teller: versions[0]! }, env: { ADMIN_TOKEN } });
  const folder = join(bank.dir, 'agents');
  const names = readdirSync(folder);
  const url = '/agents/teller/definition';
  const put = (index: number) => bank.service.request('PUT', url, versions[index % 2], admin);

  // Each kill comes a little later after the lock is taken. A quick write may be over by then.
  let interrupted = 0;
  for (let round = 0; interrupted < 2; round++) {
    const watcher = watch(folder);
    const locked = new Promise((resolve) => watcher.once('change', resolve));
    const writing = put(round + 1).catch(() => {});
    await locked;
    watcher.close();
    await sleep((round * 7) % 20);
    await bank.restart('SIGKILL');
    await writing;
    if (existsSync(join(folder, '.definitions.lock'))) interrupted++;

    expect((await bank.service.get('/agents', admin)).body.agents).toMatchObject([{ name: 'teller', ready: true }]);
    expect(versions).toContainEqual((await bank.service.get(url, admin)).body);
    expect((await put(round + 1)).status).toBe(200);
    expect(readdirSync(folder)).toEqual(names);
  }
});
