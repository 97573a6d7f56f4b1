import { type Static, type TOptional, type TSchema, type TUnknown, Type } from '@sinclair/typebox';
import type { ServiceError } from '../../errors.js';
import { AnyObject, type JsonObject, Nullable, StringEnum } from '../../schemas/json.js';
import { Brief, DeliveryType, FormatId, ProductFilters } from '../../schemas/sales.js';
import { pageOf, STALE_CURSOR } from '../paging.js';

// AdCP's request schemas, errors and pagination. The official client strips keys that a tool's input schema does not
// declare, so every known key is listed, even if it is unused.

const described = (description: string): TOptional<TUnknown> => Type.Optional(Type.Unknown({ description }));
const Anything = described('Accepted, and not used.');

const ENVELOPE = {
  adcp_version: Type.Optional(Type.String({ pattern: '^\\d+\\.\\d+(-[A-Za-z0-9.-]+)?$', maxLength: 64 })),
  adcp_major_version: Type.Optional(Type.Integer({ minimum: 1 })),
  context: Type.Optional(AnyObject({ description: 'Echoed in the reply.' })),
  idempotency_key: Anything,
  ext: Anything,
};

const Envelope = Type.Object(ENVELOPE);
export type Envelope = Static<typeof Envelope>;

const Pagination = Type.Object({
  max_results: Type.Optional(Type.Integer({ minimum: 1, maximum: 100, default: 50 })),
  cursor: Type.Optional(Type.String({ description: 'From the previous page.' })),
});
export type Pagination = Static<typeof Pagination>;

export const CapabilitiesRequest = Type.Object({ ...ENVELOPE, protocols: Type.Optional(Type.Array(Type.String())) });
export type CapabilitiesRequest = Static<typeof CapabilitiesRequest>;

/** One flat object, because a union's errors would not name the field at fault. `refine` checks what each scope needs. */
const Refinement = Type.Object({
  scope: StringEnum(['request', 'product', 'proposal']),
  product_id: Type.Optional(Type.String({ minLength: 1 })),
  proposal_id: Type.Optional(Type.String({ minLength: 1 })),
  action: Type.Optional(StringEnum(['include', 'omit', 'more_like_this', 'finalize'])),
  ask: Type.Optional(Brief),
});
export type Refinement = Static<typeof Refinement>;
export const RefineRequest = Type.Object({ refine: Type.Array(Refinement, { minItems: 1, maxItems: 500 }) });

export const ProductsRequest = Type.Object({
  ...ENVELOPE,
  buying_mode: Type.Optional(
    StringEnum(['brief', 'wholesale', 'refine'], {
      description: '`brief` ranks; `wholesale` lists all. `refine` applies the list in `refine`.',
    }),
  ),
  brief: Type.Optional(Brief),
  filters: Type.Optional(ProductFilters),
  pagination: Type.Optional(Pagination),
  preferred_delivery_types: Type.Optional(Type.Array(DeliveryType)),
  // A request may carry these in any shape where they do not apply, so they are checked where they are used.
  refine: described(
    "A list of {scope: 'request', ask} and {scope: 'product', product_id, action: 'include', 'omit' or 'more_like_this', ask}.",
  ),
  fields: described('A list of the optional product fields to return.'),
  if_wholesale_feed_version: described(
    "An earlier reply's `wholesale_feed_version`. A match is answered with `unchanged`.",
  ),
  if_pricing_version: described('Allowed only beside `if_wholesale_feed_version`, which also covers prices.'),
  targeting_overlay: Type.Optional(
    Type.Object(
      { geo_countries: ProductFilters.properties.countries },
      { description: 'Only `geo_countries` is applied.' },
    ),
  ),
  brand: Anything,
  account: Anything,
  catalog: Anything,
  property_list: Anything,
  required_policies: Anything,
  time_budget: Anything,
  push_notification_config: Anything,
});
export type ProductsRequest = Static<typeof ProductsRequest>;

export const FormatsRequest = Type.Object({
  ...ENVELOPE,
  format_ids: Type.Optional(Type.Array(FormatId, { minItems: 1 })),
  asset_types: Type.Optional(Type.Array(Type.String(), { minItems: 1 })),
  min_width: Type.Optional(Type.Integer()),
  max_width: Type.Optional(Type.Integer()),
  min_height: Type.Optional(Type.Integer()),
  max_height: Type.Optional(Type.Integer()),
  name_search: Type.Optional(Type.String()),
  pagination: Type.Optional(Pagination),
  is_responsive: Anything,
  publisher_domain: Anything,
  property_id: Anything,
  wcag_level: Anything,
  disclosure_positions: Anything,
  disclosure_persistence: Anything,
  output_format_ids: Anything,
  input_format_ids: Anything,
});
export type FormatsRequest = Static<typeof FormatsRequest>;

