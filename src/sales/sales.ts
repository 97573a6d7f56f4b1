import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../schemas/json.js';
import type { OrchestrateRequest, Orchestration, Ranking, RankRequest, TenantSummary } from '../schemas/sales.js';
import type { Product } from './product.js';
import type { Evaluation, LabelledBrief } from './ranking/evaluate.js';

interface RankResult extends Ranking {
  /** `builtin`, the model, or `builtin; fallback`. */
  ranker: string;
  /** Filters that were given and not applied. */
  ignoredFilters: string[];
  /** The product of each item. */
  products: Product[];
}

/** One AdCP task, for the MCP door to serve as a tool. `call` checks its own arguments, and answers errors in AdCP's shape. */
export interface AdcpTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
  call(
    args: JsonObject,
    signal: AbortSignal,
  ): Promise<{ isError: boolean; text: string; structuredContent: JsonObject }>;
}

/** How the orchestrator reaches this service's own rank route, with its caller's rights and no more. */
export interface Loopback {
  baseUrl: string;
  headers: Record<string, string>;
}

/** What every door uses. Each method checks the caller's rights itself, and throws `ServiceError`. */
export interface Sales {
  /** Whether anyone may rank and use AdCP there. False for an unknown or broken tenant. */
  isPublic(slug: string): boolean;
  /** Throws the 404, which comes before any complaint about a body. */
  requireTenant(caller: Caller, slug: string): void;
  slugs(caller: Caller): string[];
  tenants(caller: Caller): Promise<TenantSummary[]>;
  tenant(caller: Caller, slug: string): Promise<TenantSummary>;
  rank(caller: Caller, slug: string, request: RankRequest, signal: AbortSignal): Promise<RankResult>;
  /** `baseUrl` is where buyers reach this service. */
  adcpTools(caller: Caller, slug: string, baseUrl: string): AdcpTool[];
  orchestrate(
    caller: Caller,
    request: OrchestrateRequest,
    loopback: Loopback,
    signal: AbortSignal,
  ): Promise<Orchestration>;
  /** Scores each of the tenants' rankers on labelled briefs. For the operator alone, so it takes no caller. */
  evaluate(briefs: readonly LabelledBrief[], signal: AbortSignal): Promise<Evaluation>;
  /** For metrics. */
  openBreakers(): string[];
  close(): Promise<void>;
}
