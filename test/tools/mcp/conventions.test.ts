import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { withinLimits } from '../../../src/tools/mcp/messages.js';
import { shownText, toResult } from '../../../src/tools/result.js';
import { event, httpMock, openStream, sendJson } from '../servers/http.js';
import { ask, askJson, call, names, remote, SECRET, startPool } from '../support.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const text = (words: string, audience?: string[]) => ({ type: 'text', text: words, annotations: { audience } });

async function connect(options: Parameters<typeof httpMock>[0], settings?: Parameters<typeof remote>[2]) {
  const mock = await httpMock(options);
  return { mock, lease: await startPool().lease(remote(mock.url, {}, settings)) };
}

test('leaves out the tools that a model may not call, or that can be called only as a task', async () => {
  const { lease } = await connect({
    tools: [
      { name: 'app', _meta: { ui: { visibility: ['app'] } } },
      { name: 'both', _meta: { ui: { visibility: ['app', 'model'] } } },
      { name: 'widget', _meta: { ui: { resourceUri: 'ui://a' } } },
      { name: 'private', _meta: { 'openai/visibility': 'private' } },
      { name: 'task', execution: { taskSupport: 'required' } },
      { name: 'either', execution: { taskSupport: 'optional' } },
    ],
  });
  expect(names(lease)).toEqual(['both', 'widget', 'either']);
});

test('leaves out the content that is only for the user', async () => {
  const { lease } = await connect({});
  const reply = (...content: object[]) => ask(lease, 'reply', { result: { content, _meta: { note: 'hidden' } } });
  const page = { type: 'resource', resource: { uri: 'ui://chart', mimeType: 'text/html', text: '<html>' } };
  expect(await reply(text('a', ['user']), text('b', ['user', 'assistant']), page, text('c', []))).toMatch(/^b\s+c$/);
  expect(await reply(text('a', ['user']))).toContain('only for the user');
});

test('shows the user, redacted, what was left out for the model', () => {
  const shown = (...content: object[]) => shownText(toResult({ content }, (words) => words.replace('key', '*')).parts);
  const page = { type: 'resource', resource: { uri: 'ui://chart', text: '<html>' } };
  expect(shown(text('Your key', ['user']), text('Sent'), page)).toBe('Sent\nYour *');
  expect(shown(text('Done', ['user']))).toBe('Done');
});

test("gives a server's instructions, redacted and bounded", async () => {
  const { lease } = await connect({ instructions: `Use ${SECRET} first. ${'More. '.repeat(10_000)}` });
  expect(lease.instructions?.()).toMatch(/^Use \[redacted\] first/);
  expect(lease.instructions?.()).toHaveLength(32_001);
});

test("keeps each connection's cookies by their rules, and never gives them to another caller", async () => {
  let connections = 0;
  const mock = await httpMock({
    intercept({ message, response, tool }) {
      const set = (...cookies: string[]) => void response.setHeader('set-cookie', cookies);
      if (tool === 'echo') set('brief=; Max-Age=0');
      if (message.method !== 'initialize') return;
      const expires = 'Expires=Fri, 01 Jan 2100 00:00:00 GMT';
      set(`node=${++connections}; ${expires}`, 'brief=1', 'far=1; Path=/other', 'alien=1; Domain=example.com');
    },
  });
  const { lease } = startPool();
  const server = remote(mock.url, { headers: { Cookie: 'own=1; node=0' } });
  const [ann, bob] = [await lease(server), await lease(server, { caller: 'bob' })];
  await ask(bob, 'echo', { text: 'x' });
  for (const each of [ann, bob]) await ask(each, 'recall');
  expect(mock.seen('recall').map(({ request }) => request.headers.cookie)).toEqual([
    'own=1; node=1; brief=1',
    'own=1; node=2',
  ]);
  expect(mock.seen('initialize')[1]!.request.headers.cookie).toBe('own=1; node=0');
});

test.each([
  ['has a second page', { result: { tools: [{ name: 'b' }] } }, ['a', 'b']],
  ['repeats the first page', { result: { tools: [{ name: 'a' }], nextCursor: '' } }, ['a']],
  ['refuses it', { error: { code: -32602, message: 'Invalid cursor' } }, ['a']],
])('follows an empty cursor to a server that %s', async (_, second, expected) => {
  const first = { result: { tools: [{ name: 'a' }], nextCursor: '' } };
  const { lease } = await connect({
    intercept: ({ message: { id, method, params }, response }) =>
      method === 'tools/list' &&
      sendJson(response, 200, { jsonrpc: '2.0', id, ...(params?.cursor === '' ? second : first) }),
  });
  expect(names(lease)).toEqual(expected);
});

