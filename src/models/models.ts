import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { ServiceError } from '../errors.js';
import type { Logger } from '../telemetry/logger.js';
import { failureOutcome, type Metrics } from '../telemetry/metrics.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { ChatModel, ModelReply, ModelRequest, ModelTarget } from './chat-model.js';
import { cannotEmbed, embed } from './embeddings.js';
import { FallbackChain, refusedOption } from './fallbacks.js';
import type { Usage } from './messages.js';
import { pricing } from './prices.js';
import { ProviderModel } from './provider-model.js';
import { endpointOf, type ProviderTarget } from './providers/endpoint.js';
import { RetryPolicy } from './retry-policy.js';
import { scriptModel } from './script-model.js';

export interface Models {
  /** Cheap enough to call for each run, because models and their circuit breakers are cached. */
  chat(target: ModelTarget, tracer?: CallTracer): ChatModel;
  /** Returns one vector for each text, from a provider's embedding model. */
  embed(target: ModelTarget, texts: readonly string[], signal: AbortSignal): Promise<number[][]>;
  /** Returns the ids of the models whose circuit breaker is open. */
  openBreakers(): string[];
  /** Aborts the calls that are in progress. */
  close(): Promise<void>;
}

/** Puts each call to a model in a span. A fallback's call gets a span of its own. */
interface CallTracer {
  chat(target: ModelTarget, request: ModelRequest, complete: ChatModel['complete']): Promise<ModelReply>;
}

interface ModelsDependencies {
  secrets: Secrets;
  log: Logger;
  /** Counts and times every model call, whether a run or a ranking makes it. */
  metrics?: Metrics;
}

/** Each edit of a model's options adds an entry, so the caches are bounded. */
const MAX_CACHED = 2000;

export function createModels({ secrets, log, metrics }: ModelsDependencies): Models {
  const policies = new LRUCache<string, RetryPolicy>({ max: MAX_CACHED });
  const models = new LRUCache<string, ChatModel>({ max: MAX_CACHED });
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  function policyOf({ id, baseUrl, apiKey, headers }: ProviderTarget): RetryPolicy {
    return cached(policies, [id, baseUrl, apiKey, headers], () => {
      if (apiKey) secrets.add(apiKey);
      return new RetryPolicy(id, secrets, log, closing.signal);
    });
  }

  async function measure<T>(
    id: string,
    operation: 'chat' | 'embeddings',
    signal: AbortSignal,
    call: () => Promise<T>,
  ): Promise<T> {
    const start = performance.now();
    try {
      const result = await call();
      metrics?.modelCalled(id, operation, 'ok', performance.now() - start);
      return result;
    } catch (error) {
      metrics?.modelCalled(id, operation, failureOutcome(error, signal), performance.now() - start);
      throw error;
    }
  }

  /** Fills in the cost of the reply and of each discarded attempt, and counts them. */
  function billed(model: ChatModel, costOf: (usage: Usage) => number | null): ChatModel {
    return withComplete(model, async (request) => {
      const onDiscarded: ModelRequest['onDiscarded'] = ({ usage }) => {
        const spend = { model: model.id, usage, cost_usd: costOf(usage) };
        metrics?.modelBilled(spend);
        request.onDiscarded?.(spend);
      };
      const reply = await measure(model.id, 'chat', request.signal, () => model.complete({ ...request, onDiscarded }));
      // A content filter answers with an HTTP error, which counts no tokens, like any other failed call.
      const isFiltered = reply.finish === 'refusal' && reply.message.parts.length === 0;
      if (isReported(reply.usage) || isFiltered) reply.cost_usd = costOf(reply.usage);
      metrics?.modelBilled(reply);
      return reply;
    });
  }

  function modelOf(target: ModelTarget, tracer: CallTracer | undefined): ChatModel {
    const model =
      target.provider === 'script'
        ? billed(scriptModel(target), () => 0)
        : cached(models, [target.id, target.baseUrl, target.apiKey, target.headers, target.options], () =>
            billed(new ProviderModel(endpointOf(target), policyOf(target)), pricing(target)),
          );
    if (!tracer) return model;
    const addressed = target.provider === 'script' ? target : endpointOf(target);
    return withComplete(model, (request) => tracer.chat(addressed, request, (traced) => model.complete(traced)));
  }

  /** A fallback inherits options that were chosen for another model, and cannot be tried out before an outage. */
  function fallbackOf(target: ModelTarget, tracer: CallTracer | undefined): ChatModel {
    const model = modelOf(target, tracer);
    return withComplete(model, (request) =>
      model.complete(request).catch(async (error: unknown) => {
        const option = refusedOption(error, target.options);
        if (!option) throw error;
        const options = { ...target.options, [option]: undefined };
        const reply = await fallbackOf({ ...target, options }, tracer).complete(request);
        const warning = `The fallback '${target.id}' refused model_options.${option}, and ran without it.`;
        return { ...reply, warnings: [...reply.warnings, warning] };
      }),
    );
  }

  return {
    chat(target, tracer) {
      const model = modelOf(target, tracer);
      const fallbacks = target.fallbacks?.map((fallback) => fallbackOf(fallback, tracer));
      return fallbacks ? new FallbackChain(model, fallbacks) : model;
    },
    embed: (target, texts, signal) =>
      measure(target.id, 'embeddings', signal, () => {
        if (target.provider === 'script') throw cannotEmbed(target.id);
        return embed(endpointOf(target), policyOf(target), texts, signal);
      }),
    openBreakers: () => [...new Set([...policies.values()].filter((policy) => policy.isOpen).map(({ id }) => id))],
    close: async () => closing.abort(new ServiceError('ai_request_error', 'The service closed during a model call.')),
  };
}

/** Every call has tokens, so a total of zero means that the server left the counts out. */
function isReported(usage: Usage): boolean {
  return usage.input_tokens + usage.output_tokens > 0;
}

function withComplete(model: ChatModel, complete: ChatModel['complete']): ChatModel {
  return { id: model.id, contextTokens: model.contextTokens, checkTools: (tools) => model.checkTools(tools), complete };
}

function cached<T extends object>(cache: LRUCache<string, T>, identity: unknown[], create: () => T): T {
  const key = JSON.stringify(identity);
  let value = cache.get(key);
  if (!value) cache.set(key, (value = create()));
  return value;
}
