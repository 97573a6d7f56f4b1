import { describe, expect, it } from 'vitest';
import { open } from './open.js';

const url = 'http://127.0.0.1:1/mcp';
const command = 'node';

async function isHidden(value: string, block: object, env = {}) {
  const { secrets, snapshot } = await open({ 'mcp_servers.json': { servers: { s: block } } }, env);
  expect(snapshot.servers.get('s')?.state).toBe('ready');
  return secrets.redact(`a result with ${value} in it`).includes('[redacted]');
}

describe("a server's settings", () => {
  it.each<[object, object?]>([
    [{ url, auth_token: 'hunter22' }],
    [{ url, headers: { Authorization: 'Bearer hunter22' } }],
    [{ url, headers: { 'X-Api-Key': '${PLAIN}' } }, { PLAIN: 'hunter22' }],
    [{ url, oauth: { client_id: 'app', client_secret: 'hunter22' } }],
    [{ url: `${url}?tavilyApiKey=hunter22` }],
    [{ url: `${url}/\${ZAP_TOKEN}` }, { ZAP_TOKEN: 'hunter22' }],
    [{ command, env: { GITHUB_PERSONAL_ACCESS_TOKEN: 'hunter22' } }],
    [{ command, env: { PGPASSWORD: 'hunter22' } }],
    [{ command, env: { HEADERS: '{"Authorization": "Bearer hunter22"}' } }],
    [{ command, env: { CONNECTION: 'Server=db;Password=hunter22;' } }],
    [{ command, args: ['--api-key', 'hunter22'] }],
    [{ command, args: ['--token=hunter22'] }],
    [{ command, args: ['-e', 'SLACK_BOT_TOKEN=hunter22'] }],
    [{ command, args: ['--header', 'Authorization: Bearer hunter22'] }],
    [{ command, args: ['postgres://app:hunter22@db/shop'] }],
    [{ command, args: ['AC123/SK456:hunter22'] }],
    [{ command, args: ['id:${SOME_SECRET}'] }, { SOME_SECRET: 'hunter22' }],
  ])('hide the credential in %j', async (block, env) => {
    expect(await isHidden('hunter22', block, env)).toBe(true);
  });

  it('hide a generated-looking variable of any name', async () => {
    const BLOB = 'f3a9c1d27b6e48f0a5c4d9e1';
    expect(await isHidden(BLOB, { command, args: ['${BLOB}'] }, { BLOB })).toBe(true);
  });

  it.each<[string, object, object?]>([
    ['/home/someone', { command, args: ['${HOME}/notes'] }, { HOME: '/home/someone' }],
    ['/srv/keys/oauth.json', { command, env: { GOOGLE_OAUTH_CREDENTIALS: '/srv/keys/oauth.json' } }],
    ['/srv/tokens', { command, args: ['--token-path', '/srv/tokens'] }],
    ['production', { command, env: { NODE_ENV: 'production', AUTH_MODE: 'production' } }],
    ['128000', { command, env: { MAX_TOKENS: '128000' } }],
    ['created_at', { command, env: { SORT_KEY: 'created_at' } }],
    ['server.js', { command, args: ['--no-auth', 'server.js'] }],
    ['application/json', { url, headers: { Accept: 'application/json' } }],
    ['acme-corp', { url: `${url}?team=\${TEAM}`, headers: { 'X-Team': '${TEAM}' } }, { TEAM: 'acme-corp' }],
    ['Some Author', { command, env: { AUTHOR: 'Some Author' } }],
  ])('leave %s in tool results', async (value, block, env) => {
    expect(await isHidden(value, block, env)).toBe(false);
  });

  it("hide all three parts of Twilio's argument", async () => {
    const env = { TWILIO_ACCOUNT_SID: 'AC0001', TWILIO_API_KEY: 'SK0002', TWILIO_API_SECRET: 'secret3' };
    const { secrets } = await open({}, env);
    expect(secrets.redact('AC0001/SK0002:secret3')).toBe('[redacted]/[redacted]:[redacted]');
  });

  it('are not quoted in a syntax error', async () => {
    const { snapshot } = await open({ 'mcp_servers.yaml': 'servers:\n  s:\n    auth_token: "hunter22\n' });
    expect(snapshot.problems).toEqual([expect.not.stringContaining('hunter22')]);
  });
});
