import { ServiceError } from '../errors.js';
import type { Endpoint } from './providers/endpoint.js';
import { ProviderFailure } from './providers/failure.js';
import { geminiEmbeddings } from './providers/gemini.js';
import { ollamaEmbeddings } from './providers/ollama.js';
import type { RetryPolicy } from './retry-policy.js';

/** Gemini accepts 100 texts in a request. OpenAI accepts 8,192 tokens in a text and 300,000 in a request. */
const BATCH_TEXTS = 100;
/** These limits are in bytes, because a token is at least one byte. */
const BATCH_BYTES = 280_000;
const TEXT_BYTES = 8000;

/** Returns one vector for each text, in order. Only the start of a long text is embedded. */
export async function embed(
  endpoint: Endpoint,
  policy: RetryPolicy,
  texts: readonly string[],
  signal: AbortSignal,
): Promise<number[][]> {
  const request = await embeddingApi(endpoint);
  const all: number[][] = [];
  for (const batch of batches(texts)) {
    const vectors = await policy.call(endpoint, signal, async (attemptSignal) => {
      const found = await request(endpoint, batch, attemptSignal);
      if (Array.isArray(found) && found.length === batch.length && found.every(isVector)) {
        const size = (all[0] ?? found[0])?.length;
        if (found.every((vector) => vector.length === size)) return found;
      }
      throw new ProviderFailure('unusable', `the reply did not hold ${batch.length} vectors of one size`);
    });
    all.push(...vectors);
  }
  return all;
}

export function cannotEmbed(id: string): ServiceError {
  const message = `'${id}' has no embeddings. Use an openai:, gemini: or ollama: embedding model.`;
  return new ServiceError('ai_config_error', message);
}

async function embeddingApi({ id, provider }: Endpoint): Promise<typeof geminiEmbeddings> {
  if (provider === 'openai') return (await import('./providers/openai-client.js')).openAIEmbeddings;
  if (provider === 'gemini') return geminiEmbeddings;
  if (provider === 'ollama') return ollamaEmbeddings;
  throw cannotEmbed(id);
}

function* batches(texts: readonly string[]): Generator<string[]> {
  const encoder = new TextEncoder();
  const buffer = new Uint8Array(TEXT_BYTES);
  let batch: string[] = [];
  let bytes = 0;
  for (const text of texts) {
    const { read, written } = encoder.encodeInto(text, buffer);
    if (batch.length === BATCH_TEXTS || bytes + written > BATCH_BYTES) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    // Providers refuse an empty text.
    batch.push(text.slice(0, read) || ' ');
    bytes += written;
  }
  if (batch.length > 0) yield batch;
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}
