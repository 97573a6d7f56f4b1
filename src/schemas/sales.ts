import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, Nullable, StringEnum } from './json.js';
import { LIMITS } from './limits.js';

const Brief = Type.String({
  minLength: 1,
  maxLength: LIMITS.briefChars,
  pattern: '\\S',
  description: 'What the buyer wants.',
});

export const RankRequest = Type.Object({
  brief: Brief,
  context_id: Type.Optional(Nullable(Type.String(), { description: 'Any string, for tracing.' })),
  limit: Type.Optional(Type.Integer({ minimum: 1, default: 50 })),
  filters: Type.Optional(AnyObject({ description: "AdCP's product filters." })),
});
export type RankRequest = Static<typeof RankRequest>;

export const RankedItem = Type.Object({
  product_id: Type.String(),
  reason: Type.String({ minLength: 1 }),
  score: Type.Optional(Type.Number({ minimum: 0, maximum: 1 })),
});
export type RankedItem = Static<typeof RankedItem>;

export const Ranking = Type.Object({ items: Type.Array(RankedItem, { description: 'Best first.' }) });
export type Ranking = Static<typeof Ranking>;

export const RowProblem = Type.Object({ row: Type.Integer(), field: Type.String(), message: Type.String() });
export type RowProblem = Static<typeof RowProblem>;

export const TenantSummary = Type.Object({
  slug: Type.String(),
  name: Type.String(),
  model: Nullable(Type.String()),
  public: Type.Boolean(),
  product_count: Type.Integer(),
  skipped_count: Type.Integer(),
  skipped_rows: Type.Array(RowProblem, { description: 'The first 100.' }),
  ready: Type.Boolean(),
  messages: Type.Array(Type.String(), { description: 'What the tenant lacks, and warnings.' }),
});
export type TenantSummary = Static<typeof TenantSummary>;

export const OrchestrateRequest = Type.Object(
  {
    brief: Brief,
    internal_tenant_slugs: Type.Optional(Nullable(Type.Array(Type.String()), { description: 'All, when omitted.' })),
    external_urls: Type.Optional(Nullable(Type.Array(Type.String()), { description: 'All, when omitted.' })),
    timeout_ms: Type.Optional(Type.Integer({ minimum: 1, maximum: 600_000, description: 'For each agent.' })),
  },
  { additionalProperties: false },
);
export type OrchestrateRequest = Static<typeof OrchestrateRequest>;

export const Orchestration = Type.Object({
  results: Type.Array(
    Type.Object({
      agent: Type.Union([
        Type.Object({ type: StringEnum(['internal']), slug: Type.String() }),
        Type.Object({ type: StringEnum(['external']), url: Type.String() }),
      ]),
      items: Type.Array(RankedItem),
      error: Nullable(Type.Object({ type: Type.String(), message: Type.String(), status: Nullable(Type.Integer()) }), {
        description: "The agent's own typed error, or one of type `timeout`, `http`, `invalid_response` or `breaker`.",
      }),
    }),
  ),
  context_id: Type.String(),
  total_agents: Type.Integer(),
  timeout_ms: Type.Integer(),
});
export type Orchestration = Static<typeof Orchestration>;
