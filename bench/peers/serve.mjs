// Serves a peer at the same route as the service, with no validation, logging or storage.
import { fastify } from 'fastify';

/** Set only by the benchmark of prompt caching. The others do not load a peer's package for Anthropic. */
export const ANTHROPIC_URL = process.env.ANTHROPIC_BASE_URL;
export const MODEL = ANTHROPIC_URL ? 'claude-haiku-4-5' : 'gpt-4o-mini';
export const SYSTEM_PROMPT = 'You are a helpful assistant.';
export const MAX_TURNS = 10;
/**
 * The MCP server's `command` and `args`. Each peer connects once, and all its runs share that client. The server exits
 * when its input closes.
 */
export const MCP_SERVER = JSON.parse(process.env.MCP_SERVER);

export async function serve({ answer, stream }) {
  const app = fastify();
  app.post('/agents/bench/run', async ({ body }, reply) =>
    body.stream ? reply.send(stream(body.message)) : { message: await answer(body.message) },
  );
  console.log(`Listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
}