function listOf(item: TSchema): TSchema {
  return Type.Array(item, { minItems: 1 });
}

const FORMAT_KINDS = `image html5 display_tag image_carousel video_hosted video_vast audio_hosted audio_daast
  sponsored_placement native_in_feed responsive_creative agent_placement custom`.split(/\s+/);

export const DOMAIN = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

const PublisherProperty = Type.Object(
  {
    publisher_domain: Type.String({ pattern: DOMAIN.source }),
    selection_type: StringEnum(['all', 'by_id', 'by_tag']),
    property_ids: Type.Optional(listOf(Type.String({ pattern: '^[a-z0-9_]+$' }))),
    property_tags: Type.Optional(listOf(Type.String({ pattern: '^[a-z0-9_]+$' }))),
  },
  {
    anyOf: [
      { properties: { selection_type: { const: 'all' } } },
      { properties: { selection_type: { const: 'by_id' } }, required: ['property_ids'] },
      { properties: { selection_type: { const: 'by_tag' } }, required: ['property_tags'] },
    ],
  },
);

/**
 * The required Product fields that are copied from a file's own AdCP object. The catalogue loader validates the rest.
 */
export const SuppliedProductFields = Type.Partial(
  Type.Object({
    publisher_properties: listOf(PublisherProperty),
    // A plain string is the id of a format that this agent defines.
    format_ids: Nullable(Type.Array(Type.Union([FormatId, Type.String()]))),
    format_options: Nullable(
      Type.Array(
        Type.Object({
          format_kind: StringEnum(FORMAT_KINDS),
          params: AnyObject(),
          v1_format_ref: Type.Optional(listOf(FormatId)),
        }),
      ),
    ),
    pricing_options: Type.Array(Type.Object({ pricing_option_id: Type.Optional(Type.String()) })),
    reporting_capabilities: Nullable(
      Type.Partial(
        Type.Object({
          available_reporting_frequencies: listOf(StringEnum(['hourly', 'daily', 'monthly'])),
          expected_delay_minutes: Type.Integer({ minimum: 0 }),
          timezone: Type.String(),
          supports_webhooks: Type.Boolean(),
          available_metrics: Type.Array(Type.String(), { uniqueItems: true }),
          date_range_support: StringEnum(['date_range', 'lifetime_only']),
        }),
      ),
    ),
  }),
);

/** The AdCP error codes that this seller returns, each with its recovery class. */
const RECOVERY = {
  INVALID_REQUEST: 'correctable',
  UNSUPPORTED_FEATURE: 'correctable',
  VERSION_UNSUPPORTED: 'correctable',
  SERVICE_UNAVAILABLE: 'transient',
  CONFIGURATION_ERROR: 'terminal',
};

export class AdcpError extends Error {
  constructor(
    readonly code: keyof typeof RECOVERY,
    message: string,
    private readonly more: { field?: string; details?: JsonObject } = {},
  ) {
    super(message);
  }

  static from({ type, message }: ServiceError): AdcpError {
    if (type === 'invalid_request') return new AdcpError('INVALID_REQUEST', message);
    const needsOperator = type === 'ai_config_error' || type === 'agent_config_error';
    return new AdcpError(needsOperator ? 'CONFIGURATION_ERROR' : 'SERVICE_UNAVAILABLE', message);
  }

  toJSON(): JsonObject {
    return { code: this.code, message: this.message, recovery: RECOVERY[this.code], ...this.more };
  }
}

/** Returns the `errors` of a successful reply, which tell the buyer which conditions were not applied. */
export function notApplied(fields: readonly string[]): JsonObject {
  if (fields.length === 0) return {};
  const errors = fields.slice(0, 50).map((field) => {
    const message = `'${field}' was not applied: this seller does not support it. Check the results against it yourself.`;
    return new AdcpError('UNSUPPORTED_FEATURE', message, { field });
  });
  return { errors };
}

const DEFAULT_PAGE = 50;

/** Returns one page of a list, with AdCP's `pagination` object. */
export function adcpPage<T>(
  all: readonly T[],
  idOf: (entry: T) => string,
  { max_results: size = DEFAULT_PAGE, cursor }: Pagination = {},
): { page: T[]; pagination: JsonObject } {
  const found = pageOf(all, idOf, size, cursor);
  if (!found) throw new AdcpError('INVALID_REQUEST', STALE_CURSOR, { field: 'pagination.cursor' });
  return {
    page: found.page,
    pagination: { has_more: found.next !== undefined, cursor: found.next, total_count: all.length },
  };
}
