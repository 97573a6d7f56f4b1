import { LRUCache } from 'lru-cache';
import type { TenantDefinition } from '../../config/files/tenants.js';
import { ServiceError } from '../../errors.js';
import { unlessAborted } from '../../lib/timers.js';
import type { ChatModel } from '../../models/chat-model.js';
import { TimeSlicer } from '../../search/slices.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Product } from '../product.js';
import { readBrief } from './brief.js';
import { matchBrief, rankBuiltin, type RankedProduct } from './builtin-ranker.js';
import { conditionsOf } from './conditions.js';
import { denialsOf, excludedBy } from './exclusions.js';
import { emptyReason, interpret, type Interpretation } from './interpretation.js';
import { fillShortlist, rankWithModel, SHORTLIST } from './model-ranker.js';
import type { ProductIndex } from './product-index.js';
import type { SemanticIndex } from './semantic-index.js';
import { correctTypos } from './typos.js';

export interface RankQuery {
  brief: string;
  limit: number;
  /** Applies the request's filters and expiry. A rejected product is never ranked or shown to a model. */
  accept: (product: Product) => boolean;
  /** Identifies the filters behind `accept`, so that identical queries can share a result. */
  filterKey: string;
  /** Subjects that are left out for certain, whatever the brief says. */
  exclude?: readonly string[];
  signal: AbortSignal;
}

interface Answer {
  ranked: RankedProduct[];
  interpretation: Interpretation;
}

export const BUILTIN = 'builtin';
const RESULT_CACHE = { max: 100, ttl: 60_000 };

/** What a tenant's ranker needs from the service. Models are resolved on use, which may throw `ai_config_error`. */
export interface TenantServices {
  chat(): ChatModel;
  semantic(): SemanticIndex;
  /** Runs a model call under the tenant's concurrency limit and circuit breaker. */
  limitCall<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T>;
  log: Logger;
}

/** Ranks one version of one tenant's catalogue, with the ranker that the tenant's settings choose. */
export class TenantRanker {
  /** Created on first use, because the cache preallocates memory and most tenants call no model. */
  private calls?: SharedCalls<Answer>;

  constructor(
    private readonly tenant: TenantDefinition,
    private readonly index: ProductIndex,
    private readonly services: TenantServices,
  ) {}

  /** `ranker` is the value of the `x-ranker` header. Throws `ai_config_error`, `timeout` or `ai_request_error`. */
  async rank(query: RankQuery): Promise<Answer & { ranker: string }> {
    const { tenant, services } = this;
    if (tenant.model === BUILTIN && !tenant.embedding_model) return { ...(await this.answer(query)), ranker: BUILTIN };
    try {
      const model = tenant.model === BUILTIN ? undefined : services.chat();
      const limit = model ? SHORTLIST : query.limit;
      this.calls ??= new SharedCalls();
      const shared = await this.calls.get(
        JSON.stringify([query.brief, query.filterKey, query.exclude, limit]),
        query.signal,
        (abandoned) =>
          this.withinTimeout(abandoned, (signal) => {
            const semantic = tenant.embedding_model && this.index.products.length > 0 ? services.semantic() : undefined;
            return this.answer({ ...query, limit, signal }, semantic, model);
          }),
      );
      // A product may have expired since the result was cached.
      const ranked = shared.ranked.filter(({ product }) => query.accept(product)).slice(0, query.limit);
      const expired = ranked.length === 0 && { empty_reason: 'The products that match have expired.' };
      return {
        ranked,
        ranker: model?.id ?? BUILTIN,
        interpretation: { ...shared.interpretation, ...(shared.ranked.length > 0 && expired) },
      };
    } catch (error) {
      if (query.signal.aborted || !(error instanceof ServiceError)) throw error;
      const { type, details } = error;
      services.log.warn({ type, provider: details.providerText, err: details.cause }, error.message);
      if (!tenant.fallback) throw error;
      return { ...(await this.answer(query)), ranker: `${BUILTIN}; fallback` };
    }
  }

  /** Returns the products that are about any of the subjects. This applies `exclude` where there is no brief. */
  excluded(subjects: readonly string[]): Promise<ReadonlySet<Product>> {
    return excludedBy(subjects, this.index);
  }

  private async answer(query: RankQuery, semantic?: SemanticIndex, model?: ChatModel): Promise<Answer> {
    const { index } = this;
    const slicer = new TimeSlicer();
    const { text, isForeign } = await correctTypos(query.brief, index);
    const brief = await slicer.run(readBrief(text, index.vocabulary, isForeign));
    brief.denied = brief.denied.concat(await denialsOf(query.exclude ?? [], index));
    if (slicer.isDue()) await slicer.yield();
    const conditions = await conditionsOf(brief, index);
    const similarity =
      brief.embeddingText === '' ? undefined : await semantic?.similarity(brief.embeddingText, query.signal);
    const match = await matchBrief(index, brief, similarity);
    if (slicer.isDue()) await slicer.yield();
    let ranked = rankBuiltin(index, match, conditions, query);

    const interpretation = interpret(brief, conditions, index);
    const shortlist = model ? fillShortlist(ranked, index, conditions, query.accept) : [];
    if (model && shortlist.length > 0) {
      ranked = await this.askModel(model, shortlist, query);
      if (ranked.length === 0) interpretation.empty_reason = 'The ranking model found no product that fits the brief.';
    } else if (ranked.length === 0) {
      interpretation.empty_reason = emptyReason(brief, match.scores, conditions, query.accept, index);
    }
    return { ranked, interpretation };
  }

  private askModel(model: ChatModel, shortlist: Product[], { brief, signal }: RankQuery): Promise<RankedProduct[]> {
    const { tenant, services } = this;
    const onProblem = (problem: string): void => services.log.warn({ model: model.id }, `Invalid ranking: ${problem}`);
    const request = { brief, shortlist, promptOverride: tenant.prompt_override, signal, onProblem };
    return services.limitCall(() => rankWithModel(model, request), signal);
  }

  /** One time limit covers the embeddings, the wait in the queue and both attempts at the model call. */
  private async withinTimeout<T>(abandoned: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { timeout_ms } = this.tenant;
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      const message = `Ranking timed out after ${timeout_ms} ms. Try again, or raise the tenant's timeout_ms.`;
      deadline.abort(new ServiceError('timeout', message));
    }, timeout_ms).unref();
    const signal = AbortSignal.any([abandoned, deadline.signal]);
    try {
      return await unlessAborted(work(signal), signal);
    } finally {
      clearTimeout(timer);
    }
  }
}

interface Call<T> {
  answer: Promise<T>;
  abort: AbortController;
  waiting: number;
}

/** Shares one call among concurrent callers with the same key, and caches its result. Failures are not cached. */
class SharedCalls<T extends object> {
  private readonly running = new Map<string, Call<T>>();
  private readonly results = new LRUCache<string, T>(RESULT_CACHE);

  /** `signal` ends this caller's wait. The signal passed to `start` aborts only when every caller has aborted. */
  async get(key: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const cached = this.results.get(key);
    if (cached) return cached;

    const call = this.running.get(key) ?? this.begin(key, start);
    call.waiting++;
    try {
      const value = await unlessAborted(call.answer, signal);
      this.results.set(key, value);
      return value;
    } finally {
      if (--call.waiting === 0) {
        this.running.delete(key);
        if (signal.aborted) call.abort.abort(signal.reason);
      }
    }
  }

  private begin(key: string, start: (signal: AbortSignal) => Promise<T>): Call<T> {
    const abort = new AbortController();
    const call = { answer: start(abort.signal), abort, waiting: 0 };
    this.running.set(key, call);
    return call;
  }
}
