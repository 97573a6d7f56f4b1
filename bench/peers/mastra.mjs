import { openai } from '@ai-sdk/openai';
import { Agent } from '@mastra/core/agent';
import { MCPClient } from '@mastra/mcp';
import { ANTHROPIC_URL, MAX_TURNS, MCP_SERVER, MODEL, serve, SYSTEM_PROMPT } from './serve.mjs';

const client = new MCPClient({ servers: { everything: MCP_SERVER } });
const agent = new Agent({
  id: 'bench',
  name: 'bench',
  instructions: SYSTEM_PROMPT,
  model: ANTHROPIC_URL ? (await import('@ai-sdk/anthropic')).anthropic(MODEL) : openai.chat(MODEL),
  tools: await client.listTools(),
});

await serve({ answer: async (message) => (await agent.generate(message, { maxSteps: MAX_TURNS })).text });
