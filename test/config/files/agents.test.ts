import { describe, expect, it } from 'vitest';
import { open, problemOf, valueOf } from '../open.js';

const agent = (rest: object = {}) => ({ system_prompt: 'Help.', ...rest });
const load = async (content: string | object, others = {}) =>
  (await open({ 'a.json': content, ...others })).snapshot.agents.get('a');

describe('an agent file', () => {
  it('needs only a prompt, and takes its model from the first key that is set', async () => {
    const { snapshot } = await open({ 'a.json': agent() }, { ANTHROPIC_API_KEY: 'k', GEMINI_API_KEY: 'k' });
    expect(valueOf(snapshot.agents.get('a'))).toEqual({
      name: 'a',
      description: '',
      system_prompt: 'Help.',
      model: expect.stringMatching(/^anthropic:/),
      model_options: {},
      tools: [],
      approval: [],
      approval_timeout_seconds: 86_400,
      subagents: [],
      max_turns: 10,
      timeout_seconds: 300,
      skip_unavailable: false,
      stratum: null,
      extras: {},
    });
  });

  it('may have a BOM, comments, trailing commas and nulls, and its prompt stays literal', async () => {
    const text = '\uFEFF{/* note */"system_prompt":"a // ${HOME} {b}", "model": null, // more\r\n"tools":["math",],}';
    expect(valueOf(await load(text))).toMatchObject({ system_prompt: 'a // ${HOME} {b}', tools: ['math'] });
  });

  it('keeps metadata as written, even under __proto__', async () => {
    const loaded = valueOf(
      await load('{"system_prompt":"x","_metadata":{"n":null},"metadata":"7","__proto__":{"tools":["crm"]}}'),
    );
    expect(JSON.stringify(loaded.extras)).toBe('{"_metadata":{"n":null},"metadata":"7","__proto__":{"tools":["crm"]}}');
    expect(loaded.tools).toEqual([]);
  });

  it.each([
    ['{\n  "system_prompt": "x",\n  "aproval": []\n}', "a.json:3:3: unknown key 'aproval'. Did you mean 'approval'?"],
    ['{"systemPrompt": "x"}', "Did you mean 'system_prompt'?"],
    [
      '{"system_prompt": "x", "model_options": {"topP": 1}}',
      "a.json:1:42: unknown key 'model_options.topP'. Did you mean 'top_p'?",
    ],
    ['{\n  "system_prompt": "x"\n  "tools": []\n}', 'a.json:3:3: not valid JSON: a comma is missing'],
    ['{"system_prompt": "x", "tools": ["math", 5]}', "a.json:1:42: 'tools[1]' must be a string."],
    ['{"system_prompt": "x", "max_turns": 0}', "'max_turns' must be at least 1."],
    ['{"system_prompt": "x", "approval": ["a"], "approval": []}', "a.json:1:43: the key 'approval' appears twice"],
    ['{"system_prompt": " "}', 'must not be blank'],
    ['{"system_prompt": "x", "output_schema": {"type": "thing"}}', "a.json:1:24: 'output_schema' is not a usable"],
    ['{}', "'system_prompt' is required."],
    ['', 'a.json:1:1: it is empty.'],
    ['```json\n{}\n```', 'Remove the ``` lines'],
    ['{\n\u00a0 "system_prompt": "x"}', 'a.json:2:1: this line holds a no-break space'],
    ['['.repeat(100_000), 'nested too deeply'],
  ])('is rejected with the location and cause (%#)', async (text, problem) => {
    const { snapshot } = await open({ 'a.json': text, 'b.json': agent() });
    expect(problemOf(snapshot.agents.get('a'))).toContain(problem);
    expect(snapshot.problems).toEqual([expect.stringContaining(problem)]);
    expect(snapshot.agents.get('b')?.ok).toBe(true);
  });

  it('is named by its file, and other files are not read as agents', async () => {
    const { snapshot } = await open({
      'a.json': agent({ name: 'Other' }),
      'my agent.json': agent(),
      'b.yaml': agent(),
      '._a.json': 'resource fork',
      'mcp_servers.json': {},
    });
    expect([...snapshot.agents.keys()]).toEqual(['a']);
    expect(snapshot.problems).toEqual([expect.stringContaining('my agent.json')]);
    expect(snapshot.warnings).toEqual([
      expect.stringContaining('b.yaml is not read'),
      expect.stringContaining("served as 'a'"),
    ]);
  });

  it('stays loaded with an unknown server or provider, and both are reported', async () => {
    const { snapshot } = await open({ 'a.json': agent({ model: 'acme:m', tools: ['web_search'] }) });
    expect(snapshot.agents.get('a')?.ok).toBe(true);
    expect(snapshot.problems).toEqual([
      expect.stringContaining("provider 'acme'"),
      expect.stringContaining("Did you mean 'websearch'?"),
    ]);
  });
});

