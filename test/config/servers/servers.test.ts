import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseDocument } from '../../../src/config/files/document.js';
import { readToolEnvironment } from '../../../src/config/env/environment.js';
import { expand } from '../../../src/config/env/variables.js';
import { MCPConfigurationError, MCPCredentialError } from '../../../src/errors.js';
import { Secrets } from '../../../src/telemetry/secrets.js';
import { workspace } from '../../support/workspace.js';
import { open, valueOf } from '../open.js';

const url = 'http://127.0.0.1:1/mcp';
const one = (block: object, env = {}) => open({ 'mcp_servers.json': { mcpServers: { s: block } } }, env);
const definition = async (block: object, env = {}) => (await one(block, env)).snapshot.server('s');
const launch = async (block: object, env = {}): Promise<any> => (await definition(block, env)).launch;

describe('a server block', () => {
  it('gets its defaults, and its paths start at its file', async () => {
    const { snapshot, dir } = await one({ command: './bin/server' });
    expect(snapshot.server('s')).toMatchObject({
      launch: { transport: 'stdio', command: join(dir, 'agents/bin/server'), args: [], cwd: join(dir, 'agents') },
      timeout: 30,
      call_timeout_seconds: 30,
      scope: 'caller',
      max_concurrency: 64,
      idle_timeout_seconds: 300,
      resources: false,
      prompts: false,
      retry: 'read_only',
    });
  });

  it("gives a child a usable PATH and its own env, and none of the service's secrets", async () => {
    const service = {
      PATH: '/bin',
      HOME: '/home/x',
      CANARY: '1',
      OPENAI_API_KEY: 'k',
      HTTPS_PROXY: 'http://u:p@127.0.0.1:1',
    };
    const { env } = await launch({ command: 'node', env: { COLOR: 'red', PORT: 80 } }, service);
    expect(env).toEqual({ PATH: expect.any(String), HOME: '/home/x', COLOR: 'red', PORT: '80' });
    expect(env.PATH.split(delimiter).slice(0, 2)).toEqual(['/bin', dirname(process.execPath)]);
  });

  it.each([
    [{ url }, 'auto'],
    [{ serverUrl: url }, 'auto'],
    [{ url, type: 'http' }, 'http'],
    [{ url, transport: 'streamable-http' }, 'http'],
    [{ url, type: 'streamableHttp', transport: 'streamable_http' }, 'http'],
    [{ url, type: 'SSE' }, 'sse'],
  ])('reads %j as %s, and keeps its headers', async (block, transport) => {
    expect(await launch({ ...block, headers: { 'X-Team': 'blue' } })).toEqual({
      transport,
      url,
      headers: { 'X-Team': 'blue' },
    });
  });

  it('splits a whole command line', async () => {
    expect(await launch({ command: 'npx -y some-server' })).toMatchObject({
      command: 'npx',
      args: ['-y', 'some-server'],
    });
  });

  it("moves a URL's password to a header", async () => {
    expect(await launch({ url: 'http://me:p%40ss@127.0.0.1:1/mcp' })).toMatchObject({
      url,
      headers: { Authorization: `Basic ${btoa('me:p@ss')}` },
    });
  });

  it("ignores other clients' keys with a warning", async () => {
    const { snapshot } = await open({
      'mcp_servers.json': {
        inputs: [],
        servers: { s: { url, autoApprove: ['x'], envFile: '${workspaceFolder}/.env', scop: 'run' } },
      },
    });
    expect(snapshot.servers.get('s')?.state).toBe('ready');
    expect(snapshot.warnings.join('\n')).toMatch(
      /'inputs'[^]*'autoApprove'[^]*'envFile'[^]*'scop'. Did you mean 'scope'/,
    );
  });

  it.each(['\r\n', '\r'])('reads YAML whose lines end in %j', async (end) => {
    const { snapshot } = await open({
      'mcp_servers.yaml': ['\uFEFFservers:', '  s:', `    url: ${url}`, ''].join(end),
    });
    expect(snapshot.server('s').launch).toMatchObject({ url });
  });

  it('keeps YAML scalars as typed, and follows anchors', async () => {
    const yaml = `x-slow: &slow\n  timeout: 90\nservers:\n  s:\n    <<: *slow\n    command: node\n    args: [1.10, 007, no]\n    prompts: yes\n    env:\n      ID: 12345678901234567890\n    cwd:\n`;
    const { snapshot } = await open({ 'mcp_servers.yml': yaml });
    expect(snapshot.server('s')).toMatchObject({
      timeout: 90,
      prompts: true,
      launch: { args: ['1.10', '007', 'no'], env: { ID: '12345678901234567890' } },
    });
    expect(snapshot.warnings).toEqual([]);
  });

  it.each([
    [{ command: 'node', url }, "both 'command' and 'url'"],
    [{}, "needs a 'command' or a 'url'"],
    [{ command: 'node', type: 'http' }, "http needs a 'url'"],
    [{ url, type: 'sse', transport: 'http' }, 'disagree'],
    [{ url, type: 'websocket' }, 'must be stdio, http or sse'],
    [{ url: 'docs.example/mcp' }, 'must start with http'],
    [{ url, scope: 'person' }, 'must be one of: shared, caller, user, thread, run'],
    [{ url, headers: { 'X-A': 'a\r\nX-B: b' } }, 'HTTP forbids'],
    [{ url, auth_token: '${input:key}' }, '${input:key} is not supported'],
    [{ url, auth_token: '${OPEN' }, 'not supported'],
    [{ url, oauth: { client_id: 'app' } }, "'oauth.client_secret' is required. For a sign-in"],
    [{ url, oauth: { client_id: 'app', client_secret: 's', per: 'user' } }, "needs 'flow: authorization_code'"],
    [{ url, oauth: { flow: 'authorization-code' } }, 'must be one of: client_credentials, authorization_code'],
    [{ url, oauth: { flow: 'authorization_code', client_secret: 's' } }, "needs a 'client_id'"],
    [{ url, oauth: { flow: 'authorization_code', per: 'user' }, scope: 'caller' }, "share one user's sign-in"],
    [{ command: 'node', args: 'a b' }, "'args' must be an array"],
  ])('refuses %j', async (block, problem) => {
    const { snapshot } = await open({ 'mcp_servers.json': { servers: { s: block, fine: { url } } } });
    expect(() => snapshot.server('s')).toThrow(MCPConfigurationError);
    expect(() => snapshot.server('s')).toThrow(problem);
    expect(snapshot.problems).toEqual([expect.stringMatching(/^mcp_servers.json:\d+:\d+: server 's': /)]);
    expect(snapshot.server('fine').name).toBe('fine');
  });

  it('cannot take the name of an in-process server', async () => {
    const { snapshot } = await open({ 'mcp_servers.yaml': { servers: { math: { url } } } });
    expect(snapshot.servers.has('math')).toBe(false);
    expect(snapshot.problems).toEqual([expect.stringContaining('reserved')]);
  });

  it('keeps its target when a credential rotates, and changes it when the address changes', async () => {
    const block = { url: 'http://127.0.0.1:${AT}/mcp?key=${API_KEY}' };
    const first = await definition(block, { AT: '1', API_KEY: 'first-key' });
    const rotated = await definition(block, { AT: '1', API_KEY: 'second-key' });
    const moved = await definition(block, { AT: '2', API_KEY: 'first-key' });
    expect(rotated.target).toBe(first.target);
    expect(rotated.fingerprint).not.toBe(first.fingerprint);
    expect(moved.target).not.toBe(first.target);
  });

  it('changes its target with an address in its env, but not with another setting', async () => {
    const targetOf = async (DB_URL: string, LEVEL = 'info') =>
      (await definition({ command: 'db', env: { DB_URL, LEVEL } })).target;
    const first = await targetOf('postgres://app:first-secret@staging/app');
    expect(await targetOf('postgres://app:second-secret@staging/app', 'debug')).toBe(first);
    expect(await targetOf('postgres://app:first-secret@production/app')).not.toBe(first);
  });
});

