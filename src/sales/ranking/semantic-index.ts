import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ServiceError } from '../../errors.js';
import { head } from '../../lib/text.js';
import { unlessAborted } from '../../lib/timers.js';
import { inSlices } from '../../search/slices.js';
import { closeness, digestOf, quantize, readVectors, writeVectors } from '../../search/vectors.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Product } from '../product.js';

export interface Embedder {
  id: string;
  embed(texts: readonly string[], signal: AbortSignal): Promise<ArrayLike<number>[]>;
}

interface Options {
  products: readonly Product[];
  embedder: Embedder;
  /** The file that caches vectors across restarts and catalogue versions. */
  path: string;
  /** Stops the embedding of the catalogue. A single request's signal does not. */
  closed: AbortSignal;
  log: Logger;
}

const BATCH = 64;
/** Short enough for every provider's embedding model. */
const MAX_TEXT_CHARS = 2000;

/** A catalogue's embeddings. They may cost money, so they are computed at the first query, and only for new texts. */
export class SemanticIndex {
  private vectors?: Promise<Int8Array[]>;

  constructor(private readonly options: Options) {}

  /** Returns each product's similarity to the text, from 0 to 1. */
  async similarity(text: string, signal: AbortSignal): Promise<Float32Array> {
    const [query] = await unlessAborted(this.embed([text], signal), signal);
    this.vectors ??= this.load(query!.length).catch((error: unknown) => {
      this.vectors = undefined;
      if (!this.options.closed.aborted) throw error;
      const message = 'The catalogue changed, or the service stopped, while it was being embedded. Try again.';
      throw new ServiceError('overloaded', message, { retryAfterSeconds: 1 });
    });
    const vectors = await unlessAborted(this.vectors, signal);
    if (vectors[0]?.length !== query!.length) {
      this.vectors = undefined;
      throw this.unusable();
    }
    return closeness(query!, vectors);
  }

  /** Resolves when no embedding is in progress and the vectors computed so far are on disk. */
  async settled(): Promise<void> {
    await this.vectors?.catch(() => undefined);
  }

  private async load(dimensions: number): Promise<Int8Array[]> {
    const { products, path, closed, log } = this.options;
    const cached = await readVectors(path);
    const vectors = new Map<string, Int8Array>();
    const missing = new Map<string, Product>();
    const digests: string[] = [];
    await inSlices(products.length, (at) => {
      const digest = (digests[at] = digestOf(textOf(products[at]!)));
      const vector = cached.get(digest);
      if (vector?.length === dimensions) vectors.set(digest, vector);
      else missing.set(digest, products[at]!);
    });

    const pending = [...missing];
    const reused = vectors.size;
    try {
      for (let start = 0; start < pending.length; start += BATCH) {
        const batch = pending.slice(start, start + BATCH);
        const made = await this.embed(
          batch.map(([, product]) => textOf(product)),
          closed,
        );
        if (made.some((vector) => vector.length !== dimensions)) throw this.unusable();
        batch.forEach(([digest], at) => vectors.set(digest, made[at]!));
      }
    } finally {
      // This also runs after a failure, so that the next attempt pays only for the remaining products.
      if (vectors.size > reused) {
        await writeVectors(path, vectors).catch((err: unknown) => log.warn({ err }, 'Could not cache embeddings'));
      }
    }
    return digests.map((digest) => vectors.get(digest)!);
  }

  private async embed(texts: readonly string[], signal: AbortSignal): Promise<Int8Array[]> {
    const cut = texts.map((text) => head(text, MAX_TEXT_CHARS));
    const vectors = await this.options.embedder.embed(cut, signal);
    if (vectors.length !== texts.length || vectors.some(({ length }) => length === 0)) throw this.unusable();
    return vectors.map(quantize);
  }

  private unusable(): ServiceError {
    const message = `Embedding model '${this.options.embedder.id}' did not give one vector of the same size for each text. Check that it is an embedding model.`;
    return new ServiceError('ai_request_error', message);
  }
}

function textOf({ name, description, extra = {} }: Product): string {
  return [name, description, ...Object.values(extra)].filter(Boolean).join('. ');
}

const PACKAGE = '@huggingface/transformers';

// Types for the parts of the optional package that are used, since its own are missing unless it is installed.
type Extractor = (text: string, options: { pooling: 'mean' }) => Promise<{ data: Float32Array }>;
interface Transformers {
  pipeline(
    task: 'feature-extraction',
    model: string,
    options: { cache_dir: string; dtype: 'fp32' },
  ): Promise<Extractor>;
}

/** Runs an ONNX model in this process. Throws `ai_config_error` at once when the optional package is missing. */
export function localEmbedder(model: string, cacheDir: string): Embedder {
  const require = createRequire(import.meta.url);
  const entry = findPackage(require, model);
  let loading: Promise<Extractor> | undefined;

  async function load(): Promise<Extractor> {
    try {
      // From version 4.3.2 the package turns off ONNX Runtime's telemetry before loading it.
      const transformers = require(entry) as Transformers;
      return await transformers.pipeline('feature-extraction', model, { cache_dir: cacheDir, dtype: 'fp32' });
    } catch (cause) {
      loading = undefined;
      const message = `The local embedding model could not be loaded. Check that embedding_model names a Hugging Face model with ONNX weights, and that huggingface.co can be reached. The service log has the detail.`;
      throw new ServiceError('ai_config_error', message, { cause });
    }
  }

  return {
    id: `local:${model}`,
    async embed(texts, signal) {
      const extract = await (loading ??= load());
      const vectors: Float32Array[] = [];
      // Texts are embedded one at a time, because inference blocks the event loop.
      for (const text of texts) {
        await nextTurn();
        signal.throwIfAborted();
        vectors.push((await extract(text, { pooling: 'mean' })).data);
      }
      return vectors;
    },
  };
}

/** Looks beside this package, and then in the working directory, where users of a global install put it. */
function findPackage(require: NodeJS.Require, model: string): string {
  for (const from of [require, createRequire(join(process.cwd(), 'package.json'))]) {
    try {
      return from.resolve(PACKAGE);
    } catch {
      continue;
    }
  }
  throw new ServiceError(
    'ai_config_error',
    `Embedding model 'local:${model}' needs the package ${PACKAGE}. Run "ONNXRUNTIME_NODE_INSTALL=skip npm install ${PACKAGE}", then restart.`,
  );
}
