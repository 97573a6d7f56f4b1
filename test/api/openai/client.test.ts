import OpenAI from 'openai';
import { expect, it } from 'vitest';
import { ADD, ADMIN_TOKEN, agentFile, startChatService } from '../../support/chat-service.js';
import { startService } from '../../support/service.js';

const clientOf = (service: { url: string }, apiKey = 'unused') => new OpenAI({ baseURL: `${service.url}/v1`, apiKey });
const ask = (content: string, model = 'helper') => ({ model, messages: [{ role: 'user' as const, content }] });
const contentOf = (completion: OpenAI.ChatCompletion) => completion.choices[0]!.message.content;

it("lists agents as models, and answers from the client's own history", async () => {
  const service = await startChatService();
  const client = clientOf(service);

  expect((await client.models.list()).data.map((model) => model.id).sort()).toEqual(['gated', 'helper']);
  expect(await client.models.retrieve('helper')).toMatchObject({ id: 'helper', object: 'model' });

  const { data, response } = await client.chat.completions
    .create({
      model: 'helper',
      messages: [
        { role: 'system', content: 'Use Norwegian.' },
        { role: 'user', content: [{ type: 'text', text: 'I am Kari.' }] },
        { role: 'assistant', content: 'Hei!' },
        { role: 'user', content: ADD },
      ],
      temperature: 0.2,
      max_tokens: 5,
      stop: null,
      n: 1,
      tools: [],
      user: 'kari',
    })
    .withResponse();

  expect(data).toMatchObject({
    id: `chatcmpl-${response.headers.get('x-run-id')}`,
    model: 'helper',
    choices: [{ message: { role: 'assistant', content: 'The tool said 5' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 },
  });
  const { messages, temperature } = service.model.requests[0];
  expect(messages[0].content).toMatch(/^Be brief\..*Use Norwegian\./s);
  expect(messages.slice(1).map((message: any) => message.content)).toEqual(['I am Kari.', 'Hei!', ADD]);
  expect(temperature).toBeUndefined();
});

it('streams deltas as the model writes them, and the same text when a key replays the run', async () => {
  let proceed!: () => void;
  const seen = new Promise<void>((resolve) => (proceed = resolve));
  async function* pieces() {
    yield 'First, ';
    await seen;
    yield 'second.';
  }
  const service = await startChatService({}, { slowly: () => ({ pieces: pieces() }) });
  const { completions } = clientOf(service).chat;
  const request = { ...ask('slowly'), stream_options: { include_usage: true } };
  const keyed = { headers: { 'Idempotency-Key': 'one' } };

  const deltas: string[] = [];
  const live = completions.stream(request, keyed).on('content', (delta) => deltas.push(delta));
  await expect.poll(() => deltas).toEqual(['First, ']);
  const joined = completions.stream(request, keyed);
  await joined.emitted('chunk');
  proceed();

  const whole = await live.finalChatCompletion();
  expect(deltas).toEqual(['First, ', 'second.']);
  expect(whole).toMatchObject({ choices: [{ finish_reason: 'stop' }], usage: { total_tokens: 15 } });
  expect(await joined.finalContent()).toBe('First, second.');
  expect(await completions.stream(request, keyed).finalContent()).toBe('First, second.');
  expect(await completions.create(ask('slowly'), keyed)).toMatchObject({
    id: whole.id,
    choices: [{ message: { content: 'First, second.' } }],
  });
  await expect(completions.create(ask('other'), keyed)).rejects.toMatchObject({ code: 'idempotency_conflict' });
  expect(service.model.requests).toHaveLength(1);
});

it('cancels the run when the client aborts, plain or streamed', async () => {
  const service = await startChatService();
  for (const stream of [false, true]) {
    const leave = new AbortController();
    const reply = clientOf(service).chat.completions.create({ ...ask('hang'), stream }, { signal: leave.signal });
    await expect.poll(service.waiting).toBe(1);
    leave.abort();
    await reply.catch(() => {});

    await expect.poll(async () => (await service.latestRun()).status).toBe('cancelled');
    await expect.poll(service.waiting).toBe(0);
  }
});

it('names a waiting run, returns JSON for an output schema, and says when a limit stopped the run', async () => {
  const service = await startChatService(
    {
      files: {
        'agents/short.json': agentFile({ tools: ['math'], max_turns: 1 }),
        'agents/typed.json': agentFile({ output_schema: { type: 'object', properties: { n: { type: 'integer' } } } }),
      },
    },
    { fenced: () => ({ text: '```json\n{"n": 1}\n```' }) },
  );
  const { completions } = clientOf(service).chat;
  const bothWays = [
    (request: any, options?: object) => completions.create(request, options),
    (request: any, options?: object) => completions.stream(request, options).finalChatCompletion(),
  ];

  for (const [index, complete] of bothWays.entries()) {
    const keyed = { headers: { 'Idempotency-Key': `key-${index}` } };
    const waiting = await complete(ask(ADD, 'gated'), keyed);
    const run = await service.latestRun();
    expect(contentOf(waiting)).toContain(run.run_id);
    expect(run).toMatchObject({ status: 'awaiting_approval', tool_calls: [{ status: 'pending' }] });

    const decisions = [{ call_id: run.tool_calls[0].id, decision: 'approve' }];
    await service.post(`/runs/${run.run_id}/approvals`, { decisions });
    expect(contentOf(await complete(ask(ADD, 'gated'), keyed))).toBe('The tool said 5');

    const typed = await complete({ ...ask('fenced', 'typed'), response_format: { type: 'json_object' } });
    expect(contentOf(typed)).toBe('{"n":1}');
    expect((await complete(ask(ADD, 'short'))).choices[0]!.finish_reason).toBe('length');
  }
});

it('is not retried by the client once a tool has run, or after someone cancelled it', async () => {
  const service = await startChatService();
  const { completions } = clientOf(service).chat;

  const failure = await completions.create(ask(`${ADD} then fail`)).catch((error) => error);
  expect(failure).toMatchObject({ status: 502, type: 'ai_request_error' });
  expect(failure.headers.get('x-should-retry')).toBe('false');

  const cancelled = completions.create(ask('hang')).catch((error) => error);
  await expect.poll(service.waiting).toBe(1);
  await service.post(`/runs/${(await service.latestRun()).run_id}/cancel`);
  expect(await cancelled).toMatchObject({ status: 409, code: 'run_cancelled' });
  expect((await service.get('/runs')).body.runs).toHaveLength(2);

  expect((await service.post('/v1/chat/completions', ask('fail'))).headers.has('x-should-retry')).toBe(false);
  await expect(completions.stream(ask(`${ADD} then fail`)).done()).rejects.toMatchObject({ type: 'ai_request_error' });
});

it("isolates callers, and returns every error in OpenAI's format", async () => {
  const service = await startChatService({ env: { ADMIN_TOKEN } });
  const ann = clientOf(service, await service.issueToken({ name: 'ann', agents: ['helper'] }));
  const bob = clientOf(service, await service.issueToken({ name: 'bob', agents: ['*'] }));
  const keyed = { headers: { 'Idempotency-Key': 'same' } };

  expect((await ann.models.list()).data.map((model) => model.id)).toEqual(['helper']);
  expect(contentOf(await ann.chat.completions.create(ask('mine'), keyed))).toBe('You said mine');
  expect(contentOf(await bob.chat.completions.create(ask('yours'), keyed))).toBe('You said yours');

  const invalid = { status: 400, type: 'invalid_request_error' };
  for (const [attempt, expected] of [
    [() => clientOf(service, 'wrong').models.list(), { status: 401, code: 'invalid_api_key' }],
    [() => ann.models.retrieve('gated'), { status: 404, code: 'model_not_found' }],
    [() => ann.chat.completions.create(ask('hi', 'gated')), { status: 404, code: 'model_not_found', param: 'model' }],
    [() => ann.chat.completions.create({ ...ask('hi'), n: 2 }), { ...invalid, param: 'n' }],
    [() => ann.chat.completions.create({ model: 'helper', messages: [] }), invalid],
    [() => ann.chat.completions.create(ask('hi'), { headers: { 'Idempotency-Key': 'k'.repeat(300) } }), invalid],
    [() => ann.chat.completions.create(ask('x'.repeat(1_100_000))), { ...invalid, status: 413 }],
    [() => ann.embeddings.create({ model: 'helper', input: 'hi' }), { ...invalid, status: 404 }],
    [() => ann.get('/chat/completions'), { ...invalid, status: 405 }],
  ] as const) {
    await expect(attempt()).rejects.toMatchObject(expected);
  }
});

it("gives a question and the run's id as text, plain and streamed", async () => {
  const service = await startService();
  const client = clientOf(service);
  const request = ask('claim a trip', 'mileage');
  const replies = [
    await client.chat.completions.create(request),
    await client.chat.completions.stream(request).finalChatCompletion(),
  ];
  for (const reply of replies) {
    const runId = reply.id.replace('chatcmpl-', '');
    expect(contentOf(reply)).toMatch(new RegExp(`^How far did you drive\\?\n.*30 km.*POST /runs/${runId}/input`, 's'));
    expect(reply.choices[0]!.finish_reason).toBe('stop');
  }
});
