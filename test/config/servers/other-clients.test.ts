import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readToolEnvironment } from '../../../src/config/env/environment.js';
import { defineServer } from '../../../src/config/servers/entry.js';
import { Secrets } from '../../../src/telemetry/secrets.js';
import { toolServer } from '../../support/bundles.js';
import { workspace } from '../../support/workspace.js';
import { startPool } from '../../tools/support.js';
import { open } from '../open.js';

const url = 'http://127.0.0.1:1/mcp';
const env = { KEY: 'the-secret-key', WHERE: '127.0.0.1:1', TOOLS: '/opt/tools' };
const one = (block: object, files = {}) => open({ 'mcp_servers.json': { mcpServers: { s: block } }, ...files }, env);

describe("a block that can only be another client's", () => {
  it.each([
    [
      { command: '~/bin/x', cwd: '~' },
      { command: join(homedir(), 'bin/x'), cwd: homedir() },
    ],
    [
      { command: '$TOOLS/x', cwd: '%TOOLS%' },
      { command: '/opt/tools/x', cwd: '/opt/tools' },
    ],
    [
      { command: 'npx -y', args: ['x'] },
      { command: 'npx', args: ['-y', 'x'] },
    ],
    [{ command: `uvx x --name "a b" --in='c d'` }, { command: 'uvx', args: ['x', '--name', 'a b', '--in=c d'] }],
    [{ command: `${process.execPath} x.js` }, { command: process.execPath, args: ['x.js'] }],
    [
      { command: ['npx', 'x'], environment: { A: '{env:KEY}' } },
      { command: 'npx', args: ['x'], env: { A: env.KEY } },
    ],
    [{ command: { path: 'npx', args: ['x'], env: { A: 'b' } } }, { command: 'npx', args: ['x'], env: { A: 'b' } }],
    [{ command: 'x', env: ['A=b=c', 'KEY'] }, { env: { A: 'b=c', KEY: env.KEY } }],
    [
      { cmd: 'x', envs: { A: '${{ secrets.KEY }}' } },
      { command: 'x', env: { A: env.KEY } },
    ],
    [{ url: 'http://{env:WHERE}/mcp' }, { url }],
    [{ baseUrl: url, isActive: true }, { url }],
    [{ transport: { type: 'sse', url } }, { transport: 'sse', url }],
    [{ url, oauth: false, headers: { A: '{env:KEY}' } }, { headers: { A: env.KEY } }],
    [
      { url, oauth: { clientId: 'id', clientSecret: '{env:KEY}', scopes: ['a', 'b'] } },
      { oauth: { client_id: 'id', client_secret: env.KEY, scope: 'a b' } },
    ],
  ])('is understood: %j', async (block, launch) => {
    const { snapshot } = await one(block);
    expect(snapshot.server('s').launch).toMatchObject(launch);
    expect(snapshot.warnings).toEqual([]);
  });

  it.each([
    [{ type: 'local', command: ['x'], timeout: 5000 }, 5, 30],
    [{ command: 'x', timeout: 3_600_000 }, 3600, 30],
    [{ command: 'x', timeout: { startup: 500, execution: 90_000 } }, 0.5, 90],
  ])('has its time limits in milliseconds: %j', async (block, timeout, call_timeout_seconds) => {
    expect((await one(block)).snapshot.server('s')).toMatchObject({ timeout, call_timeout_seconds });
  });

  it('never throws, whatever it holds', () => {
    const environment = readToolEnvironment({ cwd: workspace(), env, secrets: new Secrets() });
    const origin = { baseDir: environment.cwd, describe: ({ message }: any) => message, warn() {} };
    const keys = 'command args env url cwd timeout oauth transport env_vars env_http_headers excludeTools path';
    const key = fc.constantFrom(...keys.split(' '), 'toString', 'bearer_token_env_var', 'requestOptions');
    const leaf = fc.oneof(fc.constantFrom(url, 'a b', '~', '$KEY', '"', '', '\0'), fc.jsonValue({ maxDepth: 1 }));
    const block = fc.dictionary(key, fc.oneof(leaf, fc.dictionary(key, leaf)));
    fc.assert(
      fc.property(block, (raw) => defineServer('s', raw, origin, environment).name === 's'),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a block that is valid as ours', () => {
  it.each([
    [{ url, headers: { A: 'Bearer $KEY' } }, { launch: { headers: { A: 'Bearer $KEY' } } }, 'write ${KEY}'],
    [{ command: 'x', env: { A: '{env:KEY}' } }, { launch: { env: { A: '{env:KEY}' } } }, 'write ${KEY}'],
    [{ command: 'x', args: ['%APPDATA%/x'] }, { launch: { args: ['%APPDATA%/x'] } }, 'write ${APPDATA}'],
    [{ command: 'x', args: ['~/docs'] }, { launch: { args: ['~/docs'] } }, 'write ${userHome}'],
    [{ url, auth_token: '{file:key.txt}' }, {}, 'Put the value in a variable'],
    [{ url, timeout: 5000 }, { timeout: 5000 }, 'If you meant milliseconds, write 5.'],
    [{ url, excludeTools: ['x'] }, {}, "'excludeTools'. These tools are still offered. List"],
    [{ url, bearer_token_env_var: 'KEY' }, { launch: { headers: {} } }, 'Write auth_token: ${NAME}'],
    [{ url, env: { A: 'b' } }, {}, "ignored 'env', which only a server with a 'command' takes"],
    [{ command: 'x', auth_token: 'b' }, {}, "ignored 'auth_token'"],
    [{ url, httpUrl: `${url}2` }, { launch: { url } }, "ignored 'httpUrl'"],
  ])('keeps its meaning, with a warning that says what to write: %j', async (block, kept, advice) => {
    const { snapshot } = await one(block);
    expect(snapshot.server('s')).toMatchObject(kept);
    expect(snapshot.warnings).toEqual([expect.stringContaining(advice)]);
  });

  it.each([
    { command: 'sh', args: ['-c', 'exec $SHELL ~/x'] },
    { url: 'http://me:pa$WORD@127.0.0.1:1/%E2%80%A6?$top=1', args: [], env: {} },
    { command: 'x', env: { A: '$${LITERAL} costs $5, ${KEY}' } },
  ])('gets no warning for what only looks like a variable: %j', async (block) => {
    const { snapshot } = await one(block);
    expect([snapshot.servers.get('s')?.state, snapshot.warnings]).toEqual(['ready', []]);
  });

  it('keeps a space in the path of a program', async () => {
    const { snapshot, dir } = await one({ command: 'my bin/x', args: ['a'] }, { 'my bin/x': '' });
    expect(snapshot.server('s').launch).toMatchObject({ command: join(dir, 'agents/my bin/x'), args: ['a'] });
  });
});

describe("another client's file", () => {
  const CODEX = `model = "gpt-5.5"

[mcp_servers.local]
command = "npx"
args = ["-y", 12345678901234567890]
env_vars = ["KEY", "UNSET"]
startup_timeout_sec = 20
tool_timeout_sec = 90
required = true

[mcp_servers.local.env]
LEVEL = "debug"

[mcp_servers.remote]
url = "${url}"
bearer_token_env_var = "KEY"
http_headers = { X-Team = "blue" }
env_http_headers = { X-Where = "WHERE" }
`;

  it("is read as Codex's TOML, with the place of each key that is ignored", async () => {
    const { snapshot, secrets } = await open({ 'mcp_servers.toml': CODEX }, env);
    expect(snapshot.server('local')).toMatchObject({
      launch: { args: ['-y', '12345678901234567890'], env: { KEY: env.KEY, LEVEL: 'debug' } },
      timeout: 20,
      call_timeout_seconds: 90,
    });
    expect(snapshot.server('remote').launch).toMatchObject({
      headers: { Authorization: `Bearer ${env.KEY}`, 'X-Team': 'blue', 'X-Where': env.WHERE },
    });
    expect(secrets.redact(env.KEY)).toBe('[redacted]');
    expect(snapshot.warnings).toEqual([
      "mcp_servers.toml:1:1: ignored the unknown key 'model'.",
      expect.stringMatching(/^mcp_servers.toml:9:1: server 'local': ignored the unknown key 'required'/),
    ]);
  });

  it('gives way to a server of the same name in our own file', async () => {
    const { snapshot } = await open({ 'mcp_servers.toml': CODEX, 'mcp_servers.yaml': { servers: { local: { url } } } });
    expect(snapshot.server('local').launch).toMatchObject({ url });
    expect(snapshot.warnings).toContainEqual(expect.stringContaining('another servers file defines it'));
  });

  it('has its TOML errors located, and never quoted', async () => {
    const { snapshot } = await open({ 'mcp_servers.toml': '[mcp_servers.s]\nbearer_token = PRIVATE\n' });
    expect(snapshot.problems).toEqual([expect.stringMatching(/^mcp_servers.toml:2:16: not valid TOML: [^P]+$/)]);
  });

  it.each([
    { mcp: { s: { type: 'remote', url } } },
    { mcp: { servers: { s: { url } } } },
    { context_servers: { s: { url } } },
    { mcpServers: [{ name: 's', url }] },
    { s: { url } },
  ])('may be laid out as %j', async (file) => {
    const { snapshot } = await open({ 'mcp_servers.json': file });
    expect([snapshot.server('s').launch, snapshot.warnings]).toMatchObject([{ url }, []]);
  });

  it.each(['.mcp.json', 'config.toml', 'mcp_servers.yaml.txt'])('gets a warning if it is saved as %s', async (name) => {
    expect((await open({ [name]: '' })).snapshot.warnings).toEqual([expect.stringContaining(`${name} is not read`)]);
  });

  it('hides the tools that it disables', async () => {
    const s = { ...toolServer('memory'), enabled_tools: ['re*', 'meta'], disabled_tools: ['remember'] };
    const { snapshot } = await open({ 'mcp_servers.json': { mcp_servers: { s } } });
    const lease = await startPool().lease(snapshot.server('s'));
    expect(
      lease
        .tools()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['meta', 'recall']);
  });
});
