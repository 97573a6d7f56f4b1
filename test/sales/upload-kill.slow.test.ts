import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { spawnService } from '../support/service.js';
import { workspace } from '../support/workspace.js';
import { xlsx } from './xlsx.js';

const names = (label: string, count: number) => Array.from({ length: count }, (_, index) => `${label} ${index}`);
/** Each type has its own number of products, so a count shows a file that is partial or mixed. */
const FILES = new Map<number, string | Buffer>([
  [300, ['name', ...names('csv', 300)].join('\n')],
  [200, JSON.stringify(names('json', 200).map((name) => ({ name })))],
  [100, xlsx({ rows: ['name', ...names('xlsx', 100)].map((name) => [name]) })],
]);

test('two replicas that take uploads of changing types, and are killed, always leave one whole catalogue', async () => {
  const dir = workspace({ 'agents/tenants/p/products.csv': FILES.get(300)! });
  const statuses = new Set<number>();
  for (let round = 0; round < 3; round++) {
    const replicas = await Promise.all(
      ['a', 'b'].map((name) => spawnService({ dir, env: { DATA_DIR: `data-${name}` } })),
    );
    const { body: tenant } = await replicas[0].get('/tenants/p');
    expect(tenant).toMatchObject({ ready: true, skipped_count: 0 });
    expect([...FILES.keys()]).toContain(tenant.product_count);

    let answered = 0;
    const uploaders = replicas.flatMap(({ url }) =>
      [...FILES.values()].map(async (body) => {
        for (;;) {
          statuses.add((await fetch(`${url}/tenants/p/products`, { method: 'PUT', body })).status);
          answered += 1;
        }
      }),
    );
    const ended = Promise.allSettled(uploaders);
    await expect.poll(() => answered, { timeout: 30_000 }).toBeGreaterThan(30);
    await sleep(round * 7);
    await Promise.all(replicas.map((replica) => replica.stop('SIGKILL')));
    await ended;
  }
  expect([...statuses]).toEqual([200]);
}, 180_000);
