import { expect, it } from 'vitest';
import { ADMIN_TOKEN, bearer, startChatService } from '../../support/chat-service.js';
import { connect, GENERATIONS, INITIALIZE, lastMessage, rpc, STREAMS } from './clients.js';

const env = { ADMIN_TOKEN };

it("keeps callers from each other's agents, runs and threads", async () => {
  const service = await startChatService({ env });
  const url = `${service.url}/mcp`;
  const ann = bearer(await service.issueToken({ name: 'ann', agents: ['helper'] }));
  const bob = bearer(await service.issueToken({ name: 'bob', agents: ['*'] }));

  for (const generation of GENERATIONS) {
    const [asAnn, asBob] = await Promise.all([connect(generation, url, ann), connect(generation, url, bob)]);
    expect(await asAnn.toolNames()).toEqual(['run_helper', 'list_agents', 'validate_agent', 'get_run', 'cancel_run']);
    await expect(asAnn.call('run_gated', { message: 'hi' })).rejects.toThrow('not found');
    expect((await asAnn.call('validate_agent', { agent: 'gated' })).structuredContent.error.status).toBe(404);

    const shared = { thread_id: generation, idempotency_key: generation };
    const { run_id } = (await asAnn.call('run_helper', { message: 'private', ...shared })).structuredContent;
    expect((await asBob.call('run_helper', { message: 'other', ...shared })).isError).toBe(false);
    expect(JSON.stringify(service.model.requests.at(-1))).not.toContain('private');

    for (const tool of ['get_run', 'cancel_run']) {
      expect((await asBob.call(tool, { run_id })).structuredContent.error.status).toBe(404);
    }
    expect(JSON.stringify(await asBob.client.listResources())).not.toContain(run_id);
    await expect(asBob.client.readResource({ uri: `agent-runner://runs/${run_id}` })).rejects.toThrow('not found');
  }
});

it("binds a session to its caller, and gives each request its own token's permissions", async () => {
  const service = await startChatService({ env });
  const wide = bearer(await service.issueToken({ name: 'ann', agents: ['*'] }));
  const narrow = bearer(await service.issueToken({ name: 'ann', agents: ['helper'] }));
  const bob = bearer(await service.issueToken({ name: 'bob', agents: ['*'] }));
  const opened = await service.post('/mcp', INITIALIZE, { ...STREAMS, ...wide });
  const session = { ...STREAMS, 'mcp-session-id': opened.headers.get('mcp-session-id')! };
  const list = (headers: object) => service.post('/mcp', rpc('tools/list'), { ...session, ...headers });

  expect((await list(wide)).text).toContain('run_gated');
  expect(lastMessage((await list(narrow)).text).result.tools[0].name).toBe('run_helper');
  expect((await list(narrow)).text).not.toContain('run_gated');

  const anonymous = await list({});
  expect([anonymous.status, anonymous.body.jsonrpc, anonymous.body.error.data.type]).toEqual([
    401,
    '2.0',
    'unauthorized',
  ]);
  expect((await service.get('/mcp', session)).status).toBe(401);
  expect((await service.get('/mcp')).body.capabilities).toEqual(['ranking']);

  const foreign = await list(bob);
  expect([foreign.status, foreign.body.error.code]).toEqual([404, -32001]);
  expect((await service.get('/mcp', { ...session, ...bob })).status).toBe(404);
  expect((await service.request('DELETE', '/mcp', undefined, { ...session, ...bob })).status).toBe(404);

  expect((await service.request('DELETE', '/mcp', undefined, { ...session, ...wide })).status).toBe(200);
  expect((await list(wide)).body).toEqual(foreign.body);
});
