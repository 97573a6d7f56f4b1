import { obey } from '../runs/bank.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { toolServer } from '../support/bundles.js';
import { workspace } from '../support/workspace.js';

const agent = (more: object) => ({ system_prompt: 'Keep PRIVATE things.', model: 'openai:fake', ...more });

/** An agent with a subagent and a tool that needs approval, and a tenant whose model always fails. The message `PRIVATE fail` fails too. */
export async function team() {
  const provider = await fakeOpenAI((body) =>
    body.model === 'down' || body.messages.at(-1).content === 'PRIVATE fail'
      ? { fail: { status: body.model === 'down' ? 503 : 400, message: 'PRIVATE', headers: { 'retry-after': '60' } } }
      : obey(body),
  );
  const memory = toolServer('memory');
  const dir = workspace({
    'agents/lead.json': agent({ tools: ['memory'], approval: ['memory/remember'], subagents: ['helper'] }),
    'agents/helper.json': agent({ tools: ['math'] }),
    'agents/mcp_servers.yaml': { servers: { memory } },
    'agents/tenants/shop/products.csv': 'name\nSports video\n',
    'agents/tenants/shaky/products.csv': 'name\nSports video\n',
    'agents/tenants/shaky/tenant.json': { model: 'openai:down', fallback: true },
  });
  return { dir, env: { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-PRIVATE-key' } };
}

export function approveAll(run: any) {
  const pending = run.tool_calls.filter((call: any) => call.status === 'pending');
  return { decisions: pending.map((call: any) => ({ call_id: call.id, decision: 'approve' })) };
}
