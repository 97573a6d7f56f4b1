import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished } from 'vitest';

const INFO = { name: 'test', version: '1' };

export const GENERATIONS = ['2025', '2026'] as const;

/** A real client: @modelcontextprotocol/sdk 1.x for 2025, and @modelcontextprotocol/client 2.x for 2026. */
export async function connect(
  generation: (typeof GENERATIONS)[number],
  url: string,
  headers = {},
  elicit?: (params: any) => any,
  modes: object = { form: {}, url: {} },
) {
  const options = { requestInit: { headers } };
  const capabilities = elicit ? { elicitation: modes } : {};
  let client: any;
  const changes: unknown[] = [];
  if (generation === '2025') {
    client = new Client(INFO, { capabilities });
    if (elicit) client.setRequestHandler(ElicitRequestSchema, ({ params }: any) => elicit(params));
    client.setNotificationHandler(ToolListChangedNotificationSchema, (change: unknown) => void changes.push(change));
    await client.connect(new StreamableHTTPClientTransport(new URL(url), options));
  } else {
    const listChanged = {
      tools: { autoRefresh: false, debounceMs: 0, onChanged: (...change: unknown[]) => changes.push(change) },
    };
    client = new v2.Client(INFO, { versionNegotiation: { mode: 'auto' }, listChanged, capabilities });
    if (elicit) client.setRequestHandler('elicitation/create', ({ params }: any) => elicit(params));
    await client.connect(new v2.StreamableHTTPClientTransport(new URL(url), options));
    expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
  }
  onTestFinished(() => client.close());
  return {
    client,
    changes: () => changes.length,
    toolNames: async (): Promise<string[]> => (await client.listTools()).tools.map((tool: any) => tool.name),
    call: (name: string, args: object = {}, { _meta, ...rest }: any = {}): Promise<any> => {
      const params = { name, arguments: args, _meta };
      return generation === '2025' ? client.callTool(params, undefined, rest) : client.callTool(params, rest);
    },
  };
}

export const STREAMS = { accept: 'application/json, text/event-stream' };

export const rpc = (method: string, params: object = {}) => ({ jsonrpc: '2.0', id: 1, method, params });

export const INITIALIZE = rpc('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: INFO });

/** The last message of an event stream. */
export const lastMessage = (text: string) => JSON.parse([...text.matchAll(/^data: (.+)$/gm)].at(-1)![1]!);
