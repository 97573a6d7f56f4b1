import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { onTestFinished } from 'vitest';

const WEBHOOK_SECRET = `whsec_${Buffer.from('a secret for these tests').toString('base64')}`;

/** Starts a webhook receiver that verifies each signature. `answer` is given the run's message. */
export async function startReceiver(answer: (response: ServerResponse, input: string) => unknown) {
  const attempts: { id: string; payload: any }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const payload: any = new Webhook(WEBHOOK_SECRET).verify(body, request.headers as Record<string, string>);
    attempts.push({ id: request.headers['webhook-id'] as string, payload });
    answer(response, payload.data.input);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const WEBHOOK_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { attempts, env: { WEBHOOK_URL, WEBHOOK_SECRET } };
}
