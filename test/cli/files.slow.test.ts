import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { EVERYTHING, workspace, writeFiles } from '../support/workspace.js';
import { cli, spawnCli } from './cli.js';

describe('init', () => {
  it('copies samples that pass check, though not --strict until they have keys', async () => {
    const dir = workspace();
    expect((await cli(dir, ['init', '--json'])).json.created).toEqual(['agents', '.env', '.gitignore']);
    expect(statSync(join(dir, '.env')).mode & 0o077).toBe(0);
    const [plain, strict] = await Promise.all([cli(dir, ['check', '--json']), cli(dir, ['check', '--strict'])]);
    expect(plain).toMatchObject({ code: 0, json: { ok: true, problems: [], warnings: [] } });
    expect(plain.json.agents.filter((agent: any) => agent.ready).map((agent: any) => agent.name)).toEqual([
      'assistant',
      'mileage',
      'notes',
    ]);
    expect(strict).toMatchObject({ code: 1, stdout: expect.stringContaining('Missing TAVILY_API_KEY') });
    expect(existsSync(join(dir, 'data'))).toBe(false);
  });

  it("overwrites none of the user's files, and does not restore a deleted sample", async () => {
    const dir = workspace();
    await cli(dir, ['init', 'project']);
    writeFiles(dir, { 'project/.env': 'PORT=1', 'project/agents/notes.json': 'mine' });
    rmSync(join(dir, 'project/agents/voice.json'));
    expect((await cli(dir, ['init', 'project'])).code).toBe(0);
    expect(readFileSync(join(dir, 'project/.env'), 'utf8')).toBe('PORT=1');
    expect(readFileSync(join(dir, 'project/agents/notes.json'), 'utf8')).toBe('mine');
    expect(existsSync(join(dir, 'project/agents/voice.json'))).toBe(false);
  });
});

describe('check', () => {
  it('lists the errors in every kind of file, and exits with 1', async () => {
    const dir = workspace({
      '.env': 'PORT=eighty',
      'agents/a.json': '{\n"system_prompt": "x",\n"tool": []}',
      'agents/b.json': { system_prompt: 'x', tools: ['nope'] },
      'agents/mcp_servers.yaml': 'servers:\n  s:\n    scope: run\n',
      'agents/external_agents.yaml': 'agents: 5',
      'agents/tenants/t/products.csv': 'name,cpm\nGood,5\nBad,cheap\n',
      'agents/tenants/u/products.json': '[{',
      'agents/tenants/v/products.csv': 'name\nGood\n',
      'agents/tenants/v/vocabulary.yaml': '[',
    });
    const { code, json } = await cli(dir, ['check', '--json']);
    expect(code).toBe(1);
    expect(json.problems).toEqual(
      [
        'PORT',
        'mcp_servers.yaml:2:3',
        'a.json:3:1',
        "unknown server 'nope'",
        'external_agents.yaml:1:1',
        'products.csv: row 3',
        'products.json',
        'vocabulary.yaml',
      ].map((part) => expect.stringContaining(part)),
    );
  });

  it('finds a mistyped approval pattern with --connect', async () => {
    const dir = workspace({
      'agents/a.json': { system_prompt: 'x', model: 'ollama:m', tools: ['math'], approval: ['math/ad'] },
    });
    const { code, stdout } = await cli(dir, ['check', '--connect']);
    expect(code).toBe(1);
    expect(stdout).toContain("error: a.json: approval: 'math/ad' matches none");
  });
});

describe('mcp test', () => {
  it('lists the tools of a real server, and says why another fails', async () => {
    const dir = workspace({ 'agents/mcp_servers.json': { mcpServers: { everything: EVERYTHING } } });
    const { code, json } = await spawnCli(dir, ['mcp', 'test', 'everything', 'crm', '--json']);
    expect(code).toBe(1);
    expect(json.servers).toMatchObject([
      {
        name: 'everything',
        ok: true,
        transport: 'stdio',
        tools: expect.arrayContaining([expect.objectContaining({ name: 'echo' })]),
      },
      { name: 'crm', ok: false, error: { type: 'mcp_credential_error' } },
    ]);
  });
});

describe('rank', () => {
  const files = { 'agents/tenants/t/products.csv': 'product_id,name\ncars,Car reviews\nfood,Recipe videos\n' };

  it('ranks a brief from stdin, and opens no database', async () => {
    const dir = workspace(files);
    const { code, json } = await spawnCli(
      dir,
      ['rank', 't', '-', '--limit', '1', '--exclude', 'cars', '--details', '--json'],
      {},
      'car reviews and recipes\n',
    );
    expect({ code, ...json }).toMatchObject({
      code: 0,
      ranker: 'builtin',
      items: [{ product_id: 'food', product: { name: 'Recipe videos' } }],
      interpretation: { conditions: [] },
    });
    expect(existsSync(join(dir, 'data'))).toBe(false);
  });

  it("applies the route's length limit to a brief", async () => {
    const { code, stderr } = await spawnCli(workspace(files), ['rank', 't', 'x'.repeat(10_001)]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: "error: 'brief' must be at most 10000 characters long.\n" });
  });
});

it('a command does not report a broken file that it does not use', async () => {
  const dir = workspace({ 'agents/broken.json': '{', 'agents/tenants/t/products.csv': 'name\nSports banner\n' });
  expect(await spawnCli(dir, ['rank', 't', 'sports'])).toMatchObject({ code: 0, stderr: 'Ranked by builtin.\n' });
});
