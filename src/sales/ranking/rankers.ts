import { join } from 'node:path';
import type { Config } from '../../config/config.js';
import type { TenantDefinition } from '../../config/files/tenants.js';
import { messageOf } from '../../errors.js';
import type { Models } from '../../models/chat-model.js';
import type { ModelTarget } from '../../schemas/model.js';
import { digestOf } from '../../search/vectors.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Product } from '../product.js';
import { ModelGuard } from './model-ranker.js';
import { indexProducts } from './product-index.js';
import { type Embedder, localEmbedder, SemanticIndex } from './semantic-index.js';
import { BUILTIN, TenantRanker } from './tenant-ranker.js';
import { loadVocabulary } from './vocabulary.js';

export interface Rankers {
  /**
   * Indexes without stalling other requests. Throws `agent_config_error` for a broken vocabulary file. Once `superseded`
   * aborts, no more of this version is embedded.
   */
  build(tenant: TenantDefinition, products: readonly Product[], superseded?: AbortSignal): Promise<TenantRanker>;
  /** What the tenant's models lack (a key, a package), found without calling them. */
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
  /** By slug. A guard outlives a catalogue version, and is replaced when the settings that it judged change. */
  const guards = new Map<string, { settings: string; guard: ModelGuard }>();
  const semanticIndexes = new Map<string, WeakRef<SemanticIndex>>();

  function chatTarget({ model, model_options }: TenantDefinition): ModelTarget {
    return config.resolveModel({ model, model_options });
  }

  /** `address` tells apart two servers that use one model name. */
  function embedderOf(tenant: TenantDefinition): { embedder: Embedder; address?: string } {
    const model = tenant.embedding_model ?? '';
    if (model.startsWith(LOCAL)) {
      const embedder = localEmbedders.get(model) ?? localEmbedder(model.slice(LOCAL.length), join(dataDir, 'models'));
      localEmbedders.set(model, embedder);
      return { embedder };
    }
    // The tenant's address and key belong to its chat model's provider, and must not go to another one.
    const { base_url, api_key_env } = tenant.model_options;
    const sharesOptions = tenant.model === BUILTIN || tenant.model.split(':')[0] === model.split(':')[0];
    const target = config.resolveModel({ model, model_options: sharesOptions ? { base_url, api_key_env } : {} });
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

  function guardOf({ slug, model, model_options, timeout_ms }: TenantDefinition): ModelGuard {
    const settings = JSON.stringify([model, model_options, timeout_ms]);
    if (guards.get(slug)?.settings !== settings) guards.set(slug, { settings, guard: new ModelGuard() });
    return guards.get(slug)!.guard;
  }

  return {
    async build(tenant, products, superseded) {
      const index = await indexProducts(products, await loadVocabulary(tenant.vocabulary));
      let semantic: SemanticIndex | undefined;
      return new TenantRanker(tenant, index, {
        chat: () => models.chat(chatTarget(tenant)),
        semantic: () => (semantic ??= semanticIndexOf(tenant, products, superseded)),
        guard: (call, signal) => guardOf(tenant).run(call, signal),
        log: log.child({ tenant: tenant.slug }),
      });
    },

    problems(tenant) {
      return [
        tenant.model === BUILTIN ? undefined : problemOf(() => chatTarget(tenant)),
        tenant.embedding_model ? problemOf(() => embedderOf(tenant)) : undefined,
      ].filter((problem) => problem !== undefined);
    },

    openBreakers: () => [...guards].filter(([, { guard }]) => guard.isOpen).map(([slug]) => `tenant:${slug}`),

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
