import type { Agent } from 'undici';
import { AgentFailure, invalidResponse } from './agent-failure.js';

const REPLY_MB = 8;

export interface HttpRequest {
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Throws `AgentFailure` when the reply is too large or breaks off. */
  body: AsyncIterable<Buffer>;
}

/** Follows no redirect and unpacks no compression. Unlike `fetch`, it has no time-outs of its own and blocks no port. */
export class HttpClient {
  #pool: Promise<Agent> | undefined;

  async send(url: string, request: HttpRequest): Promise<HttpReply> {
    this.#pool ??= import('undici').then(({ Agent }) => new Agent({ headersTimeout: 0, bodyTimeout: 0 }));
    const pool = await this.#pool;
    try {
      const { origin, pathname, search } = new URL(url);
      const { statusCode, headers, body } = await pool.request({ ...request, origin, path: pathname + search });
      return { status: statusCode, headers, body: bounded(body) };
    } catch (error) {
      throw unreachable(error);
    }
  }

  async close(): Promise<void> {
    await (await this.#pool)?.destroy();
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

/** Gives only the error's code: its text may hold an internal address. */
function unreachable(error: unknown): AgentFailure {
  const { code } = error as { code?: unknown };
  const detail = typeof code === 'string' ? ` (${code})` : '';
  return new AgentFailure('http', `The connection to the agent failed${detail}. Check that it is running at its URL.`);
}
