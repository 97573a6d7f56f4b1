import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { fakeAnthropic } from '../support/fake-anthropic.js';
import { fakeGemini } from '../support/fake-gemini.js';
import { fakeOllama } from '../support/fake-ollama.js';
import { fakeOpenAIResponses } from '../support/fake-openai-responses.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { spawnService, startService } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';

const agent = (model: string, model_options = {}) => ({ system_prompt: 'Add.', model, model_options, tools: ['math'] });

test('one thread calls a tool at each provider in turn, and thinking survives a restart', async () => {
  const start = async (fake: typeof fakeOpenAI) => {
    let turns = 0;
    const call = { thinking: 'KEPT', calls: [{ name: 'math_add', args: { a: 40, b: 2 } }] };
    return fake(() => (turns++ % 2 === 0 ? call : { text: 'It is 42.' }));
  };
  const fakes = {
    OPENAI: await start(fakeOpenAI),
    ANTHROPIC: await start(fakeAnthropic),
    GEMINI: await start(fakeGemini),
    OLLAMA: await start(fakeOllama),
  };
  const env = Object.fromEntries(
    Object.entries(fakes).flatMap(([name, { url }]) => [
      [`${name}_BASE_URL`, url],
      [`${name}_API_KEY`, `key-of-${name}`],
    ]),
  );
  let service = await startService({ env, files: { 'agents/sum.json': agent('openai:m') } });
  const runWith = async (model: string) => {
    writeFiles(service.dir, { 'agents/sum.json': agent(model) });
    await expect.poll(async () => (await service.get('/agents/sum')).body.model).toBe(model);
    expect((await service.post('/agents/sum/run', { message: '40 + 2?', thread_id: 't' })).body).toMatchObject({
      message: 'It is 42.',
      tool_calls: [{ server: 'math', tool_name: 'add', result: '42', status: 'ok' }],
      metadata: { model, warnings: [], usage: { input_tokens: 20, output_tokens: 10 } },
    });
  };

  for (const model of ['openai:m', 'anthropic:m', 'gemini:m', 'ollama:m']) await runWith(model);
  await service.stop();
  service = await startService({ env, dir: service.dir });
  await runWith('anthropic:m');

  const thoughts = fakes.ANTHROPIC.requests[2].messages.flatMap(({ content }: any) =>
    content.filter(({ type }: any) => type === 'thinking'),
  );
  expect(thoughts).toEqual([{ type: 'thinking', thinking: 'KEPT', signature: 'anthropic:KEPT' }]);
  expect(Object.values(fakes).flatMap(({ refusals }) => refusals)).toEqual([]);
});

test('a model is reached through HTTP_PROXY, unless it is on loopback', async () => {
  const asked: string[] = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url!);
    response.end(JSON.stringify({ choices: [{ message: { content: 'By proxy.' }, finish_reason: 'stop' }] }));
  });
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void proxy.close());
  const local = await fakeOpenAI(() => ({ text: 'Directly.' }));
  const service = await spawnService({
    env: { HTTP_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` },
    files: {
      'agents/far.json': agent('openai:m', { base_url: 'http://model.invalid/v1' }),
      'agents/near.json': agent('openai:m', { base_url: local.url }),
    },
  });
  expect((await service.post('/agents/far/run', { message: 'Hi' })).body.message).toBe('By proxy.');
  expect((await service.post('/agents/near/run', { message: 'Hi' })).body.message).toBe('Directly.');
  expect(asked).toEqual(['http://model.invalid/v1/chat/completions']);
});

test('model_options.api chooses the API of an openai: model, and is an error for other providers', async () => {
  const fake = await fakeOpenAIResponses(() => ({ text: 'From Responses.' }));
  const service = await startService({
    env: { OPENAI_API_KEY: 'key-of-openai', OPENAI_BASE_URL: fake.url, OLLAMA_BASE_URL: fake.url },
    files: {
      'agents/right.json': agent('openai:m', { api: 'responses' }),
      'agents/wrong.json': agent('ollama:m', { api: 'chat' }),
    },
  });
  expect((await service.post('/agents/right/run', { message: 'Hi' })).body.message).toBe('From Responses.');
  expect((await service.post('/agents/wrong/run', { message: 'Hi' })).body.error).toMatchObject({
    type: 'ai_config_error',
    message: expect.stringContaining('model_options.api applies only to openai:'),
  });
});
