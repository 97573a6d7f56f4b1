import { renameSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Config } from '../../src/config/config.js';
import { workspace } from '../support/workspace.js';
import { open, openIn, problemOf, valueOf } from './open.js';

const agent = (system_prompt: string, rest = {}) => ({ system_prompt, ...rest });
const promptOf = (config: Config, name: string) => () => valueOf(config.current().agents.get(name)).system_prompt;

describe('live reload', () => {
  it('sees files added, edited and removed, and keeps what did not change', async () => {
    const { config, snapshot, write, dir } = await open({
      'same.json': agent('x'),
      'edited.json': agent('old'),
      'gone.json': agent('x'),
    });
    const heard: unknown[] = [];
    config.onChange((next) => heard.push(next));
    write({ 'edited.json': agent('new'), 'added.json': agent('x'), 'same.json': agent('x') });
    rmSync(join(dir, 'agents/gone.json'));
    await expect.poll(() => [...config.current().agents.keys()]).toEqual(['added', 'edited', 'same']);
    expect(promptOf(config, 'edited')()).toBe('new');
    expect(config.current().agents.get('same')).toBe(snapshot.agents.get('same'));
    expect(config.current().servers).toBe(snapshot.servers);
    expect(heard.at(-1)).toBe(config.current());
    expect(valueOf(snapshot.agents.get('edited')).system_prompt).toBe('old');
  });

  it('serves no older version of a broken file, until it is fixed', async () => {
    const servers = { servers: { own: { command: 'node' } } };
    const { config, write } = await open({ 'a.json': agent('old'), 'mcp_servers.yaml': servers });
    write({ 'a.json': '{"system_prompt": ', 'mcp_servers.yaml': 'servers: [' });
    await expect.poll(() => problemOf(config.current().agents.get('a'))).toContain('a.json:1:');
    expect(config.current().servers.get('own')?.state).toBe('broken');
    expect(() => config.current().server('own')).toThrow('mcp_servers.yaml:1:');
    write({ 'a.json': agent('fixed'), 'mcp_servers.yaml': servers });
    await expect.poll(() => config.current().problems).toEqual([]);
    expect(config.current().server('own').name).toBe('own');
  });

  it('sees an edit that keeps size and time', async () => {
    const { config, write, dir } = await open({ 'a.json': agent('old') });
    const { atime, mtime } = statSync(join(dir, 'agents/a.json'));
    write({ 'a.json': agent('new') });
    utimesSync(join(dir, 'agents/a.json'), atime, mtime);
    await expect.poll(promptOf(config, 'a')).toBe('new');
  });

  it('follows scripts, catalogues and knowledge', async () => {
    const { config, snapshot, write } = await open({
      'a.json': agent('x', { model: 'script:scripts/s.json' }),
      'scripts/s.json': { rules: [{ reply: 'old' }] },
      'tenants/t/products.csv': 'name\nOld\n',
    });
    write({ 'scripts/s.json': { rules: [{ reply: 'new' }] } });
    await expect.poll(() => valueOf(config.current().agents.get('a')).script?.rules).toEqual([{ reply: 'new' }]);
    write({ 'tenants/t/products.csv': 'name\nNewer\n' });
    const { version } = valueOf(snapshot.tenants.get('t')).catalogue!;
    await expect.poll(() => valueOf(config.current().tenants.get('t')).catalogue?.version).not.toBe(version);
    write({ 'knowledge/deep/a.md': 'Text', 'knowledge/photo.png': 'x' });
    await expect.poll(() => config.current().knowledge.map(({ label }) => label)).toEqual(['knowledge/deep/a.md']);
  });

  it('follows a swapped symlink', async () => {
    const dir = workspace({ 'v1/a.json': agent('one'), 'v2/a.json': agent('two') });
    symlinkSync('v1', join(dir, 'agents'));
    const { config } = await openIn(dir);
    symlinkSync('v2', join(dir, 'next'));
    renameSync(join(dir, 'next'), join(dir, 'agents'));
    await expect.poll(promptOf(config, 'a')).toBe('two');
  });

  it.each([{ AGENTS_DIR: 'agents' }, {}])('loads a folder that appears later, with %j', async (env) => {
    const { config, write, dir } = await openIn(workspace(), env as Record<string, string>);
    write({ 'mine.json': agent('x') });
    await expect.poll(() => [...config.current().agents.keys()]).toEqual(['mine']);
    rmSync(join(dir, 'agents'), { recursive: true });
    await expect.poll(() => config.current().agents.size).toBe(0);
  });

  it('lists each document once when a symlink loops', async () => {
    const dir = workspace({ 'agents/knowledge/a.md': 'Text' });
    symlinkSync('.', join(dir, 'agents/knowledge/again'));
    expect((await openIn(dir)).snapshot.knowledge.map(({ label }) => label)).toEqual(['knowledge/a.md']);
  });
});
