import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Journals } from '../../src/runs/journal/journal.js';
import { Subscribers } from '../../src/runs/journal/subscribers.js';
import { endWait, startWaits } from '../../src/runs/waits/waits.js';
import { openStore } from '../../src/store/store.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { agent, charge, openBank, openStream } from './bank.js';

test('a run that waits for a timer is stored, is left alone by workers, and resumes at wake_at', async () => {
  const bank = await openBank({ agents: { teller: agent({ approval: ['bank/charge'] }) } });
  const { run_id } = (await bank.run({ message: charge(1) })).body;
  await bank.service.stop();

  const secrets = new Secrets();
  const log = createLogger('silent', secrets, 'stderr');
  const store = await openStore({ dataDir: join(bank.dir, 'data'), databaseUrl: bank.databaseUrl || undefined }, log);
  const journals = new Journals({
    store,
    log,
    metrics: new Metrics(secrets),
    subscribers: new Subscribers(),
    hasWebhook: false,
  });
  const journal = (await journals.load(run_id))!;
  endWait(journal, [...journal.tree.openWaits][0]!, { decision: 'approve', by: 'anonymous' });
  startWaits(journal, [{ run: journal.tree.root, request: { kind: 'timer' }, seconds: 1 }]);
  const { wake_at } = [...journal.tree.openWaits][0]!;
  await journal.write({ handoff: 'queue' });
  expect(await store.runs.read([run_id])).toMatchObject([{ status: 'queued' }]);
  await store.close();

  await bank.restart('SIGTERM');
  const events = await (await openStream(bank.service, `/runs/${run_id}/events`)).ended;
  expect(Date.parse(events.find((event) => event.type === 'tool.started').at)).toBeGreaterThanOrEqual(wake_at);
  expect(events.at(-1)).toMatchObject({ type: 'run.completed', run: { tool_calls: [{ status: 'ok' }] } });
  expect(events.filter((event) => event.type === 'run.awaiting_approval')).toHaveLength(1);
  expect(bank.effects()).toHaveLength(1);
  expect(await bank.sql('select wake_at from runs')).toMatchObject([{ wake_at: null }]);
});
