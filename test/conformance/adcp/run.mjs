// Checks the built service with AdCP's own storyboards, client and schemas. Run by .ci/checks/40-adcp.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { ADCPMultiAgentClient } from '@adcp/sdk';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

/** The storyboards of product discovery, each with the number of its steps that must pass. None may fail. */
const DISCOVERY = {
  capability_discovery: 2,
  v3_envelope_integrity: 1,
  version_negotiation: 1,
  error_compliance: 5,
  read_tool_idempotency: 5,
  'media_buy_seller/refine_products': 2,
  wholesale_feed_products: 3,
};
/** Over all the storyboards that the runner selects. */
const MIN_PASSED = 29;
/** Its runner looks for authentication only on tools that a discovery agent does not have. */
const KNOWN_FAILURES = ['security_baseline/assert_mechanism'];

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
    const adagents = await (await fetch(`${url}/tenants/${tenant.slug}/adagents.json`)).json();
    for (const [version, check] of Object.entries(schemas)) {
      await checkReplies(agentUrl, version, check);
      check('adagents', adagents);
    }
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

/** The command's exit code does not say which steps failed, so only its reports count. */
async function runStoryboards(agentUrl) {
  const [summaryFile, reportFile] = [join(scratch, 'summary.json'), join(scratch, 'report.json')];
  const options = ['--protocol', 'mcp', '--allow-http', '--compliance-version', '3.1.18', '--json'];
  const command = [
    join(sdk, 'bin/adcp.js'),
    'storyboard',
    'run',
    agentUrl,
    ...options,
    '--summary-output',
    summaryFile,
  ];
  const stdio = ['ignore', openSync(reportFile, 'w'), 'ignore'];
  await once(spawn(process.execPath, command, { cwd: scratch, env, stdio, timeout: 300_000 }), 'exit');

  const { passed, failed, skipped, failures, storyboards_executed } = JSON.parse(readFileSync(summaryFile, 'utf8'));
  console.log(
    `${storyboards_executed.length} storyboards: ${passed} steps passed, ${failed} failed, ${skipped} skipped`,
  );
  const unexpected = failures.filter(
    ({ storyboard_id, step_id }) => !KNOWN_FAILURES.includes(`${storyboard_id}/${step_id}`),
  );
  assert.deepEqual(unexpected, []);
  assert.ok(passed >= MIN_PASSED, `At least ${MIN_PASSED} steps must pass`);

  const scenarios = JSON.parse(readFileSync(reportFile, 'utf8')).tracks.flatMap((track) => track.scenarios);
  for (const [name, least] of Object.entries(DISCOVERY)) {
    const steps = scenarios
      .filter(({ scenario }) => scenario.startsWith(`${name}/`))
      .flatMap((scenario) => scenario.steps);
    const count = steps.filter((step) => step.passed && !step.skipped).length;
    console.log(`  ${name}: ${count} passed, ${steps.filter((step) => step.skipped).length} skipped`);
    assert.ok(count >= least, `At least ${least} steps of ${name} must pass`);
  }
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
  const narrow = await ask({ buying_mode: 'wholesale', fields: ['name'] });
  assert.equal(narrow.products.length, products.length, `${slug}: products with few fields`);
  const { product_id } = products[0];
  const refined = await ask({ buying_mode: 'refine', refine: [{ scope: 'product', product_id }] });
  assert.deepEqual(
    refined.products.map((product) => product.product_id),
    [product_id],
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
  const feed = await call('get_products', { buying_mode: 'wholesale', pagination });
  check('media-buy/get-products-response', feed);
  const { product_id } = feed.products[0];
  const refine = [
    { scope: 'request', ask: 'more video' },
    { scope: 'product', product_id, action: 'more_like_this' },
    { scope: 'product', product_id: 'unknown' },
    { scope: 'proposal', proposal_id: 'unknown' },
  ];
  for (const request of [
    { brief: 'sports video', filters: { keywords: [] } },
    { brief: 'sports video', filters: { channels: ['cinema'] }, targeting_overlay: { geo_countries: ['US'] } },
    { buying_mode: 'refine', refine },
    { buying_mode: 'wholesale', fields: ['channels'] },
    // Only 3.1 has a reply without products.
    ...(version === '3.1'
      ? [{ buying_mode: 'wholesale', if_wholesale_feed_version: feed.wholesale_feed_version }]
      : []),
  ]) {
    const reply = await call('get_products', request);
    assert.equal(reply.status, 'completed');
    check('media-buy/get-products-response', reply);
  }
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
