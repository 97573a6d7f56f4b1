import { join } from 'node:path';
import { agent, obeyOrHang, openBank } from '../runs/bank.js';
import { ROOT, writeFiles } from '../support/workspace.js';
import type { Turn } from '../support/fake-openai.js';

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
  'Summarise last week': { fail: { status: 400, message: 'This model has been retired.' } },
};

/** A service with something of each kind to show: ready and unready agents, an approval rule, a subagent, servers and sheets. */
export async function openOffice(env?: Record<string, string>) {
  const bank = await openBank({
    env,
    agents: {
      teller: agent({ description: 'Takes payments and sends statements.', approval: ['bank/charge'] }),
      manager: agent({ description: 'Hands orders to the teller.', tools: [], subagents: ['teller'] }),
      scheduler: agent({ description: 'Books meetings.', tools: ['calendar'] }),
      stranded: agent({ description: 'Reads the archive.', tools: ['archive'] }),
    },
    model: (body, closed) => TURNS[body.messages.at(-1).content] ?? obeyOrHang(body, closed),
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
