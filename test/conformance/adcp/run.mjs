// Checks the built service with AdCP's own storyboards, client and schemas. Run by .ci/checks/40-adcp.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ADCPMultiAgentClient } from '@adcp/sdk';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

const STORYBOARDS =
  'capability_discovery,v3_envelope_integrity,version_negotiation,error_compliance,read_tool_idempotency';
const MIN_PASSED = 14;

const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '../../..');
const sdk = join(here, 'node_modules/@adcp/sdk');
const scratch = mkdtempSync(join(tmpdir(), 'adcp-conformance-'));
const env = { PATH: process.env.PATH, HOME: scratch, DO_NOT_TRACK: '1', ADCP_SKIP_VERSION_CHECK: '1' };

// The samples, the awkward catalogues beside this file, and any folders of tenants named on the command line.
for (const tenants of [join(root, 'agents/tenants'), join(here, 'tenants'), ...process.argv.slice(2)]) {
  cpSync(tenants, join(scratch, 'agents/tenants'), { recursive: true });
}
const service = spawn(process.execPath, [join(root, 'dist/main.js'), 'serve'], {
  cwd: scratch,
  env: { ...env, PORT: '0' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(service, 'exit');
try {
  const url = await addressOf(service);
  await runStoryboards(`${url}/mcp/agents/publisher-a`);
  const schemas = { '3.0': loadSchemas('3.0'), 3.1: loadSchemas('3.1') };
  const { tenants } = await (await fetch(`${url}/tenants`)).json();
  for (const tenant of tenants) {
    const agentUrl = `${url}/mcp/agents/${tenant.slug}`;
    await fetchWithOfficialClient(agentUrl, tenant);
    for (const [version, check] of Object.entries(schemas)) await checkReplies(agentUrl, version, check);
    console.log(`${tenant.slug}: ${tenant.product_count} products fetched, and valid in AdCP 3.0 and 3.1`);
  }
} finally {
  service.kill();
  await exited;
  rmSync(scratch, { recursive: true, force: true });
}

async function addressOf(child) {
  for await (const line of createInterface({ input: child.stdout })) {
    const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(line)?.[1];
    if (!address) continue;
    setImmediate(() => child.stdout.resume());
    return address;
  }
  throw new Error('The service did not start. Run npm run build first.');
}

/** The command exits 0 even when steps fail, so only its summary counts. */
async function runStoryboards(agentUrl) {
  const summaryFile = join(scratch, 'summary.json');
  const options = ['--storyboards', STORYBOARDS, '--protocol', 'mcp', '--allow-http', '--compliance-version', '3.1.18'];
  const command = [
    join(sdk, 'bin/adcp.js'),
    'storyboard',
    'run',
    agentUrl,
    ...options,
    '--summary-output',
    summaryFile,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: scratch, env, timeout: 300_000 });
  const { passed, failed, skipped } = JSON.parse(readFileSync(summaryFile, 'utf8'));
  assert.ok(passed >= MIN_PASSED && failed === 0, `${stdout}\nStoryboards: ${passed} passed, ${failed} failed`);
  console.log(`Storyboards: ${passed} passed, ${failed} failed, ${skipped} skipped`);
}

async function fetchWithOfficialClient(agentUrl, { slug, product_count, skipped_rows }) {
  assert.deepEqual(skipped_rows, []);
  const agent = new ADCPMultiAgentClient([{ id: slug, name: slug, agent_uri: agentUrl, protocol: 'mcp' }], {
    validation: { requests: 'strict', responses: 'strict' },
  }).agent(slug);
  const ask = async (request) => {
    const result = await agent.getProducts(request);
    assert.ok(result.success, `${slug}: ${result.error}`);
    return result.data;
  };

  const ids = new Set();
  let cursor;
  do {
    const page = await ask({ buying_mode: 'wholesale', pagination: { max_results: 10, cursor } });
    for (const product of page.products) ids.add(product.product_id);
    cursor = page.pagination.cursor;
  } while (cursor);
  assert.equal(ids.size, product_count, `${slug}: products that reached the official client`);

  const { products, errors } = await ask({ buying_mode: 'wholesale', filters: { regions: ['US-NY'] } });
  assert.ok(
    products.length > 0 && errors.some(({ field }) => field === 'filters.regions'),
    `${slug}: a filter that is not applied`,
  );
  const [{ name }] = products;
  const ranked = await ask({ buying_mode: 'brief', brief: name });
  assert.ok(
    ranked.products.some((product) => product.name === name && product.brief_relevance),
    `${slug}: a brief for ${name}`,
  );
}

/** The client reshapes what it receives, so this validates the raw replies against the schemas. */
async function checkReplies(agentUrl, version, check) {
  const call = async (name, args) => {
    const params = { name, arguments: { ...args, adcp_version: version, context: { trace: 1 } } };
    const response = await fetch(agentUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    const text = await response.text();
    return JSON.parse(/^data: (\{.*)$/m.exec(text)?.[1] ?? text).result.structuredContent;
  };
  const pagination = { max_results: 100 };
  check('protocol/get-adcp-capabilities-response', await call('get_adcp_capabilities', {}));
  check('media-buy/list-creative-formats-response', await call('list_creative_formats', { pagination }));
  check('media-buy/get-products-response', await call('get_products', { buying_mode: 'wholesale', pagination }));
  check(
    'media-buy/get-products-response',
    await call('get_products', { brief: 'sports video', filters: { keywords: [] } }),
  );
  check('core/error', (await call('get_products', { buying_mode: 'refine' })).adcp_error);
}

function loadSchemas(version) {
  const folder = join(sdk, 'dist/lib/schemas-data', version);
  const ajv = addFormats(new Ajv({ strict: false, logger: false, validateSchema: false }));
  const ids = new Map();
  for (const file of readdirSync(folder, { recursive: true })) {
    if (!file.endsWith('.json') || file.startsWith('bundled')) continue;
    const schema = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    // The package has some schemas in two folders.
    if (!schema.$id || ajv.schemas[schema.$id]) continue;
    ajv.addSchema(schema);
    ids.set(file, schema.$id);
  }
  return (name, value) => {
    const validate = ajv.getSchema(ids.get(`${name}.json`));
    assert.ok(validate(value), `${name} in ${version}: ${ajv.errorsText(validate.errors)}`);
  };
}
