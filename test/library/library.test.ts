import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import * as library from '../../src/index.js';
import { fakeOpenAI, type Responder } from '../support/fake-openai.js';
import { dataUrl, pdf, png } from '../support/files.js';
import { EVERYTHING, ROOT, workspace, writeFiles } from '../support/workspace.js';

const {
  connectMcpServers,
  createAgentWithTools,
  createServer,
  getMcpTools,
  getServerConfig,
  listConfiguredTools,
  validateAgentTools,
} = library;

/** Never answers its handshake. */
const MUTE = { command: process.execPath, args: ['-e', 'process.stdin.resume()'] };

/** Takes a call to `charge`, counts it in a file, and exits with no answer. */
const DYING = `
require('node:readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const send = (rest) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...rest }));
  if (method === 'tools/call') { require('node:fs').appendFileSync('charges', 'x'); process.exit(1); }
  else if (method === 'initialize') send({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'd', version: '1' } } });
  else if (method === 'tools/list') send({ result: { tools: [{ name: 'charge', inputSchema: { type: 'object' } }] } });
  else if (id !== undefined) send({ error: { code: -32601, message: 'Method not found' } });
});`;

/** Makes this process look like a user's program, in a project with these servers. */
function inProject(servers: object = {}, env: Record<string, string> = {}) {
  const dir = workspace({ 'agents/mcp_servers.json': { servers }, 'agents/dying.cjs': DYING });
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(dir);
  const real = process.env;
  process.env = { PATH: real.PATH, ...env };
  onTestFinished(() => {
    process.env = real;
    cwd.mockRestore();
  });
  return dir;
}

async function agentOver(respond: Responder, config: object = {}, options = {}) {
  const model = await fakeOpenAI(respond);
  const graph = await createAgentWithTools(
    { system_prompt: 'Help.', model: 'openai:m', model_options: { base_url: model.url }, ...config },
    options,
  );
  onTestFinished(() => graph.close());
  return { graph, requests: model.requests, host: new URL(model.url).host };
}

const adder: Responder = ({ messages }) =>
  messages.at(-1).role === 'tool'
    ? { text: `It is ${messages.at(-1).content}` }
    : { calls: [{ name: 'math_add', args: { a: 2, b: 3 } }] };

