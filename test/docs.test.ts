import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedPages } from '../scripts/docs.js';
import { TestFile } from '../src/testing/schema.js';
import { ROOT } from './support/workspace.js';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

test('the generated tables are up to date (npm run docs)', () => {
  const pages = generatedPages();
  expect(pages.length).toBeGreaterThan(0);
  for (const [path, text] of pages) expect.soft(read(path), path).toBe(text);
});

test('the tables that are written by hand name every variable, and every key of a test', () => {
  const variables = [...read('.env.example').matchAll(/^# ([A-Z\d_]+)=/gm)].map(([, name]) => name!);
  const keys = Object.keys(TestFile.properties.cases.items.properties.expect.properties);
  const pages = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.md'),
  );
  const rowsOf = (name: string) => read(`docs/${name}`).match(/^\|.*/gm) ?? [];
  const missing = (names: string[], rows: string[]) =>
    names.filter((name) => !new RegExp(`\`${name}\\b`).test(rows.join('\n')));

  expect(variables.length).toBeGreaterThan(0);
  expect(missing(variables, pages.flatMap(rowsOf))).toEqual([]);
  expect(missing(keys, rowsOf('testing.md'))).toEqual([]);
});
