import { once } from 'node:events';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startChatService } from '../support/chat-service.js';
import { writeFiles } from '../support/workspace.js';

const SKILL = '---\ndescription: Forms\n---\nFill it.';

it('makes a run wait while a skill is broken, and resumes it with the prompt that it started with', async () => {
  const gate = new EventTarget();
  const opened = once(gate, 'open');
  const files = {
    'agents/clerk.json': { system_prompt_file: 'clerk.md', skills: ['pdf'], model: 'openai:fake' },
    'agents/clerk.md': 'You are a clerk.',
    'agents/pdf/SKILL.md': SKILL,
  };
  const load = async () => {
    await opened;
    return { calls: [{ name: 'skills_load_skill', args: '{"name":"pdf"}' }] };
  };
  const { post, get, dir, model } = await startChatService({ files }, { load });
  const version = async () => (await get('/agents/clerk')).body.version;
  const first = await version();
  const { run_id } = (await post('/agents/clerk/run', { message: 'load', background: true })).body;
  const run = async () => (await get(`/runs/${run_id}`)).body;

  writeFiles(join(dir, 'agents'), { 'pdf/SKILL.md': 'Half saved', 'clerk.md': 'You are a pilot.' });
  await expect.poll(version).toBeNull();
  gate.dispatchEvent(new Event('open'));
  const last_error = { message: expect.stringContaining('pdf/SKILL.md:1:1') };
  await expect.poll(run).toMatchObject({ status: 'queued', retry: { last_error } });

  writeFiles(join(dir, 'agents'), { 'pdf/SKILL.md': `${SKILL} Edited.` });
  await expect.poll(run, { timeout: 15_000 }).toMatchObject({
    status: 'completed',
    message: 'The tool said Fill it. Edited.',
    metadata: { agent_version: first },
  });
  expect(model.requests.at(-1).messages[0].content).toMatch(/^You are a clerk\./);
  expect(await version()).not.toBe(first);
});
