import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Inventories } from '../../src/sales/inventories.js';
import { workspace, writeFiles } from '../support/workspace.js';

/** Inventories over one tenant, whose indexing ends only when the test says so. */
function setUp() {
  const dir = workspace();
  const listeners: ((snapshot: any) => void)[] = [];
  let snapshot: any;
  const save = (sheet: string) => {
    writeFiles(dir, { 'products.csv': sheet });
    const path = join(dir, 'products.csv');
    const catalogue = { path, label: 'products.csv', size: statSync(path).size, version: sheet };
    const value = { slug: 'p', currency: 'USD', default_formats: [], catalogue };
    snapshot = { tenants: new Map([['p', { ok: true, value }]]) };
    for (const listener of listeners) listener(snapshot);
  };
  save('name\nOld');
  const finish: (() => void)[] = [];
  const build = () => new Promise<void>((resolve) => finish.push(resolve));
  const config: any = { current: () => snapshot, onChange: (listener: any) => (listeners.push(listener), () => {}) };
  const inventories = new Inventories(config, { build } as any, pino({ level: 'silent' }));
  onTestFinished(() => inventories.close());
  return { inventories, save, finish };
}

test('requests share one indexing of a version', async () => {
  const { inventories, finish } = setUp();
  const waiting = [inventories.get('p'), inventories.get('p')];
  await expect.poll(() => finish.length).toBe(1);
  finish[0]();
  expect(new Set([...(await Promise.all(waiting)), await inventories.get('p')]).size).toBe(1);
  expect(finish).toHaveLength(1);
});

test('a request that waits while the file is edited gets the new version', async () => {
  const { inventories, save, finish } = setUp();
  const waiting = inventories.get('p');
  await expect.poll(() => finish.length).toBe(1);
  save('name\nNew');
  await expect.poll(() => finish.length).toBe(2);
  for (const done of finish) done();
  expect((await waiting).products).toMatchObject([{ name: 'New' }]);
});
