import { createMCPClient } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport } from '@ai-sdk/mcp/mcp-stdio';
import { openai } from '@ai-sdk/openai';
import { createUIMessageStreamResponse, generateText, isStepCount, streamText, toUIMessageStream } from 'ai';
import { ANTHROPIC_URL, MAX_TURNS, MCP_SERVER, MODEL, serve, SYSTEM_PROMPT } from './serve.mjs';

const client = await createMCPClient({ transport: new Experimental_StdioMCPTransport(MCP_SERVER) });
const settings = {
  model: ANTHROPIC_URL ? (await import('@ai-sdk/anthropic')).anthropic(MODEL) : openai.chat(MODEL),
  instructions: SYSTEM_PROMPT,
  tools: await client.tools(),
  stopWhen: isStepCount(MAX_TURNS),
};

await serve({
  answer: async (prompt) => (await generateText({ ...settings, prompt })).text,
  stream(prompt) {
    const { stream } = streamText({ ...settings, prompt });
    return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream }) });
  },
});
