import { ServiceError } from '../errors.js';
import type { JsonObject } from '../schemas/json.js';
import { ProviderFailure } from './failure.js';
import type { Guard } from './guard.js';
import { type Endpoint, geminiModel, urlOf } from './providers.js';
import type { Transport } from './transport.js';

interface Reply {
  data?: { index?: number; embedding?: unknown }[];
  embeddings?: unknown[];
}

interface EmbeddingApi {
  path(endpoint: Endpoint): string;
  body(endpoint: Endpoint, texts: string[]): JsonObject;
  vectors(reply: Reply): unknown[] | undefined;
}

/** Gemini takes 100 texts in a request, and OpenAI 8,192 tokens in a text and 300,000 in a request. */
const BATCH_TEXTS = 100;
const BATCH_BYTES = 280_000;
/** A token is at least one byte. */
const TEXT_BYTES = 8000;

const APIS: Partial<Record<Endpoint['provider'], EmbeddingApi>> = {
  openai: {
    path: () => '/embeddings',
    body: ({ name }, input) => ({ model: name, input, encoding_format: 'float' }),
    vectors: ({ data }) => data?.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map((item) => item.embedding),
  },
  gemini: {
    path: (endpoint) => `/v1beta/${geminiModel(endpoint)}:batchEmbedContents`,
    body: (endpoint, texts) => ({
      requests: texts.map((text) => ({ model: geminiModel(endpoint), content: { parts: [{ text }] } })),
    }),
    vectors: ({ embeddings }) => embeddings?.map((item) => (item as { values?: unknown }).values),
  },
  ollama: {
    path: () => '/api/embed',
    body: ({ name }, input) => ({ model: name, input }),
    vectors: ({ embeddings }) => embeddings,
  },
};

/** One vector for each text, in order. A long text is embedded by its start. */
export async function embed(
  { endpoint, guard, transport }: { endpoint: Endpoint; guard: Guard; transport: Transport },
  texts: readonly string[],
  outer: AbortSignal,
): Promise<number[][]> {
  const api = APIS[endpoint.provider];
  if (!api) throw cannotEmbed(endpoint.id);
  const url = urlOf(endpoint, api.path(endpoint));
  const all: number[][] = [];
  for (const batch of batches(texts)) {
    const body = JSON.stringify(api.body(endpoint, batch));
    const vectors = await guard.call(endpoint, outer, async (signal) => {
      let found: unknown[] = [];
      const onEvent = (reply: unknown): void => void (found = api.vectors(reply as Reply) ?? []);
      await transport.post({ url, headers: endpoint.headers, body, signal, onEvent });
      const usable = found.filter(isVector);
      const size = (all[0] ?? usable[0])?.length;
      if (found.length === batch.length && usable.length === found.length && usable.every((v) => v.length === size)) {
        return usable;
      }
      throw new ProviderFailure('unusable', `the reply did not hold ${batch.length} vectors of one size`);
    });
    all.push(...vectors);
  }
  return all;
}

export function cannotEmbed(id: string): ServiceError {
  return new ServiceError(
    'ai_config_error',
    `'${id}' gives no embeddings. Use an openai:, gemini: or ollama: embedding model.`,
  );
}

function* batches(texts: readonly string[]): Generator<string[]> {
  const encoder = new TextEncoder();
  const room = new Uint8Array(TEXT_BYTES);
  let batch: string[] = [];
  let bytes = 0;
  for (const text of texts) {
    const { read, written } = encoder.encodeInto(text, room);
    if (batch.length === BATCH_TEXTS || bytes + written > BATCH_BYTES) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    // An empty text is refused.
    batch.push(text.slice(0, read) || ' ');
    bytes += written;
  }
  if (batch.length > 0) yield batch;
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}
