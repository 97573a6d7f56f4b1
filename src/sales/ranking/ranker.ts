import type { TenantDefinition } from '../../config/files/tenants.js';
import type { Product } from '../product.js';

export interface RankQuery {
  brief: string;
  limit: number;
  /** The request's filters and expiry. A product that it refuses is never ranked, nor shown to a model. */
  accept: (product: Product) => boolean;
  /** The same for two queries exactly when their filters are, so that answers can be shared. */
  filterKey: string;
  signal: AbortSignal;
}

export interface RankedProduct {
  product: Product;
  reason: string;
  score?: number;
}

/** Ranks one version of one tenant's catalogue, by the means that its settings name. */
export interface Ranker {
  /** `ranker` is the `x-ranker` header. Throws `ai_config_error`, `timeout` or `ai_request_error`. */
  rank(query: RankQuery): Promise<{ ranked: RankedProduct[]; ranker: string }>;
}

export interface Rankers {
  /**
   * Indexes without stalling other requests. Throws `agent_config_error` for a broken vocabulary file. Once `superseded`
   * aborts, no more of this version is embedded.
   */
  build(tenant: TenantDefinition, products: readonly Product[], superseded?: AbortSignal): Promise<Ranker>;
  /** What the tenant's models lack (a key, a package), found without calling them. */
  problems(tenant: TenantDefinition): string[];
  openBreakers(): string[];
  close(): Promise<void>;
}
