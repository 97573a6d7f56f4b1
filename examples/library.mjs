// Run with: node examples/library.mjs. It uses the sample agents folder, and needs no key.
import { connectMcpServers, createAgentWithTools, getMcpTools, validateAgentTools } from 'agent-runner';

/** @type {import('agent-runner').AgentConfig} */
const config = {
  system_prompt: "You keep the user's notes.",
  // With a key, this could be 'openai:gpt-5.5'.
  model: 'script:scripts/notes.json',
  tools: ['notes/list_directory', 'notes/read_text_file'],
};

// Find out what is missing, without connecting.
console.log(validateAgentTools(config));

// An agent as a LangGraph graph.
const agent = await createAgentWithTools(config);
try {
  const { messages } = await agent.invoke({ messages: [{ role: 'user', content: 'list my notes' }] });
  console.log(messages.at(-1)?.text);
} finally {
  await agent.close();
}

// Or only the tools, for a graph of your own.
const { client, errors } = await connectMcpServers(['notes', 'math']);
try {
  const tools = await getMcpTools(client);
  const add = tools.find(({ name }) => name === 'math_add');
  console.log({ tools: tools.length, errors, sum: await add?.invoke({ a: 2, b: 3 }) });
} finally {
  await client.close();
}
