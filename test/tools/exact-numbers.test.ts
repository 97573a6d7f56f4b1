import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactJson, stringifyJson } from '../../src/lib/json.js';
import { checkArguments } from '../../src/tools/arguments.js';
import { MODES, setUp, tool, user } from '../models/harness.js';
import { agentFile, startChatService } from '../support/chat-service.js';
import { jsonNumber, valueOf } from '../support/numbers.js';
import { startService } from '../support/service.js';
import { listen, openStream } from './servers/http.js';
import { answer } from './servers/verbatim.mjs';
import { ask, remote, startPool, stdioMock } from './support.js';

const ID = '1844674407370955161';
const OTHER_ID = '1844674407370955162';

function verbatimServer(form: 'json' | 'events' | 'sse') {
  let stream: ReturnType<typeof openStream>;
  // An event's data may span several lines.
  const event = (reply: string) => `data: ${reply.replace(',"result":', ',\r\ndata: "result":')}\r\n\r\n`;
  return listen(async (request, response) => {
    if (request.method === 'GET' && form === 'sse')
      return (stream = openStream(response)).write('event: endpoint\ndata: /messages\n\n');
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = answer(await text(request));
    if (reply && form === 'sse') stream.write(event(reply));
    if (!reply || form === 'sse') return response.writeHead(202).end();
    if (form === 'events') return openStream(response).end(event(reply));
    return response.writeHead(200, { 'content-type': 'application/json' }).end(reply);
  });
}

test.each(['stdio', 'json', 'events', 'sse'] as const)(
  'any number reaches a tool, and comes back, over %s',
  async (form) => {
    const server =
      form === 'stdio'
        ? stdioMock({ program: 'verbatim.mjs' }).server
        : remote((await verbatimServer(form)).url, { transport: form === 'sse' ? 'sse' : 'http' });
    const lease = await startPool().lease(server);
    expect(stringifyJson(lease.tools()[0]!.inputSchema)).toContain('"maximum":9223372036854775807');
    await fc.assert(
      fc.asyncProperty(jsonNumber, async (number) => {
        const checked = checkArguments(lease.tools()[0]!, parseExactJson(`{"id":${number},"note":"${number}"}`) as any);
        const result = await ask(lease, 'remove', checked.ok ? checked.arguments : {});
        const [, got, back] = /^got \{"id":(.*),"note":".*"\}\n+\{"id":(.*),"note":".*"\}$/.exec(result)!;
        expect([valueOf(got!), valueOf(back!)]).toEqual([valueOf(number), valueOf(number)]);
      }),
      { seed: 1, numRuns: form === 'stdio' ? 100 : 10, examples: [[ID], ['1e400']] },
    );
  },
);

test.each(MODES)("$api (stream: $stream) keeps a call's numbers, and replays them", async ({ api, stream }) => {
  const calls = [{ name: 'db_remove', args: { id: 7, reason: 'no longer of any use' } }];
  const setup = api === 'responses' ? { isOfficial: false, options: { api } } : {};
  const model = await setUp(api, [{ calls }, { text: 'Done.' }], { stream, ...setup });
  // The fakes parse JSON as JavaScript does, so the number is put in, and looked for, on the wire.
  const sent: string[] = [];
  const relay = await listen(async (request, response) => {
    sent.push(await text(request));
    const { host: _, 'content-length': __, connection: ___, ...headers } = request.headers as any;
    const reply = await fetch(new URL(request.url!, model.url), { method: 'POST', headers, body: sent.at(-1) });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type')! });
    response.end((await reply.text()).replaceAll(/("id\\?":)7/g, `$1${ID}`));
  });
  const target = { ...model.target, baseUrl: relay.origin + new URL(model.url).pathname.replace(/\/$/, '') };
  const schema = `{"properties":{"id":{"type":"integer","enum":[${ID}],"maximum":${OTHER_ID}},"reason":{"type":"string"}}}`;
  const tools = [tool('db/remove', parseExactJson(schema) as object)];

  const { message, calls: made } = await model.ask({ tools }, target);
  expect(stringifyJson(made[0]!.arguments)).toContain(`{"id":${ID},`);
  expect(sent[0]).toContain(`[${ID}]`);
  expect(sent[0]).toMatch(new RegExp(`maximum"?: ?${OTHER_ID}`));
  const result = { role: 'tool' as const, call_id: made[0]!.id, parts: user('ok').parts, is_error: false };
  await model.ask({ tools, messages: [user('Hello'), message, result] }, target);
  expect(sent[1]).toMatch(new RegExp(`"id\\\\?":${ID},`));
});

test('numbers stay exact in a context, an approval, a restart, an edit, an output and at /mcp', async () => {
  const { url } = await verbatimServer('json');
  const service = await startChatService(
    {
      files: {
        'agents/mcp_servers.json': { servers: { db: { url } } },
        'agents/remover.json': agentFile({ tools: ['db'], approval: ['db/remove'] }),
        'agents/picker.json': `{"system_prompt":"Pick.","model":"openai:fake","output_schema":{"type":"object","properties":{"id":{"enum":[${ID}]}}}}`,
      },
    },
    { pick: () => ({ text: `{"id":${ID}}` }) },
  );
  const echoed = await service.post('/agents/helper/run', `{"message":"hi","context":{"id":${ID}}}`);
  expect(echoed.body.message).toContain(`<context>{"id":${ID}}</context>`);
  expect((await service.post('/agents/helper/run', `{"message":${ID}}`)).status).toBe(400);
  expect((await service.post('/agents/picker/run', { message: 'pick' })).text).toContain(`"output":{"id":${ID}}`);
  for (const accept of ['application/json', 'text/event-stream']) {
    const call = (name: string, args: string) =>
      service.post(
        '/mcp',
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`,
        { accept },
      );
    expect((await call('run_picker', '{"message":"pick","thread_id":""}')).text).toContain(`"output":{"id":${ID}}`);
  }

  const ask = () => service.post('/agents/remover/run', { message: `call db_remove {"id":${ID}}` });
  const [first, second] = [await ask(), await ask()];
  await service.stop();
  const again = await startService({ dir: service.dir, env: { OPENAI_BASE_URL: service.model.url } });
  for (const path of ['/runs', `/runs/${first.body.run_id}`, `/runs/${first.body.run_id}/events`])
    expect((await again.get(path)).text).toContain(`"arguments":{"id":${ID}}`);
  const approve = async ({ body }: typeof first, rest = '') => {
    const decision = `{"call_id":"${body.tool_calls[0].id}","decision":"approve"${rest}}`;
    return (await again.post(`/runs/${body.run_id}/approvals`, `{"decisions":[${decision}]}`)).body;
  };
  expect((await approve(second, ',"arguments":{"page":9223372036854775808}')).error.message).toContain(
    'at most 9223372036854775807',
  );
  expect((await approve(first)).message).toContain(`got {"id":${ID}}`);
  expect((await approve(second, `,"arguments":{"id":${OTHER_ID}}`)).message).toContain(`got {"id":${OTHER_ID}}`);
});
