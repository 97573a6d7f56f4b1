import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { ServiceError } from '../errors.js';
import type { Logger } from '../telemetry/logger.js';
import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { ChatModel, ModelTarget } from './chat-model.js';
import { cannotEmbed, embed } from './embeddings.js';
import type { Usage } from './messages.js';
import { ProviderModel } from './provider-model.js';
import { endpointOf, type ProviderTarget } from './providers/endpoint.js';
import { RetryPolicy } from './retry-policy.js';
import { scriptModel } from './script-model.js';

export interface Models {
  /** Cheap enough to call for each run, because models and their circuit breakers are cached. */
  chat(target: ModelTarget): ChatModel;
  /** Returns one vector for each text, from a provider's embedding model. */
  embed(target: ModelTarget, texts: readonly string[], signal: AbortSignal): Promise<number[][]>;
  /** Returns the ids of the models whose circuit breaker is open. */
  openBreakers(): string[];
  /** Aborts the calls that are in progress. */
  close(): Promise<void>;
}

/** Each edit of a model's options adds an entry, so the caches are bounded. */
const MAX_CACHED = 2000;

export function createModels({ secrets, log }: { secrets: Secrets; log: Logger }): Models {
  const policies = new LRUCache<string, RetryPolicy>({ max: MAX_CACHED });
  const models = new LRUCache<string, ProviderModel>({ max: MAX_CACHED });
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  function policyOf({ id, baseUrl, apiKey }: ProviderTarget): RetryPolicy {
    return cached(policies, [id, baseUrl, apiKey], () => {
      if (apiKey) secrets.add(apiKey);
      return new RetryPolicy(id, secrets, log, closing.signal);
    });
  }

  return {
    chat(target) {
      if (target.provider === 'script') return scriptModel(target);
      const key = [target.id, target.baseUrl, target.apiKey, target.options];
      return cached(models, key, () => new ProviderModel(endpointOf(target), policyOf(target)));
    },
    async embed(target, texts, signal) {
      if (target.provider === 'script') throw cannotEmbed(target.id);
      return embed(endpointOf(target), policyOf(target), texts, signal);
    },
    openBreakers: () => [...new Set([...policies.values()].filter((policy) => policy.isOpen).map(({ id }) => id))],
    close: async () => closing.abort(new ServiceError('ai_request_error', 'The service closed during a model call.')),
  };
}

/** Counts and times every model call, whether a run or a ranking makes it. */
export function meteredModels(models: Models, metrics: Metrics): Models {
  async function measure<T>(
    id: string,
    operation: 'chat' | 'embeddings',
    signal: AbortSignal,
    call: () => Promise<T & { usage?: Usage }>,
  ): Promise<T> {
    const start = performance.now();
    try {
      const reply = await call();
      metrics.modelCalled(id, operation, 'ok', performance.now() - start, reply.usage);
      return reply;
    } catch (error) {
      metrics.modelCalled(id, operation, failureOutcome(error, signal), performance.now() - start);
      throw error;
    }
  }

  return {
    ...models,
    chat(target) {
      const model = models.chat(target);
      return {
        id: model.id,
        contextTokens: model.contextTokens,
        checkTools: (tools) => model.checkTools(tools),
        complete: (request) => measure(model.id, 'chat', request.signal, () => model.complete(request)),
      };
    },
    embed: (target, texts, signal) =>
      measure(target.id, 'embeddings', signal, () => models.embed(target, texts, signal)),
  };
}

function cached<T extends object>(cache: LRUCache<string, T>, identity: unknown[], create: () => T): T {
  const key = JSON.stringify(identity);
  let value = cache.get(key);
  if (!value) cache.set(key, (value = create()));
  return value;
}
