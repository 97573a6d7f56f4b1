import { setMaxListeners } from 'node:events';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import type { CookieJar } from 'tough-cookie';
import { httpRequest, isConnectError } from '../../lib/http-client.js';
import { unmarkNumbers } from '../../lib/json.js';
import { MAX_MESSAGE_BYTES, TOO_LARGE, NotSentError } from './errors.js';
import { forSdk } from './messages.js';
import { Pacer } from './pacer.js';

const BODILESS = new Set([204, 205, 304]);
/** A server sets the pause before its stream is reopened. Zero would make that a busy loop. */
const SHORTEST_RETRY_MS = 100;
/** The limits that RFC 6265 asks a browser to support for one site. */
const MAX_COOKIES = 50;
const MAX_COOKIE_CHARS = 4096;

/** The cookies of one connection, such as the one with which a load balancer keeps a session on one server. */
export class Cookies {
  #jar?: CookieJar;

  /** Returns the `Cookie` header for a request. A cookie that the server has set replaces a configured one. */
  header(url: URL, configured = ''): string {
    const stored = this.#jar?.getCookiesSync(url.href) ?? [];
    const own = configured.split(/; */).filter((pair) => pair && !stored.some(({ key }) => pair.startsWith(`${key}=`)));
    return [...own, ...stored.map((cookie) => cookie.cookieString())].join('; ');
  }

  async store(url: URL, lines: readonly string[]): Promise<void> {
    const { CookieJar } = await import('tough-cookie');
    const jar = (this.#jar ??= new CookieJar());
    for (const line of lines)
      if (line.length <= MAX_COOKIE_CHARS) jar.setCookieSync(line, url.href, { ignoreError: true });
    const oldestFirst = await jar.store.getAllCookies();
    for (const { domain, path, key } of oldestFirst.slice(0, -MAX_COOKIES))
      await jar.store.removeCookie(domain, path, key);
  }
}

/**
 * The subset of `fetch` that the MCP transports use. It sends each request exactly once, follows no redirect, limits
 * the size of a message, keeps numbers exact, and throws `NotSentError` if the request was never sent. `onData` sees
 * each event of a stream before the SDK does.
 */
export async function remoteFetch(
  input: string | URL,
  init: RequestInit = {},
  cookies?: Cookies,
  onData?: (data: string) => void,
): Promise<Response> {
  const url = new URL(input);
  // All of an SSE connection's requests share one signal.
  if (init.signal) setMaxListeners(0, init.signal);
  const sent: Record<string, string> = {
    'user-agent': 'agent-runner',
    ...Object.fromEntries(new Headers(init.headers)),
  };
  const cookie = cookies?.header(url, sent.cookie);
  if (cookie) sent.cookie = cookie;
  const response = await httpRequest(url, {
    method: init.method ?? 'GET',
    headers: sent,
    body: typeof init.body === 'string' ? unmarkNumbers(init.body) : (init.body as URLSearchParams | null)?.toString(),
    signal: init.signal,
    useProxy: true,
  }).catch((error: unknown) => {
    if (!isConnectError(error)) throw error;
    const { code = error.message } = error;
    throw new NotSentError(`${url.host} could not be reached (${code}). Check its url, and that it is up.`);
  });
  const { statusCode: status, headers } = response;
  // The reader receives the error. This handler stops it from also being thrown before anyone has started reading.
  response.body.on('error', () => {});
  if (headers['set-cookie']) await cookies?.store(url, [headers['set-cookie']].flat());

  const body = decoded(response.body, String(headers['content-encoding']).toLowerCase());
  const head = {
    status,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  };
  const type = String(headers['content-type']).toLowerCase();
  if (type.startsWith('text/event-stream') && !BODILESS.has(status))
    return new Response(eventStream(body, onData), head);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return new Response(BODILESS.has(status) ? null : forSdk(new TextDecoder().decode(Buffer.concat(chunks))), head);
}

/** A request without `Accept-Encoding` allows any encoding, and some gateways take it at its word. */
function decoded(body: Readable, encoding: string): Readable {
  if (!/^(?:(?:x-)?gzip|deflate|br)$/.test(encoding)) return body;
  return pipeline(body, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {});
}

/** Parses each event and writes it out again, so that the SDK gets only whole messages that have passed `forSdk`. */
function eventStream(body: Readable, onData?: (data: string) => void): ReadableStream<Uint8Array> {
  const chunks = (body as AsyncIterable<Buffer, undefined>)[Symbol.asyncIterator]();
  const decoder = new TextDecoder();
  const pacer = new Pacer();
  let ready = '';
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw new Error(TOO_LARGE);
    },
    onRetry: (ms) => void (ready += `retry: ${Math.max(ms, SHORTEST_RETRY_MS)}\n`),
    onEvent({ id, event = 'message', data }) {
      pacer.count();
      onData?.(data);
      const lines = forSdk(data).replaceAll('\n', '\ndata: ');
      ready += `${id === undefined ? '' : `id: ${id}\n`}event: ${event}\ndata: ${lines}\n\n`;
    },
  });
  return new ReadableStream({
    async pull(controller) {
      try {
        for (ready = ''; ready === '';) {
          await pacer.pause();
          const { done, value: chunk } = await chunks.next();
          if (done) return controller.close();
          parser.feed(decoder.decode(chunk, { stream: true }));
          pacer.count(chunk.length);
        }
        controller.enqueue(Buffer.from(ready));
      } catch (error) {
        body.destroy();
        throw error;
      }
    },
    cancel: () => void body.destroy(),
  });
}
