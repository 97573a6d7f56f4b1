import { httpRequest } from '../../lib/http-client.js';
import { AgentFailure, invalidResponse } from './agent-failure.js';

const REPLY_MB = 8;

interface HttpRequest {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  bypassProxy?: boolean;
}

interface HttpReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Throws `AgentFailure` when the reply is too large or breaks off. */
  body: AsyncIterable<Buffer>;
}

/** Sends one request to a sales agent. Throws `AgentFailure`. */
export async function sendToAgent(url: string, request: HttpRequest): Promise<HttpReply> {
  try {
    const { statusCode, headers, body } = await httpRequest(new URL(url), request);
    return { status: statusCode, headers, body: bounded(body) };
  } catch (error) {
    throw unreachable(error);
  }
}

async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > REPLY_MB * 2 ** 20) throw invalidResponse(`it is larger than ${REPLY_MB} MB`);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof AgentFailure ? error : unreachable(error);
  }
}

/** Reports only the error's code, because its text may hold an internal address. */
function unreachable(error: unknown): AgentFailure {
  const { code } = error as { code?: unknown };
  const detail = typeof code === 'string' ? ` (${code})` : '';
  return new AgentFailure('http', `The connection to the agent failed${detail}. Check that it is running at its URL.`);
}
