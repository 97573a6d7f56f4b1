// nDCG@10 and conditions obeyed, for plain BM25, the built-in ranker and, with --hybrid, the built-in ranker with
// embeddings. Usage: tsx bench/ranking/quality.ts [options] [<set>...]
// A set is a folder with products.csv and briefs.json, or a file of briefs.
//   --hybrid            adds embeddings from --model, which is local:Xenova/all-MiniLM-L6-v2 unless given
//   --base-url <url>    the OpenAI-compatible server for --model openai:<name>
//   --catalogue <file>  for a file of briefs that name no sample tenant; agency/products.csv unless given
//   --esci <folder>     has products.json, and queries.json: [{"brief", "relevant": {"<product_id>": <grade>}}]
import { readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { pino } from 'pino';
import { createModels } from '../../src/models/models.js';
import { loadCatalogue } from '../../src/sales/catalogue/load.js';
import { ndcg, rankFunctionsOf } from '../../src/sales/ranking/evaluate.js';
import { createRankers } from '../../src/sales/ranking/rankers.js';
import { Secrets } from '../../src/telemetry/secrets.js';

interface Labelled {
  tenant?: string;
  brief: string;
  grades: Record<string, number>;
  /** A condition is obeyed if none of its forbidden products is returned. */
  conditions?: { forbidden: string[] }[];
  /** The same brief with typing errors. */
  typos?: string;
  /** The same brief in another language. */
  translation?: { brief: string };
}

/** The rank route's default limit. */
const RETURNED = 50;
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  options: {
    hybrid: { type: 'boolean' },
    model: { type: 'string', default: 'local:Xenova/all-MiniLM-L6-v2' },
    'base-url': { type: 'string', default: 'http://127.0.0.1:8080/v1' },
    catalogue: { type: 'string', default: here('agency/products.csv') },
    esci: { type: 'string' },
  },
  allowPositionals: true,
});

const log = pino();
const models = createModels({ secrets: new Secrets(), log });
const rankers = createRankers({
  config: {
    resolveModel: ({ model = '' }) => ({
      id: model,
      name: model.slice('openai:'.length),
      provider: 'openai',
      baseUrl: values['base-url'],
      options: {},
    }),
  },
  models,
  dataDir: join(tmpdir(), 'agent-runner-ranking-quality'),
  log,
});

async function open(path: string) {
  const file = { path, label: basename(path), size: statSync(path).size, version: '' };
  const { products } = await loadCatalogue(file, { currency: 'USD' });
  const tenant = {
    slug: path,
    name: path,
    model: 'builtin',
    model_options: {},
    embedding_model: values.hybrid ? values.model : undefined,
    timeout_ms: 600_000,
    fallback: false,
    public: false,
    currency: 'USD',
    default_formats: [],
  };
  return rankFunctionsOf(tenant, products, rankers, new AbortController().signal, RETURNED);
}

/** Returns, for each measure and each ranker, one value from 0 to 1 per brief or condition. */
async function measure(set: Labelled[], catalogue: string) {
  const results = new Map<string, Map<string, number[]>>();
  const record = (name: string, ranker: string, value: number) => {
    const byRanker = results.get(name) ?? results.set(name, new Map()).get(name)!;
    byRanker.set(ranker, [...(byRanker.get(ranker) ?? []), value]);
  };
  const opened = new Map<string, Awaited<ReturnType<typeof open>>>();
  for (const { tenant, brief, grades, conditions = [], typos, translation } of set) {
    const path = tenant ? here(`../../agents/tenants/${tenant}/products.csv`) : catalogue;
    if (!opened.has(path)) opened.set(path, await open(path));
    const variants = { English: brief, typos, 'other languages': translation?.brief };
    for (const [variant, text] of Object.entries(variants)) {
      if (text === undefined) continue;
      for (const [ranker, rank] of opened.get(path)!) {
        const ids = await rank(text);
        const score = ndcg(ids, new Map(Object.entries(grades)));
        // A brief with no relevant product has no nDCG.
        if (!Number.isNaN(score)) record(`nDCG@10, ${variant}`, ranker, score);
        for (const { forbidden } of conditions) {
          record(`Conditions obeyed, ${variant}`, ranker, Number(!forbidden.some((id) => ids.includes(id))));
        }
      }
    }
  }
  return [...results].sort(([a], [b]) => a.localeCompare(b));
}

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const sets = positionals.map((path): [string, Labelled[], string] =>
  statSync(path).isDirectory()
    ? [basename(path), readJson(join(path, 'briefs.json')), join(path, 'products.csv')]
    : [basename(path), readJson(path), values.catalogue],
);
if (values.esci) {
  const queries: { brief: string; relevant: Labelled['grades'] }[] = readJson(join(values.esci, 'queries.json'));
  const set = queries.map(({ brief, relevant }) => ({ brief, grades: relevant }));
  sets.push(['ESCI', set, join(values.esci, 'products.json')]);
}

console.log(`| Set | Measure | Count | Plain BM25 | Built-in |${values.hybrid ? ' Hybrid |' : ''}`);
console.log(`|---|---|---|---|---|${values.hybrid ? '---|' : ''}`);
for (const [name, set, catalogue] of sets) {
  for (const [measured, byRanker] of await measure(set, catalogue)) {
    const columns = [...byRanker.values()];
    const means = columns.map((all) => (all.reduce((sum, value) => sum + value) / all.length).toFixed(3));
    console.log(`| ${[name, measured, columns[0]!.length, ...means].join(' | ')} |`);
  }
}
await rankers.close();
await models.close();
