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

interface Reader {
  add(chunk: Buffer): void;
  end(): void;
}

// The caller's signal limits the time, since a model may be silent for minutes while it thinks.
const AGENT_OPTIONS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: 64 * 1024 * 1024 };
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])$/;
const UTF8 = new TextDecoder();

/** Posts JSON over kept-alive connections, without the streams that make `fetch` costly. Follows no redirect. */
export class Transport {
  readonly #direct = new Agent(AGENT_OPTIONS);
  #proxied?: Dispatcher;

  /** Throws `ProviderFailure`, or the signal's reason. */
  async post({ url, headers, body, signal, onEvent }: Exchange): Promise<void> {
    const request: Dispatcher.DispatchOptions = {
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers,
      body: withoutLoneSurrogates(body),
    };
    try {
      await dispatch(this.#dispatcher(url), request, signal, (data) => onEvent(eventOf(data)));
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

/** What a reader throws ends the request, and comes back as its error. */
function dispatch(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  signal: AbortSignal,
  onData: (data: string) => void,
): Promise<void> {
  signal.throwIfAborted();
  let controller: Dispatcher.DispatchController | undefined;
  let reader: Reader | undefined;
  let abort: () => void;
  return new Promise<void>((resolve, reject) => {
    // There is no controller until there is a connection, and the caller does not wait for that.
    abort = () => (controller ? controller.abort(signal.reason as Error) : reject(signal.reason));
    signal.addEventListener('abort', abort);
    dispatcher.dispatch(request, {
      onRequestStart(started) {
        controller = started;
        if (signal.aborted) abort();
      },
      onResponseStart(_, status, headers) {
        reader = readerFor(status, headers, onData);
      },
      onResponseData: (_, chunk) => reader?.add(chunk),
      onResponseEnd: () => resolve(),
      onResponseError: (_, error) => reject(error),
    });
  })
    .then(() => reader?.end())
    .finally(() => signal.removeEventListener('abort', abort));
}

/** Goes by the reply's type, not by what was asked for: some servers cannot stream. */
function readerFor(
  status: number,
  headers: Dispatcher.ResponseData['headers'],
  onData: (data: string) => void,
): Reader {
  if (status >= 300) {
    return wholeReader((text) => {
      throw httpFailure(status, headers, text);
    });
  }
  const type = String(headers['content-type']);
  const isEvents = type.includes('event-stream');
  if (!isEvents && !type.includes('ndjson')) return wholeReader(onData);

  const feed = isEvents ? eventFeed(onData) : lineFeed(onData);
  const decoder = new StringDecoder();
  // The end completes a last event that came without its line breaks.
  return { add: (chunk) => feed(decoder.write(chunk)), end: () => feed('\n\n') };
}

function wholeReader(onText: (text: string) => void): Reader {
  const chunks: Buffer[] = [];
  return { add: (chunk) => void chunks.push(chunk), end: () => onText(UTF8.decode(Buffer.concat(chunks))) };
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