test('lets a model follow an empty cursor through resources', async () => {
  const page = (cursor?: string) =>
    cursor === ''
      ? { resources: [{ uri: 'a:2' }] }
      : { resources: [{ uri: 'a:1' }, { uri: 'ui://x' }], nextCursor: '' };
  const intercept = ({ message: { id, method, params }, response }: any) =>
    method === 'resources/list' && sendJson(response, 200, { jsonrpc: '2.0', id, result: page(params.cursor) });
  const { lease } = await connect({ intercept }, { resources: true });
  const { resources, next_cursor } = await askJson(lease, 'list_resources', { cursor: '' });
  expect(resources).toEqual([{ uri: 'a:1' }]);
  expect((await askJson(lease, 'list_resources', { cursor: next_cursor })).resources).toEqual([{ uri: 'a:2' }]);
});

test('reads a compressed reply, and one with a byte order mark', async () => {
  const { lease } = await connect({
    intercept({ message: { id }, response, tool }) {
      const reply = JSON.stringify({ jsonrpc: '2.0', id, result: { content: [text('hello')] } });
      if (tool === 'gzip')
        return response.writeHead(200, { ...JSON_TYPE, 'content-encoding': 'gzip' }).end(gzipSync(reply));
      return tool && response.writeHead(200, JSON_TYPE).end(`\ufeff${reply}`);
    },
  });
  expect([await ask(lease, 'gzip'), await ask(lease, 'bom')]).toEqual(['hello', 'hello']);
});

test('resumes a stream that the server closed after its first event, without sending the call again', async () => {
  let callId: number;
  const { mock, lease } = await connect({
    intercept({ message, request, response, tool }) {
      if (tool) callId = message.id;
      if (tool) return openStream(response).end('id: e1\nretry: 0\ndata: \n\n');
      const reply = { jsonrpc: '2.0', id: callId, result: { content: [text('later')] } };
      return request.headers['last-event-id'] === 'e1' && openStream(response).end(event(reply));
    },
  });
  expect(await ask(lease, 'poll')).toBe('later');
  expect(mock.seen('poll')).toHaveLength(1);
});

test('a refusal is transient if the server is busy, and not if the request is wrong', async () => {
  const { lease } = await connect({
    intercept: ({ tool, response }) => tool && response.writeHead(Number(tool)).end(),
  });
  expect(await call(lease, '429')).toMatchObject({ kind: 'not_sent', transient: true });
  expect(await call(lease, '413')).toEqual({ kind: 'not_sent', reason: expect.any(String) });
});

test('cuts what nests too deeply or has too many values, and keeps the rest of the message', async () => {
  const deep = `${'['.repeat(20_000)}"]"${']'.repeat(20_000)}`;
  const { lease } = await connect({
    intercept: ({ message: { id }, response, tool }) =>
      tool &&
      response
        .writeHead(200, JSON_TYPE)
        .end(`{"jsonrpc":"2.0","result":{"structuredContent":{"a":${deep},"b":1}},"id":${id}}`),
  });
  expect(await ask(lease, 'deep')).toMatch(/^\{"a":\[+"\[left out: nested too deeply\]"\]+,"b":1\}$/);
  const rows = `[${'0,'.repeat(400_000)}0]`;
  const { result } = JSON.parse(
    withinLimits(`{"result":{"structuredContent":{"rows":${rows},"b":1},"isError":true}}`)!,
  );
  expect([result.structuredContent.rows.at(-1), result.isError]).toEqual(['[left out: too many values]', true]);
  expect(withinLimits(rows)).toBeUndefined();
});

test('thins out a flood of progress, and answers only some of a flood of requests', async () => {
  const { mock, lease } = await connect({
    intercept({ message: { id, method, params }, request, response, tool }) {
      if (request.method === 'POST' && !method) return true;
      if (!tool) return false;
      const progress = { progressToken: params._meta.progressToken, progress: 1 };
      const flood = event({ jsonrpc: '2.0', method: 'notifications/progress', params: progress }).repeat(300);
      const pings = Array.from({ length: 40 }, (_, n) => event({ jsonrpc: '2.0', id: `p${n}`, method: 'ping' }));
      return openStream(response).end(
        flood + pings.join('') + event({ jsonrpc: '2.0', id, result: { content: [text('ok')] } }),
      );
    },
  });
  let reports = 0;
  expect(await ask(lease, 'flood', {}, { onProgress: () => reports++ })).toBe('ok');
  expect(reports).toBeGreaterThanOrEqual(100);
  expect(reports).toBeLessThan(200);
  await expect.poll(() => mock.exchanges.filter(({ message }) => message.result).length).toBe(16);
});
