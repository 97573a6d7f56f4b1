import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Client } from '../../src/cli/client.js';
import { Context } from '../../src/cli/command.js';
import { Output, table } from '../../src/cli/output.js';
import { answerOnTerminal } from '../../src/cli/questions.js';
import { startService } from '../support/service.js';
import { workspace, writeFiles } from '../support/workspace.js';
import { cli } from './cli.js';

/** Makes the commands of this test see a terminal on which these lines are typed. */
function type(...lines: string[]) {
  const stdin = new PassThrough().end(lines.map((line) => `${line}\n`).join(''));
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin as any);
  vi.spyOn(Output.prototype, 'isInteractive', 'get').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
}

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

test("a form is filled in field by field, in each field's type", async () => {
  const properties = {
    zip: { type: 'string' },
    count: { type: 'integer' },
    gift: { type: 'boolean' },
    sizes: { type: 'array' },
    speed: { type: 'string', default: 'slow' },
    note: { type: 'string' },
  };
  const form = { id: 'wait_1', kind: 'form', server: 'shop', message: 'Where to?', schema: { properties } };
  const context = new Context(new Output(() => true));
  vi.spyOn(context, 'watchSignals').mockReturnValue(new AbortController().signal);
  vi.spyOn(context.out, 'prompt').mockReturnValue();
  const answer = vi.fn<Client['answer']>().mockResolvedValue({ input_requests: [] } as any);
  type('y', '00123', '2', 'no', 'S, M', '', '');
  await answerOnTerminal(context, { answer } as any, { run_id: 'run_1', input_requests: [form] } as any);
  const content = { zip: '00123', count: 2, gift: false, sizes: ['S', 'M'], speed: 'slow' };
  expect(answer.mock.calls).toEqual([['run_1', { responses: [{ id: 'wait_1', action: 'accept', content }] }]]);
});

test("a trigger's owner does not misalign a table", () => {
  expect(
    table([
      ['trigger\treport', 'a'],
      ['app', 'b'],
    ]),
  ).toEqual(['trigger report  a', 'app             b']);
});
