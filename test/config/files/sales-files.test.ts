import { describe, expect, it } from 'vitest';
import { open, problemOf, valueOf } from '../open.js';

describe('a tenant', () => {
  it('needs only a folder, and takes RANK_MODEL', async () => {
    const files = { 'tenants/a/products.csv': 'name\nBanner\n', 'tenants/README.md': 'Not a tenant' };
    const { snapshot } = await open(files, { RANK_MODEL: 'ollama:m' });
    expect([...snapshot.tenants.keys()]).toEqual(['a']);
    expect(valueOf(snapshot.tenants.get('a'))).toMatchObject({
      name: 'a',
      model: 'ollama:m',
      timeout_ms: 30_000,
      fallback: false,
      public: false,
      currency: 'USD',
      catalogue: { label: 'tenants/a/products.csv', size: 12 },
    });
  });

  it('uses the default prompt in place of a blank one', async () => {
    const { snapshot } = await open({ 'tenants/a/tenant.json': { prompt_override: ' \n', currency: 'eur' } });
    expect(valueOf(snapshot.tenants.get('a'))).toMatchObject({
      prompt_override: undefined,
      currency: 'EUR',
      model: 'builtin',
    });
  });

  it.each([
    [
      { 'tenants/a/tenant.json': '{\n"pubic": true}' },
      "tenants/a/tenant.json:2:1: unknown key 'pubic'. Did you mean 'public'?",
    ],
    [{ 'tenants/a/products.csv': '', 'tenants/a/products.json': '' }, 'Keep one'],
  ])('is rejected with the cause (%#)', async (files, problem) => {
    expect(problemOf((await open(files)).snapshot.tenants.get('a'))).toContain(problem);
  });

  it('gets a warning for a misnamed spreadsheet, until there is a catalogue', async () => {
    const sheet = 'name\nBanner';
    const { snapshot } = await open({
      'tenants/a/Rate Card.csv': sheet,
      'tenants/b/Rate Card.csv': sheet,
      'tenants/b/products.csv': sheet,
    });
    expect(snapshot.warnings).toEqual([expect.stringContaining('tenants/a/Rate Card.csv is not read')]);
  });

  it('gets a warning for a catalogue that is not read', async () => {
    const { snapshot } = await open({
      'tenants/a/products.ods': 'x',
      'tenants/b/products.csv': 'x',
      'tenants/b/products.xlsx': 'x',
    });
    expect(snapshot.warnings).toEqual([
      expect.stringContaining('products.ods is not read'),
      expect.stringContaining('products.xlsx is not read, because products.csv is'),
    ]);
  });
});

describe('external agents', () => {
  it('have their variables expanded, or listed when missing', async () => {
    const yaml = `agents:
  - { name: one, url: 'http://127.0.0.1:1/rank', headers: { x-adcp-auth: '\${ONE}' } }
  - { name: two, url: '\${TWO_URL}', protocol: adcp, enabled: false }
`;
    const { snapshot, secrets } = await open({ 'external_agents.yaml': yaml }, { ONE: 'hunter22' });
    expect(valueOf(snapshot.externalAgents)).toMatchObject([
      { protocol: 'rank', enabled: true, headers: { 'x-adcp-auth': 'hunter22' }, missingVars: [] },
      { protocol: 'adcp', enabled: false, missingVars: ['TWO_URL'] },
    ]);
    expect(secrets.redact('hunter22')).toBe('[redacted]');
  });

  it('are rejected with the location of a bad URL', async () => {
    const { snapshot } = await open({ 'external_agents.yaml': 'agents:\n  - name: one\n    url: ftp://x\n' });
    expect(problemOf(snapshot.externalAgents)).toContain('external_agents.yaml:3:5: ');
  });
});
