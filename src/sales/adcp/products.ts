import { domainToASCII } from 'node:url';
import type { TenantDefinition } from '../../config/files/tenants.js';
import { compileSchema } from '../../lib/json-schema.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { deliveryTypeOf, pricesOf } from '../filters.js';
import { describeFormat, type Format, formatsOf } from '../formats.js';
import type { Price, Product } from '../product.js';
import { DOMAIN, SuppliedProductFields } from './protocol.js';

/** The extra field that AdCP requires for each pricing model that a price alone does not describe. */
const REQUIRED_BY_MODEL: Partial<Record<string, string>> = {
  cpv: 'parameters',
  cpp: 'parameters',
  time: 'parameters',
  cpa: 'event_type',
};

/** AdCP requires reporting capabilities, which sheets do not state. This is the minimum that any ad server provides. */
const BASIC_REPORTING = {
  available_reporting_frequencies: ['daily'],
  expected_delay_minutes: 1440,
  timezone: 'UTC',
  supports_webhooks: false,
  available_metrics: ['impressions', 'spend'],
  date_range_support: 'lifetime_only',
};

/** Optional keys of an AdCP Product that are sent to buyers unchanged. Any other key may be private. */
const PASS_THROUGH_KEYS = `placements video_placement_types audio_distribution_types sponsored_placement_types
  social_placement_surfaces exclusivity forecast outcome_measurement delivery_measurement measurement_terms
  performance_standards cancellation_policy allowed_actions creative_policy property_targeting_allowed
  data_provider_signals included_signals signal_targeting_options signal_targeting_rules signal_targeting_allowed
  catalog_types metric_optimization vendor_metric_optimization max_optimization_goals measurement_readiness
  conversion_tracking product_card product_card_detailed collections collection_targeting_allowed installments
  enforced_policies trusted_match material_submission`.split(/\s+/);

interface Seller {
  tenant: TenantDefinition;
  /** This agent's address, under which its formats are defined. */
  agentUrl: string;
}

/** Converts a product to one that is valid in AdCP 3.0 and 3.1, provided that `adcpProblem` finds nothing. */
export function toAdcpProduct(product: Product, seller: Seller, acceptsPrice: (price: Price) => boolean): JsonObject {
  const { tenant } = seller;
  const own = product.adcp ?? {};
  const ownOptions = objectsIn(own.pricing_options);
  return {
    product_id: product.id,
    name: product.name,
    description: product.description || product.name,
    publisher_properties: own.publisher_properties ?? [
      { publisher_domain: publisherDomain(tenant), selection_type: 'all' },
    ],
    channels: product.channels.length > 0 ? product.channels : undefined,
    ...formatFields(product, seller),
    delivery_type: deliveryTypeOf(product),
    pricing_options: pricesOf(product, tenant).flatMap((price, index) =>
      acceptsPrice(price) ? [pricingOption(price, index, ownOptions[index])] : [],
    ),
    reporting_capabilities: {
      ...BASIC_REPORTING,
      ...(isJsonObject(own.reporting_capabilities) && own.reporting_capabilities),
    },
    ext: extensions(product),
    is_custom: product.isCustom,
    expires_at: product.expiresAt === undefined ? undefined : new Date(product.expiresAt).toISOString(),
    ...Object.fromEntries(
      PASS_THROUGH_KEYS.flatMap((key) => (own[key] === undefined || own[key] === null ? [] : [[key, own[key]]])),
    ),
  };
}

/** Returns the reason that the product cannot be made valid for AdCP, if there is one. */
export function adcpProblem(product: Product, tenant: TenantDefinition): string | undefined {
  const problem = product.adcp && compileSchema(SuppliedProductFields)(product.adcp);
  if (problem) return problem;
  for (const [index, { model, fixed }] of pricesOf(product, tenant).entries()) {
    const needed = REQUIRED_BY_MODEL[model];
    if (model === 'cpa' && !fixed) return 'a cpa price must be fixed';
    if (needed && !objectsIn(product.adcp?.pricing_options)[index]?.[needed]) {
      return `a ${model} price needs '${needed}', which only 'pricing_options' in products.json can give`;
    }
  }
  return undefined;
}