describe('variables', () => {
  it('expand in every string, once, in all three forms', async () => {
    const TOK = 'a"b$&${HOME}';
    const block = {
      url: 'http://127.0.0.1:${P:-8123}/',
      headers: { A: 'Bearer ${TOK}', B: '${env:TOK}', C: '$${TOK}' },
      timeout: '${T:-5}',
    };
    expect(await definition(block, { TOK, P: '' })).toMatchObject({
      timeout: 5,
      launch: { url: 'http://127.0.0.1:8123/', headers: { A: `Bearer ${TOK}`, B: TOK, C: '${TOK}' } },
    });
  });

  it('are missing credentials when unset or empty, and all are named', async () => {
    const { snapshot } = await one({ url: '${WHERE}', auth_token: '${EMPTY}', timeout: '${toString}' }, { EMPTY: '' });
    expect(() => snapshot.server('s')).toThrow(MCPCredentialError);
    expect(snapshot.servers.get('s')).toMatchObject({ missingVars: ['WHERE', 'EMPTY', 'toString'] });
    expect(snapshot.problems).toEqual([]);
  });

  it('arrive unchanged, whatever they hold', () => {
    const cwd = workspace();
    const piece = fc.constantFrom('$', '{', '}', '${V}', '$&', '$1', '"', '\\', 'é', ':-', 'x');
    const property = fc.property(fc.string({ unit: piece, minLength: 1 }), (V) => {
      const environment = readToolEnvironment({ cwd, env: { V }, secrets: new Secrets() });
      expect(expand({ args: ['<${V}>'] }, environment)).toMatchObject({
        value: { args: [`<${V}>`] },
        issues: [],
        missingVars: [],
      });
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('the sources of servers', () => {
  const TAVILY_API_KEY = 'tavily-key';

  it('include five built-in servers, which name their missing variables', async () => {
    const { snapshot } = await open({});
    expect([...snapshot.servers.values()].map((entry: any) => [entry.name, ...entry.missingVars])).toEqual([
      ['voice', 'ELEVENLABS_API_KEY'],
      ['websearch', 'TAVILY_API_KEY'],
      ['calendar', 'GOOGLE_OAUTH_CREDENTIALS'],
      ['communication', 'TWILIO_ACCOUNT_SID', 'TWILIO_API_KEY', 'TWILIO_API_SECRET'],
      ['crm', 'HUBSPOT_API_KEY'],
    ]);
    expect(() => snapshot.server('nope')).toThrow(/Unknown MCP server 'nope'.*websearch.*math/);
  });

  it('pass each built-in server its credential in the form that it reads', async () => {
    const { snapshot, dir } = await open({}, { HUBSPOT_API_KEY: 'h', GOOGLE_OAUTH_CREDENTIALS: 'oauth.json' });
    expect(snapshot.server('crm')).toMatchObject({
      scope: 'shared',
      launch: { env: { PRIVATE_APP_ACCESS_TOKEN: 'h' } },
    });
    expect(snapshot.server('calendar').launch).toMatchObject({
      env: { GOOGLE_OAUTH_CREDENTIALS: join(dir, 'oauth.json') },
    });
  });

  it('override each other: built-in, file, MCP_SERVERS', async () => {
    const MCP_SERVERS = JSON.stringify([
      { name: 'crm', url, timeout: 5 },
      { name: 'own', url, auth_token: 'mine' },
      { name: 'voice', enabled: false },
    ]);
    const servers = { calendar: { url }, crm: { command: 'node' }, websearch: { timeout: 90 } };
    const { snapshot } = await open(
      { 'mcp_servers.yaml': { servers } },
      { MCP_SERVERS, MCP_AUTH_TOKEN: 'default', TAVILY_API_KEY },
    );
    expect(snapshot.server('calendar').launch).toEqual({ transport: 'auto', url, headers: {} });
    expect(snapshot.server('crm')).toMatchObject({
      timeout: 5,
      launch: { headers: { Authorization: 'Bearer default' } },
    });
    expect(snapshot.server('own').launch).toMatchObject({ headers: { Authorization: 'Bearer mine' } });
    expect(snapshot.server('websearch')).toMatchObject({ timeout: 90, retry: 'always', launch: { command: 'npx' } });
    expect(() => snapshot.server('voice')).toThrow('disabled');
  });

  it.each(['{', '{"name": "a"}', '[{"url": "http://127.0.0.1:1"}]', '[{"name": "a", "url": "nowhere"}]'])(
    'stop start-up when MCP_SERVERS is %s',
    (MCP_SERVERS) => expect(open({}, { MCP_SERVERS })).rejects.toThrow('MCP_SERVERS'),
  );

  it.each([
    ['servers:\n  websearch:\n    args: [${KEY}]\n', 'mcp_servers.yaml:3:'],
    ['server:\n  websearch:\n    command: node\n', "the top key must be 'servers'"],
    ['servers:\nwebsearch:\n  command: node\n', 'Indent it'],
    ['servers:\n  websearch:\n    comand: node\n', "needs a 'command'"],
    ['servers:\n  websearch: &a\n    env: *a\n', 'alias'],
  ])('never fall back to a built-in server when a definition is broken (%#)', async (yaml, problem) => {
    const { snapshot } = await open({ 'mcp_servers.yaml': yaml }, { TAVILY_API_KEY });
    expect(() => snapshot.server('websearch')).toThrow(problem);
  });

  it('refuse a name that two files define', async () => {
    const file = { servers: { s: { url } } };
    const { snapshot } = await open({ 'mcp_servers.yaml': file, 'mcp_servers.json': file });
    expect(() => snapshot.server('s')).toThrow('defined twice');
  });

  it('are all off with MCP_ENABLED=false', async () => {
    const { snapshot } = await one({ url }, { MCP_ENABLED: 'false' });
    expect(() => snapshot.server('s')).toThrow('MCP_ENABLED');
  });
});

describe('the parser', () => {
  it('agrees with JSON.parse on all JSON', () => {
    const property = fc.property(fc.json(), (text) => {
      expect(valueOf(parseDocument('a.json', text)).value).toEqual(JSON.parse(text));
    });
    fc.assert(property, { seed: 1 });
  });

  it.each(['a.json', 'a.yaml'])('returns a value or an error location for any text in %s', (label) => {
    const piece = fc.constantFrom(...'{}[]:,"\'\n -#&*!|>?a1\\/'.split(''), '<<', '---');
    const property = fc.property(fc.string({ unit: piece, maxLength: 20 }), (text) => {
      const parsed = parseDocument(label, text);
      const message = parsed.ok ? parsed.value.describe({ path: ['a', 0], message: 'x' }) : parsed.problem;
      expect(message).toMatch(/^a\.\w+:\d+:\d+: /);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("another client's configuration", () => {
  it("may use the editor's path placeholders", async () => {
    const { snapshot, dir } = await one({ command: 'serve', args: ['${workspaceFolder}${/}docs', '${userHome}'] });
    expect(snapshot.server('s').launch).toMatchObject({ args: [join(dir, 'docs'), homedir()] });
  });

  it('is read from mcp_servers.json, beside the YAML file', async () => {
    const { snapshot } = await open({
      'mcp_servers.yaml': `servers:\n  a: {url: '${url}'}`,
      'mcp_servers.json': { mcpServers: { b: { url } } },
    });
    expect(['a', 'b'].map((name) => snapshot.server(name).name)).toEqual(['a', 'b']);
  });

  it.each([
    ['mcp_servers.yaml', `servers:\n  a: {url: '${url}'}\n{\n  "mcpServers": {"b": {"url": "${url}"}}\n}`],
    ['mcp.json', { servers: { b: { url } }, inputs: [] }],
  ])('gets a hint to use mcp_servers.json when pasted into %s', async (name, content) => {
    const { snapshot } = await open({ [name]: content });
    expect(snapshot.problems).toEqual([expect.stringMatching(/(in|to) mcp_servers\.json/)]);
  });
});