describe('an approval pattern', () => {
  it.each([
    [['crm'], 'crm/anything', true],
    [['crm/get_*'], 'crm', true],
    [['crm/get_*'], 'crm/*_deal', true],
    [['crm/send'], '*/se*', true],
    [['crm'], 'crn', false],
    [['crm'], 'send', false],
    [['crm/send'], 'crm/sned', false],
    [['crm/get_*'], 'crm/set_*', false],
    [[], '*', false],
  ])('with tools %j, %s can match: %s', async (tools, pattern, ok) => {
    expect((await load(agent({ tools, approval: [pattern] })))?.ok).toBe(ok);
  });

  it('may match a delegation', async () => {
    const parent = agent({ subagents: ['b'], approval: ['subagent/b'] });
    expect((await load(parent, { 'b.json': agent({ tools: ['crm'] }) }))?.ok).toBe(true);
  });
});

describe('subagents', () => {
  it('must exist', async () => {
    expect(problemOf(await load(agent({ subagents: ['writter'] }), { 'writer.json': agent() }))).toContain(
      "Did you mean 'writer'?",
    );
  });

  it('must not form a cycle, though they may share a child', async () => {
    const { snapshot } = await open({
      'a.json': agent({ subagents: ['b'] }),
      'b.json': agent({ subagents: ['c'] }),
      'c.json': agent({ subagents: ['a'] }),
      'self.json': agent({ subagents: ['self'] }),
      'top.json': agent({ subagents: ['mid', 'leaf'] }),
      'mid.json': agent({ subagents: ['leaf'] }),
      'leaf.json': agent(),
    });
    expect(problemOf(snapshot.agents.get('a'))).toContain('a > b > c > a');
    expect(problemOf(snapshot.agents.get('self'))).toContain('self > self.');
    expect(snapshot.agents.get('top')?.ok).toBe(true);
  });
});

describe('a script', () => {
  it('is loaded into its agent, and is not itself an agent', async () => {
    const script = { rules: [{ reply: 'Hello' }] };
    const { snapshot } = await open({ 'a.json': agent({ model: 'script:./s.json' }), 's.json': script });
    expect(valueOf(snapshot.agents.get('a')).script).toEqual(script);
    expect([...snapshot.agents.keys(), ...snapshot.problems]).toEqual(['a']);
  });

  it.each([
    ['{"rules": [\n{"match": "(", "reply": "x"}]}', 'scripts/s.json:2:2: rule 1: Invalid regular expression'],
    ['{"rules": [{"match": "x"}]}', "it needs a 'call' or a 'reply'"],
    ['{"rules": [{"replay": "x"}]}', "Did you mean 'reply'?"],
    ['{"rules": [{"call": [{"tool": "math/add", "argument": {}}]}]}', "Did you mean 'arguments'?"],
    ['{"rules": [{"call": {"tool": "add"}}]}', "'call.tool' must"],
    [undefined, 'scripts/s.json does not exist'],
  ])('breaks its agent when it is %s', async (text, problem) => {
    const loaded = await load(agent({ model: 'script:scripts/s.json' }), text ? { 'scripts/s.json': text } : {});
    expect(problemOf(loaded)).toContain(problem);
  });
});
