// A simulation: what a ten-turn tool loop would be billed by Anthropic, for the service and for each peer at its defaults.
// No real model is called. A fake counts tokens by length, and bills them by the documented rules of the prompt cache.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { type InputUsage, prefixCache, shareOfListPrice, tokensOf } from '../test/support/anthropic-cache.js';
import { request } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, type Options, type Server, startPeer, startService } from './support/servers.js';

const TURNS = 10;
const LIMIT = 0.25;
/** The limit applies to the first size. Each result is written to the cache once, so larger ones raise the share. */
const RESULT_CHARS = [1000, 200, 10_000];
/** An output token costs five times as much as an input token, with or without the cache. */
const OUTPUT_PRICE = 5;
const LISTED_SERVER = fileURLToPath(new URL('support/listed-server.mjs', import.meta.url));

type Start = (model: Pick<Server, 'url'>, mcp: object) => Promise<Server>;

export async function promptCache({ tools }: Options): Promise<void> {
  assert(tools, 'Name a JSON file that holds the result of a server\'s "tools/list": --tools FILE');
  const file = resolve(process.env.INIT_CWD ?? '.', tools);
  const rows = [];
  for (const chars of RESULT_CHARS) rows.push(await simulate('agent-runner', service({}), file, chars));
  const [chars = 0] = RESULT_CHARS;
  rows.push(await simulate('agent-runner, prompt_cache: false', service({ prompt_cache: false }), file, chars));
  for (const name of ['ai-sdk', 'langchain', 'mastra'] as const) {
    const start: Start = (model, mcp) =>
      startPeer(name, model, { ...anthropicEnv(model), MCP_SERVER: JSON.stringify(mcp) });
    rows.push(await simulate(name, start, file, chars));
  }
  printTable(rows.map(({ share, ...row }) => ({ ...row, 'with output': share.toFixed(3) })));
  expectAtMost('simulated cost against list price, with output', rows[0]!.share, LIMIT);
}

function service(model_options: object): Start {
  return (model, everything) => {
    const agent = { ...AGENT, model: 'anthropic:claude-haiku-4-5', max_turns: TURNS, model_options };
    const dir = agentsFolder({ 'bench.json': agent, 'mcp_servers.json': { servers: { everything } } });
    return startService(model, dir, anthropicEnv(model));
  };
}

function anthropicEnv({ url }: Pick<Server, 'url'>): Record<string, string> {
  return { ANTHROPIC_BASE_URL: `${url}/v1`, ANTHROPIC_API_KEY: 'unused' };
}

async function simulate(name: string, start: Start, file: string, chars: number) {
  const model = await startBillingModel();
  try {
    const server = await start(model, { command: process.execPath, args: [LISTED_SERVER, file, String(chars)] });
    const { message } = await request(server, '/agents/bench/run', { message: 'Look up my account.' });
    await server.stop();
    assert(model.bills.length === TURNS, `${name} made ${model.bills.length} model calls`);
    assert(String(message).includes(`${TURNS - 1} results`), `${name} gave a wrong answer: ${message}`);
  } finally {
    model.close();
  }
  const sum = (key: keyof (typeof model.bills)[number]) => model.bills.reduce((total, bill) => total + bill[key], 0);
  const [read, written] = [sum('cache_read_input_tokens'), sum('cache_creation_input_tokens')];
  const [input, output] = [sum('input_tokens') + read + written, sum('output_tokens') * OUTPUT_PRICE];
  const inputShare = shareOfListPrice(model.bills);
  return {
    server: name,
    'result chars': chars,
    'input tokens': input,
    written,
    read,
    'input / list price': inputShare.toFixed(3),
    share: (input * inputShare + output) / (input + output),
  };
}

/** Calls a tool that needs no arguments until the last turn, and then says how many results it was sent. */
async function startBillingModel() {
  const bill = prefixCache();
  const bills: (InputUsage & { output_tokens: number })[] = [];
  const server = createServer(async (incoming, response) => {
    const body: any = await json(incoming);
    const results = body.messages.filter((message: any) =>
      JSON.stringify(message).includes('a result a result'),
    ).length;
    const tool = body.tools.find(({ input_schema }: any) => !input_schema.required?.length);
    const isLast = bills.length === TURNS - 1 || !tool;
    const block = isLast
      ? { type: 'text', text: `I read ${results} results.` }
      : { type: 'tool_use', id: `toolu_${bills.length}`, name: tool.name, input: {} };
    const usage = { ...bill(body), output_tokens: tokensOf(block) };
    bills.push(usage);
    const head = { id: `msg_${bills.length}`, type: 'message', role: 'assistant', model: body.model };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ ...head, content: [block], stop_reason: isLast ? 'end_turn' : 'tool_use', usage }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bills, close };
}
