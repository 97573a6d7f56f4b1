// Starts each built-in server from its real package, with dummy credentials, and lists its tools. Then does the same
// for a server on three versions of the Python MCP SDK. No tool is called.
//
//   npm run real-servers
//
// Needs Linux (`unshare`, `ip`) and `uv`. The packages are fetched first, without running them. The servers then run in
// a network namespace that has only loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BUILT_IN_SERVERS } from '../src/config/servers/built-in.js';
import { readToolEnvironment } from '../src/config/env/environment.js';
import { defineServer } from '../src/config/servers/entry.js';
import { messageOf } from '../src/errors.js';
import { OPEN_CALLER } from '../src/auth/caller.js';
import { compileSchema } from '../src/lib/json-schema.js';
import { createLogger } from '../src/telemetry/logger.js';
import { Secrets } from '../src/telemetry/secrets.js';
import { createToolPool } from '../src/tools/pool/pool.js';

/** The first of these crashes on the `server/discover` probe, the second rejects it, and the third answers it. */
const PYTHON_SDKS = { '1.9.0': ['--with', 'pydantic<2.12'], '1.30.0': [], '2.4.1': [] };

const work = join(process.env.CI_TOOLS ?? tmpdir(), 'agent-runner-real-servers');
const shared = {
  NPM_CONFIG_CACHE: join(work, 'npm'),
  NPM_CONFIG_UPDATE_NOTIFIER: 'false',
  NPM_CONFIG_AUDIT: 'false',
  UV_CACHE_DIR: join(work, 'uv'),
  UV_PYTHON_DOWNLOADS: 'never',
  DO_NOT_TRACK: '1',
};
const pythonServer = fileURLToPath(new URL('python-server.py', import.meta.url));
const blocks: Record<string, { command: string; args: string[]; env?: Record<string, string> }> = {
  ...BUILT_IN_SERVERS,
};
for (const [version, pins] of Object.entries(PYTHON_SDKS)) {
  blocks[`python-${version}`] = { command: 'uvx', args: ['--from', `mcp@${version}`, ...pins, 'python', pythonServer] };
}

if (process.argv[2] === '--confined') await listTools();
else {
  install();
  const again = [process.execPath, ...process.execArgv, fileURLToPath(import.meta.url), '--confined'];
  const confined = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...again];
  process.exitCode = spawnSync('unshare', confined, { stdio: 'inherit' }).status ?? 1;
}

function install() {
  mkdirSync(work, { recursive: true });
  for (const { command, args } of Object.values(blocks)) {
    const spec = args.find((arg) => /@\d/.test(arg))!;
    console.log(`Fetching ${spec}`);
    const pins = args.includes('--with') ? args.slice(2, 4) : [];
    const fetchOnly =
      command === 'npx'
        ? ['-y', '--ignore-scripts', '--package', spec, 'node', '-e', '0']
        : ['-q', '--from', spec, ...pins, 'python', '-c', '0'];
    execFileSync(command, fetchOnly, { cwd: work, env: { ...process.env, ...shared }, stdio: 'inherit' });
  }
}

async function listTools() {
  const keyFile = join(work, 'google-oauth.json');
  const installed = { client_id: 'dummy', client_secret: 'dummy-secret', redirect_uris: ['http://localhost'] };
  writeFileSync(keyFile, JSON.stringify({ installed }));
  const env = {
    PATH: process.env.PATH,
    HOME: work,
    ELEVENLABS_API_KEY: 'dummy-elevenlabs',
    TAVILY_API_KEY: 'dummy-tavily',
    GOOGLE_OAUTH_CREDENTIALS: keyFile,
    TWILIO_ACCOUNT_SID: `AC${'0'.repeat(32)}`,
    TWILIO_API_KEY: `SK${'0'.repeat(32)}`,
    TWILIO_API_SECRET: 'dummy-twilio',
    HUBSPOT_API_KEY: 'dummy-hubspot',
  };
  const secrets = new Secrets();
  const environment = readToolEnvironment({ cwd: work, env, secrets });
  const origin = { baseDir: work, describe: ({ message }: { message: string }) => message, warn() {} };
  const log = createLogger('warn', secrets, 'stderr');
  const pool = createToolPool({ local: [], maxProcesses: 1, discoverySeconds: 3600, version: '1.0.0', secrets, log });
  const scope = { caller: OPEN_CALLER, threadKey: 'check', runId: 'check' };

  for (const [name, block] of Object.entries(blocks)) {
    const offline = { ...block.env, ...shared, NPM_CONFIG_OFFLINE: 'true', UV_OFFLINE: '1' };
    try {
      const entry = defineServer(name, { ...block, env: offline }, origin, environment);
      if (entry.state !== 'ready') throw new Error(`its definition is ${entry.state}`);
      const lease = await pool.acquire(entry.definition, scope, new AbortController().signal);
      const tools = lease.tools();
      const revision = pool.status().find((server) => server.name === name)?.protocol_version;
      lease.release();
      if (tools.length === 0) throw new Error('it lists no tools');
      for (const tool of tools) compileSchema(tool.inputSchema);
      console.log(`ok    ${name}: ${tools.length} tools, revision ${revision}`);
    } catch (error) {
      console.log(`FAIL  ${name}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  await pool.close();
}
