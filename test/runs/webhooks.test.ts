import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { agent, charge, openBank } from './bank.js';

const SECRET = `whsec_${Buffer.from('a secret for these tests').toString('base64')}`;

test('signed webhooks report a wait and the end of a background run, and are retried until they are accepted', async () => {
  const attempts: { id: string; payload: any }[] = [];
  let status = 500;
  const receiver = createServer(async (request, response) => {
    const payload = new Webhook(SECRET).verify(await text(request), request.headers as Record<string, string>);
    attempts.push({ id: request.headers['webhook-id'] as string, payload });
    response.writeHead(status).end();
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  onTestFinished(() => void receiver.close());
  const WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const bank = await openBank({
    agents: { teller: agent({ approval: ['bank'] }) },
    env: { WEBHOOK_URL, WEBHOOK_SECRET: SECRET },
  });

  await bank.run({ message: 'a caller waits for this one' });
  const { body } = await bank.run({ message: charge(1) });
  await expect.poll(() => bank.service.log()).toContain('it answered 500');
  expect(attempts[0].payload).toMatchObject({ type: 'run.awaiting_approval', data: body });

  let refused = 0;
  await bank.restart('SIGTERM', () => ([status, refused] = [204, attempts.length]));
  await expect.poll(() => attempts[refused]).toEqual(attempts[0]);
  await bank.decide(body, { decision: 'approve' }, { background: true });
  await expect
    .poll(() => attempts[refused + 1]?.payload)
    .toMatchObject({ type: 'run.completed', data: { run_id: body.run_id } });
  expect(attempts).toHaveLength(refused + 2);
});
