import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeOpenAI } from '../support/fake-openai.js';
import { type Service, startService } from '../support/service.js';
import { ROOT, writeFiles } from '../support/workspace.js';

const SHEET = 'product_id,name\nsport,Sports banner\nnews,News banner\n';

function rank(service: Service, slug: string, body: unknown = { brief: 'banner' }) {
  return service.post(`/mcp/agents/${slug}/rank`, body);
}

function idsOf(reply: { body: any }): string[] {
  return reply.body.items.map((item: any) => item.product_id).sort();
}

test('the sample publishers are ready and rank with no key', async () => {
  const service = await startService({ env: { AGENTS_DIR: join(ROOT, 'agents') } });
  expect((await service.get('/tenants')).body.tenants).toMatchObject([
    { slug: 'publisher-a', model: 'builtin', ready: true, product_count: 31, skipped_rows: [], messages: [] },
    { slug: 'publisher-b', model: 'builtin', ready: true, product_count: 31, skipped_rows: [], messages: [] },
  ]);
  const reply = await rank(service, 'publisher-b', { brief: 'live basketball', limit: 2, context_id: 'c1', other: 1 });
  expect(reply.headers.get('x-ranker')).toBe('builtin');
  expect(reply.body).toEqual({
    items: [
      { product_id: 'live_basketball', reason: expect.stringMatching(/\S/), score: expect.any(Number) },
      expect.anything(),
    ],
  });
});

test('each error has its own cause, and errors are checked in the documented order', async () => {
  const model = await fakeOpenAI(async ({ model }, closed) => {
    if (model === 'slow') await once(closed, 'abort');
    return { fail: { status: 400, message: 'org-private-detail' } };
  });
  const keyless = { model: 'anthropic:any', timeout_ms: 1 };
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url },
    files: {
      'agents/tenants/empty/tenant.json': keyless,
      'agents/tenants/keyless/tenant.json': keyless,
      'agents/tenants/keyless/products.csv': SHEET,
      'agents/tenants/slow/tenant.json': { model: 'openai:slow', timeout_ms: 200 },
      'agents/tenants/slow/products.csv': SHEET,
      'agents/tenants/failing/tenant.json': { model: 'openai:failing' },
      'agents/tenants/failing/products.csv': SHEET,
      'agents/tenants/broken/products.csv': 'name\n"open',
    },
  });
  const cases: [string, unknown, number, string, RegExp][] = [
    ['nobody', { brief: ' ' }, 404, 'invalid_request', /^Tenant 'nobody' not found$/],
    ['nobody', '{not json', 404, 'invalid_request', /not found/],
    ['empty', { brief: ' ' }, 400, 'invalid_request', /brief/],
    ['empty', { brief: 'x', filters: { budget_range: { currency: 'USD' } } }, 400, 'invalid_request', /budget_range/],
    ['empty', undefined, 422, 'invalid_request', /has no products/],
    ['keyless', undefined, 500, 'ai_config_error', /ANTHROPIC_API_KEY/],
    ['slow', undefined, 408, 'timeout', /200 ms/],
    ['failing', undefined, 502, 'ai_request_error', /./],
    ['broken', undefined, 500, 'agent_config_error', /^tenants\/broken\/products\.csv:2: a quote/],
  ];
  for (const [slug, body, status, type, message] of cases) {
    const reply = await rank(service, slug, body);
    expect([slug, reply.status, reply.body]).toEqual([
      slug,
      status,
      { error: { type, status, message: expect.stringMatching(message) } },
    ]);
    expect(reply.text).not.toContain('org-private-detail');
  }
  const { tenants } = (await service.get('/tenants')).body;
  expect(Object.fromEntries(tenants.map(({ slug, ready }: any) => [slug, ready]))).toEqual({
    broken: false,
    empty: false,
    failing: true,
    keyless: false,
    slow: true,
  });
});

test('filters narrow the ranking, and expired products never appear', async () => {
  const service = await startService({
    files: {
      'agents/tenants/p/products.csv': [
        'id,name,delivery_type,cpm,min_spend,formats,channels,countries,expires_at',
        'web,Ad,guaranteed,$10,5000,display_300x250,display,US,2090-06-30',
        'tv,Ad,non_guaranteed,€20,,video_30s,ctv,GB|DE,',
        'plain,Ad,,,,audio_30s,,,',
        'old,Ad,guaranteed,$10,,display_300x250,display,US,2020-01-01',
      ].join('\n'),
    },
  });
  const agent_url = 'https://creative.example';
  const cases: [object, string[]][] = [
    [{}, ['plain', 'tv', 'web']],
    [{ delivery_type: 'guaranteed' }, ['web']],
    [{ is_fixed_price: false }, ['plain', 'tv']],
    [{ channels: ['ctv', 'podcast'] }, ['plain', 'tv']],
    [{ countries: ['GB'] }, ['plain', 'tv']],
    [{ format_ids: [{ agent_url, id: 'video_30s' }] }, ['tv']],
    [{ format_ids: [{ agent_url, id: 'display_image', width: 300, height: 250 }] }, ['web']],
    [{ format_ids: [{ agent_url, id: 'display_300x250_html' }] }, []],
    [{ pricing_currencies: ['EUR'] }, ['tv']],
    [{ budget_range: { max: 4999, currency: 'USD' } }, ['plain', 'tv']],
    [{ start_date: '2090-06-01', end_date: '2090-06-30' }, ['plain', 'tv', 'web']],
    [{ start_date: '2090-06-01', end_date: '2090-07-01' }, ['plain', 'tv']],
    [{ delivery_type: 'guaranteed', countries: ['DE'] }, []],
  ];
  for (const [filters, ids] of cases) {
    expect([filters, idsOf(await rank(service, 'p', { brief: 'ad', filters }))]).toEqual([filters, ids]);
  }

  const unknown = await rank(service, 'p', { brief: 'ad', filters: { regions: ['US-NY'] } });
  expect([idsOf(unknown).length, unknown.headers.get('x-ignored-filters')]).toEqual([3, 'regions']);

  for (const filters of [
    { channels: ['video'] },
    { countries: 'US' },
    { countries: ['ZZ'] },
    { is_fixed_price: 'true' },
    { end_date: '2090-02-30' },
    { start_date: '2090-02-02', end_date: '2090-02-01' },
    { budget_range: { min: 2, max: 1, currency: 'USD' } },
  ]) {
    const { error } = (await rank(service, 'p', { brief: 'ad', filters })).body;
    expect(error).toMatchObject({ status: 400, message: expect.stringContaining(Object.keys(filters)[0]) });
  }
});

