import { linkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { storedDefinition } from '../../../src/agents/version.js';
import type { Config } from '../../../src/config/config.js';
import { Folder } from '../../../src/config/files/folder.js';
import type { Skill } from '../../../src/config/files/instructions.js';
import { parseSkillFile } from '../../../src/config/files/skill-file.js';
import { type Files, workspace, writeFiles } from '../../support/workspace.js';
import { open, problemOf, valueOf } from '../open.js';

const skillFile = (name: string, body = 'Do it.') =>
  `---\nname: ${name}\ndescription: About ${name}.\n---\n\n${body}\n`;
const agentOf = (config: Config) => valueOf(config.current().agents.get('a'));
const hashOf = (config: Config) => storedDefinition(agentOf(config)).hash;
const pathsOf = (config: Config) => agentOf(config).skills?.flatMap((skill) => [...(skill as Skill).files.keys()]);
const AGENT = { system_prompt_file: 'prompts/a.md', skills: ['skills'] };
const FILES = {
  'a.json': JSON.stringify(AGENT, null, 2),
  'prompts/a.md': 'Café first.\n\n  Then ${tea}.\n',
  'skills/pdf/SKILL.md': skillFile('pdf', 'One.\nTwo.'),
  'skills/pdf/references/forms.md': 'Forms.\nMore.\n',
};

describe('SKILL.md', () => {
  const read = (frontMatter: string) => parseSkillFile('SKILL.md', `---\n${frontMatter}\n---\nBody\n---\nMore`);

  it.each([
    ['description: Use when: asked about PDFs', 'Use when: asked about PDFs'],
    ['description: Fixes issue #12 in C#  # a comment', 'Fixes issue #12 in C#'],
    ['description: "Quoted" words, and more', '"Quoted" words, and more'],
    ["description: 'It's quoted'", "It's quoted"],
    ['description: "A \\"b\\"\n  c" # a comment', 'A "b" c'],
    ['description: >-\n  One: two\n\n  # three\nlicense: MIT', 'One: two # three'],
    ['description:\n  Starts below\n# a comment\nmetadata:\n  description: other', 'Starts below'],
    [
      'description: Wrapped\nwith no indent, see\nhttps://example.com',
      'Wrapped with no indent, see https://example.com',
    ],
    ['argument-hint: [file] [mode]\nDescription:\t[beta] *.pdf', '[beta] *.pdf'],
    ['  name: x\n  description: Indented', 'Indented'],
  ])('reads %j', (frontMatter, description) => {
    expect(valueOf(read(frontMatter))).toMatchObject({ description, body: { text: 'Body\n---\nMore' } });
  });

  it('reads a description in every style that YAML writes', () => {
    const words = fc.array(fc.stringMatching(/^[a-zé:#'"\\[{*|>&-]{1,12}$/), { minLength: 1, maxLength: 25 });
    const style = fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL');
    const property = fc.property(words, style, (list, defaultStringType) => {
      const description = list.join(' ');
      const written = stringify({ description, name: 'x' }, { defaultStringType, defaultKeyType: 'PLAIN' });
      expect(valueOf(read(written))).toMatchObject({ name: 'x', description });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it.each([
    ['# PDF\n', 'SKILL.md:1:1: it must start with a --- line'],
    ['---\ndescription: x\n', 'SKILL.md:1:1: the front matter is never closed'],
    ['---\nname: x\ndescription: ""\n---', "SKILL.md:1:1: the front matter needs a 'description'"],
    ['---\ndescription: x\ndescription: y\n---', "SKILL.md:3:1: the key 'description' appears twice"],
    ['---\nname: [x\ndescription: y\n---', "SKILL.md:2:1: 'name' must be plain text"],
    [`---\ndescription: ${'x'.repeat(5000)}\n---`, "SKILL.md:2:1: 'description' is over the limit of 4096"],
  ])('names the place of mistake %#', (text, problem) => {
    expect(problemOf(parseSkillFile('SKILL.md', text))).toContain(problem);
  });
});

describe('prompt files and skills', () => {
  it('give one definition and one version, however they were saved', async () => {
    const { config } = await open(FILES);
    expect(agentOf(config)).toMatchObject({
      system_prompt: 'Café first.\n\n  Then ${tea}.',
      skills: [{ name: 'pdf', description: 'About pdf.' }],
    });
    const savers: ((text: string) => string | Uint8Array)[] = [
      (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
      (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
      (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
      (text) => `\n${text.replaceAll('\n', '  \r').trimEnd()}`,
    ];
    for (const save of savers) {
      const files = Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path, save(text)]));
      const litter = { 'skills/pdf/.DS_Store': 'x', 'skills/pdf/SKILL.md~': 'x', 'skills/pdf/logo.png': '\0' };
      expect(hashOf((await open({ ...files, ...litter })).config)).toBe(hashOf(config));
    }
    const draft = (rest: object) => storedDefinition(valueOf(config.checkDraft('a', { ...AGENT, ...rest }).agent)).hash;
    expect(draft({ system_prompt_file: '.\\prompts\\a.md', skills: ['skills/pdf/SKILL.md', 'skills/'] })).toBe(
      hashOf(config),
    );
    expect(draft({ model_options: { top_p: 1, temperature: 0 } })).toBe(
      draft({ model_options: { temperature: 0, top_p: 1 } }),
    );
  });

  it('change the version with each edit', async () => {
    const { config, write } = await open(FILES);
    const edits: Files[] = [
      { 'prompts/a.md': 'New.' },
      { 'skills/pdf/SKILL.md': skillFile('pdf', 'New.') },
      { 'skills/pdf/references/forms.md': 'New.' },
      { 'skills/office/word/skill.md': skillFile('word') },
    ];
    const hashes = new Set([hashOf(config)]);
    for (const edit of edits) {
      write(edit);
      config.reload();
      hashes.add(hashOf(config));
    }
    expect(hashes.size).toBe(edits.length + 1);
  });

  it.each<[Files, string]>([
    [{ 'prompts/a.md': ' \n' }, 'a.json:2:3: its prompt file is unusable: prompts/a.md is empty.'],
    [{ 'prompts/a.md': Buffer.from('Café', 'latin1') }, 'prompts/a.md:1:4: this is not UTF-8 text.'],
    [{ 'skills/x/SKILL.md': 'Hello' }, 'a.json:4:5: a skill is unusable: skills/x/SKILL.md:1:1: it must start'],
    [{ 'skills/x/SKILL.md': skillFile('pdf') }, "skills/pdf/SKILL.md and skills/x/SKILL.md are both named 'pdf'."],
    [Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`skills/pdf/${n}`, ''])), 'limit of 1000 files'],
    [{ 'a.json': { ...AGENT, skills: ['prompts'] } }, 'prompts has no SKILL.md'],
    [{ 'a.json': { ...AGENT, skills: ['skils'] } }, 'skils does not exist.'],
    [{ 'a.json': { ...AGENT, system_prompt: 'x' } }, "both 'system_prompt' and 'system_prompt_file'"],
  ])('break only their own agent, with mistake %#', async (files, problem) => {
    const { snapshot } = await open({ ...FILES, 'b.json': { system_prompt: 'x' }, ...files });
    expect(snapshot.problems).toEqual([expect.stringContaining(problem)]);
    expect([...snapshot.agents.values()].map(({ ok }) => ok)).toEqual([false, true]);
  });

  it('never lead out of the folder, or to its own files', async () => {
    const { config, dir } = await open(
      {
        ...FILES,
        '../outside/SKILL.md': skillFile('outside'),
        'SKILL.md': skillFile('root'),
        'config/servers.yaml': 'servers: {}',
        'external_agents.yaml': 'agents: []',
        'mcp_servers.yaml.bak': 'secret',
        'tenants/t/SKILL.md': skillFile('tenant'),
        'data/key': 'secret',
        '.env.local': 'secret',
      },
      { DATA_DIR: 'agents/data' },
    );
    const at = (label: string) => join(dir, 'agents', label);
    symlinkSync('config/servers.yaml', at('mcp_servers.yaml'));
    symlinkSync('../outside', at('out'));
    linkSync(at('external_agents.yaml'), at('skills/pdf/hard.md'));
    const links = { a: '../../../outside', b: '../../mcp_servers.yaml', c: '../../tenants', d: '../../.env.local' };
    for (const [name, target] of Object.entries({ ...links, loop: '.' })) symlinkSync(target, at(`skills/pdf/${name}`));
    config.reload();
    expect(pathsOf(config)).toEqual(['SKILL.md', 'references/forms.md']);
    expect(config.current().warnings.filter((line) => line.endsWith('left out of the skill.'))).toHaveLength(5);

    const problem = (rest: object) => config.checkDraft('b', { ...AGENT, ...rest }).problems.join();
    const prompt = (system_prompt_file: string) => problem({ system_prompt_file });
    for (const path of ['../outside/SKILL.md', 'prompts/../../absent', '..\\outside\\SKILL.md', 'out/SKILL.md'])
      expect(prompt(path)).toContain('leads out of the agents folder');
    const own = ['mcp_servers.yaml', 'config/servers.yaml', 'mcp_servers.yaml.bak', 'tenants/t/SKILL.md', 'data/key'];
    for (const path of [...own, 'skills/pdf/hard.md']) expect(prompt(path)).toContain("service's own files");
    expect(prompt(at('prompts/a.md'))).toContain('is an absolute path');
    expect(prompt('.env.local')).toContain('is hidden');
    expect(problem({ skills: ['out'] })).toContain('leads out');
    expect(problem({ skills: ['tenants'] })).toContain("service's own files");
    expect(problem({ skills: ['.'] })).toContain('SKILL.md needs a folder of its own');
  });

  it("follow a ConfigMap's symlinks, and a link into a hidden folder of skills", async () => {
    const volume = (name: string, files: Files) =>
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`${name}/${path}`, text]));
    const { config, dir, write } = await open({
      ...volume('..2026_1', { ...FILES, 'external_agents.yaml': 'agents: []' }),
      '.agents/skills/word/SKILL.md': skillFile('word'),
    });
    const at = (label: string) => join(dir, 'agents', label);
    symlinkSync('..2026_1', at('..data'));
    for (const name of ['a.json', 'prompts', 'skills', 'external_agents.yaml']) symlinkSync(`..data/${name}`, at(name));
    symlinkSync('.agents/skills', at('more'));
    config.reload();
    expect(pathsOf(config)).toEqual(['SKILL.md', 'references/forms.md']);
    expect(config.checkDraft('b', { ...AGENT, skills: ['more'] }).problems).toEqual([]);
    const { problems } = config.checkDraft('b', { system_prompt_file: '..data/external_agents.yaml' });
    expect(problems.join()).toContain("service's own files");

    write(volume('..2026_2', { ...FILES, 'prompts/a.md': 'New.' }));
    symlinkSync('..2026_2', at('..data_tmp'));
    renameSync(at('..data_tmp'), at('..data'));
    rmSync(at('..2026_1'), { recursive: true });
    await expect.poll(() => agentOf(config).system_prompt).toBe('New.');
  });
});

it('polls a share of the rotated files each time, and misses none', async () => {
  const dir = workspace();
  const folder = new Folder(dir);
  folder.inRotation(() => Array.from({ length: 1200 }, (_, n) => folder.ref(`${n}.md`)));
  expect(folder.size).toBe(500);
  const threePolls = async () => [await folder.changed(), await folder.changed(), await folder.changed()];
  expect(await threePolls()).toEqual([false, false, false]);
  writeFiles(dir, { '1100.md': 'new' });
  expect(await threePolls()).toEqual([false, false, true]);
});

it('checks a draft against the other files, and changes nothing', async () => {
  const { config, snapshot } = await open({
    'a.json': { system_prompt: 'x', subagents: ['b'] },
    'b.json': { system_prompt: 'x' },
  });
  const check = (name: string, rest: object) => config.checkDraft(name, { system_prompt: 'x', ...rest });
  expect(check('b', { subagents: ['a'] }).problems).toEqual([expect.stringContaining('cycle: b > a > b')]);
  expect(check('c', { tools: ['nope'] })).toMatchObject({
    agent: { ok: true },
    problems: [expect.stringContaining('nope')],
  });
  expect(['x'.repeat(64), 'x'.repeat(65), '../x', 'mcp_servers'].map((name) => check(name, {}).agent.ok)).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(config.current()).toBe(snapshot);
});
