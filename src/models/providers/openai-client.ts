// Sends Responses and embeddings requests with @langchain/openai. That package is slow to load, so import this lazily.
import { type ClientOptions, OpenAIEmbeddings } from '@langchain/openai';
import { messageOf } from '../../errors.js';
import { markNumbers } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { LONGEST_TIMER_MS } from '../../lib/timers.js';
import { type Endpoint, urlOf } from './endpoint.js';
import { ProviderFailure } from './failure.js';
import { postJson } from './transport.js';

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
  { path, stream, extraBody, signal }: { path: string; stream: boolean; extraBody?: JsonObject; signal: AbortSignal },
  send: (settings: typeof SETTINGS & { model: string; configuration: ClientOptions }) => Promise<T>,
): Promise<T> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  // The client rewraps or swallows the errors of `fetch`, so the original is kept here.
  let failure: unknown;

  // The transport parses the reply, because the client's parser fails on keep-alive events that have no data. The client
  // then gets the events in the form that it asked for, whichever form the server chose.
  const fetch: ClientOptions['fetch'] = (_, init) =>
    new Promise((resolve, reject) => {
      const target = {
        url: urlOf(endpoint, path),
        headers: endpoint.headers,
        signal: request.signal,
        callSignal: signal,
      };
      let events: ReadableStreamDefaultController<Uint8Array> | undefined;
      let last: JsonObject = {};
      if (stream) {
        const body = new ReadableStream<Uint8Array>({
          start: (controller) => void (events = controller),
          cancel: () => void (events = undefined),
        });
        resolve(new Response(body));
      }
      postJson({ ...target, body: init?.body as string, extraBody }, (event) => {
        if (!isJsonObject(event)) return;
        last = markNumbers(event);
        events?.enqueue(Buffer.from(`data: ${JSON.stringify(last)}\n\n`));
      })
        // The last event of a stream holds the whole response.
        .then(() => stream || resolve(Response.json(last.response ?? last)))
        .catch((error: unknown) => reject((failure = error)))
        .finally(() => events?.close());
    });

  signal.throwIfAborted();
  signal.addEventListener('abort', abort);
  try {
    const settings = { ...SETTINGS, model: endpoint.name, configuration: { ...CLIENT_OPTIONS, fetch } };
    const result = await withoutCustomHeaders(() => send(settings));
    if (failure) throw failure;
    return result;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ProviderFailure) throw error;
    throw failure ?? new ProviderFailure('unusable', messageOf(error));
  } finally {
    signal.removeEventListener('abort', abort);
    // This closes the connection if `send` stopped reading before the reply ended.
    abort();
  }
}

/**
 * The client's constructor throws on a malformed OPENAI_CUSTOM_HEADERS, and has no option to ignore that variable. It runs
 * before the first `await` of a request, so the variable is hidden only while no other code can run.
 */
function withoutCustomHeaders<T>(start: () => T): T {
  // oxlint-disable-next-line node/no-process-env -- this hides a variable from the client, and reads no setting
  const env = process.env;
  const value = env.OPENAI_CUSTOM_HEADERS;
  if (value === undefined) return start();
  delete env.OPENAI_CUSTOM_HEADERS;
  try {
    return start();
  } finally {
    env.OPENAI_CUSTOM_HEADERS = value;
  }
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
