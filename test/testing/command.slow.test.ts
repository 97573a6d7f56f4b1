import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { cli } from '../cli/cli.js';
import { calls, obey } from '../runs/bank.js';
import { toolServer } from '../support/bundles.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { workspace, writeFiles } from '../support/workspace.js';

const agent = (more: object = {}) => ({ system_prompt: 'Help.', model: 'openai:fake', ...more });
const unmetOf = ({ cases }: any) => Object.fromEntries(cases.map((it: any) => [it.name, it.attempts[0].unmet]));

test('cases run through gates and subagents, no call reaches a server, and nothing is stored or sent', async () => {
  const model = await fakeOpenAI(obey);
  const charge = calls(['bank_charge', { amount: 5 }]);
  const both = calls(['bank_balance'], ['bank_mail']);
  const dir = workspace({
    'agents/teller.json': agent({
      tools: ['bank', 'math'],
      approval: ['bank/charge'],
      subagents: ['clerk'],
      schedules: [{ cron: '* * * * * *', message: 'tick' }],
    }),
    'agents/clerk.json': agent({ tools: ['bank'] }),
    'agents/tests/teller.yaml': {
      agent: 'teller',
      cases: [
        { name: 'waits', message: charge, expect: { status: 'awaiting_approval', no_calls: ['bank/mail'] } },
        {
          name: 'child',
          message: calls(['subagent_clerk', { message: charge }]),
          decisions: [{ tool: 'bank/charge', decision: 'approve' }],
          tool_results: { 'bank/*': { paid: 5 } },
          expect: { calls: [{ tool: 'subagent' }, { tool: 'bank/charge' }], message_contains: ['{"paid":5}'] },
        },
        {
          name: 'no entry',
          message: calls(['bank_mail'], ['math_add', { a: 1, b: 2 }]),
          expect: {
            calls: [
              { tool: 'bank/mail', status: 'error' },
              { tool: 'math/add', status: 'error' },
            ],
          },
        },
        { name: 'order', message: both, expect: { calls: [{ tool: 'bank/mail' }, { tool: 'bank/balance' }] } },
        { name: 'forbidden', message: both, expect: { no_calls: ['bank/m*'], message: 'Hi', output: { a: 1 } } },
        { name: 'amount', message: charge, expect: { calls: [{ tool: 'bank/charge', arguments: { amount: '5' } }] } },
      ],
    },
  });
  const ledger = join(workspace(), 'ledger');
  writeFiles(dir, {
    'agents/mcp_servers.yaml': { servers: { bank: { ...toolServer('bank'), env: { LEDGER: ledger } } } },
  });

  const env = {
    OPENAI_BASE_URL: model.url,
    WEBHOOK_URL: `${model.url}/hook`,
    WEBHOOK_SECRET: 'whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0',
  };
  const { code, json } = await cli(dir, ['test', '--json'], env);
  expect(unmetOf(json)).toEqual({
    waits: [],
    child: [],
    'no entry': [],
    order: ['a call to bank/balance after the call to bank/mail'],
    forbidden: ['no call to bank/m*', 'the message "Hi"', 'an output with {"a":1}'],
    amount: ['a call to bank/charge with {"amount":"5"}'],
  });
  expect([code, json.cost_usd, json.warnings]).toEqual([1, null, []]);
  expect([existsSync(`${ledger}.pid`), existsSync(ledger)]).toEqual([true, false]);
  expect(readdirSync(dir)).toEqual(['agents']);
  expect(model.requests).toHaveLength(12);
});

