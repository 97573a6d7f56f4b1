import { type Static, Type } from '@sinclair/typebox';
import { Nullable, StringEnum } from './json.js';
import { LIMITS } from './limits.js';

export const Brief = Type.String({
  minLength: 1,
  maxLength: LIMITS.briefChars,
  pattern: '\\S',
  description: 'What the buyer wants, in at most 10,000 characters.',
});

/** AdCP's media channels. */
export const CHANNELS = [
  'display',
  'olv',
  'social',
  'search',
  'ctv',
  'linear_tv',
  'radio',
  'streaming_audio',
  'podcast',
  'dooh',
  'ooh',
  'print',
  'cinema',
  'email',
  'gaming',
  'retail_media',
  'influencer',
  'affiliate',
  'product_placement',
  'sponsored_intelligence',
] as const;

export const DeliveryType = StringEnum(['guaranteed', 'non_guaranteed']);
const Currency = Type.String({ pattern: '^[A-Z]{3}$' });
const Day = Type.String({ format: 'date' });

export const FormatId = Type.Object({
  agent_url: Type.String({ format: 'uri' }),
  id: Type.String({ pattern: '^[A-Za-z0-9_-]+$' }),
  width: Type.Optional(Type.Integer({ minimum: 1 })),
  height: Type.Optional(Type.Integer({ minimum: 1 })),
  duration_ms: Type.Optional(Type.Number({ minimum: 1 })),
});
export type FormatId = Static<typeof FormatId>;

export const ProductFilters = Type.Object(
  {
    delivery_type: Type.Optional(DeliveryType),
    is_fixed_price: Type.Optional(Type.Boolean({ description: 'False asks for auctions.' })),
    channels: Type.Optional(Type.Array(StringEnum(CHANNELS), { minItems: 1 })),
    countries: Type.Optional(Type.Array(Type.String({ pattern: '^[A-Z]{2}$' }), { minItems: 1 })),
    format_ids: Type.Optional(Type.Array(FormatId, { minItems: 1 })),
    pricing_currencies: Type.Optional(Type.Array(Currency, { minItems: 1 })),
    budget_range: Type.Optional(
      Type.Object({
        min: Type.Optional(Type.Number({ minimum: 0 })),
        max: Type.Optional(Type.Number({ minimum: 0 })),
        currency: Currency,
      }),
    ),
    start_date: Type.Optional(Day),
    end_date: Type.Optional(Day),
    exclude: Type.Optional(
      Type.Array(Type.String({ maxLength: 200, pattern: '\\S', description: 'A subject, such as `gambling`.' }), {
        maxItems: 200,
        description: 'Products about any of these subjects are left out.',
      }),
    ),
  },
  {
    additionalProperties: true,
    description: "AdCP's product filters, and `exclude`. Any other is not applied, and the reply says so.",
  },
);
export type ProductFilters = Static<typeof ProductFilters>;

const Limit = Type.Integer({ minimum: 1, default: 50, description: 'The most items. Above 1,000 counts as 1,000.' });
const Details = Type.Boolean({ description: "Adds each item's `product`, and the `interpretation` of the brief." });

export const RankRequest = Type.Object({
  brief: Brief,
  context_id: Type.Optional(Nullable(Type.String(), { description: 'Any string. It is logged, for tracing.' })),
  limit: Type.Optional(Limit),
  filters: Type.Optional(ProductFilters),
  details: Type.Optional(Details),
});
export type RankRequest = Static<typeof RankRequest>;

export const ProductDetails = Type.Object({
  name: Type.String(),
  description: Type.String(),
  delivery_type: Type.Optional(DeliveryType),
  prices: Type.Array(
    Type.Object({
      model: Type.String({ description: "AdCP's pricing model, such as `cpm`." }),
      currency: Type.String(),
      fixed: Type.Boolean({ description: 'False for an auction, whose `amount` is its floor.' }),
      amount: Type.Optional(Type.Number()),
      min_spend: Type.Optional(Type.Number()),
    }),
  ),
  formats: Type.Array(Type.String()),
  channels: Type.Array(Type.String()),
  countries: Type.Array(Type.String(), { description: 'Empty when there is no restriction.' }),
  expires_at: Type.Optional(Type.String({ format: 'date-time' })),
});
export type ProductDetails = Static<typeof ProductDetails>;

export const Interpretation = Type.Object(
  {
    topics: Type.Array(Type.String()),
    exclusions: Type.Array(Type.String()),
    conditions: Type.Array(Type.String()),
    empty_reason: Type.Optional(Type.String({ description: 'Why no product is left.' })),
  },
  { description: 'How the brief was read.' },
);

export const RankedItem = Type.Object({
  product_id: Type.String(),
  reason: Type.String({ minLength: 1 }),
  score: Type.Optional(Type.Number({ minimum: 0, maximum: 1 })),
  product: Type.Optional(ProductDetails),
});
export type RankedItem = Static<typeof RankedItem>;

