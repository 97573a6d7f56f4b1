import type { TenantDefinition } from '../../config/files/tenants.js';
import { ServiceError } from '../../errors.js';
import { unlessAborted } from '../../lib/timers.js';
import type { ChatModel } from '../../models/chat-model.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Product } from '../product.js';
import { readBrief } from './brief.js';
import { rankBuiltin, type RankedProduct } from './builtin-ranker.js';
import { fillShortlist, rankWithModel, SHORTLIST } from './model-ranker.js';
import type { ProductIndex } from './product-index.js';
import type { SemanticIndex } from './semantic-index.js';

export interface RankQuery {
  brief: string;
  limit: number;
  /** The request's filters and expiry. A product that it refuses is never ranked, nor shown to a model. */
  accept: (product: Product) => boolean;
  /** The same for two queries exactly when their filters are, so that answers can be shared. */
  filterKey: string;
  signal: AbortSignal;
}

export const BUILTIN = 'builtin';
const KEEP_ANSWERS = { entries: 100, ms: 60_000 };

/** What a tenant's ranker needs from the service. The models are looked up when used, and may throw `ai_config_error`. */
export interface TenantServices {
  chat(): ChatModel;
  semantic(): SemanticIndex;
  /** Runs a model call within the tenant's cap on concurrency, behind its breaker. */
  guard<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T>;
  log: Logger;
}

/** Ranks one version of one tenant's catalogue, with the ranker that the tenant's settings choose. */
export class TenantRanker {
  private readonly calls = new SharedCalls<RankedProduct[]>(KEEP_ANSWERS);

  constructor(
    private readonly tenant: TenantDefinition,
    private readonly index: ProductIndex,
    private readonly services: TenantServices,
  ) {}

  /** `ranker` is the value of the `x-ranker` header. Throws `ai_config_error`, `timeout` or `ai_request_error`. */
  async rank(query: RankQuery): Promise<{ ranked: RankedProduct[]; ranker: string }> {
    const { tenant, services } = this;
    if (tenant.model === BUILTIN && !tenant.embedding_model) return { ranked: this.byWords(query), ranker: BUILTIN };
    try {
      const model = tenant.model === BUILTIN ? undefined : services.chat();
      const limit = model ? SHORTLIST : query.limit;
      const shared = await this.calls.get(JSON.stringify([query.brief, query.filterKey, limit]), query.signal, (left) =>
        this.withinTimeout(left, (signal) => this.byModels(model, { ...query, limit, signal })),
      );
      // A product may have expired since the answer was kept.
      const ranked = shared.filter(({ product }) => query.accept(product)).slice(0, query.limit);
      return { ranked, ranker: model?.id ?? BUILTIN };
    } catch (error) {
      if (query.signal.aborted || !(error instanceof ServiceError)) throw error;
      const { type, details } = error;
      services.log.warn({ type, provider: details.providerText, err: details.cause }, error.message);
      if (!tenant.fallback) throw error;
      return { ranked: this.byWords(query), ranker: `${BUILTIN}; fallback` };
    }
  }

  private byWords(query: RankQuery): RankedProduct[] {
    return rankBuiltin(this.index, readBrief(query.brief, this.index.vocabulary), query);
  }

  private async byModels(model: ChatModel | undefined, query: RankQuery): Promise<RankedProduct[]> {
    const { tenant, index, services } = this;
    const { signal } = query;
    const brief = readBrief(query.brief, index.vocabulary);
    const semantic = tenant.embedding_model && index.products.length > 0 ? services.semantic() : undefined;
    const similarity = brief.gist === '' ? undefined : await semantic?.similarity(brief.gist, signal);
    const matched = rankBuiltin(index, brief, query, similarity);
    if (!model) return matched;

    const shortlist = fillShortlist(matched, index, brief, query.accept);
    if (shortlist.length === 0) return [];
    const onFault = (fault: string): void => services.log.warn({ model: model.id }, `Faulty ranking: ${fault}`);
    const request = { brief: query.brief, shortlist, promptOverride: tenant.prompt_override, signal, onFault };
    return services.guard(() => rankWithModel(model, request), signal);
  }

  /** One limit covers the embeddings, the wait for a turn and both tries of the model. */
  private async withinTimeout<T>(left: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { timeout_ms } = this.tenant;
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      const message = `Ranking timed out after ${timeout_ms} ms. Try again, or raise the tenant's timeout_ms.`;
      deadline.abort(new ServiceError('timeout', message));
    }, timeout_ms).unref();
    const signal = AbortSignal.any([left, deadline.signal]);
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

/** Gives callers with one key one call, and then its answer for a while. A failure is never kept. */
export class SharedCalls<T> {
  private readonly running = new Map<string, Call<T>>();
  /** Oldest first. */
  private readonly answers = new Map<string, { value: T; until: number }>();

  constructor(private readonly keep: { entries: number; ms: number }) {}

  /** `signal` ends this caller's wait. The signal given to `start` aborts only once every caller has left. */
  async get(key: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const kept = this.answers.get(key);
    if (kept && kept.until > Date.now()) return kept.value;

    const call = this.running.get(key) ?? this.begin(key, start);
    call.waiting++;
    try {
      const value = await unlessAborted(call.answer, signal);
      this.remember(key, value);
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

  private remember(key: string, value: T): void {
    this.answers.delete(key);
    this.answers.set(key, { value, until: Date.now() + this.keep.ms });
    for (const [oldest, { until }] of this.answers) {
      if (this.answers.size <= this.keep.entries && until > Date.now()) break;
      this.answers.delete(oldest);
    }
  }
}
