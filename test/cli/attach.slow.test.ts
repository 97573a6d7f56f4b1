import { expect, test } from 'vitest';
import { workspace } from '../support/workspace.js';
import { cli, GATED_SUM } from './cli.js';

test('run --attach sends each file with the type that it has, and names one that it cannot read', async () => {
  const dir = workspace({ ...GATED_SUM, 'docs/prices.csv': 'tea,3', 'scan.dat': '%PDF-1.7' });
  const { json } = await cli(dir, [
    'run',
    'sum',
    '--attach',
    'docs/prices.csv',
    '--attach',
    'scan.dat',
    'Look',
    '--json',
  ]);
  expect(json.attachments).toMatchObject([
    { name: 'prices.csv', media_type: 'text/csv', size: 5 },
    { name: 'scan.dat', media_type: 'application/pdf' },
  ]);
  expect(json.message).toContain('<attachment name="prices.csv" type="text/csv">\ntea,3\n</attachment>');

  const missing = await cli(dir, ['run', 'sum', '--attach', 'gone.png', 'Look']);
  expect(missing.stderr).toContain("Cannot attach 'gone.png'");
  expect(missing.code).not.toBe(0);
});
