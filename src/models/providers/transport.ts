import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../errors.js';
import { dispatcherFor, requestTarget } from '../../lib/http-client.js';
import { stringifyJson, unmarkNumbers } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { parseJson } from '../json-answer.js';
import { httpFailure, ProviderFailure, reportedFailure } from './failure.js';

interface ProviderRequest {
  url: URL;
  headers: Record<string, string>;
  body: object | string;
  /** `model_options.extra_body`, to be merged into `body`. */
  extraBody?: JsonObject;
  /** The serialised `tools`, to be added to `body`. They are most of a request, so they are serialised only once. */
  toolsJson?: string;
  signal: AbortSignal;
  /** The signal of the whole model call, if `signal` is only this request's. */
  callSignal?: AbortSignal;
}

/** Consumes a response body. If it throws, the request ends with that error. */
interface BodyReader {
  add(chunk: Buffer): void;
  end(): void;
}

const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;
/** Where providers put a call's arguments when they send them as an object. */
const ARGUMENT_KEYS = new Set(['input', 'args', 'arguments']);
const UTF8 = new TextDecoder();

/** When each model call, known by its signal, last received an event. This tells a long reply from a hung one. */
export const lastEventTimes = new WeakMap<AbortSignal, number>();

/** Posts JSON, and passes the whole reply, or each event of a stream, to `onEvent`. OpenAI's `[DONE]` is a string. */
export function postJson(request: ProviderRequest, onEvent: (event: unknown) => void): Promise<void> {
  function onData(data: string): void {
    if (data.trim() === '[DONE]') return onEvent('[DONE]');
    const event = parseJson(data, (key) => ARGUMENT_KEYS.has(key));
    if (!isJsonObject(event)) throw new ProviderFailure('unusable', `not a JSON object: ${data}`);
    if (isError(event)) {
      // What was generated before the error is still billed.
      if (event.usage) onEvent({ usage: event.usage });
      throw reportedFailure(event);
    }
    if (event.type !== 'ping') lastEventTimes.set(request.callSignal ?? request.signal, Date.now());
    onEvent(event);
  }
  // The reply's type decides how it is read, whatever the request asked for, because some servers cannot stream.
  return post(request, (contentType) => {
    const isEvents = contentType.includes('event-stream');
    if (!isEvents && !contentType.includes('ndjson')) return wholeBodyReader(onData);
    const feed = inWholeLines(isEvents ? eventFeed(onData) : lineFeed(onData));
    const decoder = new StringDecoder();
    // The final line breaks complete a last event that came without its own.
    return { add: (chunk) => feed(decoder.write(chunk)), end: () => feed('\n\n') };
  });
}

/**
 * Posts JSON without the streams that make `fetch` costly, and follows no redirect. `readerFor` is called only for a
 * successful status. Throws `ProviderFailure`, or the signal's reason.
 */
async function post(request: ProviderRequest, readerFor: (contentType: string) => BodyReader): Promise<void> {
  const { url, headers, signal } = request;
  // The client would keep a string in memory beside its bytes until the reply ends.
  const json = Buffer.from(withoutLoneSurrogates(bodyText(request)));
  let controller: Dispatcher.DispatchController | undefined;
  let reader: BodyReader | undefined;
  let bytes = 0;
  let abort = (): void => {};
  try {
    const dispatcher = await dispatcherFor(url);
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      // There is no controller until there is a connection, and a caller that aborts must not wait for one.
      abort = () => (controller ? controller.abort(signal.reason as Error) : reject(signal.reason));
      signal.addEventListener('abort', abort);
      const handler: Dispatcher.DispatchHandler = {
        onRequestStart(started) {
          controller = started;
          if (signal.aborted) abort();
        },
        onResponseStart(_, status, received) {
          const fail = (text: string): never => {
            throw httpFailure(status, received, text);
          };
          reader = status >= 300 ? wholeBodyReader(fail) : readerFor(String(received['content-type']));
        },
        onResponseData(_, chunk) {
          bytes += chunk.length;
          if (bytes > MAX_RESPONSE_BYTES) throw new ProviderFailure('unusable', 'Response content exceeded max size');
          reader?.add(chunk);
        },
        onResponseEnd: () => resolve(),
        onResponseError: (_, error) => reject(error),
      };
      dispatcher.dispatch({ ...requestTarget(url), method: 'POST', headers, body: json }, handler);
    });
    reader?.end();
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ProviderFailure) throw error;
    // Network errors have a code. Any other error comes from reading a reply that has the wrong structure.
    const code = isJsonObject(error) ? error.code : undefined;
    if (typeof code === 'string') throw new ProviderFailure('connection', code);
    throw new ProviderFailure('unusable', messageOf(error));
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

function bodyText({ body, extraBody, toolsJson }: ProviderRequest): string {
  const text = typeof body === 'string' ? unmarkNumbers(body) : stringifyJson(body);
  const whole = toolsJson ? `${text.slice(0, -1)},"tools":${toolsJson}}` : text;
  return extraBody ? stringifyJson(merged(parseJson(whole), extraBody)) : whole;
}

/** Objects are merged and lists are joined, so that `extra` can add one setting or one tool. Other values replace. */
function merged(base: unknown, extra: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(extra)) return [base, extra].flat();
  if (!isJsonObject(base) || !isJsonObject(extra)) return extra;
  const entries = Object.entries(extra).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

function wholeBodyReader(onText: (text: string) => void): BodyReader {
  const chunks: Buffer[] = [];
  return { add: (chunk) => void chunks.push(chunk), end: () => onText(UTF8.decode(Buffer.concat(chunks))) };
}

function eventFeed(onData: (data: string) => void): (text: string) => void {
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === 'error') throw reportedFailure(data);
      if (data) onData(data);
    },
    // llama.cpp reports a failure in a field named `error`, and some gateways as a bare line of JSON.
    onError({ field, value, line }) {
      if (field === 'error') throw reportedFailure(value);
      if (isError(parseJson(line ?? ''))) throw reportedFailure(line);
    },
  });
  return (text) => parser.feed(text);
}

function isError(event: unknown): boolean {
  return isJsonObject(event) && (Boolean(event.error) || event.type === 'error' || event.object === 'error');
}

function lineFeed(onData: (data: string) => void): (text: string) => void {
  return (text) => {
    for (const line of text.split('\n')) if (line.trim() !== '') onData(line);
  };
}

/** The event parser needs this too, because it silently drops a line with an unknown field that arrives in pieces. */
function inWholeLines(feed: (lines: string) => void): (text: string) => void {
  let unfinished = '';
  return (text) => {
    const end = text.lastIndexOf('\n') + 1;
    const lines = end > 0 ? unfinished + text.slice(0, end) : '';
    unfinished = end > 0 ? text.slice(end) : unfinished + text;
    if (lines) feed(lines);
  };
}

/** Truncated text can end in half an emoji, for which providers refuse the request. JSON escapes only such halves. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\uFFFD'));
}
