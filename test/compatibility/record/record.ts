// Writes test/compatibility/format-<n>/ from a built release whose stored format is n. It needs PostgreSQL's programs.
//
//   RELEASE=<its folder> FORMAT=<n> npx vitest run --config test/compatibility/record/vitest.config.ts
//
// Write that folder's program.ts first: it is checked against the release, and not generated.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createDatabase, startPostgres } from '../../support/postgres.js';
import { ROOT } from '../../support/workspace.js';
import { fixturePath } from '../fixtures.js';
import { describeCommands, describePackage, describeService, typeErrors } from '../interface.js';
import { type Start, startRestored } from '../restored.js';
import { collectAnswers } from './answers.js';
import { dumpPostgres, dumpSqlite, makePortable } from './dump.js';
import { startRelease } from './release.js';
import { writeRecords } from './scenario.js';

if (!process.env.RELEASE || !process.env.FORMAT) throw new Error('Set RELEASE and FORMAT.');
const release = resolve(process.env.RELEASE);
const format = Number(process.env.FORMAT);
const start: Start = (options) => startRelease(release, options);

test('the interface', async () => {
  const { openapi, ...served } = await describeService(start);
  save('openapi.json', toLines(openapi, 3));
  const commands = await describeCommands(release);
  save('interface.json', toLines({ ...(await describePackage(release)), commands, ...served }, 2));
  expect(await typeErrors(fixturePath(format, 'program.ts'), release)).toBe('');
});

test.each(['sqlite', 'postgres'])('the %s database', async (engine) => {
  const server = engine === 'postgres' ? await startPostgres() : undefined;
  onTestFinished(() => server?.remove());
  const url = server ? await createDatabase(server.url) : '';
  const { dir, contents, chatUrl } = await writeRecords(release, url);
  const dumpedAt = Date.now();
  const dump = server ? dumpPostgres(url) : dumpSqlite(join(dir, 'data/agent-runner.db'));
  save(`${engine}.sql`, makePortable(dump, chatUrl));

  const answers = await collectAnswers(await startRestored(start, format, contents, server?.url), contents, dumpedAt);
  save(`${engine}.json`, `${toLines(contents, 2).slice(0, -3)},\n"answers":${toLines(answers, 2)}}\n`);
});

function save(name: string, text: string) {
  for (const local of [release, ROOT, 'agent-runner-pg-', '127.0.0.1:'])
    expect(text.includes(local), local).toBe(false);
  mkdirSync(fixturePath(format, ''), { recursive: true });
  writeFileSync(fixturePath(format, name), text);
}

/** JSON with a line for each entry down to `depth`, which is compact and can still be searched. */
function toLines(value: unknown, depth: number): string {
  if (depth === 0 || typeof value !== 'object' || value === null) return `${JSON.stringify(value)}\n`;
  const isList = Array.isArray(value);
  const entries = Object.entries(value).map(
    ([key, each]) => (isList ? '' : `${JSON.stringify(key)}:`) + toLines(each, depth - 1).trimEnd(),
  );
  return `${isList ? '[' : '{'}\n${entries.join(',\n')}\n${isList ? ']' : '}'}\n`;
}
