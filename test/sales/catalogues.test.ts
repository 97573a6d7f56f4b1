import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { admin, ADMIN_TOKEN, issue } from '../api/http/fixtures.js';
import { type Service, startService } from '../support/service.js';
import { workbookParts, xlsx, zip } from './xlsx.js';

const OLD = 'id,name\nold,Old banner\n';
const FILES = { 'agents/tenants/p/products.csv': OLD };

async function put(service: Service, body: string | Buffer, { query = '', headers = {}, slug = 'p' } = {}) {
  const response = await fetch(`${service.url}/tenants/${slug}/products${query}`, { method: 'PUT', body, headers });
  return { status: response.status, body: (await response.json()) as any };
}

/** Sends only the head of an upload, so an answer shows that the body was not waited for. */
async function answerToHead(service: Service, headers: Record<string, string | number>, slug = 'p') {
  const pending = request(`${service.url}/tenants/${slug}/products`, {
    method: 'PUT',
    headers: { 'content-length': 1000, ...headers },
  });
  pending.flushHeaders();
  const [response] = await once(pending, 'response');
  const { error } = (await json(response)) as any;
  pending.destroy();
  return error;
}

const folderOf = (service: Service) => join(service.dir, 'agents/tenants/p');
const served = async (service: Service) =>
  (await service.post('/mcp/agents/p/rank', { brief: 'banner' })).body.items.map((item: any) => item.product_id);
const versions = (id: string) => ({
  json: JSON.stringify([{ id, name: 'Banner' }]),
  xlsx: xlsx({
    rows: [
      ['id', 'name'],
      [id, 'Banner'],
    ],
  }),
  csv: Buffer.from(`\uFEFFid\tname\r\n${id}\tBanner`, 'utf16le'),
});

test('an upload of any type replaces the file, and is served as soon as it is answered', async () => {
  const service = await startService({ files: FILES });
  for (const type of ['json', 'xlsx', 'csv'] as const) {
    const reply = await put(service, versions(type)[type], { headers: { 'content-type': 'application/vnd.ms-excel' } });
    expect(await served(service)).toEqual([type]);
    expect(reply).toEqual({ status: 200, body: (await service.get('/tenants/p')).body });
    expect(readdirSync(folderOf(service))).toEqual([`products.${type}`]);
  }

  const uploads = ['a', 'b'].flatMap((id) => Object.entries(versions(id)));
  const replies = await Promise.all(uploads.map(([, file]) => put(service, file)));
  expect(replies).toMatchObject(uploads.map(() => ({ status: 200, body: { product_count: 1 } })));
  expect(readdirSync(folderOf(service))).toEqual([expect.stringMatching(/^products\./)]);
  expect(await served(service)).toEqual([expect.stringMatching(/^[ab]$/)]);
});

test('a dry run, a refused file and an upload that breaks off change nothing', async () => {
  const service = await startService({ files: FILES });
  const dry = await put(service, 'name,cpm\nA,1\nB,x\nC,2', { query: '?dry_run=true' });
  expect(dry.body).toMatchObject({ product_count: 2, skipped_rows: [{ row: 3 }], ready: true });

  const cases: [string | Buffer, number, string, object?][] = [
    ['', 400, 'no product'],
    ['name,cpm\nA,x', 400, "Row 2, cpm: 'x' is not an amount"],
    ['[{"name": "A"},', 400, 'not valid JSON'],
    [`name\n${'x'.repeat(2 ** 20 + 9)}`, 400, 'a row has over 1 MB'],
    [`[{"name": "${'x'.repeat(2 ** 20)}"}]`, 400, 'entry 1 has over 1 MB'],
    ['a,b\n1,2', 400, "'name' column"],
    [zip(workbookParts([]), { 'xl/styles.xml': 2 ** 31 }), 413, '200 MB'],
    ['name\nA', 415, 'curl -T', { 'content-type': 'multipart/form-data; boundary=x' }],
    ['name\nA', 415, 'compression', { 'content-encoding': 'gzip' }],
  ];
  for (const [file, status, message, headers] of cases) {
    expect(await put(service, file, { headers })).toMatchObject({
      status,
      body: { error: { message: expect.stringContaining(message) } },
    });
  }
  expect((await put(service, 'name\nA', { query: '?dry_run=maybe' })).status).toBe(400);
  expect((await put(service, 'name\nA', { slug: '..%2Fp' })).status).toBe(404);
  expect(await answerToHead(service, { 'content-length': 2 ** 28 })).toMatchObject({ status: 413 });

  const cut = request(`${service.url}/tenants/p/products`, { method: 'PUT' }).on('error', () => {});
  cut.write('name\nNew banner\n');
  await expect.poll(() => readdirSync(folderOf(service))).toHaveLength(2);
  cut.destroy();
  await expect.poll(() => readdirSync(folderOf(service))).toEqual(['products.csv']);
  expect(readFileSync(join(folderOf(service), 'products.csv'), 'utf8')).toBe(OLD);
  expect(await served(service)).toEqual(['old']);
});