/** Accepts a URL or a domain. The fallback is under `.invalid`, which nobody can register. */
export function publisherDomain({ publisher_domain = '', slug }: TenantDefinition): string {
  const domain = domainToASCII(publisher_domain.replace(/^https?:\/\/|[/:].*$/gi, ''));
  if (DOMAIN.test(domain)) return domain;
  const words = slug.toLowerCase().match(/[a-z0-9]+/g) ?? ['publisher'];
  return `${words.join('-')}.invalid`;
}

/** Returns the `ext` object, with what a buyer needs to know and AdCP has no field for. */
function extensions({ adcp, countries, targetedAges, verifiedMinimumAge, policyCompliance }: Product): JsonObject {
  return {
    ...(isJsonObject(adcp?.ext) && adcp.ext),
    agent_runner: {
      countries: countries.length > 0 ? countries : undefined,
      targeted_ages: targetedAges,
      verified_minimum_age: verifiedMinimumAge,
      policy_compliance: policyCompliance,
    },
  };
}

function pricingOption(
  { model, currency, fixed, amount, minSpend }: Price,
  index: number,
  own: JsonObject = {},
): JsonObject {
  const isFixed = fixed && amount !== undefined;
  // `rate` and `is_fixed` are the price as AdCP 2 wrote it.
  const rest = Object.entries(own).filter(([key, value]) => value !== null && key !== 'rate' && key !== 'is_fixed');
  const id = [model, currency.toLowerCase(), isFixed ? 'fixed' : 'auction', ...(index > 0 ? [index + 1] : [])];
  return {
    pricing_option_id: id.join('_'),
    ...Object.fromEntries(rest),
    pricing_model: model,
    currency,
    fixed_price: isFixed ? amount : undefined,
    floor_price: isFixed ? undefined : amount,
    min_spend_per_package: minSpend,
  };
}

/** AdCP 3.0 reads `format_ids` and 3.1 `format_options`, so whichever a file lacks is made from the other. */
function formatFields(product: Product, { tenant, agentUrl }: Seller): JsonObject {
  const ownOptions = objectsIn(product.adcp?.format_options);
  const ownIds = ownFormatIds(product);
  const ids =
    ownIds.length > 0
      ? ownIds
      : [...new Set(formatsOf(product, tenant).map((id) => describeFormat(id).id))].map((id) => ({
          agent_url: agentUrl,
          id,
        }));
  return {
    format_ids: ids,
    format_options: ownOptions.length > 0 ? ownOptions : ids.map(formatOption),
  };
}

function ownFormatIds({ adcp }: Product): JsonObject[] {
  const listed = objectsIn(adcp?.format_ids);
  return listed.length > 0
    ? listed
    : objectsIn(adcp?.format_options).flatMap((option) => objectsIn(option.v1_format_ref));
}

function formatOption(formatId: JsonObject): JsonObject {
  const format = describeFormat(String(formatId.id));
  const { width = format.width, height = format.height, duration_ms: duration = format.durationMs } = formatId;
  const parameters = [formatId.width, formatId.height, formatId.duration_ms].filter(
    (value) => typeof value === 'number',
  );
  const params: Record<Format['medium'], JsonObject> = {
    image: format.kind === 'native_in_feed' || format.kind === 'image_carousel' ? {} : { width, height },
    video: { min_width: width, max_width: width, min_height: height, max_height: height, duration_ms_exact: duration },
    audio: { duration_ms_exact: duration },
  };
  return {
    format_option_id: [format.id, ...parameters].join('_'),
    format_kind: format.kind,
    params: params[format.medium],
    v1_format_ref: [formatId],
  };
}

function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
