// The lower bound: an agent loop with no framework, on undici and the MCP SDK.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { request } from 'undici';
import { MAX_TURNS, MCP_SERVER, MODEL, serve, SYSTEM_PROMPT } from './serve.mjs';

const client = new Client({ name: 'bare', version: '1.0.0' });
await client.connect(new StdioClientTransport(MCP_SERVER));
const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => ({
  type: 'function',
  function: { name, description, parameters: inputSchema },
}));

await serve({
  async answer(text) {
    const messages = [
      { role: 'system', content: SYSTEM_PROMPT },
      { role: 'user', content: text },
    ];
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const { body } = await request(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ model: MODEL, messages, tools }),
      });
      const { message } = (await body.json()).choices[0];
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls) {
        const { content } = await client.callTool({ name: call.name, arguments: JSON.parse(call.arguments) });
        messages.push({ role: 'tool', tool_call_id: id, content: content[0].text });
      }
    }
    throw new Error('No answer');
  },
});
