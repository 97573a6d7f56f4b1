import { expect, test } from 'vitest';
import { writeFiles } from '../support/workspace.js';
import { agent, calls, charge, openBank } from './bank.js';

const ADMIN_TOKEN = 'admin-token-for-the-rule-tests';
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const admin = bearer(ADMIN_TOKEN);
const confirm = { tool: 'bank/charge', when: 'args.amount > 10', by: 'user' };
const over = (limit: number) => ({ tool: 'bank/charge', when: `args.amount > ${limit}` });

async function openRuledBank(agents: Record<string, object>) {
  const bank = await openBank({ agents, env: { ADMIN_TOKEN } });
  const token = async (request: object) =>
    bearer((await bank.service.post('/tokens', { agents: ['*'], ...request }, admin)).body.token);
  const app = await token({ name: 'app', act_for_users: true });
  const decide = (run: any, headers: Record<string, string>, more: object = {}) => {
    const call_id = run.tool_calls.find((call: any) => call.status === 'pending').id;
    const decisions = [{ call_id, decision: 'approve', ...more }];
    return bank.service.post(`/runs/${run.run_id}/approvals`, { decisions }, headers);
  };
  const amounts = () => bank.effects().map((effect) => effect.amount);
  return { bank, token, app, ann: { ...app, 'x-agent-user': 'ann' }, decide, amounts };
}

const approvalOf = (run: any) => run.tool_calls.at(-1).approval;

test('the strictest rule says who decides, and a confirmation never stands in for an approver', async () => {
  const { bank, app, ann, decide, amounts } = await openRuledBank({
    teller: agent({ approval: [confirm, over(100)] }),
  });
  const run = async (message: string, headers: Record<string, string> = ann) =>
    (await bank.run({ message }, headers)).body;
  const summary = (await bank.service.get('/agents/teller', app)).body;
  expect([summary.approval, summary.approval_rules]).toEqual([['bank/charge'], undefined]);
  const { approval_rules } = (await bank.service.get('/agents/teller', admin)).body;
  expect(approval_rules).toEqual([confirm, { ...over(100), by: 'approver' }]);
  expect((await run(charge(5))).status).toBe('completed');

  const small = await run(charge(50));
  expect(approvalOf(small)).toMatchObject({ cause: 'gated', decider: 'user' });
  expect((await decide(small, { ...app, 'x-agent-user': 'bob' })).status).toBe(404);
  expect((await decide(small, app)).status).toBe(403);
  expect((await decide(small, ann)).body.status).toBe('completed');
  expect((await decide(small, ann)).body.error.code).toBe('already_decided');
  expect((await decide(await run(charge(51), app), app)).body.status).toBe('completed');

  const large = await run(charge(500));
  expect(approvalOf(large).decider).toBe('approver');
  expect((await decide(large, ann)).status).toBe(403);

  const edited = await decide(await run(charge(52)), ann, { arguments: { amount: 5000 } });
  expect(edited.status).toBe(202);
  expect(edited.body.tool_calls[0]).toMatchObject({
    status: 'pending',
    arguments: { amount: 5000 },
    approval: {
      decider: 'approver',
      explanation: expect.stringContaining('edited'),
      original_arguments: { amount: 52 },
    },
  });
  expect((await decide(edited.body, ann)).status).toBe(403);
  expect(amounts()).toEqual([5, 50, 51]);
  expect((await decide(edited.body, admin)).body.status).toBe('completed');

  const overtaken = await run(charge(53));
  const { version } = (await bank.service.get('/agents/teller', app)).body;
  writeFiles(bank.dir, { 'agents/teller.json': agent({ approval: [confirm, over(52)] }) });
  await expect.poll(async () => (await bank.service.get('/agents/teller', app)).body.version).not.toBe(version);
  expect(approvalOf((await decide(overtaken, ann)).body)).toMatchObject({
    decider: 'approver',
    explanation: expect.stringContaining('now needs an approver'),
  });

  // The call with the unknown outcome is made while the other one waits for its user.
  const waiting = await run(charge(20, { after: 'exit' }));
  expect((await decide(await run(charge(20, { after: 'exit' })), ann)).body.attention).toContain('unknown_call');
  expect(approvalOf((await decide(waiting, ann)).body)).toMatchObject({
    cause: 'unknown_outcome',
    decider: 'approver',
  });
  expect(amounts()).toEqual([5, 50, 51, 5000, 20]);
});

test("a rule reads a trusted context and the arguments as they are sent, also in a subagent's calls", async () => {
  const rules = [
    { tool: '*/charge', when: 'context.tier != "gold" || user != "ann" || caller != "app"' },
    { tool: '*/mail', when: 'has(args.amount)' },
  ];
  const { bank, token, ann, amounts } = await openRuledBank({
    boss: agent({ subagents: ['teller'], approval: rules }),
    teller: agent(),
  });
  const run = async (headers: Record<string, string>, context?: object, message = charge(1)) =>
    (await bank.run({ message, context }, headers)).body;
  const gold = { tier: 'gold' };
  expect((await run(ann, gold)).status).toBe('completed');
  expect((await run(ann, gold, calls(['bank_mail', { amount: null }]))).tool_calls[0].status).toBe('ok');
  expect(approvalOf(await run(ann)).explanation).toMatch(/could not be evaluated.*tier/);
  expect(approvalOf(await run(await token({ name: 'app', user: 'ann' }), gold)).explanation).toContain('not trusted');

  const delegated = await run(ann, { tier: 'iron' }, calls(['subagent_teller', { message: charge(2) }]));
  expect(delegated.tool_calls.at(-1)).toMatchObject({ tool_name: 'charge', approval: { decider: 'approver' } });
  expect(amounts()).toEqual([1]);

  const definition = agent({ approval: [{ tool: 'bank/charge', when: 'args.amout > 1 || usr == "x"' }] });
  const checked = await bank.service.post('/agents/draft/validate?connect=true', { definition }, admin);
  expect(checked.body).toMatchObject({
    valid: true,
    messages: [expect.stringMatching(/^warning: .*'usr'/), expect.stringMatching(/^warning: .*'amout'.*'amount'/)],
  });
  // Without `connect`, the list that the runs above have fetched is used.
  expect((await bank.service.post('/agents/draft/validate', { definition }, admin)).body).toEqual(checked.body);
  const broken = agent({ approval: [{ tool: 'bank/charge', when: 'args.amount >' }] });
  expect((await bank.service.request('PUT', '/agents/draft/definition', broken, admin)).body.error).toMatchObject({
    status: 400,
    message: expect.stringContaining('does not parse'),
  });
});
