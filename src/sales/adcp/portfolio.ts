import type { TenantDefinition } from '../../config/files/tenants.js';
import { isJsonObject } from '../../schemas/json.js';
import { quote } from '../quote.js';
import { formatsOf } from '../formats.js';
import { Pace } from '../../search/slices.js';
import type { Product } from '../product.js';
import { adcpFault, publisherDomain } from './product-mapping.js';

/** What a catalogue offers to AdCP buyers as a whole. */
export interface Portfolio {
  /** Products that cannot be made valid. The rank route still serves them. */
  leftOut: ReadonlySet<Product>;
  domains: string[];
  /** As the catalogue writes them. */
  formats: string[];
  channels: string[];
  countries: string[];
  warnings: string[];
}

const FAULTS_SHOWN = 20;

export async function surveyPortfolio(
  tenant: TenantDefinition,
  products: readonly Product[],
  signal: AbortSignal,
): Promise<Portfolio> {
  const pace = new Pace(signal);
  const tenantDomain = publisherDomain(tenant);
  const leftOut = new Set<Product>();
  const warnings: string[] = [];
  const domains = new Set<string>();
  const formats = new Set<string>();
  const channels = new Set<string>();
  const countries = new Set<string>();
  let unpriced = 0;
  for (const product of products) {
    if (pace.due()) await pace.rest();
    const fault = adcpFault(product, tenant);
    if (fault) {
      leftOut.add(product);
      if (leftOut.size <= FAULTS_SHOWN) warnings.push(`AdCP buyers do not see ${quote(product.id)}: ${fault}.`);
      continue;
    }
    if (product.prices.every((price) => price.amount === undefined)) unpriced += 1;
    for (const domain of ownDomains(product) ?? [tenantDomain]) domains.add(domain);
    for (const format of formatsOf(product, tenant)) formats.add(format);
    for (const channel of product.channels) channels.add(channel);
    for (const country of product.countries) countries.add(country);
  }
  if (leftOut.size > FAULTS_SHOWN)
    warnings.push(`AdCP buyers do not see ${leftOut.size - FAULTS_SHOWN} more products.`);
  if (unpriced > 0)
    warnings.push(`Products with no price, which AdCP buyers see as auctions with no floor: ${unpriced}.`);
  if (tenantDomain.endsWith('.invalid') && domains.has(tenantDomain)) {
    warnings.push(`AdCP buyers see the domain ${tenantDomain}. Set publisher_domain in tenant.json to yours.`);
  }
  return {
    leftOut,
    domains: domains.size > 0 ? [...domains] : [tenantDomain],
    formats: [...formats],
    channels: [...channels],
    countries: [...countries],
    warnings,
  };
}

function ownDomains({ adcp }: Product): string[] | undefined {
  if (!Array.isArray(adcp?.publisher_properties)) return undefined;
  return adcp.publisher_properties.filter(isJsonObject).map((property) => String(property.publisher_domain));
}
