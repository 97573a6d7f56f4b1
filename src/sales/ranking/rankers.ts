import { join } from 'node:path';
import type { Config } from '../../config/config.js';
import type { TenantDefinition } from '../../config/files/tenants.js';
import { messageOf } from '../../errors.js';
import type { Models } from '../../models/models.js';
import type { ModelTarget } from '../../models/chat-model.js';
import { digestOf } from '../../search/vectors.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Product } from '../product.js';
import { ModelCallLimiter } from './model-ranker.js';
import { indexProducts } from './product-index.js';
import { type Embedder, localEmbedder, SemanticIndex } from './semantic-index.js';
import { BUILTIN, TenantRanker } from './tenant-ranker.js';
import { loadVocabulary } from './vocabulary.js';

export interface Rankers {
  /**
   * Indexes a catalogue without blocking other requests. Throws `agent_config_error` for an invalid vocabulary file.
   * Aborting `superseded` stops the embedding of this version.
   */
  build(tenant: TenantDefinition, products: readonly Product[], superseded?: AbortSignal): Promise<TenantRanker>;
  /** Returns what the tenant's models lack, such as a key or a package, without calling them. */
  problems(tenant: TenantDefinition): string[];
  openBreakers(): string[];
  close(): Promise<void>;
}

interface Dependencies {
  config: Pick<Config, 'resolveModel'>;
  models: Pick<Models, 'chat' | 'embed'>;
  dataDir: string;
  log: Logger;
}

const LOCAL = 'local:';

export function createRankers({ config, models, dataDir, log }: Dependencies): Rankers {
  const closing = new AbortController();
  const localEmbedders = new Map<string, Embedder>();
  /** Keyed by slug. A limiter outlives a catalogue version, and is replaced when the tenant's model settings change. */
  const limiters = new Map<string, { settings: string; limiter: ModelCallLimiter }>();
  const semanticIndexes = new Map<string, WeakRef<SemanticIndex>>();

  function chatTarget({ model, model_options }: TenantDefinition): ModelTarget {
    return config.resolveModel({ model, model_options });
  }

  /** `address` distinguishes two servers that use the same model name. */
  function embedderOf(tenant: TenantDefinition): { embedder: Embedder; address?: string } {
    const model = tenant.embedding_model ?? '';
    if (model.startsWith(LOCAL)) {
      const embedder = localEmbedders.get(model) ?? localEmbedder(model.slice(LOCAL.length), join(dataDir, 'models'));
      localEmbedders.set(model, embedder);
      return { embedder };
    }
    // The tenant's address and key belong to its chat model's provider, and must not go to another one.
    const { base_url, api_key_env, headers } = tenant.model_options;
    const sharesOptions = tenant.model === BUILTIN || tenant.model.split(':')[0] === model.split(':')[0];
    const target = config.resolveModel({
      model,
      model_options: sharesOptions ? { base_url, api_key_env, headers } : {},
    });
    return {
      embedder: { id: target.id, embed: (texts, signal) => models.embed(target, texts, signal) },
      address: 'baseUrl' in target ? target.baseUrl : undefined,
    };
  }

  function semanticIndexOf(
    tenant: TenantDefinition,
    products: readonly Product[],
    superseded?: AbortSignal,
  ): SemanticIndex {
    const { embedder, address } = embedderOf(tenant);
    const path = join(dataDir, 'vectors', `${digestOf(JSON.stringify([tenant.slug, embedder.id, address]))}.bin`);
    const closed = superseded ? AbortSignal.any([closing.signal, superseded]) : closing.signal;
    const index = new SemanticIndex({ products, embedder, path, closed, log });
    semanticIndexes.set(tenant.slug, new WeakRef(index));
    return index;
  }

  function limiterOf({ slug, model, model_options, timeout_ms }: TenantDefinition): ModelCallLimiter {
    const settings = JSON.stringify([model, model_options, timeout_ms]);
    if (limiters.get(slug)?.settings !== settings) limiters.set(slug, { settings, limiter: new ModelCallLimiter() });
    return limiters.get(slug)!.limiter;
  }

  return {
    async build(tenant, products, superseded) {
      const index = await indexProducts(products, await loadVocabulary(tenant.vocabulary));
      let semantic: SemanticIndex | undefined;
      return new TenantRanker(tenant, index, {
        chat: () => models.chat(chatTarget(tenant)),
        semantic: () => (semantic ??= semanticIndexOf(tenant, products, superseded)),
        limitCall: (call, signal) => limiterOf(tenant).run(call, signal),
        log: log.child({ tenant: tenant.slug }),
      });
    },

    problems(tenant) {
      return [
        tenant.model === BUILTIN ? undefined : problemOf(() => chatTarget(tenant)),
        tenant.embedding_model ? problemOf(() => embedderOf(tenant)) : undefined,
      ].filter((problem) => problem !== undefined);
    },

    openBreakers: () => [...limiters].filter(([, { limiter }]) => limiter.isOpen).map(([slug]) => `tenant:${slug}`),

    async close() {
      closing.abort();
      for (const index of semanticIndexes.values()) await index.deref()?.settled();
    },
  };
}

function problemOf(resolve: () => unknown): string | undefined {
  try {
    resolve();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
