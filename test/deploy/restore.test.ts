// The backup and restore commands of docs/operations.md, exactly as written there.
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { agent, calls, charge, obey, spawnBank } from '../runs/bank.js';
import { createDatabase, startPostgres } from '../support/postgres.js';
import { ROOT } from '../support/workspace.js';

const manual = readFileSync(join(ROOT, 'docs/operations.md'), 'utf8');

function runBlock(comment: string, cwd: string, env: Record<string, string>) {
  const commands = manual.split(`\n# ${comment}`)[1]!.split(/\n\n|\n```/)[0];
  execSync(`set -e #${commands}`, { cwd, env: { PATH: process.env.PATH, ...env } });
}

test.each(['SQLite', 'PostgreSQL'])(
  'a %s backup made while serving restores its runs, and repeats no effect that came after it',
  async (database) => {
    const postgres = database === 'PostgreSQL' ? await startPostgres() : undefined;
    onTestFinished(() => postgres?.remove());
    const env: Record<string, string> = postgres ? { DATABASE_URL: postgres.url } : {};
    const backup = new EventTarget();
    const backedUp = once(backup, 'done');
    const bank = await spawnBank({
      agents: { teller: agent({ approval: ['bank/mail'] }) },
      env,
      async model(body) {
        if (body.messages.at(-1).content === charge(1)) await backedUp;
        return obey(body);
      },
    });
    const finished = (await bank.run({ message: 'hello' })).body;
    const waiting = (await bank.run({ message: calls(['bank_mail']) })).body;
    const running = (await bank.run({ message: charge(1), background: true })).body;
    runBlock(`Back up ${database}`, bank.dir, env);

    backup.dispatchEvent(new Event('done'));
    await bank.reaches(running.run_id, 'completed');
    const later = (await bank.run({ message: 'hello' })).body;
    await bank.service.stop('SIGKILL');
    if (postgres) env.DATABASE_URL = await createDatabase(postgres.url);
    runBlock(`Restore ${database}`, bank.dir, env);
    env.MCP_ENABLED = 'false';
    await bank.restart();

    expect((await bank.reaches(running.run_id, 'failed')).error.type).toBe('mcp_configuration_error');
    expect(await bank.get(finished.run_id)).toEqual(finished);
    expect((await bank.get(later.run_id)).error.status).toBe(404);
    delete env.MCP_ENABLED;
    await bank.restart('SIGTERM');
    expect((await bank.decide(waiting)).body.status).toBe('completed');
    expect([bank.effects('charge').length, bank.effects('mail').length]).toEqual([1, 1]);
  },
  180_000,
);
