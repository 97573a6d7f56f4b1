import { join } from 'node:path';
import { agent, obeyOrHang, openBank } from '../runs/bank.js';
import { ROOT, writeFiles } from '../support/workspace.js';
import type { Turn } from '../support/fake-openai.js';

export const ADMIN_TOKEN = 'the-admin-token-for-tests';
export const admin = { authorization: `Bearer ${ADMIN_TOKEN}` };

/** Replaces the bank server with one that has a single tool, `post`. */
export const MIRROR = { args: [join(ROOT, 'test/browser/mirror-server.mjs')] };

/** What the model does for each message. Any other goes to the bank's own model. */
const TURNS: Record<string, Turn> = {
  'Charge 40 for order 1182': {
    text: 'I will check the balance, then charge the card.',
    calls: [{ name: 'bank_balance' }, { name: 'bank_charge', args: { amount: 40 } }],
  },
  'Send the March statement': { calls: [{ name: 'bank_mail', args: { amount: 3, after: 'exit' } }] },
  'Send the statement again': { calls: [{ name: 'bank_mail', args: { amount: 3 } }] },
  'Settle order 1182': { calls: [{ name: 'subagent_teller', args: { message: 'Charge 40 for order 1182' } }] },
  'Refund my order': {
    calls: [{ name: 'ask_user_ask', args: { question: 'Which order do you mean?', choices: ['1182', '1207'] } }],
  },
  'Which orders are open?': {
    text: [
      '## Open orders',
      'Two are **unpaid**. The [terms](https://example.com/terms) allow 30 days.',
      '| Order | Customer | Due |\n|---|---|--:|\n| 1182 | Ann Okafor | $40.00 |\n| 1207 | Bo Lindqvist | $125.50 |',
      '1. Charge `1182` today.\n2. Remind Bo:',
      '```sh\nbank mail --order 1207\n```',
    ].join('\n\n'),
  },
  'Summarise last week': { fail: { status: 400, message: 'This model has been retired.' } },
};

/** A service with something of each kind to show: ready and unready agents, an approval rule, a subagent, servers and sheets. */
export async function openOffice(env?: Record<string, string>) {
  const bank = await openBank({
    env,
    agents: {
      teller: agent({
        description: 'Takes payments and sends statements.',
        tools: ['bank', 'ask_user'],
        approval: ['bank/charge'],
      }),
      manager: agent({ description: 'Hands orders to the teller.', tools: [], subagents: ['teller'] }),
      scheduler: agent({ description: 'Books meetings.', tools: ['calendar'] }),
      stranded: agent({ description: 'Reads the archive.', tools: ['archive'] }),
    },
    model(body, closed) {
      // With an attachment, a message is a list of parts.
      const { role, content } = body.messages.at(-1);
      const known = Object.keys(TURNS).find((message) => role === 'user' && JSON.stringify(content).includes(message));
      return known ? TURNS[known]! : obeyOrHang(body, closed);
    },
  });
  await bank.restart('SIGTERM', () =>
    writeFiles(bank.dir, {
      'agents/mcp_servers.yaml': { servers: { bank: bank.block, archive: { command: 'no-such-archive-server' } } },
      'agents/typo.json': '{ "system_prompt": "Help.",\n  "tols": [] }',
      'agents/tenants/daily/tenant.json': { name: 'The Daily' },
      'agents/tenants/daily/products.csv': [
        'product_id,name,description,cpm',
        'match_video,Match highlights,Video before football highlights for sports fans,22',
        'garden_banner,Garden banner,Banners beside gardening advice,4',
        'nameless,,A row without a name,3',
      ].join('\n'),
      'agents/tenants/radio/products.csv':
        'product_id,name,description\nsports_hour,Sports hour,Spots in football talk',
      'agents/tenants/bare/tenant.json': { name: 'Bare Media' },
    }),
  );
  return bank;
}
