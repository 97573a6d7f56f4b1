import { setMaxListeners } from 'node:events';
import type { Dispatcher } from 'undici';
import { httpRequest, isConnectError } from '../../lib/http-client.js';
import { MAX_MESSAGE_BYTES, TOO_LARGE, NotSentError } from './errors.js';

const BODILESS = new Set([204, 205, 304]);

/**
 * The subset of `fetch` that the MCP transports use. It sends each request exactly once, follows no redirect, limits
 * the size of a message, and throws `NotSentError` if the request was never sent.
 */
export async function remoteFetch(input: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(input);
  // All of an SSE connection's requests share one signal.
  if (init.signal) setMaxListeners(0, init.signal);
  const { statusCode, headers, body } = await httpRequest(url, {
    method: init.method ?? 'GET',
    headers: { 'user-agent': 'agent-runner', ...Object.fromEntries(new Headers(init.headers)) },
    body: init.body instanceof URLSearchParams ? init.body.toString() : (init.body as string | undefined),
    signal: init.signal,
    useProxy: true,
  }).catch((error: unknown) => {
    if (!isConnectError(error)) throw error;
    const { code = error.message } = error;
    throw new NotSentError(`${url.host} could not be reached (${code}). Check its url, and that it is up.`);
  });
  const head = {
    status: statusCode,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  };
  if (String(headers['content-type']).toLowerCase().startsWith('text/event-stream') && !BODILESS.has(statusCode)) {
    return new Response(eventStream(body), head);
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return new Response(BODILESS.has(statusCode) ? null : Buffer.concat(chunks), head);
}

function eventStream(body: Dispatcher.ResponseData['body']): ReadableStream<Uint8Array> {
  const chunks = (body as AsyncIterable<Buffer, undefined>)[Symbol.asyncIterator]();
  let eventBytes = 0;
  // The reader receives the error. This handler stops it from also being thrown before anyone has started reading.
  body.on('error', () => {});
  return new ReadableStream({
    async pull(controller) {
      const { done, value: chunk } = await chunks.next();
      if (done) return controller.close();
      eventBytes += chunk.length;
      if (eventBytes > MAX_MESSAGE_BYTES) {
        body.destroy();
        throw new Error(TOO_LARGE);
      }
      if (chunk.includes('\n\n') || chunk.includes('\n\r\n')) eventBytes = 0;
      controller.enqueue(chunk);
    },
    cancel: () => void body.destroy(),
  });
}
