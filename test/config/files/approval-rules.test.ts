import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAgentFile } from '../../../src/config/files/agent-file.js';
import { argumentsNamed, evaluateConditions } from '../../../src/config/files/approval-rules.js';
import { parseExactJson } from '../../../src/lib/json.js';

const judge = (when: string, args: string) =>
  evaluateConditions([when], { args: parseExactJson(args) as any, context: {}, user: null, caller: 'app' })[0];
const fails = (text: string) => ({ failure: expect.stringContaining(text) });

function load(entry: unknown) {
  const file = parseAgentFile('a.json', `{"system_prompt": "Hi",\n"approval": [\n${JSON.stringify(entry)}]}`);
  return file.ok ? { warnings: file.value.warnings } : { problem: file.problem };
}

test.each([
  ['args.amount > 100', '{"amount": 100}', false],
  ['args.amount > 100', '{"amount": 100.01}', true],
  ['args.amount == 100', '{"amount": 100}', true],
  ['args.amount > 100', '{"amount": 5, "constructor": 1, "__proto__": {"amount": 500}}', false],
  ['args.amount > 100', '{"amount": "5"}', fails('no such overload')],
  ['args.amount > 100', '{"amount": null}', fails('no such overload')],
  ['args.amount > 100', '{}', fails('amount')],
  ['args.amount', '{"amount": 0}', fails('neither true nor false')],
  ['args.amount > 100', '{"amount": 100.00000000000000000001}', fails('cannot be compared exactly')],
  ['args.amount > 100', '{"amount": 1e400}', fails('cannot be compared exactly')],
  ['args.id == 9007199254740993', '{"id": 9007199254740992}', false],
  ['args.id == 9007199254740993', '{"id": 9007199254740993}', true],
  ['args.id in [1844674407370955300]', '{"id": 1844674407370955300}', true],
  ['args.items.exists(i, i.price * 2.0 > 10)', '{"items": [{"price": 1}, {"price": 5}]}', false],
  ['has(args.toString) || has(context.tier) || user == "ann" || user != null', '{}', false],
  ['user.startsWith("staff")', '{}', fails('startsWith')],
])('%s on %s', (when, args, result) => {
  expect(judge(when, args)).toEqual(result);
});

test('a condition that takes too long fails, and the next one works', () => {
  expect(judge('args.to.matches("^(a+)+$")', `{"to": "${'a'.repeat(60)}!"}`)).toEqual(fails('longer than'));
  expect(judge('args.amount > 100', '{"amount": 1}')).toBe(false);
});

test('no JSON value gets past a limit unless it is a number within it', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 2 }), (amount) => {
      const passes = judge('args.amount > 100', JSON.stringify({ amount })) === false;
      expect(passes).toBe(typeof amount === 'number' && amount <= 100);
    }),
    { seed: 16, numRuns: 100 },
  );
});

test.each([
  [{ tool: 'shop/refund', when: 'args.amount >' }, /^a.json:3:23: .*'shop\/refund' does not parse at its end/],
  [{ tool: 'shop/refund', when: 'args.amount = 5' }, /does not parse at character 13/],
  [{ tool: 'shop/refund', when: 'user == “ann”' }, /straight quotes/],
  [{ tool: 'shop/refund', when: 'args.a > 1 and args.b > 1' }, /&&/],
  [{ tool: 'shop/refund', when: '('.repeat(900) }, /does not parse/],
  [{ tool: 'shop/refund', when: ' ' }, /when/],
  [{ tool: 'shop/refund', whem: 'true' }, /Did you mean 'when'/],
  [{ tool: 'shop/refund', by: 'manager' }, /approver.*user/],
  [{ when: 'true' }, /tool.* is required/],
])('%j is a fault of the file', (entry, problem) => {
  expect(load(entry)).toEqual({ problem: expect.stringMatching(problem) });
});

test.each([
  ['arg.amount > 100', /^a.json:3:\d+: .*unknown variable 'arg'.*Did you mean 'args'/],
  ['caller > 100', /cannot be evaluated/],
  ['caller + "x"', /not true or false/],
  ['args.amount * 2 > 100', /2\.0/],
])('%s gets a warning', (when, warning) => {
  expect(load({ tool: 'shop', when })).toEqual({ warnings: [expect.stringMatching(warning)] });
});

test('the arguments that a condition names are found in every form', () => {
  const when = 'has(args.a) && args["b"].c > 1 || "d" in args || args.e.all(x, {"k": args.f}.k == x.g)';
  expect(argumentsNamed(when).sort()).toEqual(['a', 'b', 'd', 'e', 'f']);
});
