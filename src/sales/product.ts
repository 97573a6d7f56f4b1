import type { JsonObject } from '../schemas/json.js';
import type { ProductDetails } from '../schemas/sales.js';

export interface Price {
  /** `cpm`, `cpc`, `flat_rate`, ... as AdCP spells them. */
  model: string;
  currency: string;
  /** False for an auction, whose `amount` is its floor. */
  fixed: boolean;
  amount?: number;
  minSpend?: number;
}

/** A product, normalised from a CSV or JSON catalogue. An empty list means that the file has no value for it. */
export interface Product {
  id: string;
  name: string;
  description: string;
  deliveryType?: 'guaranteed' | 'non_guaranteed';
  prices: readonly Price[];
  /** Format ids. */
  formats: readonly string[];
  /** AdCP's channel names. */
  channels: readonly string[];
  /** ISO 3166-1 alpha-2. */
  countries: readonly string[];
  isCustom?: boolean;
  /** Milliseconds since the epoch. */
  expiresAt?: number;
  policyCompliance?: string;
  /** As written: `children`, `teens`, `adults`, `18-34`, ... */
  targetedAges?: string;
  verifiedMinimumAge?: number;
  /** The columns that map to no field. They are searched too. */
  extra?: Readonly<Record<string, string>>;
  /** The original AdCP Product object, if the file holds one. */
  adcp?: JsonObject;
}

/** The tenant's settings that stand in for what a product does not state. */
export interface TenantDefaults {
  currency: string;
  default_formats: readonly string[];
}

export function isExpired({ expiresAt = Infinity }: Product, now: number): boolean {
  return expiresAt <= now;
}

/** Returns what any buyer may see of a product. Further columns are left out, because they may be private. */
export function detailsOf(product: Product): ProductDetails {
  return {
    name: product.name,
    description: product.description,
    delivery_type: product.deliveryType,
    prices: product.prices.map(({ minSpend, ...price }) => ({ ...price, min_spend: minSpend })),
    formats: [...product.formats],
    channels: [...product.channels],
    countries: [...product.countries],
    expires_at: product.expiresAt === undefined ? undefined : new Date(product.expiresAt).toISOString(),
  };
}
