import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { fakeOpenAIResponses } from '../support/fake-openai-responses.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { spawnService } from '../support/service.js';
import { httpMock } from '../tools/servers/http.js';

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A forward proxy that sends every request to the same port on loopback, and records each host name. */
async function startProxy() {
  const hosts = new Set<string>();
  const server = createServer((incoming, outgoing) => {
    const { hostname, port, pathname, search } = new URL(incoming.url!);
    hosts.add(hostname);
    const { method, headers } = incoming;
    const forwarded = request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  return { url: await listen(server), hosts };
}

/** Only the proxy can reach this URL, and the host name tells it who is calling. */
const at = (name: string, url: string) => url.replace('127.0.0.1', `${name}.localhost`);

/** The service does not count this address as loopback, although it reaches this machine without a name lookup. */
const notLoopback = (url: string) => url.replace('127.0.0.1', '0.0.0.0');

// The proxy variables are read from the process's own environment, so this needs a process.
test('models, tool servers and external sales agents go through HTTP_PROXY, but not webhooks, loopback or internal calls', async () => {
  const proxy = await startProxy();
  const chat = await fakeOpenAI(({ messages }) =>
    messages.at(-1).role === 'tool' ? { text: 'From chat.' } : { calls: [{ name: 'far_echo', args: { text: 'hi' } }] },
  );
  const responses = await fakeOpenAIResponses(() => ({ text: 'From Responses.' }));
  const tools = await httpMock();
  const paths: string[] = [];
  const startReceiver = () =>
    listen(
      createServer((incoming, outgoing) => {
        paths.push(incoming.url!);
        outgoing.end(JSON.stringify({ items: [{ product_id: 'p', reason: 'It fits.' }] }));
      }),
    );
  const receiver = await startReceiver();
  const exempt = notLoopback(await startReceiver());
  const agent = (model_options: object, more = {}) => ({
    system_prompt: 'Help.',
    model: 'openai:m',
    model_options,
    ...more,
  });
  const service = await spawnService({
    env: {
      HTTP_PROXY: proxy.url,
      NO_PROXY: new URL(exempt).host,
      OPENAI_API_KEY: 'key-of-openai',
      WEBHOOK_URL: `${notLoopback(receiver)}/hook`,
      WEBHOOK_SECRET: 'a-secret-that-is-long-enough-0123456789',
      SERVICE_BASE_URL: notLoopback(receiver),
    },
    files: {
      'agents/chat.json': agent({ base_url: at('chat', chat.url) }, { tools: ['far'] }),
      'agents/responses.json': agent({ base_url: at('responses', responses.url), api: 'responses' }),
      'agents/mcp_servers.yaml': { servers: { far: { url: at('tools', tools.url) } } },
      'agents/external_agents.yaml': {
        agents: [
          { name: 'partner', url: `${at('partner', receiver)}/rank` },
          { name: 'local', url: `${receiver}/rank` },
          { name: 'exempt', url: `${exempt}/rank` },
        ],
      },
      'agents/tenants/own/tenant.json': {},
    },
  });

  expect((await service.post('/agents/chat/run', { message: 'Hi' })).body).toMatchObject({
    message: 'From chat.',
    tool_calls: [{ server: 'far', result: 'hi', status: 'ok' }],
  });
  expect((await service.post('/agents/responses/run', { message: 'Hi' })).body.message).toBe('From Responses.');
  const { body } = await service.post('/orchestrate', { brief: 'sports', timeout_ms: 5000 });
  expect(body.results).toMatchObject(Array(4).fill({ items: [{ product_id: 'p' }] }));
  await service.post('/agents/responses/run', { message: 'Hi', background: true });
  await expect.poll(() => paths).toContain('/hook');

  const expected = ['chat', 'partner', 'responses', 'tools'];
  expect([...proxy.hosts].sort()).toEqual(expected.map((name) => `${name}.localhost`));
});
