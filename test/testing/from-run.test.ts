import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ExactNumber, parseExactJson, stringifyJson } from '../../src/lib/json.js';
import { parseTestFile } from '../../src/testing/files.js';
import { toYaml } from '../../src/testing/from-run.js';
import { escapeControls } from '../../src/cli/output.js';
import { cli } from '../cli/cli.js';
import { startService } from '../support/service.js';
import { writeFiles } from '../support/workspace.js';

const LONG = '1844674407370955161';
const add = (a: unknown, b: unknown) => ({ tool: 'math/add', arguments: { a, b } });
const times = { tool: 'math/multiply', arguments: { a: 2, b: 3 } };
const read = { tool: 'planning/read_todos' };
const write = { tool: 'planning/write_todos', arguments: { todos: [{ content: 'a b', status: 'pending' }] } };

function script({ reply = 'Done: $0', first = add(1, 2), extra = [] as object[] } = {}) {
  return {
    rules: [
      { after: 'planning/*', call: [times, times] },
      { after: 'math/multiply', call: { tool: 'subagent/child', arguments: { message: 'go' } } },
      { after: 'subagent/*', reply },
      { match: '"id":\\s*(\\d+)', call: [read, write, read, first, add('$1', 1), { tool: 'no/such' }, ...extra] },
    ],
  };
}

test('a test made from a run passes, and fails once the script is changed', async () => {
  const service = await startService({
    files: {
      'agents/a.json': {
        system_prompt: 'Help.',
        model: 'script:scripts/a.json',
        tools: ['math', 'planning'],
        approval: ['math/multiply'],
        subagents: ['child'],
      },
      'agents/child.json': { system_prompt: 'Help.', model: 'script:scripts/child.json', tools: ['math'] },
      'agents/scripts/a.json': script(),
      'agents/scripts/child.json': { rules: [{ after: 'math/*', reply: ' true\r\n$0\n\n' }, { call: add(5, 6) }] },
    },
  });
  await service.post('/agents/a/run', { message: 'earlier', thread_id: 't' });
  const waiting = await service.post(
    '/agents/a/run',
    `{"message": "go", "thread_id": "t", "context": {"id": ${LONG}}}`,
  );
  const { run_id, tool_calls } = waiting.body;
  const [edited, denied] = tool_calls.filter((call: any) => call.status === 'pending');
  const decisions = [
    { call_id: edited.id, decision: 'approve', arguments: { a: 2, b: 4 } },
    { call_id: denied.id, decision: 'deny', reason: 'Once is enough' },
  ];
  expect((await service.post(`/runs/${run_id}/approvals`, { decisions })).body.message).toContain('11');

  const { stdout } = await cli(service.dir, ['test', '--from-run', run_id, '--url', service.url]);
  expect(stdout).toContain(`id: ${LONG}`);
  expect(stdout).toContain('content: earlier');
  writeFiles(service.dir, { 'agents/tests/a.yaml': stdout });
  const [replayed] = (await cli(service.dir, ['test', '--json'])).json.cases[0].attempts;
  expect(replayed.unmet).toEqual([]);
  const original = (await service.get(`/runs/${run_id}`)).body.tool_calls.map((call: any) => call.result);
  expect(replayed.calls.slice(0, -1).map((call: any) => call.result)).toEqual(original);

  for (const change of [{ reply: 'Done: $0!' }, { first: add(1, 3) }, { extra: [read] }]) {
    writeFiles(service.dir, { 'agents/scripts/a.json': script(change) });
    expect((await cli(service.dir, ['test'])).code, JSON.stringify(change)).toBe(1);
  }
});

test('whatever a run held is read back as it was', () => {
  const pieces = [
    '\n',
    '\r',
    ' ',
    '\t',
    '#',
    ': ',
    '-',
    '"',
    "'",
    '1',
    '1e5',
    'true',
    'tRue',
    'null',
    '<<',
    '~',
    '---',
  ];
  const unit = fc.oneof(
    fc.constantFrom(...pieces, '\u0000', '\u0085', '\u202e', '\ufffd', '\ufeff', '\ud800', 'é'),
    fc.string(),
  );
  const text = fc.string({ unit, maxLength: 5 });
  const leaf = fc.oneof(
    text,
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.constantFrom(null, true, new ExactNumber(LONG)),
  );
  const data = fc.dictionary(text, fc.oneof(leaf, fc.array(leaf), fc.dictionary(text, leaf, { maxKeys: 2 })), {
    maxKeys: 3,
  });
  fc.assert(
    fc.property(text, data, (message, given) => {
      const context = parseExactJson(stringifyJson(given)) as Record<string, unknown>;
      const expectation = { message, calls: [{ tool: 'a/b', arguments: context }] };
      const file = {
        agent: 'a',
        cases: [{ name: 'a', message: 'a', context, tool_results: { 'a/b': message }, expect: expectation }],
      };
      const printed = Buffer.from(escapeControls(toYaml(file))).toString();
      expect(printed).not.toContain('\ufffd');
      const parsed = parseTestFile('a.yaml', printed);
      expect(parsed.ok ? parsed.value.file : parsed.problem).toEqual(file);
    }),
    { seed: 18, numRuns: 60 },
  );
});

test('an unquoted value is a number only where JSON data is expected, and only as JSON writes it', () => {
  const text =
    'agent: 1\r\ncases:\r\n- { name: 1.10, message: 007, context: { a: 1.10, b: 007, c: +1555, d: "2", e: no }, tool_results: { a/b: 1.10 } }';
  expect(parseTestFile('a.yaml', text)).toMatchObject({
    value: {
      file: {
        agent: '1',
        cases: [
          {
            name: '1.10',
            message: '007',
            context: { a: 1.1, b: '007', c: '+1555', d: '2', e: 'no' },
            tool_results: { 'a/b': '1.10' },
          },
        ],
      },
    },
  });
});
