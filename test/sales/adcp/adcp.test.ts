import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Service, startService } from '../../support/service.js';
import { writeFiles } from '../../support/workspace.js';

const SHEET = [
  'id,name,description,delivery_type,cpm,floor,formats,channels,countries',
  'both,Sports banner,Scores,guaranteed,12,4,display_300x250,display,UK',
  'video,Sports video,Clips,auction,9,,video_16:9 30s,video,US',
  'news,News banner,Headlines,guaranteed,20,,,,',
].join('\n');

const FILES = {
  'agents/tenants/p/products.csv': SHEET,
  'agents/tenants/p/tenant.json': { publisher_domain: 'https://News.example/', default_formats: ['display_728x90'] },
};

async function seller(service: Service, slug = 'p') {
  const client = new Client({ name: 'buyer', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${service.url}/mcp/agents/${slug}`)));
  onTestFinished(() => client.close());
  return async (name: string, args: Record<string, unknown> = {}): Promise<any> => {
    const { isError, content, structuredContent }: any = await client.callTool({ name, arguments: args });
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    expect(isError ?? false).toBe(structuredContent.status === 'failed');
    return structuredContent;
  };
}

test('a blank optional argument counts as left out', async () => {
  const call = await seller(await startService({ files: FILES }));
  const blanks = { adcp_version: '', filters: { delivery_type: '' }, pagination: { cursor: '' }, fields: '' };
  expect(await call('get_products', { ...blanks, buying_mode: 'wholesale', brief: ' ' })).toEqual(
    await call('get_products', { buying_mode: 'wholesale' }),
  );
  expect((await call('get_products', { buying_mode: '', brief: '' })).adcp_error.field).toBe('brief');
});

test('a buyer finds the capabilities, ranked products with their reasons, and the formats', async () => {
  const call = await seller(await startService({ files: FILES, env: { SERVICE_BASE_URL: 'http://127.0.0.1:8000' } }));
  const agent_url = 'http://127.0.0.1:8000/mcp/agents/p';
  expect(await call('get_adcp_capabilities')).toMatchObject({
    status: 'completed',
    adcp: { major_versions: [3], supported_versions: ['3.0', '3.1'] },
    media_buy: { buying_modes: ['brief', 'wholesale', 'refine'], portfolio: { publisher_domains: ['news.example'] } },
  });

  const context = { trace: ['a', { b: null }] };
  const reply = await call('get_products', { brief: 'sports scores', context, filters: null, unknown_key: 1 });
  expect(reply).toMatchObject({ cache_scope: 'public', context, ext: { agent_runner: { ranker: 'builtin' } } });
  expect(reply.products[0]).toMatchObject({
    product_id: 'both',
    ext: { agent_runner: { countries: ['GB'] } },
    brief_relevance: expect.stringMatching(/\S/),
    publisher_properties: [{ publisher_domain: 'news.example', selection_type: 'all' }],
    format_ids: [{ agent_url, id: 'display_300x250' }],
    format_options: [{ format_kind: 'image', params: { width: 300, height: 250 } }],
    pricing_options: [{ pricing_model: 'cpm', currency: 'USD', fixed_price: 12 }, { floor_price: 4 }],
  });

  const formatIds = async (args = {}) =>
    (await call('list_creative_formats', args)).formats.map((format: any) => format.format_id.id);
  expect(await formatIds()).toEqual(['display_300x250', 'video_16_9_30s', 'display_728x90']);
  expect(await formatIds({ asset_types: ['video'] })).toEqual(['video_16_9_30s']);
  expect(await formatIds({ min_width: 500 })).toEqual(['display_728x90']);

  const auctions = await call('get_products', {
    buying_mode: 'wholesale',
    filters: { is_fixed_price: false, metros: [] },
  });
  expect(auctions.products.map((product: any) => product.pricing_options)).toMatchObject([
    [{ floor_price: 4 }],
    [{ floor_price: 9 }],
  ]);
  expect(auctions.errors).toMatchObject([{ code: 'UNSUPPORTED_FEATURE', field: 'filters.metros' }]);
});

test('pages add up to the whole ranking, and a cursor is refused once it would miss a product', async () => {
  const service = await startService({ files: FILES });
  const call = await seller(service);
  for (const request of [{ buying_mode: 'wholesale' }, { brief: 'sports or news' }]) {
    const whole = await call('get_products', request);
    const first = await call('get_products', { ...request, pagination: { max_results: 2 } });
    const second = await call('get_products', { ...request, pagination: { cursor: first.pagination.cursor } });
    expect(first.pagination).toMatchObject({ has_more: true, total_count: 3 });
    expect(second.pagination).toEqual({ has_more: false, total_count: 3 });
    expect([...first.products, ...second.products]).toEqual(whole.products);
  }

  const { pagination } = await call('get_products', { buying_mode: 'wholesale', pagination: { max_results: 2 } });
  writeFiles(service.dir, { 'agents/tenants/p/products.csv': SHEET.replace(/both,.*\n/, '') });
  const next = () => call('get_products', { buying_mode: 'wholesale', pagination: { cursor: pagination.cursor } });
  await expect.poll(async () => (await next()).adcp_error?.field).toBe('pagination.cursor');
});

test("errors have AdCP's shape and echo the context, and versions are negotiated", async () => {
  const service = await startService({
    files: {
      ...FILES,
      'agents/tenants/keyless/tenant.json': { model: 'anthropic:any' },
      'agents/tenants/keyless/products.csv': SHEET,
    },
  });
  const call = await seller(service);
  const context = { id: 7 };
  const cases: [object, string][] = [
    [{ buying_mode: 'brief' }, 'INVALID_REQUEST'],
    [{ buying_mode: 'wholesale', brief: 'x' }, 'INVALID_REQUEST'],
    [{ brief: 'x'.repeat(10_001) }, 'INVALID_REQUEST'],
    [{ brief: 'x', filters: { channels: ['video'] } }, 'INVALID_REQUEST'],
    [{ brief: 'x', filters: { start_date: '2090-02-02', end_date: '2090-01-01' } }, 'INVALID_REQUEST'],
    [{ brief: 'x', pagination: { max_results: 101 } }, 'INVALID_REQUEST'],
    [{ brief: 'x', pagination: { cursor: 'made-up' } }, 'INVALID_REQUEST'],
    [{ buying_mode: 'refine' }, 'INVALID_REQUEST'],
    [{ buying_mode: 'refine', refine: [{ scope: 'product' }] }, 'INVALID_REQUEST'],
    [{ buying_mode: 'refine', brief: 'x', refine: [{ scope: 'request', ask: 'x' }] }, 'INVALID_REQUEST'],
    [{ buying_mode: 'refine', refine: Array(21).fill({ scope: 'request', ask: 'x' }) }, 'INVALID_REQUEST'],
    [
      { buying_mode: 'refine', refine: [{ scope: 'product', product_id: 'news', action: 'finalize' }] },
      'INVALID_REQUEST',
    ],
    [{ buying_mode: 'wholesale', if_pricing_version: 'x' }, 'INVALID_REQUEST'],
    [{ brief: 'x', targeting_overlay: { geo_countries: ['XX'] } }, 'INVALID_REQUEST'],
    [{ brief: 5, adcp_version: '4.0' }, 'VERSION_UNSUPPORTED'],
    [{ brief: 'x', adcp_major_version: 2 }, 'VERSION_UNSUPPORTED'],
  ];
  for (const [request, code] of cases) {
    expect(await call('get_products', { ...request, context })).toMatchObject({
      adcp_error: { code, recovery: 'correctable', message: expect.stringMatching(/\S/) },
      context,
    });
  }
  expect((await call('get_products', { brief: 'x', adcp_version: '3.7' })).adcp_version).toBe('3.1');
  expect((await call('get_products', { brief: 'x', adcp_version: '3.0' })).adcp_version).toBe('3.0');

  const keyless = await seller(service, 'keyless');
  expect((await keyless('get_products', { brief: 'x' })).adcp_error).toMatchObject({
    code: 'CONFIGURATION_ERROR',
    recovery: 'terminal',
  });
  expect((await keyless('get_products', { buying_mode: 'wholesale' })).products).toHaveLength(3);
});

test('a sheet of names alone is served with no invented price, and a product that cannot be valid is left out and reported', async () => {
  const service = await startService({
    files: {
      'agents/tenants/names/products.csv': 'name\nMorning podcast',
      'agents/tenants/p/products.json': [
        {
          name: 'Good',
          exclusivity: 'category',
          cost_to_us: 1,
          pricing_options: [{ pricing_model: 'cpc', fixed_price: 1, currency: 'EUR' }],
        },
        { name: 'No domain', publisher_properties: [{ selection_type: 'all' }] },
        { name: 'No threshold', pricing_model: 'cpv', price: 0.05 },
      ],
    },
  });
  const [podcast] = (await (await seller(service, 'names'))('get_products', { brief: 'podcast' })).products;
  expect(podcast).toMatchObject({ delivery_type: 'non_guaranteed', format_options: [{ format_kind: 'audio_hosted' }] });
  expect(podcast.pricing_options).toEqual([
    { pricing_option_id: 'cpm_usd_auction', pricing_model: 'cpm', currency: 'USD' },
  ]);
  expect((await service.get('/tenants/names')).body.messages.join()).toMatch(/no price.*names\.invalid/);

  const { products } = await (await seller(service))('get_products', { buying_mode: 'wholesale' });
  expect(products).toMatchObject([
    { product_id: 'good', exclusivity: 'category', pricing_options: [{ fixed_price: 1 }] },
  ]);
  expect(products[0]).not.toHaveProperty('cost_to_us');
  const tenant = (await service.get('/tenants/p')).body;
  expect(tenant).toMatchObject({ ready: true, product_count: 3 });
  expect(tenant.messages.join()).toMatch(/'no_domain'.*publisher_domain.*'no_threshold'.*parameters/);
});

test("without SERVICE_BASE_URL, a format's agent is at the port that the service took", async () => {
  const service = await startService({ files: FILES, env: { PORT: '0' } });
  const { formats } = await (await seller(service))('list_creative_formats');
  expect(formats[0].format_id.agent_url).toBe(`http://localhost:${new URL(service.url).port}/mcp/agents/p`);
});

const idsOf = (reply: any) => reply.products.map((product: any) => product.product_id);

test('refine includes, omits and finds similar products, and answers each entry in its place', async () => {
  const call = await seller(await startService({ files: FILES }));
  const refine = (entries: object[], more = {}) =>
    call('get_products', { buying_mode: 'refine', refine: entries, ...more });
  const product = (product_id: string, action?: string, ask: string | null = null) => ({
    scope: 'product',
    product_id,
    action,
    ask,
  });

  const reply = await refine([
    { scope: 'request', ask: 'more sports' },
    product('video', 'omit'),
    product('news', undefined, 'add a 16:9 format'),
    product('unknown'),
    { scope: 'proposal', proposal_id: 'plan' },
    { scope: 'request', ask: 'zzqx' },
  ]);
  expect(idsOf(reply)).toEqual(['news', 'both']);
  expect(reply.refinement_applied).toEqual([
    { scope: 'request', status: 'applied', notes: expect.stringMatching(/sport/i) },
    { scope: 'product', product_id: 'video', status: 'applied' },
    { scope: 'product', product_id: 'news', status: 'partial', notes: expect.any(String) },
    { scope: 'product', product_id: 'unknown', status: 'unable', notes: expect.any(String) },
    { scope: 'proposal', proposal_id: 'plan', status: 'unable', notes: expect.any(String) },
    { scope: 'request', status: 'unable', notes: expect.any(String) },
  ]);

  expect(idsOf(await refine([product('video', 'more_like_this')])).slice(0, 2)).toEqual(['video', 'both']);
  expect(idsOf(await refine([{ scope: 'request', ask: 'Only guaranteed packages.' }])).sort()).toEqual([
    'both',
    'news',
  ]);
  expect(idsOf(await refine([product('video', 'omit')]))).toEqual(['both', 'news']);
  expect(idsOf(await refine([{ scope: 'request', ask: 'sports, but less video' }]))).toEqual(['both']);
  expect(await refine([product('video')], { filters: { countries: ['GB'] } })).toMatchObject({
    products: [],
    refinement_applied: [{ status: 'unable' }],
  });
});

test('the feed version follows the products, their expiry and the filters, and not the file', async () => {
  const service = await startService({ files: FILES });
  const call = await seller(service);
  const feed = (more = {}) => call('get_products', { buying_mode: 'wholesale', ...more });
  const upload = (sheet: string) =>
    service.request('PUT', '/tenants/p/products', sheet, { 'content-type': 'text/csv' });
  const { wholesale_feed_version: version } = await feed();
  expect(idsOf(await feed({ brief: 'List all of your products.' }))).toHaveLength(3);
  const probe = { if_wholesale_feed_version: version };

  await upload(`${SHEET.replaceAll('\n', '\r\n')}\r\n`);
  const unchanged = await feed(probe);
  expect(unchanged).toMatchObject({ unchanged: true, wholesale_feed_version: version, cache_scope: 'public' });
  expect(unchanged).not.toHaveProperty('products');
  expect(idsOf(await feed({ ...probe, filters: { countries: ['US', 'GB'] } }))).toHaveLength(3);

  await upload(SHEET.replace(',20,', ',21,'));
  const changed = await feed(probe);
  expect(changed).not.toHaveProperty('unchanged');
  expect(changed.wholesale_feed_version).not.toBe(version);

  await upload('name,expires\nA,2090-01-01\nB,');
  const before = await feed();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2090-01-01') });
  onTestFinished(() => void vi.useRealTimers());
  expect(idsOf(await feed({ if_wholesale_feed_version: before.wholesale_feed_version }))).toEqual(['b']);
});

test('fields, the targeting overlay and exclusions narrow a reply, and diagnostics name the filter that emptied it', async () => {
  const call = await seller(await startService({ files: FILES }));
  const feed = (more: object) => call('get_products', { buying_mode: 'wholesale', ...more });

  const [narrow] = (await feed({ fields: ['channels'] })).products;
  expect(narrow.channels).toEqual(['display']);
  for (const field of ['format_ids', 'ext']) expect(narrow).not.toHaveProperty(field);
  expect((await feed({ fields: ['name'] })).products[0]).not.toHaveProperty('channels');

  const targeted = await feed({ targeting_overlay: { geo_countries: ['US'], geo_metros: [{}], language: null } });
  expect(idsOf(targeted)).toEqual(['video', 'news']);
  expect(targeted.errors).toMatchObject([{ field: 'targeting_overlay.geo_metros' }]);
  expect(idsOf(await call('get_products', { brief: 'Sports. US delivery only.' }))).toEqual(['video']);
  expect(idsOf(await feed({ filters: { exclude: ['sports'] } }))).toEqual(['news']);

  expect(
    await call('get_products', { brief: 'sports', filters: { channels: ['cinema'], countries: ['US', 'GB'] } }),
  ).toMatchObject({
    products: [],
    filter_diagnostics: { semantics: 'only', total_candidates: 3, excluded_by: { channels: { count: 3 } } },
  });
  expect((await feed({ filters: { channels: ['cinema'], pricing_currencies: ['EUR'] } })).filter_diagnostics).toEqual({
    semantics: 'any',
    total_candidates: 3,
    excluded_by: { channels: { count: 3 }, pricing_currencies: { count: 3 } },
  });
});

test('adagents.json authorises the agent for the properties that its products name, and buyers see the contact', async () => {
  const contact = { name: 'Ad sales', email: 'ads@news.example' };
  const publisher_properties = [{ publisher_domain: 'news.example', selection_type: 'by_id', property_ids: ['home'] }];
  const service = await startService({
    env: { SERVICE_BASE_URL: 'http://127.0.0.1:8000', ADMIN_TOKEN: 'an-admin-token-that-is-long-enough' },
    files: {
      'agents/tenants/p/products.json': [{ name: 'A', publisher_properties }],
      'agents/tenants/p/tenant.json': { public: true, contact },
      'agents/tenants/line/tenant.json': { public: true, contact: 'ads@line.example' },
      'agents/tenants/private/tenant.json': {},
    },
  });
  expect((await service.get('/tenants/p/adagents.json')).body).toMatchObject({
    contact,
    properties: [{ property_id: 'news_example' }, { property_id: 'home', identifiers: [{ value: 'news.example' }] }],
    authorized_agents: [
      {
        url: 'http://127.0.0.1:8000/mcp/agents/p',
        authorization_type: 'property_ids',
        property_ids: ['news_example', 'home'],
      },
    ],
  });
  expect((await service.get('/tenants/line/adagents.json')).body.contact).toEqual({
    name: 'line',
    email: 'ads@line.example',
  });
  expect((await service.get('/tenants/private/adagents.json')).status).toBe(401);

  const call = await seller(service);
  expect((await call('get_adcp_capabilities')).media_buy.portfolio.description).toContain('ads@news.example');
  expect((await call('get_products', { buying_mode: 'wholesale' })).ext.agent_runner.contact).toEqual(contact);
});