export const Ranking = Type.Object({
  items: Type.Array(RankedItem, { description: 'Best first.' }),
  interpretation: Type.Optional(Interpretation),
});
export type Ranking = Static<typeof Ranking>;

export const RowProblem = Type.Object({ row: Type.Integer(), field: Type.String(), message: Type.String() });
export type RowProblem = Static<typeof RowProblem>;

export const Contact = Type.Partial(
  Type.Object({ name: Type.String(), email: Type.String(), phone: Type.String(), url: Type.String() }),
  { description: 'Where buyers book.' },
);
export type Contact = Static<typeof Contact>;

export const TenantSummary = Type.Object({
  slug: Type.String(),
  name: Type.String(),
  model: Nullable(Type.String()),
  public: Type.Boolean(),
  contact: Type.Optional(Contact),
  product_count: Type.Integer(),
  skipped_count: Type.Integer(),
  skipped_rows: Type.Array(RowProblem, { description: 'The first 100.' }),
  ready: Type.Boolean(),
  messages: Type.Array(Type.String(), { description: 'What the tenant lacks, and warnings.' }),
});
export type TenantSummary = Static<typeof TenantSummary>;

export const ProductQuery = Type.Object({
  q: Type.Optional(
    Type.String({ maxLength: 200, description: 'Only products that have all of these words, or parts of words.' }),
  ),
  cursor: Type.Optional(Type.String({ description: '`next_cursor` of the previous page.' })),
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, default: 100 })),
});
export type ProductQuery = Static<typeof ProductQuery>;

export const ProductPage = Type.Object({
  products: Type.Array(
    Type.Object({
      product_id: Type.String(),
      ...ProductDetails.properties,
      expired: Type.Boolean(),
      is_custom: Type.Optional(Type.Boolean()),
      targeted_ages: Type.Optional(Type.String()),
      verified_minimum_age: Type.Optional(Type.Integer()),
      policy_compliance: Type.Optional(Type.String()),
      extra: Type.Optional(
        Type.Record(Type.String(), Type.String(), {
          description: 'The columns that are only searched. For the admin.',
        }),
      ),
    }),
    { description: "In the file's order." },
  ),
  total: Type.Integer({ description: 'On all pages.' }),
  next_cursor: Nullable(Type.String()),
});
export type ProductPage = Static<typeof ProductPage>;

export const OrchestrateRequest = Type.Object(
  {
    brief: Brief,
    internal_tenant_slugs: Type.Optional(
      Nullable(Type.Array(Type.String(), { maxItems: 10_000 }), {
        description:
          'Tenants, called at their rank routes under `SERVICE_BASE_URL`. Default: all that the caller may use.',
      }),
    ),
    external_urls: Type.Optional(
      Nullable(Type.Array(Type.String()), {
        description:
          'Agents from `external_agents.yaml`. Any other URL is a 400. Default: all that the caller may use.',
      }),
    ),
    timeout_ms: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 600_000,
        description: 'Milliseconds for each agent, from the moment it is asked. Default: `ORCH_TIMEOUT_MS_DEFAULT`.',
      }),
    ),
    filters: Type.Optional(ProductFilters),
    limit: Type.Optional(Type.Integer({ minimum: 1, description: 'The most items from each agent.' })),
    details: Type.Optional(Details),
    stream: Type.Optional(
      Type.Boolean({
        description:
          'Answers with server-sent events: `result` for each agent as it answers, and then `done` with the rest of the reply.',
      }),
    ),
  },
  { additionalProperties: false },
);
export type OrchestrateRequest = Static<typeof OrchestrateRequest>;

export const Orchestration = Type.Object({
  results: Type.Array(
    Type.Object({
      agent: Type.Union([
        Type.Object({ type: StringEnum(['internal']), slug: Type.String() }),
        Type.Object({ type: StringEnum(['external']), url: Type.String(), name: Type.String() }),
      ]),
      items: Type.Array(RankedItem),
      ranker: Nullable(Type.String(), { description: 'As in `x-ranker`. Null if the agent failed or does not say.' }),
      interpretation: Type.Optional(Interpretation),
      ignored_filters: Type.Optional(Type.Array(Type.String(), { description: 'The filters that were not applied.' })),
      error: Nullable(Type.Object({ type: Type.String(), message: Type.String(), status: Nullable(Type.Integer()) }), {
        description: "The agent's own typed error, or one of type `timeout`, `http`, `invalid_response` or `breaker`.",
      }),
    }),
  ),
  context_id: Type.String(),
  total_agents: Type.Integer(),
  timeout_ms: Type.Integer(),
  warnings: Type.Optional(
    Type.Array(Type.String(), { description: 'Why external agents were left out, if they were.' }),
  ),
});
export type Orchestration = Static<typeof Orchestration>;