describe('the library', () => {
  it('exports these names and no others', () => {
    expect(Object.keys(library).sort()).toEqual([
      'MCPConfigurationError',
      'MCPConnectionError',
      'MCPCredentialError',
      'MCPIntegrationError',
      'MCPTimeoutError',
      'MCP_SERVERS',
      'connectMcpServers',
      'createAgentWithTools',
      'createServer',
      'getMcpTools',
      'getServerConfig',
      'listConfiguredTools',
      'validateAgentTools',
    ]);
  });

  it("looks servers up unexpanded, regardless of the host program's own variables", () => {
    inProject(
      { own: { url: 'http://127.0.0.1:1', auth_token: '${OWN}' } },
      { OWN: 'secret', HOST: '0.0.0.0', DATABASE_URL: 'mysql://db' },
    );
    expect(listConfiguredTools()).toEqual([...Object.keys(library.MCP_SERVERS), 'own']);
    expect(getServerConfig('own')).toEqual({ name: 'own', url: 'http://127.0.0.1:1', auth_token: '${OWN}' });
    expect(getServerConfig('crm')).toEqual(library.MCP_SERVERS.crm);
    expect(getServerConfig('constructor')).toBeUndefined();
    expect(validateAgentTools({ tools: ['own/a', 'own/b', 'math', 'calendar', 'nope'] })).toEqual({
      valid: false,
      available: ['own', 'math'],
      missing: ['calendar', 'nope'],
      messages: [
        'calendar: Missing GOOGLE_OAUTH_CREDENTIALS environment variable',
        expect.stringMatching(/^nope: Unknown/),
      ],
    });
  });

  it('connects to the available servers, and returns LangChain tools', async () => {
    inProject({ everything: EVERYTHING, mute: { ...MUTE, timeout: 0.2 } });
    const { client, ...outcome } = await connectMcpServers(['everything', 'mute', 'crm', 'nope']);
    onTestFinished(() => client.close());
    expect(outcome).toEqual({
      connectedTools: ['everything'],
      failedTools: ['mute', 'crm', 'nope'],
      errors: {
        mute: expect.stringContaining('0.2 s'),
        crm: expect.stringContaining('HUBSPOT_API_KEY'),
        nope: expect.stringContaining('Unknown'),
      },
    });
    const tools = new Map((await getMcpTools(client)).map((tool) => [tool.name, tool]));
    expect(await tools.get('everything_echo')!.invoke({ message: 'hi' })).toBe('Echo: hi');
    expect(await tools.get('everything_get-tiny-image')!.invoke({})).toContainEqual(
      expect.objectContaining({ type: 'image', mimeType: 'image/png' }),
    );
    await expect(tools.get('everything_echo')!.invoke({})).rejects.toThrow('message');
    const sum = tools.get('everything_get-sum')!;
    await expect(sum.invoke({ a: 2 ** 60, b: 0 })).rejects.toThrow('may have been rounded');
    expect(await sum.invoke({ a: 6.02e23, b: 0 })).toContain('6.02e+23');
    await client.close();
    await expect(tools.get('everything_echo')!.invoke({ message: 'hi' })).rejects.toThrow('not sent');
  });

  it("keeps the sample's file server away from .env and the agent files", async () => {
    writeFiles(inProject({}, { AGENTS_DIR: join(ROOT, 'agents') }), { '.env': 'A=1' });
    const { client } = await connectMcpServers(['notes']);
    onTestFinished(() => client.close());
    const read = (await getMcpTools(client)).find(({ name }) => name === 'notes_read_text_file')!;
    expect(await read.invoke({ path: 'welcome.md' })).toContain('# Welcome');
    for (const path of ['../../.env', join(ROOT, 'agents/notes.json')]) {
      await expect(read.invoke({ path })).rejects.toThrow('Access denied');
    }
  });

  it('serves from createServer', async () => {
    const server = await createServer({ cwd: workspace(), env: { PORT: '0', LOG_LEVEL: 'silent' } });
    onTestFinished(() => server.close());
    expect((await fetch(`${await server.listen()}/agents/notes`)).status).toBe(200);
  });

  it('has an example that runs, and then exits by itself', async () => {
    const options = { cwd: workspace(), env: { PATH: process.env.PATH } };
    const { stdout } = await promisify(execFile)(process.execPath, [join(ROOT, 'examples/library.mjs')], options);
    expect(stdout).toMatch(/valid: true[^]*welcome\.md[^]*sum: '5'/);
  });
});

