import type { JsonObject } from '../schemas/json.js';

export interface Price {
  /** `cpm`, `cpc`, `flat_rate`, ... as AdCP spells them. */
  model: string;
  currency: string;
  /** False for an auction, whose `amount` is its floor. */
  fixed: boolean;
  amount?: number;
  minSpend?: number;
}

/** A product as ranking and AdCP see it, whatever shape its file had. An empty list means that the file did not say. */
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
  /** The other columns, which are searched too. */
  extra?: Readonly<Record<string, string>>;
  /** The file's own AdCP Product object, when it gave one. */
  adcp?: JsonObject;
}
