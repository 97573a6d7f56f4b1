import { expect, test } from 'vitest';
import { resolveAgent } from '../../../src/agents/resolve.js';
import { open, problemOf, valueOf } from '../open.js';

async function agentWith(headers: object, env = {}, model = 'openai:m') {
  const model_options = { base_url: 'http://127.0.0.1:1', headers };
  const { config, snapshot, secrets } = await open({ 'a.json': { system_prompt: 'Hi.', model, model_options } }, env);
  const file = snapshot.agents.get('a');
  return { file, secrets, resolve: () => resolveAgent(config, valueOf(file)) };
}

test("a model's headers are expanded for its requests, stored as written, and redacted", async () => {
  const headers = {
    'X-Route': 'a ${ROUTE}',
    'X-Api-Key': 'written-in-file',
    'X-Team': '${TEAM}',
    'X-Title': 'Our shop',
  };
  const { resolve, secrets } = await agentWith(headers, { ROUTE: 'open-1234', TEAM: 'marketing' });
  const { model, stored } = resolve();
  expect(model).toMatchObject({ headers: { 'x-route': 'a open-1234', 'x-team': 'marketing' } });
  expect(JSON.parse(stored.body).model_options.headers).toEqual(headers);
  expect(secrets.redact('open-1234 written-in-file marketing Our shop')).toBe(
    '[redacted] [redacted] marketing Our shop',
  );
});

test.each([
  [{ A: '${UNSET}' }, 'Missing UNSET environment variable, which model_options.headers of openai:m needs'],
  [{ A: '${LINES}' }, "the header 'A' holds a character that HTTP forbids"],
  [{ A: '${input:key}' }, 'not supported'],
])('%j is an error that names its cause, and no value', async (headers, cause) => {
  const [problem] = (await agentWith(headers, { LINES: 'PRIVATE\nb' })).resolve().problems;
  expect(problem!.error).toMatchObject({ type: 'ai_config_error', message: expect.stringContaining(cause) });
  expect(problem!.error.message).not.toContain('PRIVATE');
});

test.each([{ 'Bad Name': 'a' }, { Snow: '☃' }, { 'Content-Length': '1' }, { same: 'a', SAME: 'b' }])(
  '%j is an error in the file, by name',
  async (headers) => {
    expect(problemOf((await agentWith(headers)).file)).toContain(`the header '${Object.keys(headers).at(-1)}'`);
  },
);

test("a gateway's own key header stands in for the provider's key", async () => {
  const problems = async (headers: object) => (await agentWith(headers, {}, 'anthropic:m')).resolve().problems.length;
  expect([await problems({ 'cf-aig-Authorization': 'Bearer a' }), await problems({ 'X-Team': 'a' })]).toEqual([0, 1]);
});
