import { expect, test } from 'vitest';
import { agent, charge, FOREVER, obey, openBank } from '../runs/bank.js';
import { cli } from './cli.js';

test('the command line lists what needs a look, resolves an unknown call and retries a failed run', async () => {
  let isDown = true;
  const bank = await openBank({
    server: { call_timeout_seconds: 0.15 },
    model: (body) => (isDown && body.messages.at(-1).role === 'tool' ? { fail: { status: 400 } } : obey(body)),
  });
  const run = (...args: string[]) => cli(bank.dir, args);
  await bank.run({ message: 'fine' });
  const { run_id } = (await bank.run({ message: charge(1, { ms: FOREVER }) })).body.error;

  const rows = (await run('runs', '--attention')).stdout.trim().split('\n');
  expect(rows.slice(1)).toEqual([
    expect.stringMatching(/teller +anonymous +- +failed \(ai_request_error\) +unknown_call,failed$/),
  ]);
  expect((await run('runs', '--since', 'yesterday')).code).toBe(1);
  expect((await run('resolve')).stdout).toContain(`bank/charge {"amount":1,"ms":${FOREVER}}`);
  expect((await run('resolve', run_id)).code).toBe(2);
  expect((await run('resolve', run_id, '--outcome', 'ran', '--note', 'Found it.')).code).toBe(0);
  isDown = false;
  expect(await run('retry', run_id)).toMatchObject({ code: 0, stdout: expect.stringContaining('Found it.') });
  expect((await run('runs', '--attention', '--json')).json.runs).toEqual([]);
  expect(bank.effects()).toHaveLength(1);
});

test('`run` exits with 1 if an agent with output_schema stops without output, and `approve` with 4 during an outage', async () => {
  const math = { tools: ['math'], max_turns: 1 };
  const bank = await openBank({
    agents: {
      typed: agent({ ...math, output_schema: { type: 'object' } }),
      plain: agent(math),
      gated: agent({ tools: ['math'], approval: ['math'] }),
    },
    model: (body) =>
      body.messages.at(-1).role === 'tool'
        ? { fail: { status: 503, headers: { 'retry-after': '30' } } }
        : { calls: [{ name: 'math_add', args: { a: 1, b: 2 } }] },
  });
  expect(await cli(bank.dir, ['run', 'typed', 'go'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('max_turns'),
  });
  expect((await cli(bank.dir, ['run', 'plain', 'go'])).code).toBe(0);
  const { run_id } = (await bank.run({ message: 'go' }, {}, 'gated')).body;
  expect(await cli(bank.dir, ['approve', run_id])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('try it again'),
  });
});