test('an edit takes effect, and a broken edit stops the tenant rather than leave the old version serving', async () => {
  const file = 'agents/tenants/p/products.csv';
  const service = await startService({ files: { [file]: SHEET, 'agents/tenants/other/products.csv': SHEET } });
  expect(idsOf(await rank(service, 'p'))).toEqual(['news', 'sport']);

  writeFiles(service.dir, { [file]: 'product_id,name,cpm\nfood,Food banner,3\nbad,Bad banner,cheap\n' });
  await expect.poll(async () => idsOf(await rank(service, 'p'))).toEqual(['food']);
  expect((await service.get('/tenants/p')).body).toMatchObject({
    ready: true,
    product_count: 1,
    skipped_count: 1,
    skipped_rows: [{ row: 3, field: 'cpm' }],
  });

  writeFiles(service.dir, { [file]: 'no header here' });
  await expect.poll(async () => (await rank(service, 'p')).body.error?.type).toBe('agent_config_error');
  expect((await rank(service, 'other')).status).toBe(200);

  rmSync(join(service.dir, 'agents/tenants/p'), { recursive: true });
  await expect.poll(async () => (await rank(service, 'p')).status).toBe(404);
});

test("an agent's catalog tool ranks only the tenants of its caller", async () => {
  const model = await fakeOpenAI(({ messages }) =>
    messages.at(-1).role === 'tool'
      ? { text: 'done' }
      : {
          calls: ['mine', 'theirs'].map((tenant) => ({
            name: 'catalog_rank_products',
            args: { tenant, brief: 'sports' },
          })),
        },
  );
  const admin = 'an-admin-token-that-is-long-enough';
  const service = await startService({
    env: { OPENAI_BASE_URL: model.url, ADMIN_TOKEN: admin },
    files: {
      'agents/planner.json': { system_prompt: 'Plan.', model: 'openai:fake', tools: ['catalog'] },
      'agents/tenants/mine/products.csv': SHEET,
      'agents/tenants/theirs/products.csv': SHEET,
    },
  });
  const grant = { name: 'buyer', agents: ['*'], tenants: ['mine'] };
  const { token } = (await service.post('/tokens', grant, { authorization: `Bearer ${admin}` })).body;
  const run = await service.post('/agents/planner/run', { message: 'go' }, { authorization: `Bearer ${token}` });
  const [mine, theirs] = run.body.tool_calls;
  expect(JSON.parse(mine.result).items[0]).toMatchObject({ product_id: 'sport', name: 'Sports banner' });
  expect(theirs).toMatchObject({ status: 'error', result: expect.stringContaining('not found. Valid tenants: mine.') });
});

test('details add each product and the reading of the brief, on the route and on the MCP tool', async () => {
  const sheet =
    'id,name,cpm,min_spend,formats,channels,countries,margin\nsport,Sports banner,4,100,display_300x250,display,UK,0.3\nbet,Sports betting,,,,,,';
  const service = await startService({ files: { 'agents/tenants/p/products.csv': sheet } });
  const request = { brief: 'sports', filters: { exclude: ['gambling'] } };
  const item = { product_id: 'sport', reason: expect.any(String), score: expect.any(Number) };
  const plain = await rank(service, 'p', request);
  expect(plain.body).toEqual({ items: [item] });
  expect(plain.headers.has('x-ignored-filters')).toBe(false);

  const { body } = await rank(service, 'p', { ...request, details: true });
  const prices = [{ model: 'cpm', currency: 'USD', fixed: true, amount: 4, min_spend: 100 }];
  const product = {
    name: 'Sports banner',
    description: '',
    prices,
    formats: ['display_300x250'],
    channels: ['display'],
    countries: ['GB'],
  };
  expect(body).toEqual({
    items: [{ ...item, product }],
    interpretation: {
      topics: [expect.stringMatching(/sport/i)],
      exclusions: [expect.stringContaining('gambling')],
      conditions: [],
    },
  });
  const params = { name: 'rank_products', arguments: { tenant: 'p', ...request, details: true } };
  const tool = await service.post(
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params },
    { accept: 'application/json, text/event-stream' },
  );
  expect(JSON.parse(/\{.*\}/.exec(tool.text)![0]).result.structuredContent).toMatchObject(body);

  const empty = await rank(service, 'p', { brief: 'zzqx', details: true });
  expect(empty.body).toMatchObject({ items: [], interpretation: { empty_reason: expect.stringMatching(/\S/) } });
});
