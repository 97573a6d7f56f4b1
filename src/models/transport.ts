import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { messageOf } from '../errors.js';
import { isJsonObject } from '../schemas/json.js';
import { httpFailure, ProviderFailure, reportedFailure } from './failure.js';
import { parseJson } from './json-answer.js';

interface Exchange {
  url: URL;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
  /** Called with the whole reply, or with each event of a stream, parsed. OpenAI's `[DONE]` comes as that string. */
  onEvent: (event: unknown) => void;
}

// The caller's signal limits the time, since a model may be silent for minutes while it thinks.
const AGENT_OPTIONS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: 64 * 1024 * 1024 };
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])$/;

/** Posts JSON over kept-alive connections, without the web streams that make `fetch` costly. Follows no redirect. */
export class Transport {
  readonly #direct = new Agent(AGENT_OPTIONS);
  #proxied?: Dispatcher;

  /** Throws `ProviderFailure`, or the signal's reason. */
  async post({ url, headers, body, signal, onEvent }: Exchange): Promise<void> {
    try {
      const response = await this.#dispatcher(url).request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'POST',
        headers,
        body: withoutLoneSurrogates(body),
        signal,
      });
      if (response.statusCode >= 300)
        throw httpFailure(response.statusCode, response.headers, await response.body.text());
      await read(response, (data) => onEvent(eventOf(data)));
    } catch (error) {
      signal.throwIfAborted();
      throw asFailure(error);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#direct.destroy(), this.#proxied?.destroy()]);
  }

  /** `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` hold, but no proxy can reach this machine's loopback. */
  #dispatcher({ hostname }: URL): Dispatcher {
    if (LOOPBACK.test(hostname)) return this.#direct;
    // Most proxies allow a tunnel only to port 443, so plain HTTP is forwarded instead.
    return (this.#proxied ??= new EnvHttpProxyAgent({ ...AGENT_OPTIONS, proxyTunnel: false }));
  }
}

/** Goes by the reply's type, not by what was asked for: some servers cannot stream. */
async function read({ headers, body }: Dispatcher.ResponseData, onData: (data: string) => void): Promise<void> {
  const type = String(headers['content-type']);
  const isEvents = type.includes('event-stream');
  if (!isEvents && !type.includes('ndjson')) return onData(await body.text());

  const feed = isEvents ? eventFeed(onData) : lineFeed(onData);
  const decoder = new StringDecoder();
  for await (const chunk of body as AsyncIterable<Buffer>) feed(decoder.write(chunk));
  // Ends a last event that came without its line breaks.
  feed('\n\n');
}

function eventFeed(onData: (data: string) => void): (text: string) => void {
  const parser = createParser({ onEvent: ({ data }) => data && onData(data) });
  return (text) => parser.feed(text);
}

function lineFeed(onData: (data: string) => void): (text: string) => void {
  let unfinished = '';
  return (text) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line.trim() !== '') onData(line);
  };
}

function eventOf(data: string): unknown {
  if (data === '[DONE]') return data;
  const event = parseJson(data);
  if (!isJsonObject(event)) throw new ProviderFailure('unusable', `not a JSON object: ${data}`);
  if (event.error) throw reportedFailure(event);
  return event;
}

/** Errors of the network have a code. Any other comes from reading a reply that has the wrong structure. */
function asFailure(error: unknown): ProviderFailure {
  if (error instanceof ProviderFailure) return error;
  const code = isJsonObject(error) ? error.code : undefined;
  if (typeof code !== 'string' || code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') {
    return new ProviderFailure('unusable', messageOf(error));
  }
  return new ProviderFailure('connection', code);
}

/** Half an emoji, as a cut text may end in, makes providers refuse the whole request. Only such halves are escaped. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\uFFFD'));
}
