import { expect, it } from 'vitest';
import { startChatService } from '../support/chat-service.js';

const SKILL = '---\nname: pdf\ndescription: Use when: a form needs filling\n---\nSee FORMS.md.';
const FILES = {
  'agents/clerk.json': {
    system_prompt_file: 'clerk.md',
    skills: ['skills'],
    model: 'openai:fake',
  },
  'agents/clerk.md': 'You are a clerk.\r\n',
  'agents/skills/pdf/SKILL.md': SKILL,
  'agents/skills/pdf/forms.md': 'Fill every field.',
};
const load = (args: object) => `call skills_load_skill ${JSON.stringify(args)}`;

it("lists an agent's skills for the model, and serves only their files", async () => {
  const long = `${'A line.\n'.repeat(15_000)}The end.`;
  const { post, get, model } = await startChatService({
    files: { ...FILES, 'agents/skills/pdf/long.md': long, 'agents/other/word/SKILL.md': SKILL.replace('pdf', 'word') },
  });
  const paths = [undefined, './FORMS.md', 'long.md', 'long.md#2', '../../clerk.json'];
  const message = [...paths.map((path) => load({ name: 'pdf', path })), load({ name: 'word' })].join(' then ');
  const { body: run } = await post('/agents/clerk/run', { message });

  const [system] = model.requests[0].messages;
  expect(system.content).toMatch(/^You are a clerk\.\n\n.*load_skill.*\n- pdf: Use when: a form needs filling$/);
  expect(run.tool_calls.map((call: any) => call.status)).toEqual(['ok', 'ok', 'ok', 'ok', 'error', 'error']);
  const [main, forms, first, second] = run.tool_calls.map((call: any) => call.result);
  expect(main).toBe("See FORMS.md.\n\nThe skill's other files, for path:\nforms.md\nlong.md");
  expect(forms).toBe('Fill every field.');
  expect(first.replace('\n\n[Part 1 of 2. Next, load long.md#2]', '') + second).toBe(long);

  const { body: agent } = await get('/agents/clerk');
  expect(agent).toMatchObject({ skills: ['pdf'], version: run.metadata.agent_version });
  expect((await get(`/runs?agent_version=${agent.version}`)).body.runs).toHaveLength(1);
});

it("gives way to the user's own server named skills", async () => {
  const servers = { servers: { skills: { command: 'never-started' } } };
  const { post, model } = await startChatService({ files: { ...FILES, 'agents/mcp_servers.json': servers } });
  const { body: run } = await post('/agents/clerk/run', { message: 'hello' });
  expect(run.metadata.warnings).toEqual([expect.stringContaining("the agent's skills are not offered")]);
  expect(JSON.stringify(model.requests)).not.toContain('load_skill');
});

it('makes legal and distinct tool names from the longest agent names', async () => {
  const names = ['x'.repeat(60), `${'x'.repeat(63)}a`, `${'x'.repeat(63)}b`];
  const agent = { system_prompt: 'x', model: 'openai:fake' };
  const files = Object.fromEntries(names.map((name) => [`agents/${name}.json`, agent]));
  const { post, model } = await startChatService({
    files: { ...files, 'agents/lead.json': { ...agent, subagents: names } },
  });
  async function rpc(method: string, params: object) {
    const { text } = await post(
      '/mcp',
      { jsonrpc: '2.0', id: 1, method, params },
      { accept: 'application/json, text/event-stream' },
    );
    return JSON.parse(text.slice(text.indexOf('{'))).result;
  }
  await post('/agents/lead/run', { message: 'hello' });
  const forModel: string[] = model.requests[0].tools.map((tool: any) => tool.function.name);
  const forMcp: string[] = (await rpc('tools/list', {})).tools
    .map((tool: any) => tool.name)
    .filter((name: string) => name.startsWith('run_x'));
  for (const tools of [forModel, forMcp]) expect(new Set(tools.filter((name) => /^\w{1,64}$/.test(name))).size).toBe(3);
  expect(forMcp[0]).toBe(`run_${names[0]}`);
  const { structuredContent } = await rpc('tools/call', { name: forMcp[2], arguments: { message: 'hello' } });
  expect(structuredContent).toMatchObject({ agent: names[2], status: 'completed' });
});
