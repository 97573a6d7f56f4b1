import { join } from 'node:path';
import { expect, test } from 'vitest';
import { knowledgeServer, passagesOf } from '../../src/search/knowledge.js';
import { workspace, writeFiles } from '../support/workspace.js';
import fc from 'fast-check';

const GUIDE = '\ufeff# Shop\r\n\r\nWelcome.\r\n\r\n## Refunds\r\n\r\nMoney comes back in 5 days.\r\n';

function setUp(contents: Record<string, string>) {
  const dir = workspace(contents);
  const files = Object.keys(contents).map((name) => ({
    path: join(dir, name),
    label: `knowledge/${name}`,
    size: 1,
    version: '1',
  }));
  const [tool] = knowledgeServer(() => files).tools;
  return { dir, files, search: async (query: string, limit?: number) => tool!.run({ query, limit }, {} as never) };
}

test('returns the best passage with its file, line and headings', async () => {
  const { search } = setUp({
    'guide.md': GUIDE,
    'notes.txt': 'Staff rarely see a refund request.',
  });
  expect(await search('refunds', 1)).toBe('[1] knowledge/guide.md:7 (Shop > Refunds)\nMoney comes back in 5 days.');
  expect(await search('refunds')).toMatch(/\[2\] knowledge\/notes.txt:1\nStaff rarely see a refund request.$/);
});

test('says when nothing matches, and when there is nothing to search', async () => {
  expect(await setUp({ 'guide.md': GUIDE }).search('zebra')).toContain('No passage matches');
  expect(await setUp({}).search('zebra')).toContain('empty');
});

test('reads a file again when its version changes, and forgets a removed one', async () => {
  const { dir, files, search } = setUp({ 'a.txt': 'Old lantern' });
  expect(await search('lantern')).toContain('Old');
  writeFiles(dir, { 'a.txt': 'New lantern' });
  expect(await search('lantern')).toContain('Old');
  files[0]!.version = '2';
  expect(await search('lantern')).toContain('New');
  files.pop();
  expect(await search('lantern')).toContain('empty');
});

test('names a file that it could not search, without its path, and searches the rest', async () => {
  const { dir, files, search } = setUp({ 'guide.md': GUIDE, 'gone.md': '', 'huge.md': '' });
  files[1]!.path = join(dir, 'missing.md');
  files[2]!.size = 2 ** 30;
  const answer = await search('refunds');
  expect(answer).toMatch(/5 days[^]*gone.md was not searched[^]*huge.md was not searched/);
  expect(answer).not.toContain(dir);
});

test('a comment in a code fence is not a heading', () => {
  const text = '```sh\n# install\n\nnpm ci\n```';
  expect(passagesOf(`# Setup\n${text}`, true)).toEqual([{ headings: ['Setup'], line: 2, text }]);
});

test('passages are short, split no character, and lose no text', () => {
  const piece = fc.constantFrom('word ', 'End. ', '\n', '\n\n', '😀'.repeat(301), 'x'.repeat(701));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
      const texts = passagesOf(pieces.join(''), false).map(({ text }) => text);
      expect(texts.filter((text) => text.length > 1200 || /\p{Cs}/u.test(text))).toEqual([]);
      expect(texts.join('').replace(/\s/g, '')).toBe(pieces.join('').replace(/\s/g, ''));
    }),
    { seed: 1 },
  );
});
