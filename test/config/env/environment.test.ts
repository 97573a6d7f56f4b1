import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { readEnvironment } from '../../../src/config/env/environment.js';
import { readDotEnv, Variables } from '../../../src/config/env/variables.js';
import { Secrets } from '../../../src/telemetry/secrets.js';
import { type Files, ROOT, workspace } from '../../support/workspace.js';
import { open } from '../open.js';

function read(env: Record<string, string> = {}, files: Files = {}) {
  return readEnvironment({ cwd: workspace(files), env, secrets: new Secrets() });
}

describe('the environment', () => {
  it('serves the packaged samples on loopback when nothing is set', () => {
    expect(read().settings).toMatchObject({
      host: '127.0.0.1',
      port: 8000,
      servingSamples: true,
      agentsDir: join(ROOT, 'agents'),
      mcpEnabled: true,
      orchestrator: { timeoutMs: 35_000, concurrency: 8, breakerThreshold: 3, breakerSeconds: 60 },
    });
  });

  it('never serves the samples in place of a folder that AGENTS_DIR names', () => {
    expect(read({ AGENTS_DIR: 'absent' }).settings.servingSamples).toBe(false);
  });

  it('lets real variables win over .env, and leaves process.env alone', () => {
    const { settings } = read({ PORT: '0' }, { '.env': 'PORT=9000\nSERVICE_NAME=Shop' });
    expect(settings).toMatchObject({ port: 0, serviceName: 'Shop' });
    expect(process.env.SERVICE_NAME).toBeUndefined();
  });

  it.each([
    ['with a BOM and CRLF', '\uFEFFPORT=9001\r\nexport SERVICE_NAME = "Café #1" # note\r\n'],
    ['as UTF-16', Buffer.from('\uFEFFPORT=9001\r\nSERVICE_NAME="Café #1"\r\n', 'utf16le')],
  ])('reads a .env saved %s', (_, content) => {
    expect(read({}, { '.env': content }).settings).toMatchObject({ port: 9001, serviceName: 'Café #1' });
  });

  it('does not cut a token short at a #', () => {
    const { settings } = read({}, { '.env': 'ADMIN_TOKEN=abc#def # the admin\nPORT=1 #old' });
    expect(settings).toMatchObject({ adminToken: 'abc#def', port: 1 });
  });

  it('refuses a .env whose bytes would be garbled', () => {
    expect(() => read({}, { '.env': Buffer.from('A=1\nB=café', 'latin1') })).toThrow('.env:2:6: this is not UTF-8');
  });

  it.each([
    ['PORT', '80a'],
    ['PORT', '70000'],
    ['HOST', 'localhost:8000'],
    ['MCP_ENABLED', 'maybe'],
    ['MCP_MAX_PROCESSES', '0'],
    ['LOG_LEVEL', 'loud'],
    ['DEFAULT_MODEL', 'gpt-5'],
    ['RANK_MODEL', 'opnai:gpt-5'],
    ['OPENAI_BASE_URL', 'localhost:1234'],
    ['DATABASE_URL', 'mysql://db'],
    ['CORS_ORIGINS', 'app.example'],
    ['TRUST_PROXY', '10.0.0.0/99'],
    ['ADMIN_TOKEN', 'two words'],
  ])('names %s when it is %s', (name, value) => {
    expect(() => read({ [name]: value })).toThrow(name);
  });

  it('listens beyond loopback only with ADMIN_TOKEN or ALLOW_ANONYMOUS', () => {
    expect(() => read({ HOST: '0.0.0.0' })).toThrow(/ADMIN_TOKEN.*ALLOW_ANONYMOUS/);
    expect(() => read({ HOST: '127.0.0.1.example' })).toThrow('ADMIN_TOKEN');
    expect(() => read({ HOST: '::', ADMIN_TOKEN: ' ' })).toThrow('ADMIN_TOKEN');
    expect(read({ HOST: '0.0.0.0', ADMIN_TOKEN: 'a-long-token' }).settings.host).toBe('0.0.0.0');
    expect(read({ HOST: '0.0.0.0', ALLOW_ANONYMOUS: '1' }).settings.allowAnonymous).toBe(true);
    expect(read({ HOST: '[::1]' }).settings.host).toBe('::1');
  });

  it('requires WEBHOOK_SECRET with WEBHOOK_URL', () => {
    const WEBHOOK_URL = 'http://127.0.0.1:1/hook';
    expect(() => read({ WEBHOOK_URL })).toThrow('WEBHOOK_SECRET');
    expect(() => read({ WEBHOOK_URL, WEBHOOK_SECRET: 'whsec_not base64' })).toThrow('base64');
    expect(read({ WEBHOOK_URL, WEBHOOK_SECRET: 'any text' }).settings.webhook?.secret).toBe('any text');
  });

  it('redacts its secrets, and the database password both encoded and decoded', () => {
    const { secrets } = read({
      ADMIN_TOKEN: 'admin-1',
      GOOGLE_API_KEY: 'google-2',
      DATABASE_URL: 'postgres://app:p%40ss-word@db/runs',
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=blue,api-key=otel-key',
      HOME: '/home/someone-else',
    });
    expect(secrets.redact('admin-1 google-2 p%40ss-word p@ss-word otel-key /home/someone-else')).toBe(
      `${'[redacted] '.repeat(5)}/home/someone-else`,
    );
  });

  it('has every variable in .env.example, with its real default', async () => {
    const example = readFileSync(join(ROOT, '.env.example'), 'utf8').replace(/^# (?=[A-Z_]+=)/gm, '');
    const cwd = workspace({ 'agents/.keep': '', 'filled/.env': example });
    const filled = readDotEnv(join(cwd, 'filled')) as Record<string, string>;
    const settings = (env: Record<string, string>) => readEnvironment({ cwd, env, secrets: new Secrets() }).settings;
    expect(settings(filled)).toEqual(settings({}));

    const text = vi.spyOn(Variables.prototype, 'text');
    await open({}, { MCP_SERVERS: '[{"name": "a", "url": "http://127.0.0.1:1"}]' });
    const consulted = new Set(text.mock.calls.map(([name]) => name));
    text.mockRestore();
    expect([...consulted].filter((name) => !(name in filled))).toEqual(['PGPASSWORD']);
    expect(Object.keys(filled).filter((name) => !consulted.has(name))).toEqual([]);
  });
});

describe('a model', () => {
  const resolve = async (model: string | undefined, env = {}, model_options = {}) =>
    (await open({}, env)).config.resolveModel({ model, model_options });

  it('is split at its first colon, and accepts aliases of its provider', async () => {
    expect(await resolve('ollama:qwen3:8b')).toMatchObject({ provider: 'ollama', name: 'qwen3:8b' });
    expect(await resolve('google_genai:g', { GOOGLE_API_KEY: 'k' })).toMatchObject({ id: 'gemini:g', apiKey: 'k' });
  });

  it('needs no OpenAI key at another address', async () => {
    const target = await resolve('openai:local', { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1/' });
    expect(target).toMatchObject({ baseUrl: 'http://127.0.0.1:1/v1', apiKey: undefined });
  });

  it.each([
    [undefined, {}, {}, 'DEFAULT_MODEL'],
    ['opnai:m', {}, {}, "Did you mean 'openai'?"],
    ['anthropic:m', {}, {}, 'Missing ANTHROPIC_API_KEY'],
    ['openai:m', { OPENAI_BASE_URL: 'https://api.openai.com/v1' }, {}, 'Missing OPENAI_API_KEY'],
    ['openai:m', { OPENAI_API_KEY: 'k' }, { api_key_env: 'TEAM_KEY' }, 'Missing TEAM_KEY'],
  ])('says what %s lacks', async (model, env, options, message) => {
    await expect(resolve(model, env, options)).rejects.toMatchObject({
      type: 'ai_config_error',
      message: expect.stringContaining(message),
    });
  });
});
