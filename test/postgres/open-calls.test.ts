import { expect, test } from 'vitest';
import { spawnBank, statuses } from '../runs/bank.js';
import { book, fill, filled, repliesIn, respond } from '../runs/forms.js';
import type { Service } from '../support/service.js';
import { askingServer, form } from '../tools/servers/asking.js';

test("an open call's question is answered and cancelled from another replica, and goes with its own", async () => {
  const server = await askingServer('2025');
  const bank = await spawnBank({ server: server.block, replicas: 2 });
  const [a, b] = bank.replicas as [Service, Service];
  const ask = async (text: string) =>
    (await a.post('/agents/teller/run', { message: book([{ who: form(text) }]) })).body;

  const run = await ask('Who?');
  const long = '😀\u0000"'.repeat(6000);
  const done = await respond(b, run, [fill(run.input_requests[0], long)]);
  expect([done.status, statuses(done.body)]).toEqual([200, ['ok']]);
  expect(server.received.flatMap(({ result }) => result ?? [])).toEqual([filled(long)]);

  const raced = await ask('Who first?');
  const replies = await Promise.all(
    [a, b].map((each) => respond(each, raced, [fill(raced.input_requests[0], each.url)])),
  );
  expect(replies.map(({ status }) => status).sort((x, y) => x - y)).toEqual([200, 409]);
  const winner = replies.findIndex(({ status }) => status === 200);
  expect(repliesIn(replies[winner]!.body)).toEqual([{ who: filled([a, b][winner]!.url) }]);

  const cancelled = await ask('Cancel?');
  expect((await b.post(`/runs/${cancelled.run_id}/cancel`)).body.status).toBe('cancelled');
  await expect.poll(() => server.received.map(({ method }) => method)).toContain('notifications/cancelled');

  const orphan = await ask('Anyone?');
  await a.stop('SIGKILL');
  bank.service = bank.replicas[1]!;
  expect([409, 503]).toContain((await respond(b, orphan, [fill(orphan.input_requests[0], 'Ann')])).status);
  expect(await bank.reaches(orphan.run_id, 'completed')).toMatchObject({
    input_requests: [],
    attention: ['unknown_call'],
  });
  expect(server.calls()).toHaveLength(4);
});
