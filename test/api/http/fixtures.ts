import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { Responder } from '../../support/fake-openai.js';
import type { Service } from '../../support/service.js';
import { toolServer } from '../../support/bundles.js';

export const MEMORY = toolServer('memory');
export const CATALOGUE = 'product_id,name,description\nsports,Sports video,Football highlights\nfood,Recipes,Cooking\n';

export const agent = (rest: object = {}) => ({ system_prompt: 'Help.', model: 'openai:fake', ...rest });

/** An agent named `echo` that needs no model and no server. */
export const ECHO = {
  'agents/echo.json': agent({ model: 'script:scripts/echo.json' }),
  'agents/scripts/echo.json': { rules: [{ reply: 'hello' }] },
};

/** A model that calls a tool when told `call <tool> <json>`, answers with the tool's result, and never answers `hang`. */
export const obedient: Responder = async ({ messages }, closed) => {
  const { role, content } = messages.at(-1);
  const said = typeof content === 'string' ? content : content.map((part: any) => part.text).join('');
  if (role === 'tool') return { text: said };
  if (said === 'hang') await once(closed, 'abort');
  const [, name, args] = /^call (\S+) ?(.*)$/.exec(said) ?? [];
  return name ? { calls: [{ name, args: args || '{}' }] } : { text: said };
};

export const ADMIN_TOKEN = 'admin-token-for-these-tests-0123456789';
export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
export const admin = bearer(ADMIN_TOKEN);

export async function issue(service: Service, request: object) {
  const { status, body } = await service.post('/tokens', request, admin);
  expect(status).toBe(201);
  return { id: body.id as string, token: body.token as string, headers: bearer(body.token) };
}

interface Reply {
  status: number;
  headers: Headers;
  body: any;
}

export function expectFailure(reply: Reply, status: number, type: string, message: string | RegExp) {
  const matcher = typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message);
  expect
    .soft({ status: reply.status, ...reply.body })
    .toMatchObject({ status, error: { type, status, message: matcher } });
  expect.soft(reply.headers.get('x-request-id')).toBeTruthy();
}

/** Sends bytes that `fetch` would not. */
export async function rawRequest(url: string, bytes: string): Promise<Reply> {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write(bytes);
  const [head = '', body = ''] = (await text(socket)).split('\r\n\r\n');
  const [first = '', ...lines] = head.split('\r\n');
  const headers = new Headers(lines.map((line) => line.split(/: (.*)/, 2) as [string, string]));
  return { status: Number(first.split(' ')[1]), headers, body: body ? JSON.parse(body) : undefined };
}

/** Opens an event stream, and collects it in the background. */
export async function openStream(url: string, headers: Record<string, string> = {}, body?: object) {
  const leaving = new AbortController();
  onTestFinished(() => leaving.abort());
  const response = await fetch(url, {
    headers: { 'content-type': 'application/json', ...headers },
    signal: leaving.signal,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  let received = '';
  const gather = async () => {
    for await (const piece of response.body!.pipeThrough(new TextDecoderStream())) received += piece;
  };
  return {
    response,
    text: () => received,
    frames: () => framesOf(received),
    leave: () => leaving.abort(),
    ended: gather().then(
      () => 'ended',
      () => 'cut',
    ),
  };
}

export function framesOf(stream: string) {
  return [...stream.matchAll(/^(?:id: (.*)\n)?event: (.*)\ndata: (.*)\n\n/gm)].map(([, id, event, data]) => ({
    id,
    event,
    data: JSON.parse(data!),
  }));
}

/** A server on loopback, closed when the test ends. Returns its URL. */
export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
