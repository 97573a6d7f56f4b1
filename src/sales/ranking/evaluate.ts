import type { TenantDefinition } from '../../config/files/tenants.js';
import { ServiceError } from '../../errors.js';
import { isJsonObject } from '../../schemas/json.js';
import { TextIndex, topHits } from '../../search/text-index.js';
import { terms } from '../../search/words.js';
import type { Product } from '../product.js';
import type { Rankers } from './rankers.js';
import { BUILTIN } from './tenant-ranker.js';

export interface LabelledBrief {
  tenant: string;
  brief: string;
  /** Keyed by product id. An unlisted product has the grade 0. */
  grades: ReadonlyMap<string, number>;
}

export interface Evaluation {
  /** The mean nDCG@10 of `bm25`, `builtin`, and where tenants have them, `hybrid` and `model`, over `briefs` briefs. */
  rankers: { ranker: string; briefs: number; ndcg_at_10: number }[];
  briefs: { tenant: string; brief: string; ndcg_at_10: Record<string, number> }[];
  warnings: string[];
}

type RankFunction = (brief: string) => Promise<string[]>;

const DEPTH = 10;

/** Validates a file of labelled briefs. Throws `invalid_request`, naming the first invalid entry. */
export function labelledBriefs(json: unknown): LabelledBrief[] {
  const shape = '{"tenant": "<slug>", "brief": "<text>", "grades": {"<product_id>": 3}}';
  if (!Array.isArray(json) || json.length === 0)
    throw new ServiceError('invalid_request', `Expected a list of ${shape}.`);
  return json.map((entry: unknown, at) => {
    const { tenant, brief, grades } = isJsonObject(entry) ? entry : ({} as Record<string, unknown>);
    if (typeof tenant !== 'string' || typeof brief !== 'string' || brief.trim() === '' || !isJsonObject(grades)) {
      throw new ServiceError('invalid_request', `Entry ${at + 1} must look like ${shape}.`);
    }
    const checked = new Map<string, number>();
    for (const [id, grade] of Object.entries(grades)) {
      if (typeof grade !== 'number' || grade < 0) {
        throw new ServiceError('invalid_request', `Entry ${at + 1}: the grade of '${id}' must be a number from 0 up.`);
      }
      checked.set(id, grade);
    }
    return { tenant, brief, grades: checked };
  });
}

/** Ranks each brief with every ranker that its tenant has, one call at a time. A model failure stops the evaluation. */
export async function evaluate(
  labelled: readonly LabelledBrief[],
  rankers: Rankers,
  open: (slug: string) => Promise<{ tenant: TenantDefinition; products: readonly Product[] }>,
  signal: AbortSignal,
): Promise<Evaluation> {
  const tenants = new Map<string, { ids: Set<string>; rankFunctions: Map<string, RankFunction> }>();
  for (const slug of new Set(labelled.map(({ tenant }) => tenant))) {
    const { tenant, products } = await open(slug);
    const current = products.filter(({ expiresAt = Infinity }) => expiresAt > Date.now());
    const rankFunctions = await rankFunctionsOf(tenant, current, rankers, signal);
    tenants.set(slug, { ids: new Set(current.map(({ id }) => id)), rankFunctions });
  }

  const briefs: Evaluation['briefs'] = [];
  const warnings: string[] = [];
  for (const [at, { tenant, brief, grades }] of labelled.entries()) {
    const { ids, rankFunctions } = tenants.get(tenant)!;
    for (const id of grades.keys()) {
      if (!ids.has(id)) warnings.push(`Entry ${at + 1} grades '${id}', which is no current product of '${tenant}'.`);
    }
    if (![...grades.values()].some((grade) => grade > 0)) {
      warnings.push(`Entry ${at + 1} has no grade above 0, so it is left out.`);
      continue;
    }
    const scores: Record<string, number> = {};
    for (const [name, rank] of rankFunctions) scores[name] = ndcg(await rank(brief), grades);
    briefs.push({ tenant, brief, ndcg_at_10: scores });
  }

  const names = new Set(briefs.flatMap(({ ndcg_at_10 }) => Object.keys(ndcg_at_10)));
  const means = [...names].map((ranker) => {
    const scores = briefs.flatMap(({ ndcg_at_10 }) => ndcg_at_10[ranker] ?? []);
    return { ranker, briefs: scores.length, ndcg_at_10: scores.reduce((sum, score) => sum + score) / scores.length };
  });
  return { rankers: means, briefs, warnings };
}

/** Normalised discounted cumulative gain of the first ten, where the gain is the grade itself. */
export function ndcg(ids: readonly string[], grades: ReadonlyMap<string, number>): number {
  const gain = (list: readonly number[]): number =>
    list.slice(0, DEPTH).reduce((sum, grade, at) => sum + grade / Math.log2(at + 2), 0);
  return gain(ids.map((id) => grades.get(id) ?? 0)) / gain([...grades.values()].sort((a, b) => b - a));
}

/** Returns the tenant's rankers by name. Each gives the ids of its best `limit` products. */
export async function rankFunctionsOf(
  tenant: TenantDefinition,
  products: readonly Product[],
  rankers: Rankers,
  signal: AbortSignal,
  limit = DEPTH,
): Promise<Map<string, RankFunction>> {
  async function withSettings(settings: Partial<TenantDefinition>): Promise<RankFunction> {
    // Fallback is turned off, so that the built-in ranking is never scored as the model's.
    const ranker = await rankers.build({ ...tenant, ...settings, fallback: false }, products);
    return async (brief) => {
      const { ranked } = await ranker.rank({ brief, limit, accept: () => true, filterKey: '', signal });
      return ranked.map(({ product }) => product.id);
    };
  }

  const rankFunctions = new Map([
    ['bm25', await plainBm25(products, limit)],
    [BUILTIN, await withSettings({ model: BUILTIN, embedding_model: undefined })],
  ]);
  if (tenant.embedding_model) rankFunctions.set('hybrid', await withSettings({ model: BUILTIN }));
  if (tenant.model !== BUILTIN) rankFunctions.set('model', await withSettings({}));
  return rankFunctions;
}

/** The baseline: word overlap with the name and the description. */
async function plainBm25(products: readonly Product[], limit: number): Promise<RankFunction> {
  const index = await TextIndex.build(products, ({ name, description }, add) => {
    const all = terms(`${name} ${description}`);
    for (const term of all) add(term, 1);
    return all.length;
  });
  return async (brief) => topHits(index.search(terms(brief)), limit).map(({ document }) => products[document]!.id);
}
