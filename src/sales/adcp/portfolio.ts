import type { TenantDefinition } from '../../config/files/tenants.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { JsonObject } from '../../schemas/json.js';
import { TimeSlicer } from '../../search/slices.js';
import { formatsOf, namesItsKind } from '../formats.js';
import type { Product } from '../product.js';
import { quote } from '../text.js';
import { adcpProblem, publisherDomain } from './products.js';

/** A summary of a catalogue for AdCP buyers. */
export interface Portfolio {
  /** Products that cannot be made valid. The rank route still serves them. */
  leftOut: ReadonlySet<Product>;
  /** The publisher domains, each with the property ids and tags that products select in it. */
  domains: Map<string, { ids: Set<string>; tags: Set<string> }>;
  /** Format ids as the catalogue writes them. */
  formats: string[];
  channels: string[];
  countries: string[];
  warnings: string[];
}

/** An entry of `publisher_properties`, once `adcpProblem` has checked it. */
interface PropertySelector {
  publisher_domain: string;
  property_ids?: string[];
  property_tags?: string[];
}

const PROBLEMS_SHOWN = 20;
const FORMATS_NAMED = 5;
const EMAIL = { type: 'string', format: 'email' };

export async function buildPortfolio(
  tenant: TenantDefinition,
  products: readonly Product[],
  signal: AbortSignal,
): Promise<Portfolio> {
  const slicer = new TimeSlicer(signal);
  const tenantDomain = publisherDomain(tenant);
  const leftOut = new Set<Product>();
  const warnings: string[] = [];
  const domains: Portfolio['domains'] = new Map();
  const select = ({ publisher_domain, property_ids = [], property_tags = [] }: PropertySelector): void => {
    if (!domains.has(publisher_domain)) domains.set(publisher_domain, { ids: new Set(), tags: new Set() });
    const { ids, tags } = domains.get(publisher_domain)!;
    for (const id of property_ids) ids.add(id);
    for (const tag of property_tags) tags.add(tag);
  };
  const wholeSite = [{ publisher_domain: tenantDomain }];
  const formats = new Set<string>();
  const channels = new Set<string>();
  const countries = new Set<string>();
  const unclearFormats = new Set<string>();
  let unpriced = 0;
  let formatless = 0;
  for (const product of products) {
    if (slicer.isDue()) await slicer.yield();
    const problem = adcpProblem(product, tenant);
    if (problem) {
      leftOut.add(product);
      if (leftOut.size <= PROBLEMS_SHOWN) warnings.push(`AdCP buyers do not see ${quote(product.id)}: ${problem}.`);
      continue;
    }
    if (product.prices.every((price) => price.amount === undefined)) unpriced += 1;
    if (product.formats.length + tenant.default_formats.length === 0) formatless += 1;
    for (const selector of (product.adcp?.publisher_properties as PropertySelector[] | undefined) ?? wholeSite)
      select(selector);
    for (const format of formatsOf(product, tenant)) {
      if (!formats.has(format) && !product.adcp?.format_options && !namesItsKind(format)) unclearFormats.add(format);
      formats.add(format);
    }
    for (const channel of product.channels) channels.add(channel);
    for (const country of product.countries) countries.add(country);
  }
  if (leftOut.size > PROBLEMS_SHOWN)
    warnings.push(`AdCP buyers do not see ${leftOut.size - PROBLEMS_SHOWN} more products.`);
  if (unpriced > 0)
    warnings.push(`Products with no price, which AdCP buyers see as auctions with no floor: ${unpriced}.`);
  if (formatless > 0) {
    warnings.push(
      `Products with no format, for which AdCP buyers see display, video or audio, guessed from the channel or the name: ${formatless}. Add a 'formats' column, or default_formats in tenant.json.`,
    );
  }
  if (unclearFormats.size > 0) {
    const named = [...unclearFormats].slice(0, FORMATS_NAMED).map(quote).join(', ');
    warnings.push(
      `Formats whose id names no kind are taken as images: ${named}${unclearFormats.size > FORMATS_NAMED ? ' and more' : ''}. Write ids such as display_300x250, video_30s or audio_15s.`,
    );
  }
  if (tenantDomain.endsWith('.invalid') && domains.has(tenantDomain)) {
    warnings.push(`AdCP buyers see the domain ${tenantDomain}. Set publisher_domain in tenant.json to yours.`);
  }
  if (domains.size === 0) wholeSite.forEach(select);
  return {
    leftOut,
    domains,
    formats: [...formats],
    channels: [...channels],
    countries: [...countries],
    warnings,
  };
}

/** The publisher's `adagents.json`, which authorises this agent for every property that its products name. */
export function adagentsFile(
  { name, contact }: TenantDefinition,
  { domains }: Portfolio,
  agentUrl: string,
): JsonObject {
  const properties = [...domains].flatMap(([domain, { ids, tags }]) =>
    [...new Set([domain.replace(/\W/g, '_'), ...ids])].map((id, index) => ({
      property_id: id,
      property_type: 'website',
      name: index === 0 ? domain : id,
      identifiers: [{ type: 'domain', value: domain }],
      publisher_domain: domain,
      tags: index === 0 && tags.size > 0 ? [...tags] : undefined,
    })),
  );
  const isEmail = contact?.email !== undefined && !compileSchema(EMAIL)(contact.email);
  return {
    $schema: 'https://adcontextprotocol.org/schemas/v3/adagents.json',
    contact: { name: name.slice(0, 255), ...contact, email: isEmail ? contact.email : undefined },
    properties,
    authorized_agents: [
      {
        url: agentUrl,
        authorized_for: `Advertising products of ${name}`.slice(0, 500),
        authorization_type: 'property_ids',
        property_ids: [...new Set(properties.map(({ property_id }) => property_id))],
      },
    ],
  };
}
