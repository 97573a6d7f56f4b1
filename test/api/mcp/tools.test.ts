import { describe, expect, it } from 'vitest';
import { ADD, agentFile, startChatService } from '../../support/chat-service.js';
import { EVERYTHING, writeFiles } from '../../support/workspace.js';
import { connect, GENERATIONS } from './clients.js';

const files = {
  'agents/tenants/news/products.csv': 'product_id,name\nsport,Football highlights\nfood,Recipe pages\n',
  'agents/mcp_servers.yaml': { servers: { everything: EVERYTHING } },
  'agents/painter.json': agentFile({ tools: ['everything/get-tiny-image'] }),
};

describe('a 2025 or 2026 client', () => {
  it('lists the tools, and gets text, data and images from them', async () => {
    const service = await startChatService({ files });
    for (const generation of GENERATIONS) {
      const { client, call, toolNames } = await connect(generation, `${service.url}/mcp`);

      expect((await toolNames()).sort()).toEqual([
        'cancel_run',
        'get_run',
        'list_agents',
        'rank_products',
        'run_gated',
        'run_helper',
        'run_painter',
        'validate_agent',
      ]);

      const sum = await call('run_helper', { message: ADD, thread_id: 'sums', idempotency_key: null });
      expect(sum).toMatchObject({ isError: false, content: [{ type: 'text', text: 'The tool said 5' }] });
      const run = (await service.get(`/runs/${sum.structuredContent.run_id}`)).body;
      expect(sum.structuredContent).toEqual(run);
      expect(run.thread_id).toBe('sums');

      const uri = `agent-runner://runs/${run.run_id}`;
      expect((await client.listResources()).resources[0].uri).toBe(uri);
      expect(JSON.parse((await client.readResource({ uri })).contents[0].text)).toEqual(run);
      await expect(client.readResource({ uri: `${uri}x` })).rejects.toThrow('not found');

      const picture = await call('run_painter', { message: 'call everything_get-tiny-image {}' });
      expect(picture.content[1]).toMatchObject({ type: 'image', mimeType: 'image/png' });
      expect(Buffer.from(picture.content[1].data, 'base64').toString('latin1', 1, 4)).toBe('PNG');

      const ranked = await call('rank_products', { tenant: 'news', brief: 'football fans' });
      expect(ranked.structuredContent.items[0].product_id).toBe('sport');
      expect(JSON.parse(ranked.content[0].text)).toEqual(ranked.structuredContent);
      expect((await call('list_agents')).structuredContent).toEqual((await service.get('/agents')).body);
      expect((await call('validate_agent', { agent: 'helper' })).structuredContent.valid).toBe(true);
    }
  });

  it('is told of failed runs, bad arguments and unknown tools', async () => {
    const service = await startChatService();
    for (const generation of GENERATIONS) {
      const { call } = await connect(generation, `${service.url}/mcp/`);

      const failed = await call('run_helper', { message: `${ADD} then fail` });
      expect(failed).toMatchObject({ isError: true, structuredContent: { error: { type: 'ai_request_error' } } });
      expect(failed.content[0].text).toContain('already called math/add');

      for (const [args, error] of [
        [{}, "'message' is required"],
        [{ message: 'x'.repeat(100_001) }, '100000'],
        [{ message: 'hi', background: true }, "'background' is not a known field"],
      ] as const) {
        const refused = await call('run_helper', args);
        expect(refused).toMatchObject({ isError: true, structuredContent: { error: { type: 'invalid_request' } } });
        expect(refused.content[0].text).toContain(error);
      }
      expect((await call('get_run', { run_id: 'nope' })).structuredContent.error.status).toBe(404);
      await expect(call('run_nobody', { message: 'hi' })).rejects.toMatchObject({ code: -32602 });
      expect((await service.get('/runs')).body.runs).toHaveLength(GENERATIONS.indexOf(generation) + 1);
    }
  });

  it('gets the id of a waiting run, which it can read or cancel but not approve', async () => {
    const service = await startChatService();
    for (const generation of GENERATIONS) {
      const { call } = await connect(generation, `${service.url}/mcp`);
      const request = { message: ADD, idempotency_key: generation };

      const waiting = await call('run_gated', request);
      const { run_id, status, tool_calls } = waiting.structuredContent;
      expect([status, tool_calls[0].status, waiting.isError]).toEqual(['awaiting_approval', 'pending', false]);
      expect(waiting.content[0].text).toContain(run_id);

      await service.post(`/runs/${run_id}/approvals`, {
        decisions: [{ call_id: tool_calls[0].id, decision: 'approve' }],
      });
      expect((await call('get_run', { run_id })).content[0].text).toBe('The tool said 5');
      expect((await call('run_gated', request)).structuredContent).toMatchObject({ run_id, status: 'completed' });

      const second = (await call('run_gated', { message: ADD })).structuredContent;
      expect((await call('cancel_run', { run_id: second.run_id })).structuredContent.status).toBe('cancelled');
    }
  });

  it('is notified when agent files change', async () => {
    const service = await startChatService();
    for (const generation of GENERATIONS) {
      const { changes, toolNames } = await connect(generation, `${service.url}/mcp`);
      await toolNames();

      writeFiles(service.dir, { [`agents/late${generation}.json`]: agentFile() });

      await expect.poll(changes).toBeGreaterThan(0);
      await expect.poll(toolNames).toContain(`run_late${generation}`);
    }
  });
});
