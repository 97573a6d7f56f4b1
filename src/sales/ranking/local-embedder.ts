import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ServiceError } from '../../errors.js';
import type { Embedder } from './semantic-index.js';

const PACKAGE = '@huggingface/transformers';

// The little that is used of the package, whose own types are absent wherever it is not installed.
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
      // One text at a time, because inference holds the event loop while it runs.
      for (const text of texts) {
        await nextTurn();
        signal.throwIfAborted();
        vectors.push((await extract(text, { pooling: 'mean' })).data);
      }
      return vectors;
    },
  };
}

/** Beside this package, or else in the working directory, which is where the user of a global install has it. */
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