describe('an agent as a graph', () => {
  it('takes and returns messages, and reads its own output as history', async () => {
    inProject();
    const { graph, requests } = await agentOver(adder, { tools: ['math'] });
    const { messages } = await graph.invoke({
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: '2+3?' },
      ],
    });
    expect(messages.map(({ type }) => type)).toEqual(['system', 'human', 'ai', 'tool', 'ai']);
    expect(messages[2]).toMatchObject({ tool_calls: [{ name: 'math_add', args: { a: 2, b: 3 } }] });
    expect(messages[4]).toMatchObject({
      content: 'It is 5',
      usage_metadata: { input_tokens: 10, output_tokens: 5, total_tokens: 15, input_token_details: { cache_read: 0 } },
      response_metadata: { stop_reason: 'answer', usage: { input_tokens: 20 }, cost_usd: null },
    });

    await graph.invoke({ messages: [...messages, { role: 'user', content: 'Again' }] });
    expect(requests[0].messages[0].content).toBe('Help.\n\nBe brief.');
    expect(requests[2].messages.slice(0, 4)).toEqual(requests[1].messages);
  });

  it('is a node in a larger graph that keeps checkpoints', async () => {
    inProject();
    const { graph } = await agentOver(adder, { tools: ['math'] });
    const outer = new StateGraph(MessagesAnnotation)
      .addNode('inner', graph)
      .addEdge(START, 'inner')
      .compile({ checkpointer: new MemorySaver() });
    const say = (content: string) =>
      outer.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: 't' } });
    await say('2+3?');
    expect((await say('Again')).messages.map(({ text }) => text)).toEqual([
      '2+3?',
      '',
      '5',
      'It is 5',
      'Again',
      '',
      '5',
      'It is 5',
    ]);
  });

  it('adds a result for a call in the history that has none', async () => {
    inProject();
    const { graph, requests } = await agentOver(() => ({ text: 'ok' }), { tools: ['math'] });
    const cut = { role: 'assistant', content: '', tool_calls: [{ id: 'c1', name: 'math_add', args: { a: 1, b: 1 } }] };
    await graph.invoke({ messages: [{ role: 'user', content: 'Add' }, cut, { role: 'user', content: 'Well?' }] });
    expect(requests[0].messages[3]).toMatchObject({ role: 'tool', content: expect.stringContaining('unknown') });
  });

  it('does not send a call again when the first may have run', async () => {
    const dir = inProject({ bank: { command: process.execPath, args: ['dying.cjs'] } });
    const { graph } = await agentOver(() => ({ calls: [{ name: 'bank_charge' }] }), { tools: ['bank'], max_turns: 4 });
    const { messages } = await graph.invoke({ messages: ['Charge'] });
    expect(readFileSync(join(dir, 'agents/charges'), 'utf8')).toBe('x');
    expect(messages.at(-1)?.response_metadata).toMatchObject({ stop_reason: 'max_turns' });
  });

  it('streams each step of its subgraph when asked, and otherwise one update from its one node', async () => {
    inProject();
    const { graph } = await agentOver(adder, { tools: ['math'] });
    const steps = async (options: object) => {
      const seen = [];
      for await (const chunk of (await graph.stream({ messages: ['2+3?'] }, options)) as any) {
        const [node, { messages }] = Object.entries<any>(Array.isArray(chunk) ? chunk[1] : chunk)[0]!;
        seen.push([node, ...messages.map(({ type, text }: any) => `${type}: ${text}`)]);
      }
      return seen;
    };
    const whole = ['agent', 'ai: ', 'tool: 5', 'ai: It is 5'];
    expect(await steps({})).toEqual([whole]);
    expect(await steps({ subgraphs: true })).toEqual([
      ['model', 'ai: '],
      ['tools', 'tool: 5'],
      ['model', 'ai: It is 5'],
      whole,
    ]);
    expect(Object.keys((await graph.getGraphAsync()).nodes)).toEqual(['__start__', 'agent', '__end__']);
    expect(Object.keys((await graph.getGraphAsync({ xray: true })).nodes)).toEqual(
      expect.arrayContaining(['agent:model', 'agent:tools']),
    );
  });

  it('gives a message the same id in its step as in the final update', async () => {
    inProject();
    const { graph } = await agentOver(adder, { tools: ['math'] });
    const ids = [];
    for await (const [, update] of await graph.stream({ messages: ['2+3?'] }, { subgraphs: true })) {
      ids.push(Object.values<any>(update)[0].messages.map(({ id }: any) => id));
    }
    expect(ids.pop()).toEqual(ids.flat());
  });

  it("writes no checkpoint for its steps, and takes its step limit from max_turns and not from a parent's", async () => {
    inProject();
    const loop = () => ({ calls: [{ name: 'math_add', args: { a: 1, b: 1 } }] });
    const { graph, requests } = await agentOver(loop, { tools: ['math'], max_turns: 20 });
    const checkpointer = new MemorySaver();
    const outer = new StateGraph(MessagesAnnotation).addNode('inner', graph).addEdge(START, 'inner');
    const config = { configurable: { thread_id: 't' }, recursionLimit: 5 };
    const { messages } = await outer.compile({ checkpointer }).invoke({ messages: ['Go'] }, config);
    expect(requests).toHaveLength(20);
    expect(messages.at(-1)).toMatchObject({ type: 'tool', response_metadata: { stop_reason: 'max_turns' } });
    expect(Object.keys(checkpointer.storage.t!).filter((namespace) => namespace.includes('agent:'))).toEqual([]);
  });

  it('cancels its model request when the signal aborts', async () => {
    inProject();
    const leaving = new AbortController();
    let wasClosed = false;
    const { graph } = await agentOver(async (_body, closed) => {
      leaving.abort(new Error('Left.'));
      await once(closed, 'abort');
      wasClosed = true;
      return { text: 'Too late.' };
    });
    await expect(graph.invoke({ messages: ['Hi'] }, { signal: leaving.signal })).rejects.toThrow('Left.');
    await expect.poll(() => wasClosed).toBe(true);
  });

  it("replays a provider's own blocks from stored messages of either format, with the program's edits", async () => {
    inProject();
    const { graph, requests, host } = await agentOver(() => ({ text: 'ok' }), { tools: ['math'] });
    const provider = `openai@${host}`;
    const thinking = { reasoning_content: 'Hm.' };
    const call = {
      type: 'tool_call',
      id: 'c1',
      provider_id: 'theirs',
      server: 'math',
      tool_name: 'add',
      arguments: {},
    };
    const parts = [
      { type: 'reasoning', provider_data: { provider, data: thinking } },
      { type: 'text', text: 'So' },
      call,
    ];
    const native = { provider, data: [{ own: thinking }, { text: 2 }, { call: 0 }] };
    for (const agent_runner of [{ native, provider_ids: ['theirs'] }, { parts }]) {
      for (const content of ['So', 'Edited']) {
        const tool_calls = [{ id: 'c1', name: 'math_add', args: { a: 1, b: 9 } }];
        const asked = { role: 'assistant', content, tool_calls, additional_kwargs: { agent_runner } };
        await graph.invoke({ messages: ['Add', asked, { role: 'tool', tool_call_id: 'c1', content: '10' }, 'Well?'] });
        expect(requests.at(-1).messages[2]).toMatchObject({
          content,
          ...thinking,
          tool_calls: [{ id: 'theirs', function: { arguments: '{"a":1,"b":9}' } }],
        });
      }
    }
  });

  it("sends the files in a user's messages, and fetches no URL", async () => {
    inProject();
    const { graph, requests } = await agentOver(() => ({ text: 'Seen.' }));
    const content = [
      { type: 'image_url', image_url: { url: dataUrl(png()) } },
      { type: 'file', mimeType: 'application/pdf', data: pdf().data, metadata: { filename: 'bill.pdf' } },
      { type: 'text-plain', text: 'Dear Ann' },
    ];
    const { messages } = await graph.invoke({ messages: [{ role: 'user', content }] });
    await graph.invoke({ messages: [...messages, 'And?'] });
    expect(requests[1].messages[1]).toEqual(requests[0].messages[1]);
    for (const part of [png().data, pdf().data, 'bill.pdf', 'Dear Ann'])
      expect(JSON.stringify(requests[1])).toContain(part);
    const linked = { role: 'user', content: [{ type: 'image', url: 'http://127.0.0.1:1/cat.png' }] };
    await expect(graph.invoke({ messages: [linked] })).rejects.toThrow('no URL is fetched');
  });

  it('continues a conversation with the requests that worked, and not with those that were refused', async () => {
    inProject({ everything: EVERYTHING });
    const respond: Responder = ({ messages }) => {
      if (JSON.stringify(messages).includes('image_url')) return { fail: { status: 400, message: 'Invalid image.' } };
      if (messages.length === 2) return { calls: [{ name: 'everything_get-tiny-image' }] };
      return { text: messages.at(-1).role === 'tool' ? '' : 'ok' };
    };
    const { graph, requests } = await agentOver(respond, { tools: ['everything/get-tiny-image'] });
    const { messages } = await graph.invoke({ messages: ['Look'] });
    const [count, worked] = [requests.length, requests.at(-1).messages];
    await graph.invoke({ messages: [...messages, 'And?'] });
    expect(requests).toHaveLength(count + 1);
    expect(requests.at(-1).messages.slice(0, worked.length)).toEqual(worked);
  });

  it('ends at its time limit', async () => {
    inProject();
    const { graph } = await agentOver(() => new Promise(() => {}), { timeout_seconds: 0.2 });
    await expect(graph.invoke({ messages: ['Hi'] })).rejects.toMatchObject({ type: 'timeout' });
  });

  it('throws the matching error class for an unavailable server, unless told to skip it', async () => {
    inProject({ mute: MUTE });
    await expect(agentOver(adder, { tools: ['nope'] }, { skipUnavailable: true })).rejects.toBeInstanceOf(
      library.MCPConfigurationError,
    );
    await expect(agentOver(adder, { tools: ['crm'] })).rejects.toBeInstanceOf(library.MCPCredentialError);
    await expect(agentOver(adder, { tools: ['mute'] }, { timeout: 0.2 })).rejects.toMatchObject({
      name: 'MCPTimeoutError',
      toolName: 'mute',
      timeout: 0.2,
    });
    const { graph } = await agentOver(adder, { tools: ['crm', 'math'] }, { skipUnavailable: true });
    const { messages } = await graph.invoke({ messages: ['2+3?'] });
    expect(messages.at(-1)).toMatchObject({
      content: 'It is 5',
      response_metadata: { warnings: [expect.stringContaining('Skipped crm')] },
    });
  });

  it('says that a sign-in needs the service', async () => {
    inProject({ wiki: { url: 'https://wiki.invalid/mcp', oauth: { flow: 'authorization_code' } } });
    await expect(agentOver(adder, { tools: ['wiki'] })).rejects.toMatchObject({
      type: 'mcp_credential_error',
      message: expect.stringContaining('only the service keeps'),
    });
  });

  it.each([
    [{ tools: ['math'], approval: ['math'] }, "'approval'"],
    [{ subagents: ['other'] }, "'subagents'"],
    [{ aproval: ['math'] }, "Did you mean 'approval'?"],
  ])('refuses %j', async (config, message) => {
    inProject();
    await expect(agentOver(adder, config)).rejects.toThrow(message);
  });
});