test('models are compared over repeats, a server needs no credentials, and JUnit holds any text', async () => {
  let asked = 0;
  const model = await fakeOpenAI((body) =>
    body.model === 'down'
      ? { fail: { status: 400, message: 'no' } }
      : { text: asked++ % 2 ? 'yes' : '\u0000]]><&"\ud800\uffff' },
  );
  const dir = workspace({
    'agents/mcp_servers.yaml': { servers: { shop: { url: `${model.url}/mcp`, auth_token: '${SHOP_TOKEN}' } } },
    'agents/a.json': agent({
      tools: ['shop'],
      approval: ['shop/delete_*'],
      model_options: { price: { input: 1e6, output: 0 } },
    }),
    'agents/tests/a.yaml': {
      agent: 'a',
      tools: [{ tool: 'shop/find', description: 'Finds an order.' }],
      cases: [{ name: 'a <b> \u001b', message: 'hi', expect: { message_contains: ['yes'] } }],
    },
    'agents/tests/b.yaml': 'agent: a\ncases:\n  - name: x\n    message: hi\n    expct: {}\n',
  });
  const args = ['test', '--model', 'openai:fake', '--model', 'openai:down', '--repeat', '2', '--junit', 'out/j.xml'];
  const { code, stdout } = await cli(dir, args, { OPENAI_BASE_URL: model.url });
  expect(code).toBe(1);
  expect(stdout).toMatch(/FAIL .*\(1 of 2 passed, .* cost \$[1-9]/);
  expect(stdout).toMatch(/In 2 runs:\n +expected +a run that does not fail/);
  expect(stdout).toMatch(/warning: The tools of 'shop' are made up .* needs SHOP_TOKEN/);
  expect(stdout).toContain("error: tests/b.yaml:5:5: unknown key 'cases[0].expct'. Did you mean 'expect'?");
  expect(JSON.stringify(model.requests)).toContain('Finds an order.');

  const tags: string[] = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => tags.push(name === 'testcase' ? String(attributes.name) : name));
  parser.write(readFileSync(join(dir, 'out/j.xml'), 'utf8')).close();
  expect(tags.filter((tag) => !/^(testsuites?|system-out)$/.test(tag))).toEqual([
    'a <b> \\u001b',
    'failure',
    'a <b> \\u001b',
    'failure',
    'tests/b.yaml',
    'error',
  ]);
});

test('check names a bad test, and what else a folder named tests holds keeps its meaning', async () => {
  const dir = workspace({
    'agents/tests.json': { system_prompt: 'Help.', model: 'script:tests/script.yaml', tools: ['math'] },
    'agents/tests/script.yaml':
      'rules:\n  - match: add\n    call: { tool: math/add, arguments: {} }\n  - reply: "{agent: hi}"\n',
    'agents/tests/fixture.yaml': 'colour: blue\n',
    'agents/tests/good.yml': 'agent: tests\ncases: [{ name: a, message: 42, expect: { no_calls: [add] } }]\n',
    'agents/tests/typo.yaml': '\nagent: test\ncases: [{ name: a, message: b }]\n',
  });
  const { json } = await cli(dir, ['check', '--json']);
  expect(json.agents).toEqual([{ name: 'tests', ready: true, messages: [] }]);
  expect(json.problems).toEqual(["tests/typo.yaml:2:1: there is no agent 'test'. Did you mean 'tests'?"]);
  expect(json.warnings).toEqual([
    expect.stringContaining('tests/fixture.yaml is not run as a test'),
    expect.stringMatching(/^tests\/good.yml:2:\d+: 'add' names none of the agent's servers/),
  ]);
  expect((await cli(dir, ['test', 'agents/tests/good.yml'])).code).toBe(0);
});

test('with no key, the report gives the command for the samples that need none, and those pass', async () => {
  const dir = workspace();
  await cli(dir, ['init']);
  const all = await cli(dir, ['test'], { MCP_ENABLED: 'false' });
  expect([all.code, all.stdout]).toEqual([1, expect.stringContaining('a model or its key is not set')]);
  const [, advised = ''] = /^ {2}agent-runner (.*)$/m.exec(all.stdout) ?? [];
  expect(advised).toBe('test tests/assistant.yaml tests/mileage.yaml tests/notes.yaml');
  const { code, stdout } = await cli(dir, advised.split(' '), { MCP_ENABLED: 'false' });
  expect([code, stdout]).toEqual([0, expect.stringContaining('9 passed, 0 failed, cost $0.')]);
});
