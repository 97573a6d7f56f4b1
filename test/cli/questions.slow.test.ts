import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Output, table } from '../../src/cli/output.js';
import { agent, calls, openBank } from '../runs/bank.js';
import { book, filled, repliesIn, respond } from '../runs/forms.js';
import { signIn, startAuthorizationServer, startProtectedServer } from '../support/authorization.js';
import { startService } from '../support/service.js';
import { workspace, writeFiles } from '../support/workspace.js';
import { askingServer, form, link } from '../tools/servers/asking.js';
import { cli, GATED_SUM } from './cli.js';

/** Makes the commands of this test see a terminal, and returns its input. */
function terminal() {
  const stdin = new PassThrough();
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin as any);
  vi.spyOn(Output.prototype, 'isInteractive', 'get').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  return stdin;
}

const type = (...lines: string[]) => terminal().end(lines.map((line) => `${line}\n`).join(''));

test("the sample's question is shown, listed and answered, with or without a server", async () => {
  const dir = workspace();
  const asked = await cli(dir, ['run', 'mileage', 'claim a trip', '--user', 'ann']);
  expect(asked).toMatchObject({ code: 3, stdout: expect.stringMatching(/How far.*\n.*30 km \| 120 km/) });
  const id = /agent-runner answer (run_\w+) --user 'ann' "your answer"/.exec(asked.stderr)![1]!;
  expect((await cli(dir, ['answer'])).stdout).toBe(asked.stdout);
  expect(await cli(dir, ['answer', id])).toMatchObject({ code: 3, stdout: asked.stdout });
  expect((await cli(dir, ['answer', id, '30', '--decline'])).code).toBe(2);
  expect(await cli(dir, ['answer', id, '--accept'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('answer'),
  });

  writeFiles(dir, { 'made.yaml': (await cli(dir, ['test', '--from-run', id])).stdout });
  expect((await cli(dir, ['test', 'made.yaml', 'tests/mileage.yaml'])).code).toBe(0);

  const { url } = await startService({ dir });
  const held = await cli(dir, ['answer', id, '400', 'km', '--url', url]);
  expect(held).toMatchObject({ code: 3, stdout: expect.stringContaining('math/multiply {"a":400') });
  expect((await cli(dir, ['answer', id, '30'])).stderr).toContain('awaits no input');
  expect(await cli(dir, ['approve', id])).toMatchObject({ code: 0, stdout: 'Your claim comes to 200 USD.\n' });
});

test('on a terminal, the command asks and goes on, unless the answer is put off', async () => {
  const dir = workspace();
  type('30 km');
  expect(await cli(dir, ['run', 'mileage', 'claim'])).toMatchObject({
    code: 0,
    stdout: 'Your claim comes to 15 USD.\n',
    stderr: expect.stringContaining('How far did you drive?'),
  });
  type('');
  expect((await cli(dir, ['run', 'mileage', 'claim'])).code).toBe(3);
});

test("a form is filled in field by field, in each field's type, and again if it is refused", async () => {
  const server = await askingServer('2026');
  const { dir } = await openBank({ server: server.block });
  const properties = {
    zip: { type: 'string' },
    count: { type: 'integer' },
    gift: { type: 'boolean' },
    sizes: { type: 'array', items: { anyOf: ['S', 'M'].map((size) => ({ const: size, title: `Size ${size}` })) } },
    speed: { type: 'string', enum: ['1', '2'], enumNames: ['Slow', 'Fast'], default: '1' },
    mail: { type: 'string', format: 'email' },
  };
  const refused = ['', '', '', 'S, XL', '', 'ann'];
  type('yy', 'y', ...refused, 'y', '00123', '2', 'no', 'S, M,', '', '', 'y', 'n');
  const rounds = [{ to: form('Where to?', { type: 'object', properties }) }, { pay: link(), tip: link() }];
  const { stdout, stderr } = await cli(dir, ['run', 'teller', book(rounds)]);
  for (const shown of ['S = Size S | M = Size M', '1 = Slow', 'mail (email)', 'https://pay.example/1'])
    expect(stderr).toContain(shown);
  expect(stderr).toContain("content, 'sizes[1]' must be one of: S, M; 'mail' must");
  const content = { zip: '00123', count: 2, gift: false, sizes: ['S', 'M'], speed: '1' };
  expect(JSON.parse(stdout.replace('Results: ', ''))).toEqual([
    { to: { action: 'accept', content } },
    { pay: { action: 'accept' }, tip: { action: 'decline' } },
  ]);
});

test('a form takes --content and a URL takes --accept, one request at a time', async () => {
  const server = await askingServer('2026');
  const { dir, run } = await openBank({ server: server.block });
  const asked = (await run({ message: book([{ who: form('Who?'), pay: link() }]) })).body;
  const [who, pay] = asked.input_requests.map(({ id }: any) => ['--request', id]);
  const answer = (...args: string[]) => cli(dir, ['answer', asked.run_id, ...args]);
  const refusals = [
    ['Add --request', '--accept'],
    ['with --content', 'Ann', ...who],
    ["'name' is required", '--content', '{}', ...who],
    ['takes no `content`', '--content', '{"name": "Ann"}', ...pay],
  ];
  for (const [cause, ...args] of refusals)
    expect(await answer(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect((await answer('--content', '{"name": "Ann"}', ...who)).code).toBe(3);
  const { json } = await answer('--accept', '--json');
  expect(repliesIn(json)).toEqual([{ who: filled('Ann'), pay: { action: 'accept' } }]);
});

test("with no server running, an open call's request is answered or declined, and never left to be cut off", async () => {
  const server = await askingServer('2025');
  const bank = await openBank({ server: server.block });
  await bank.service.stop();
  const run = () => cli(bank.dir, ['run', 'teller', book([{ who: form('Who?') }])], { OPENAI_BASE_URL: bank.modelUrl });
  expect(await run()).toMatchObject({
    code: 0,
    stdout: 'Results: [{"who":{"action":"decline"}}]\n',
    stderr: expect.stringContaining('agent-runner serve'),
  });
  type('', 'y', 'Ann', '');
  expect((await run()).stdout).toBe(`Results: ${JSON.stringify([{ who: filled('Ann') }])}\n`);
});

test('a terminal goes on after a sign-in, and after an answer that another came before', async () => {
  const remote = await startProtectedServer(await startAuthorizationServer());
  const oauth = { flow: 'authorization_code', per: 'user' };
  const bank = await openBank({
    agents: { teller: agent({ tools: ['bank', 'ask_user'] }) },
    server: { command: null, args: null, env: null, cwd: null, url: remote.url, oauth },
  });
  const stdin = terminal();
  const prompts = vi.spyOn(Output.prototype, 'prompt');
  const message = calls(['ask_user_ask', { question: 'Which order?' }]);
  const command = cli(bank.dir, ['run', 'teller', message, '--user', 'ann']);
  await expect.poll(() => prompts.mock.calls.length).toBe(1);
  const [{ run_id, input_requests }] = (await bank.service.get('/runs')).body.runs;
  await signIn(input_requests[0].url, 'ann');
  await expect.poll(async () => (await bank.get(run_id)).input_requests[0]?.kind).toBe('question');
  stdin.write('y\n');

  await expect.poll(() => prompts.mock.calls.length).toBe(2);
  const run = await bank.get(run_id);
  await respond(bank.service, run, [{ id: run.input_requests[0].id, action: 'accept', content: { answer: '7' } }]);
  stdin.write('8\n');
  const { code, stdout, stderr } = await command;
  expect([code, stdout]).toEqual([0, 'Results: 7\n']);
  expect(stderr).toContain(input_requests[0].url);
  expect(stderr).toContain('already answered');
});

test('a user confirms a call with --user, and cannot approve one that needs an approver', async () => {
  const dir = workspace();
  const { stderr } = await cli(dir, ['run', 'mileage', 'claim 120 km', '--user', 'ann']);
  const [, id, call] = /agent-runner approve (run_\w+) (call_\w+) --user 'ann'/.exec(stderr)!;
  expect((await cli(dir, ['approve', id!, call!, '--user', 'bob'])).code).toBe(1);
  const edited = await cli(dir, ['approve', id!, '--user', 'ann', '--arguments', '{"a": 400, "b": 0.5}']);
  expect([edited.code, edited.stderr.includes('--user')]).toEqual([3, false]);
  expect((await cli(dir, ['approve', id!, '--user', 'ann'])).stderr).toContain('may not decide');
});

test('check warns of an argument that a built-in tool lacks', async () => {
  const approval = [{ tool: 'math/add', when: 'args.c > 1' }];
  const dir = workspace({ ...GATED_SUM, 'agents/sum.json': { ...GATED_SUM['agents/sum.json'], approval } });
  const { code, json } = await cli(dir, ['check', '--json']);
  expect([code, json.warnings]).toEqual([0, [expect.stringMatching(/^sum.json: .*'c', which math\/add lacks/)]]);
});

test("a trigger's owner does not misalign a table", () => {
  expect(
    table([
      ['trigger\treport', 'a'],
      ['app', 'b'],
    ]),
  ).toEqual(['trigger report  a', 'app             b']);
});
