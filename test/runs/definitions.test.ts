import { expect, test } from 'vitest';
import { admin, ADMIN_TOKEN } from '../api/http/fixtures.js';
import { agent, calls, openBank } from './bank.js';

test('of writes with one ETag only one wins, and a deleted agent is removed at once, on any replica', async () => {
  const gated = agent({ tools: ['math'], approval: ['math'], schedules: [{ cron: '@yearly', message: 'go' }] });
  const replicas = process.env.TEST_POSTGRES_URL ? 2 : 1;
  const bank = await openBank({ agents: { teller: gated }, env: { ADMIN_TOKEN }, replicas });
  const [first, last] = [bank.service, bank.replicas.at(-1)!];
  const url = '/agents/teller/definition';
  const headers = { ...admin, 'if-match': (await first.get(url, admin)).headers.get('etag')! };
  const writes = await Promise.all(
    [0, 1, 2, 3].map((n) =>
      bank.replicas[n % replicas]!.request('PUT', url, { ...gated, description: `${n}` }, headers),
    ),
  );
  expect(writes.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412, 412, 412]);
  expect((await last.get(url, admin)).body.description).toBe(`${writes.findIndex(({ status }) => status === 200)}`);

  const { body: run } = await bank.run({ message: calls(['math_add', { a: 1, b: 2 }]) }, admin);
  const schedules = () => bank.sql('select id from schedules where removed_at is null');
  await expect.poll(schedules).toHaveLength(1);
  expect((await first.request('DELETE', url, undefined, headers)).status).toBe(412);
  expect((await first.request('DELETE', url, undefined, admin)).status).toBe(204);
  expect((await first.get('/agents/teller', admin)).status).toBe(404);
  await expect.poll(async () => (await last.get('/agents/teller', admin)).status).toBe(404);
  // Otherwise a new agent of this name would run a tick from the time when there was none.
  await expect.poll(schedules).toEqual([]);
  const decisions = [{ call_id: run.tool_calls[0].id, decision: 'approve' }];
  await last.post(`/runs/${run.run_id}/approvals`, { decisions }, admin);
  const { body } = await last.get(`/runs/${run.run_id}`, admin);
  expect(body).toMatchObject({ status: 'failed', error: { code: 'agent_removed' } });
});
