// `buying_mode: "refine"`. Nothing is kept between calls, so the entries and the filters alone decide the reply.
import { compileSchema } from '../../lib/json-schema.js';
import { head } from '../../lib/text.js';
import { LIMITS } from '../../schemas/limits.js';
import type { Product } from '../product.js';
import type { Interpretation } from '../ranking/interpretation.js';
import type { Found, Selection } from './get-products.js';
import { AdcpError, type Refinement, RefineRequest } from './protocol.js';

interface Outcome {
  status: 'applied' | 'partial' | 'unable';
  notes?: string;
}

/** Each request-level ask and each `more_like_this` is a ranking, which may call a model. */
const MAX_RANKINGS = 20;
const MAX_FOR_ASKS = 500;
const MAX_SIMILAR = 10;
const DESCRIPTION_CHARS = 1000;

/** Returns the named products, then those like them, then those that fit the request-level asks. */
export async function refine(given: unknown, selection: Selection): Promise<Found> {
  const entries = checked(given);
  const ofProducts = entries.filter(({ scope }) => scope === 'product');
  const namedIds = new Set(ofProducts.map(({ product_id }) => product_id));
  const named = new Map(
    selection.products.filter(({ id }) => namedIds.has(id)).map((product) => [product.id, product]),
  );
  const omitted = new Set(ofProducts.filter(({ action }) => action === 'omit').map(({ product_id }) => product_id));
  const notOmitted = { key: JSON.stringify([...omitted]), accept: ({ id }: Product) => !omitted.has(id) };
  const notNamed = { key: JSON.stringify([...namedIds]), accept: ({ id }: Product) => !namedIds.has(id) };
  const asks = entries.flatMap(({ scope, ask = '' }) => (scope === 'request' ? asBrief(ask) : []));
  const direction = asks.length > 0 ? await selection.rank(asks.join('\n\n'), MAX_FOR_ASKS, notOmitted) : undefined;

  const included: Product[] = [];
  const reasons = new Map<Product, string>();

  async function applyAsk(ask: string): Promise<Outcome> {
    const { ranked, interpretation } =
      direction && asks.length === 1 ? direction : await selection.rank(asBrief(ask), 1, notOmitted);
    if (ranked.length === 0) return { status: 'unable', notes: interpretation.empty_reason };
    if (direction?.ranked.length === 0) return { status: 'unable', notes: 'No product fits all of the asks together.' };
    return { status: 'applied', notes: describe(interpretation) };
  }

  async function applyToProduct({ product_id: id = '', action = 'include', ask }: Refinement): Promise<Outcome> {
    const product = named.get(id);
    if (!product) return { status: 'unable', notes: 'There is no product with this id.' };
    if (action === 'omit') return { status: 'applied' };
    if (omitted.has(id)) return { status: 'unable', notes: 'Another entry omits this product.' };
    const isOffered = selection.accept(product);
    if (isOffered) included.push(product);
    const missing = 'The product has expired, or does not pass the filters.';
    if (action === 'include') {
      if (!isOffered) return { status: 'unable', notes: missing };
      if (!ask) return { status: 'applied' };
      return {
        status: 'partial',
        notes: 'The product is returned as it is listed. Ask the publisher for changes to it.',
      };
    }

    const brief = [
      `${product.name}. ${head(product.description, DESCRIPTION_CHARS)}`,
      asBrief(ask ?? ''),
      ...asks,
    ].join('\n\n');
    const { ranked } = await selection.rank(head(brief, LIMITS.briefChars), MAX_SIMILAR, notNamed);
    for (const similar of ranked) {
      if (!reasons.has(similar.product)) reasons.set(similar.product, `Similar to ${product.name}. ${similar.reason}`);
    }
    if (ranked.length === 0)
      return { status: isOffered ? 'partial' : 'unable', notes: 'No similar product was found.' };
    return isOffered ? { status: 'applied' } : { status: 'partial', notes: `${missing} Similar ones are returned.` };
  }

  const applied: object[] = [];
  for (const entry of entries) {
    const { scope, product_id, proposal_id, ask = '' } = entry;
    if (scope === 'request') applied.push({ scope, ...(await applyAsk(ask)) });
    else if (scope === 'product') applied.push({ scope, product_id, ...(await applyToProduct(entry)) });
    else applied.push({ scope, proposal_id, status: 'unable', notes: 'This seller makes no proposals.' });
  }
  for (const { product, reason } of direction?.ranked ?? []) if (!reasons.has(product)) reasons.set(product, reason);

  // A request that only omits names no selection to start from, so it starts from the whole catalogue.
  const onlyOmits = entries.every(({ scope, action }) => scope === 'product' && action === 'omit');
  return {
    products: onlyOmits
      ? selection.products.filter((product) => notOmitted.accept(product) && selection.accept(product))
      : [...new Set([...included, ...reasons.keys()])],
    reasons,
    own: direction && { ranker: direction.ranker, interpretation: direction.interpretation },
    fields: { refinement_applied: applied },
  };
}

function checked(given: unknown): Refinement[] {
  const malformed = compileSchema(RefineRequest)({ refine: given });
  if (malformed) throw new AdcpError('INVALID_REQUEST', `${malformed}.`, { field: 'refine' });
  const entries = given as Refinement[];
  const invalid = (field: string, problem: string): AdcpError =>
    new AdcpError('INVALID_REQUEST', `'${field}' ${problem}.`, { field });
  const finalizes = entries.some(({ action }) => action === 'finalize');
  for (const [index, entry] of entries.entries()) {
    const needed = entry.scope === 'request' ? 'ask' : (`${entry.scope}_id` as const);
    if (entry[needed] === undefined)
      throw invalid(`refine[${index}].${needed}`, `is required with scope '${entry.scope}'`);
    if (finalizes && (entry.scope !== 'proposal' || entry.action !== 'finalize')) {
      throw invalid(
        `refine[${index}]`,
        "is not allowed: 'finalize' is for proposals, and cannot be mixed with other entries",
      );
    }
  }
  const ranked = entries.filter(({ scope, action }) => scope === 'request' || action === 'more_like_this');
  if (ranked.length > MAX_RANKINGS)
    throw invalid('refine', `may have ${MAX_RANKINGS} request-level and 'more_like_this' entries at most`);
  if (ranked.reduce((chars, { ask = '' }) => chars + ask.length, 0) > LIMITS.briefChars) {
    throw invalid('refine', `may have ${LIMITS.briefChars} characters in all of its asks together`);
  }
  return entries;
}

/** An ask compares with an earlier reply. In a brief, "less display" would count as a wish for display. */
function asBrief(ask: string): string {
  return ask.replace(/\bless (?:expensive|costly)\b/gi, 'cheap').replace(/\b(?:less|fewer)\b(?! than)/gi, 'no');
}

function describe({ topics, exclusions, conditions }: Interpretation): string {
  const parts = Object.entries({ Topics: topics, Excluded: exclusions, Conditions: conditions });
  const read = parts.flatMap(([label, phrases]) => (phrases.length > 0 ? `${label}: ${phrases.join(', ')}.` : []));
  return [...read, 'No other requirement was checked.'].join(' ');
}
