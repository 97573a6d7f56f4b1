import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { framesOf } from '../../api/http/fixtures.js';
import { startService } from '../../support/service.js';

const SHEET = 'product_id,name\nsport,Sports banner\n';
const ITEM = { product_id: 'x', reason: 'It fits.', score: 0.5 };
const ADMIN_TOKEN = 'an-admin-token-that-is-long-enough';

type Behaviour = (response: ServerResponse, body?: string) => void;

function json(body: unknown, status = 200): Behaviour {
  return (response) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** External agents on one loopback server, each at the path of its name. */
async function externals(behaviours: Record<string, Behaviour>) {
  const requests: { name: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const name = request.url!.slice(1);
    const body = await text(request);
    requests.push({ name, headers: request.headers, body });
    behaviours[name](response, body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = (name: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`;
  return { url, requests, agents: Object.keys(behaviours).map((name) => ({ name, url: url(name) })) };
}

function outcomes(reply: { body: any }) {
  return reply.body.results.map(({ error }: any) => error && [error.type, error.status]);
}

test('one brief goes to every tenant and external agent, by either protocol', async () => {
  const other = await startService({
    files: {
      'agents/tenants/seller/products.csv': SHEET,
      'agents/tenants/keyless/products.csv': SHEET,
      'agents/tenants/keyless/tenant.json': { model: 'anthropic:any' },
    },
  });
  const mock = await externals({ plain: json({ items: [{ ...ITEM, extra: 1 }, ITEM] }) });
  const adcp = (name: string) => ({ name, url: `${other.url}/mcp/agents/${name}`, protocol: 'adcp' });
  const service = await startService({
    files: {
      'agents/tenants/a/products.csv': SHEET,
      'agents/tenants/empty/tenant.json': {},
      'agents/external_agents.yaml': {
        agents: [
          ...mock.agents,
          adcp('seller'),
          adcp('keyless'),
          adcp('gone'),
          { name: 'off', url: mock.url('off'), enabled: false },
        ],
      },
    },
  });
  const { body } = await service.post('/orchestrate', { brief: 'sports' });
  const sport = [expect.objectContaining({ product_id: 'sport', reason: expect.stringMatching(/sport/i) })];
  const failure = (type: string, status: number) => ({
    items: [],
    ranker: null,
    error: { type, status, message: expect.any(String) },
  });
  expect(body).toEqual({
    results: [
      { agent: { type: 'internal', slug: 'a' }, items: sport, ranker: 'builtin', error: null },
      { agent: { type: 'internal', slug: 'empty' }, ...failure('invalid_request', 422) },
      { agent: { type: 'external', url: mock.url('plain'), name: 'plain' }, items: [ITEM], ranker: null, error: null },
      {
        agent: { type: 'external', url: adcp('seller').url, name: 'seller' },
        items: sport,
        ranker: 'builtin',
        error: null,
      },
      {
        agent: { type: 'external', url: adcp('keyless').url, name: 'keyless' },
        ...failure('CONFIGURATION_ERROR', 502),
      },
      { agent: { type: 'external', url: adcp('gone').url, name: 'gone' }, ...failure('http', 404) },
    ],
    context_id: expect.any(String),
    total_agents: 6,
    timeout_ms: 35_000,
  });
  expect(JSON.parse(mock.requests[0].body)).toEqual({ brief: 'sports', context_id: body.context_id });

  const chosen = await service.post('/orchestrate', {
    brief: 'sports',
    internal_tenant_slugs: ['a', 'a', '../b'],
    external_urls: [],
  });
  expect(outcomes(chosen)).toEqual([null, ['invalid_request', 404]]);
  for (const name of ['off', 'unlisted']) {
    expect(
      (await service.post('/orchestrate', { brief: 'x', external_urls: [mock.url('plain'), mock.url(name)] })).status,
    ).toBe(400);
  }
  expect(mock.requests).toHaveLength(1);
});

test('an AdCP seller on MCP of 2025 is asked in a session, which is then ended', async () => {
  let isEnded = false;
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: () => 's1',
    onsessionclosed: () => void (isEnded = true),
  });
  const seller = new McpServer({ name: 'seller', version: '1' });
  const products = [{ product_id: 'x', name: 'Banner', description: 'On every page.' }];
  seller.registerTool('get_products', {}, () => ({ content: [{ type: 'text', text: JSON.stringify({ products }) }] }));
  await seller.connect(transport);
  const mock = await externals({
    older: (response, body) =>
      void transport.handleRequest(response.req, response, body ? JSON.parse(body) : undefined),
  });
  const agents = [{ ...mock.agents[0], protocol: 'adcp', headers: { 'X-Key': 'k' } }];
  const service = await startService({ files: { 'agents/external_agents.yaml': { agents } } });
  const { body } = await service.post('/orchestrate', { brief: 'banners' });
  expect(body.results).toMatchObject([{ items: [{ product_id: 'x', reason: 'On every page.' }], error: null }]);
  await expect.poll(() => isEnded).toBe(true);
  expect(new Set(mock.requests.map(({ headers }) => headers['x-key']))).toEqual(new Set(['k']));
});

test.each(['rank', 'adcp'])('a misbehaving %s agent fails only its own result', async (protocol) => {
  const mock = await externals({
    down: (response) => response.writeHead(503).end('<h1>Down</h1>'),
    moved: (response) => response.writeHead(307, { location: '/elsewhere' }).end(),
    dropped: (response) => response.destroy(),
    html: (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Hello</h1>'),
    shapeless: json({ items: [{ ...ITEM, score: 85 }] }),
    huge: json({ items: [{ ...ITEM, reason: 'x'.repeat(9 * 2 ** 20) }] }),
    silent: () => {},
  });
  const service = await startService({
    files: { 'agents/external_agents.yaml': { agents: mock.agents.map((agent) => ({ ...agent, protocol })) } },
  });
  const answering = mock.agents.slice(0, -1).map(({ url }) => url);
  const reply = await service.post('/orchestrate', { brief: 'x', external_urls: answering });
  const invalid = ['invalid_response', null];
  expect(outcomes(reply)).toEqual([['http', 503], ['http', 307], ['http', null], invalid, invalid, invalid]);
  expect(reply.body.results.at(-1).error.message).toContain('larger than 8 MB');
  expect(mock.requests.map(({ name }) => name)).not.toContain('elsewhere');
  const late = await service.post('/orchestrate', { brief: 'x', external_urls: [mock.url('silent')], timeout_ms: 200 });
  expect(outcomes(late)).toEqual([['timeout', 408]]);
});

test('agents are called concurrently, up to the limit', async () => {
  const waiting: ServerResponse[] = [];
  const mock = await externals(
    Object.fromEntries(['a', 'b', 'c'].map((name) => [name, (response) => void waiting.push(response)])),
  );
  const service = await startService({
    env: { ORCH_CONCURRENCY: '2' },
    files: { 'agents/external_agents.yaml': { agents: mock.agents } },
  });
  const reply = service.post('/orchestrate', { brief: 'x' });
  await expect.poll(() => waiting.length).toBe(2);
  await service.get('/health');
  expect(waiting).toHaveLength(2);
  json({ items: [] })(waiting[1]);
  await expect.poll(() => waiting.length).toBe(3);
  for (const response of [waiting[2], waiting[0]]) json({ items: [] })(response);
  expect(outcomes(await reply)).toEqual([null, null, null]);
});

test("failures open an agent's breaker, but 4xx replies do not, and a short time-out does not open it for other callers", async () => {
  let isSlow = true;
  const mock = await externals({
    failing: json({ error: { type: 'ai_request_error', message: 'No model.', status: 502 } }, 502),
    refusing: json({}, 429),
    slow: (response) => isSlow || json({ items: [] })(response),
  });
  const service = await startService({
    env: { CB_FAILURE_THRESHOLD: '2', CB_TTL_SECONDS: '600' },
    files: { 'agents/external_agents.yaml': { agents: mock.agents } },
  });
  const ask = async (name: string, timeout_ms?: number) =>
    outcomes(await service.post('/orchestrate', { brief: 'x', external_urls: [mock.url(name)], timeout_ms }))[0]?.[0];
  const thrice = async (name: string, timeout?: number) => [
    await ask(name, timeout),
    await ask(name, timeout),
    await ask(name, timeout),
  ];
  expect(await thrice('failing')).toEqual(['ai_request_error', 'ai_request_error', 'breaker']);
  expect(mock.requests).toHaveLength(2);
  expect(await thrice('refusing')).toEqual(['http', 'http', 'http']);
  expect(await thrice('slow', 20)).toEqual(['timeout', 'timeout', 'breaker']);
  isSlow = false;
  expect(await ask('slow')).toBeUndefined();
});

test('a caller reaches only what its token allows, and no credential leaks', async () => {
  const mock = await externals({
    'partner-one': json({ error: { type: 'unauthorized', message: 'Bad key partner-secret-1' } }, 401),
    rival: json({ items: [] }),
  });
  const [partner, rival] = mock.agents;
  const service = await startService({
    env: { ADMIN_TOKEN, PARTNER_KEY: 'partner-secret-1' },
    files: {
      'agents/tenants/mine/products.csv': SHEET,
      'agents/tenants/theirs/products.csv': SHEET,
      'agents/external_agents.yaml': {
        agents: [
          { ...partner, headers: { 'X-Key': '${PARTNER_KEY}' } },
          { name: 'partner-two', url: mock.url('two'), headers: { 'X-Key': '${UNSET_KEY}' } },
          rival,
        ],
      },
    },
  });
  const grant = { name: 'buyer', tenants: ['mine'], external_agents: ['partner-*'] };
  const { token } = (await service.post('/tokens', grant, { authorization: `Bearer ${ADMIN_TOKEN}` })).body;
  const orchestrate = (more = {}) =>
    service.post('/orchestrate', { brief: 'sports', ...more }, { authorization: `Bearer ${token}` });

  const reply = await orchestrate();
  expect(outcomes(reply)).toEqual([null, ['unauthorized', 401], ['agent_config_error', 500]]);
  expect(reply.text + service.log()).not.toContain('partner-secret-1');
  expect(mock.requests).toMatchObject([{ name: 'partner-one', headers: { 'x-key': 'partner-secret-1' } }]);
  expect(Object.keys(mock.requests[0].headers).sort()).toEqual([
    'accept',
    'connection',
    'content-length',
    'content-type',
    'host',
    'x-key',
  ]);
  expect(outcomes(await orchestrate({ internal_tenant_slugs: ['theirs'], external_urls: [] }))).toEqual([
    ['invalid_request', 404],
  ]);
  expect((await orchestrate({ external_urls: [rival.url] })).status).toBe(400);
});

test('a broken external_agents.yaml is reported, and the tenants are still asked', async () => {
  const service = await startService({
    files: { 'agents/tenants/a/products.csv': SHEET, 'agents/external_agents.yaml': 'agents: [' },
  });
  const reply = await service.post('/orchestrate', { brief: 'sports' });
  expect(outcomes(reply)).toEqual([null]);
  expect(reply.body.warnings).toEqual([expect.stringContaining('external_agents.yaml')]);
});

test('filters, limit and details reach every agent, and hold for an agent that ignores them', async () => {
  const offer = (product_id: string, name: string, channel: string) => ({
    product_id,
    name,
    description: name,
    channels: [channel],
  });
  const offers = [
    offer('bet', 'Sports betting tips', 'olv'),
    offer('banner', 'Sports banner', 'display'),
    offer('clips', 'Sports clips', 'olv'),
    offer('live', 'Live sports', 'olv'),
  ];
  const mock = await externals({
    detailed: json({
      items: offers.map(({ product_id, ...product }) => ({ product_id, reason: 'It fits.', product })),
    }),
    bare(response) {
      response.setHeader('x-ignored-filters', 'channels');
      json({ items: [{ product_id: 'casino_nights', reason: 'Casino games.' }, ITEM] })(response);
    },
    seller(response, body) {
      const { id, method } = JSON.parse(body || '{}');
      if (id === undefined) return void response.writeHead(202).end();
      const hello = {
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 's', version: '1' },
      };
      const structuredContent = {
        products: offers,
        errors: [{ field: 'filters.channels' }, { field: 'filters.metros' }],
      };
      const result = { initialize: hello, 'tools/call': { content: [], structuredContent } }[method as string];
      json({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'Unknown' } }) })(
        response,
      );
    },
  });
  const service = await startService({
    files: {
      'agents/tenants/a/products.json': offers,
      'agents/external_agents.yaml': {
        agents: mock.agents.map((agent) => ({ ...agent, protocol: agent.name === 'seller' ? 'adcp' : 'rank' })),
      },
    },
  });
  const filters = { channels: ['olv'], exclude: ['gambling'], metros: [] };
  const { body } = await service.post('/orchestrate', { brief: 'sports clips', filters, limit: 1, details: true });
  const clips = [{ product_id: 'clips', product: { name: 'Sports clips', channels: ['olv'] } }];
  expect(body.results).toMatchObject([
    {
      items: clips,
      interpretation: { topics: expect.arrayContaining([expect.stringMatching(/sport/)]) },
      ignored_filters: ['metros'],
    },
    { items: clips },
    { items: [ITEM], ignored_filters: ['channels'] },
    { items: clips, ignored_filters: ['metros'] },
  ]);
  expect(JSON.parse(mock.requests.find(({ name }) => name === 'bare')!.body)).toMatchObject({
    filters,
    limit: 1,
    details: true,
  });
  expect(
    JSON.parse(mock.requests.find((request) => request.body.includes('get_products'))!.body).params.arguments.filters,
  ).toEqual(filters);
  expect((await service.post('/orchestrate', { brief: 'sports' })).text).not.toMatch(/"product"|interpretation/);

  const invalid = { brief: 'x', stream: true, filters: { countries: ['XX'] } };
  expect((await service.post('/orchestrate', invalid)).status).toBe(400);
});

test('a stream sends each result as its agent answers, and a caller that leaves ends the calls', async () => {
  const waiting: ServerResponse[] = [];
  const mock = await externals({ slow: (response) => waiting.push(response), quick: json({ items: [ITEM] }) });
  const service = await startService({ files: { 'agents/external_agents.yaml': { agents: mock.agents } } });
  async function untilFirstResult() {
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{"brief":"x","stream":true}',
    };
    const reader = (await fetch(`${service.url}/orchestrate`, request))
      .body!.pipeThrough(new TextDecoderStream())
      .getReader();
    let seen = '';
    while (framesOf(seen).length === 0) seen += (await reader.read()).value;
    expect(framesOf(seen)).toMatchObject([{ event: 'result', data: { agent: { name: 'quick' }, items: [ITEM] } }]);
    await expect.poll(() => waiting.length).toBe(1);
    return reader;
  }

  const reader = await untilFirstResult();
  json({}, 503)(waiting.pop()!);
  let rest = '';
  for (let next = await reader.read(); !next.done; next = await reader.read()) rest += next.value;
  expect(framesOf(rest)).toMatchObject([
    { event: 'result', data: { agent: { name: 'slow' }, error: { status: 503 } } },
    { event: 'done', data: { total_agents: 2, context_id: expect.any(String) } },
  ]);

  await (await untilFirstResult()).cancel();
  await expect.poll(() => waiting[0].destroyed).toBe(true);
});