describe('inline servers', () => {
  it('need no agents folder, and expand variables', async () => {
    const dir = inProject({}, { GREETING: 'hello' });
    rmSync(join(dir, 'agents'), { recursive: true });
    const servers = { demo: { ...EVERYTHING, env: { SAID: '${GREETING}' } }, broken: { args: [] } };
    expect(validateAgentTools(['demo', 'broken'], { servers })).toMatchObject({
      available: ['demo'],
      missing: ['broken'],
    });
    const respond: Responder = ({ messages }) =>
      messages.at(-1).role === 'tool'
        ? { text: messages.at(-1).content }
        : { calls: [{ name: 'demo_get-env', args: '{}' }] };
    const { graph } = await agentOver(respond, { tools: ['demo/get-env'] }, { servers });
    expect((await graph.invoke({ messages: ['Go'] })).messages.at(-1)?.text).toContain('"SAID": "hello"');

    const { client, errors } = await connectMcpServers(['broken'], { servers });
    await client.close();
    expect(errors.broken).toContain("servers: server 'broken':");
    await expect(connectMcpServers(['math'], { servers: { math: EVERYTHING } })).rejects.toThrow('reserved');
  });
});

it('reads a prompt file and skills from the agents folder', async () => {
  writeFiles(inProject(), {
    'agents/p.md': 'From a file.',
    'agents/pdf/SKILL.md': '---\ndescription: PDFs\n---\nFill it.',
  });
  const call = { name: 'skills_load_skill', args: '{"name":"pdf"}' };
  const { graph, requests } = await agentOver(
    ({ messages }) => (messages.at(-1).role === 'tool' ? { text: messages.at(-1).content } : { calls: [call] }),
    { system_prompt: undefined, system_prompt_file: 'p.md', skills: ['pdf'] },
  );
  expect((await graph.invoke({ messages: ['Go'] })).messages.at(-1)?.text).toBe('Fill it.');
  expect(requests[0].messages[0].content).toMatch(/^From a file\.[^]*- pdf: PDFs$/);
});

it('tells the model that nobody can answer its question', async () => {
  inProject();
  const ask = { calls: [{ name: 'ask_user_ask', args: { question: 'Which order?' } }] };
  const { graph, requests } = await agentOver(
    ({ messages }) => (messages.at(-1).role === 'tool' ? { text: 'Sorry.' } : ask),
    { tools: ['ask_user'] },
  );
  await graph.invoke({ messages: [{ role: 'user', content: 'Refund it.' }] });
  expect(requests).toHaveLength(2);
  expect(JSON.stringify(requests[1])).toContain('nobody is here to give it');
});