test('what a killed upload leaves is served whole, and is cleared by the next', async () => {
  const service = await startService({
    files: {
      'agents/tenants/p/products.csv': versions('new').xlsx,
      'agents/tenants/p/.upload-1': 'name\nHalf',
    },
  });
  mkdirSync(join(folderOf(service), '.upload.lock'));
  for (const name of ['.upload.lock', '.upload-1']) utimesSync(join(folderOf(service), name), 0, 0);
  expect(await served(service)).toEqual(['new']);
  await put(service, versions('next').json);
  expect(readdirSync(folderOf(service))).toEqual(['products.json']);
});

test.skipIf(process.getuid?.() === 0)(
  'a read-only folder is refused before the body is read, but allows a dry run',
  async () => {
    const service = await startService({ files: FILES });
    chmodSync(folderOf(service), 0o555);
    onTestFinished(() => chmodSync(folderOf(service), 0o755));
    expect(await answerToHead(service, {})).toMatchObject({ status: 409, code: 'read_only' });
    expect((await put(service, OLD, { query: '?dry_run=true' })).status).toBe(200);
  },
);

test('the packaged samples cannot be replaced', async () => {
  expect(await answerToHead(await startService(), {}, 'publisher-a')).toMatchObject({ status: 409, code: 'read_only' });
});

test('only the admin uploads and sees further columns, and a list is searched and paged', async () => {
  const sheet = 'id,name,cpm,expires,margin\na,Café banner,4,,secret\nb,Video,,2020-01-01,\nc,Cafe video,,,';
  const service = await startService({ env: { ADMIN_TOKEN }, files: { 'agents/tenants/p/products.csv': sheet } });
  const buyer = await issue(service, { name: 'buyer', tenants: ['p'] });
  expect(await answerToHead(service, {})).toMatchObject({ status: 401 });
  expect(await answerToHead(service, buyer.headers)).toMatchObject({ status: 403 });

  const list = async (query: string, headers: Record<string, string> = admin) =>
    (await service.get(`/tenants/p/products?${query}`, headers)).body;
  const first = await list('limit=2&q=&cursor=');
  expect(first).toMatchObject({
    total: 3,
    products: [
      { product_id: 'a', name: 'Café banner', prices: [{ amount: 4 }], extra: { margin: 'secret' } },
      { product_id: 'b', expired: true },
    ],
  });
  expect(await list(`cursor=${first.next_cursor}`)).toMatchObject({
    products: [{ product_id: 'c' }],
    next_cursor: null,
  });
  expect((await list('q=CAFE')).total).toBe(2);
  expect((await list('q=vid+caf%C3%A9')).products).toMatchObject([{ product_id: 'c' }]);
  expect((await list('', buyer.headers)).products[0]).not.toHaveProperty('extra');
  expect([(await list('q=secret')).total, (await list('q=secret', buyer.headers)).total]).toEqual([1, 0]);

  await put(service, 'name\nX\nY\nZ', { headers: admin });
  expect((await list(`cursor=${first.next_cursor}`)).error).toMatchObject({ status: 400 });
});

test('a tenant says what is guessed or unusable, and the list says which folders are no tenants', async () => {
  const service = await startService({
    files: {
      'agents/tenants/Daily Planet/products.csv': OLD,
      'agents/tenants/loose.csv': OLD,
      'agents/tenants/p/products.csv': 'name,formats,expires\nA,,2020-01-01\nB,takeover,2020-01-01',
      'agents/tenants/p/products.tsv': OLD,
    },
  });
  const { tenants, warnings } = (await service.get('/tenants')).body;
  expect(warnings).toEqual([
    expect.stringContaining('tenants/Daily Planet'),
    expect.stringContaining('tenants/loose.csv'),
  ]);
  expect(tenants).toMatchObject([{ slug: 'p', product_count: 2 }]);
  expect(tenants[0].messages.join()).toMatch(
    /products\.tsv is not read.*Every product has expired.*no format.*: 1\..*'takeover'/,
  );
  expect((await put(service, OLD, { slug: 'Daily%20Planet' })).status).toBe(404);
});
