import { MCPAdapter } from '@langchain/mcp-adapters';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent } from 'langchain';
import { ANTHROPIC_URL, MCP_SERVER, MODEL, serve, SYSTEM_PROMPT } from './serve.mjs';

const adapter = new MCPAdapter({ servers: { everything: MCP_SERVER } });
const agent = createAgent({
  model: ANTHROPIC_URL
    ? new (await import('@langchain/anthropic')).ChatAnthropic({
        model: MODEL,
        anthropicApiUrl: new URL(ANTHROPIC_URL).origin,
      })
    : new ChatOpenAI({ model: MODEL, configuration: { baseURL: process.env.OPENAI_BASE_URL } }),
  systemPrompt: SYSTEM_PROMPT,
  tools: await adapter.listTools(),
});

await serve({
  answer: async (content) => (await agent.invoke({ messages: [{ role: 'user', content }] })).messages.at(-1).content,
});
