import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedPages } from '../scripts/docs.js';
import { TestFile } from '../src/testing/schema.js';
import { ROOT } from './support/workspace.js';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (path: string) => read(path).replace(/^```[^]*?^```/gm, '');

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (path: string) =>
  [...proseOf(path).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a file and a heading that exist', () => {
  const links = ['README.md', 'examples/chat/README.md', ...PAGES].flatMap((page) =>
    [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );

  expect(links.length).toBeGreaterThan(0);
  expect(broken, JSON.stringify(broken)).toEqual([]);
});

test('the README links to every page', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('the generated tables are up to date (npm run docs)', () => {
  const pages = generatedPages();
  expect(pages.length).toBeGreaterThan(0);
  for (const [path, text] of pages) expect.soft(read(path), path).toBe(text);
});

test('the tables that are written by hand name every variable, and every key of a test', () => {
  const variables = [...read('.env.example').matchAll(/^# ([A-Z\d_]+)=/gm)].map(([, name]) => name!);
  const keys = Object.keys(TestFile.properties.cases.items.properties.expect.properties);
  const rowsOf = (page: string) => read(page).match(/^\|.*/gm) ?? [];
  const missing = (names: string[], rows: string[]) =>
    names.filter((name) => !new RegExp(`\`${name}\\b`).test(rows.join('\n')));

  expect(variables.length).toBeGreaterThan(0);
  expect(missing(variables, PAGES.flatMap(rowsOf))).toEqual([]);
  expect(missing(keys, rowsOf('docs/testing.md'))).toEqual([]);
});
