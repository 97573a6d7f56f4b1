// The client under test: the built pool, with a server block read as from mcp_servers.yaml. The suite passes the URL.
import { readToolEnvironment } from '../../../dist/config/env/environment.js';
import { defineServer } from '../../../dist/config/servers/entry.js';
import { OPEN_CALLER } from '../../../dist/auth/caller.js';
import { createLogger } from '../../../dist/telemetry/logger.js';
import { Secrets } from '../../../dist/telemetry/secrets.js';
import { checkArguments, withDefaults } from '../../../dist/tools/arguments.js';
import { createToolPool } from '../../../dist/tools/pool/pool.js';

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const { client_id, client_secret, toolCalls } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const everyMethod = scenario === 'http-standard-headers';
const block = {
  url: process.argv.at(-1),
  resources: everyMethod,
  prompts: everyMethod,
  elicitation: true,
  ...(scenario.startsWith('auth/') && {
    oauth: { client_id: client_id ?? 'client', client_secret: client_secret ?? 'secret' },
  }),
};

const secrets = new Secrets();
const origin = { baseDir: import.meta.dirname, describe: (issue) => issue.message, warn() {} };
const environment = readToolEnvironment({ cwd: import.meta.dirname, env: {}, secrets });
const { definition } = defineServer('suite', block, origin, environment);
const log = createLogger('warn', secrets, 'stderr');
const pool = createToolPool({ local: [], maxProcesses: 1, discoverySeconds: 3600, version: '1.0.0', secrets, log });
const signal = AbortSignal.timeout(100_000);
/** A person who accepts each form as it is. */
const accept = ({ schema }) => ({ action: 'accept', content: withDefaults(schema, {}) });

try {
  const lease = await pool.acquire(definition, { caller: OPEN_CALLER, threadKey: 't', runId: 'r' }, signal);
  const toolNamed = (name) => lease.tools().find((tool) => tool.name === name);

  async function call(name, args = {}, resume) {
    // Compiles the schema as a run would, so that a fetched reference would show.
    checkArguments(toolNamed(name), args);
    const outcome = await lease.call(toolNamed(name), args, {
      signal,
      idempotencyKey: name,
      resume,
      ask: async (request) => accept(request),
    });
    if (outcome.kind === 'needs_input') {
      const answers = outcome.requests.map((request) => ({ ...request, ...accept(request) }));
      return call(name, args, { state: outcome.state, round: (resume?.round ?? 0) + 1, answers });
    }
    if (outcome.kind !== 'result') throw new Error(`${name}: ${outcome.reason}`);
    return outcome.parts[0].text;
  }

  if (toolCalls) {
    for (const { name, arguments: args } of toolCalls) await call(name, args);
  } else if (scenario === 'json-schema-2020-12-preservation') {
    const [focal, echo] = lease.tools();
    await call(echo.name, { schema: focal.inputSchema });
  } else if (scenario === 'json-schema-ref-no-deref') {
    for (const tool of lease.tools()) checkArguments(tool, {});
  } else if (everyMethod) {
    await call(lease.tools()[0].name);
    await call('read_resource', JSON.parse(await call('list_resources')).resources[0]);
    await call('use_prompt', { name: JSON.parse(await call('list_prompts')).prompts[0].name });
  } else {
    for (const { name } of lease.tools()) await call(name, name === 'add_numbers' ? { a: 2, b: 3 } : {});
  }
} finally {
  await pool.close();
}
