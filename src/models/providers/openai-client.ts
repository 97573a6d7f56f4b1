// Sends Responses and embeddings requests with @langchain/openai. That package is slow to load, so import this lazily.
import { type ClientOptions, OpenAIEmbeddings } from '@langchain/openai';
import { messageOf } from '../../errors.js';
import { isJsonObject } from '../../schemas/json.js';
import { LONGEST_TIMER_MS } from '../../lib/timers.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure, reportedFailure } from './failure.js';
import { parseEvent, post, wholeBodyReader } from './transport.js';

/** The retry policy owns retries and time limits. The explicit values keep the package from reading the environment. */
const SETTINGS = { apiKey: 'placeholder', maxRetries: 0, timeout: LONGEST_TIMER_MS };
const CLIENT_OPTIONS: ClientOptions = { baseURL: 'http://placeholder.invalid', organization: '', logLevel: 'off' };

/**
 * Runs `send` with the constructor settings for one request. The client's `fetch` is our transport, with the endpoint's
 * own URL and headers, so that proxies, limits and failures are the same as for every other provider, and no OPENAI_*
 * variable can add a header. Throws `ProviderFailure`, or the signal's reason.
 */
export async function withOpenAIClient<T>(
  endpoint: Endpoint,
  { path, stream, signal }: { path: string; stream: boolean; signal: AbortSignal },
  send: (settings: typeof SETTINGS & { model: string; configuration: ClientOptions }) => Promise<T>,
): Promise<T> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  // The client rewraps or swallows the errors of `fetch`, so the original is kept here.
  let failure: unknown;

  const fetch: ClientOptions['fetch'] = (_, init) =>
    new Promise((resolve, reject) => {
      const target = { url: urlOf(endpoint, path), headers: endpoint.headers, signal: request.signal };
      let events: ReadableStreamDefaultController<Uint8Array> | undefined;
      post({ ...target, body: init?.body as string }, (contentType) => {
        if (!contentType.includes('event-stream')) return wholeBodyReader((text) => resolve(responseOf(text, stream)));
        const body = new ReadableStream<Uint8Array>({
          start: (controller) => void (events = controller),
          cancel: () => void (events = undefined),
        });
        resolve(new Response(body));
        // The final line breaks complete a last event that came without its own.
        return { add: (chunk) => events?.enqueue(chunk), end: () => events?.enqueue(Buffer.from('\n\n')) };
      })
        .catch((error: unknown) => reject((failure = error)))
        .finally(() => events?.close());
    });

  signal.throwIfAborted();
  signal.addEventListener('abort', abort);
  try {
    const result = await send({ ...SETTINGS, model: endpoint.name, configuration: { ...CLIENT_OPTIONS, fetch } });
    if (failure) throw failure;
    return result;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ProviderFailure) throw error;
    // The client throws an error event of a stream as an exception, with the event in its `error` field.
    if (isJsonObject(error) && error.error) throw reportedFailure({ error: error.error });
    throw failure ?? new ProviderFailure('unusable', messageOf(error));
  } finally {
    signal.removeEventListener('abort', abort);
    // This closes the connection if `send` stopped reading before the reply ended.
    abort();
  }
}

/** The client expects the form that it asked for, so a whole reply to a streaming request becomes one event. */
function responseOf(text: string, stream: boolean): Response {
  const reply = parseEvent(text);
  if (stream) return new Response(`data: ${JSON.stringify(reply)}\n\n`);
  return new Response(text, { headers: { 'content-type': 'application/json' } });
}

/** `embedDocuments` ignores each vector's `index`, and by default replaces line breaks, which changes the vectors. */
class IndexedEmbeddings extends OpenAIEmbeddings {
  async embedInOrder(input: string[]): Promise<unknown[]> {
    const { data } = await this.embeddingWithRetry({ model: this.model, input, encoding_format: 'float' });
    return data.toSorted((a, b) => a.index - b.index).map((item) => item.embedding);
  }
}

export function openAIEmbeddings(endpoint: Endpoint, texts: string[], signal: AbortSignal): Promise<unknown[]> {
  return withOpenAIClient(endpoint, { path: '/embeddings', stream: false, signal }, (settings) =>
    new IndexedEmbeddings(settings).embedInOrder(texts),
  );
}
