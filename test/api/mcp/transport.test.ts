import { expect, it } from 'vitest';
import { ADMIN_TOKEN, bearer, startChatService } from '../../support/chat-service.js';
import { connect, GENERATIONS, INITIALIZE, lastMessage, rpc, STREAMS } from './clients.js';

const run = (message: string) => rpc('tools/call', { name: 'run_helper', arguments: { message } });

it('answers curl in plain JSON, and isolates two clients that use one request id', async () => {
  const service = await startChatService();

  const plain = await service.post('/mcp', run('hello'));
  expect(plain.body.result.content[0].text).toBe('You said hello');
  expect(plain.headers.get('x-request-id')).toBeTruthy();
  expect(plain.headers.get('x-run-id')).toBe(plain.body.result.structuredContent.run_id);

  const open = async () => {
    const opened = await service.post('/mcp', INITIALIZE, STREAMS);
    return { ...STREAMS, 'mcp-session-id': opened.headers.get('mcp-session-id')! };
  };
  const held = service.post('/mcp', run('hold'), await open());
  await expect.poll(service.waiting).toBe(1);
  const quick = await service.post('/mcp', run('quick'), await open());
  service.release();
  expect(lastMessage(quick.text).result.content[0].text).toBe('You said quick');
  expect(lastMessage((await held).text).result.content[0].text).toBe('You said hold');
  expect(quick.headers.get('x-accel-buffering')).toBe('no');
});

it('rejects bad requests with JSON-RPC errors', async () => {
  const service = await startChatService();
  const deep = JSON.parse('['.repeat(70) + ']'.repeat(70));

  for (const [body, headers, status, code] of [
    ['{"jsonrpc":', {}, 400, -32700],
    [run('x'.repeat(1_100_000)), {}, 413, -32000],
    [rpc('tools/list', { deep }), {}, 400, -32600],
    [[rpc('ping'), rpc('ping')], {}, 400, -32600],
    [{ hello: 'there' }, {}, 400, -32600],
    ['ping', { 'content-type': 'text/plain' }, 415, -32000],
    [rpc('ping'), { origin: 'http://elsewhere.test' }, 403, -32000],
    [rpc('ping'), { 'mcp-session-id': 'forgotten' }, 404, -32001],
    [rpc('prompts/list'), {}, 200, -32601],
    [rpc('tools/call'), {}, 200, -32602],
    [rpc('resources/list', { cursor: 'junk' }), {}, 200, -32602],
  ] as const) {
    const reply = await service.post('/mcp', body, headers);
    expect({ status: reply.status, ...reply.body }).toMatchObject({ status, jsonrpc: '2.0', error: { code } });
  }
  const wrongMethod = await service.request('PUT', '/mcp', rpc('ping'));
  expect([wrongMethod.status, wrongMethod.body.jsonrpc]).toEqual([405, '2.0']);
  expect(service.model.requests).toEqual([]);
});

it('serves a tenant as an AdCP seller: to anyone if it is public, within a rate limit', async () => {
  const products = 'product_id,name,cpm\nsport,Football highlights,12\n';
  const service = await startChatService({
    env: { ADMIN_TOKEN, PUBLIC_RATE_LIMIT_PER_MINUTE: '30' },
    files: {
      'agents/tenants/open/tenant.json': { public: true, publisher_domain: 'news.example' },
      'agents/tenants/open/products.csv': products,
      'agents/tenants/closed/products.csv': products,
    },
  });

  for (const generation of GENERATIONS) {
    const { call, toolNames } = await connect(generation, `${service.url}/mcp/agents/open/`);
    expect((await toolNames()).sort()).toEqual(['get_adcp_capabilities', 'get_products', 'list_creative_formats']);
    const found = await call('get_products', { buying_mode: 'brief', brief: 'football' });
    expect(found.structuredContent.products[0].product_id).toBe('sport');
    const refused = await call('get_products', { buying_mode: 'brief' });
    expect([refused.isError, refused.structuredContent.adcp_error.code]).toEqual([true, 'INVALID_REQUEST']);
  }

  const list = (slug: string, headers = {}) => service.post(`/mcp/agents/${slug}`, rpc('tools/list'), headers);
  const outsider = bearer(await service.issueToken({ name: 'ann', agents: ['*'] }));
  expect((await list('closed')).status).toBe(401);
  expect((await list('closed', outsider)).status).toBe(404);
  expect((await list('closed', bearer(ADMIN_TOKEN))).body.result.tools).toHaveLength(3);

  const replies = await Promise.all(Array.from({ length: 61 }, () => list('open')));
  const limited = replies.find((reply) => reply.status === 429);
  expect(limited?.body.error.data.type).toBe('rate_limited');
  expect(limited?.headers.get('retry-after')).toBeTruthy();
});
