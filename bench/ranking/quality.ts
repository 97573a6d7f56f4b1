// nDCG@10 of plain BM25, the built-in ranker and, with --hybrid, the built-in ranker with local embeddings.
// Usage: tsx bench/ranking/quality.ts [--hybrid] [--esci <folder>] [<labelled briefs>...]
// The ESCI folder has products.json, a catalogue, and queries.json: [{"brief", "relevant": {"<product_id>": <grade>}}].
import { readFileSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { pino } from 'pino';
import { loadCatalogue } from '../../src/sales/catalogue/load.js';
import { evaluate, labelledBriefs } from '../../src/sales/ranking/evaluate.js';
import { createRankers } from '../../src/sales/ranking/rankers.js';

const TENANTS = fileURLToPath(new URL('../../agents/tenants', import.meta.url));
const { values, positionals } = parseArgs({
  options: { hybrid: { type: 'boolean' }, esci: { type: 'string' } },
  allowPositionals: true,
});

function noProvider(): never {
  throw new Error('This benchmark calls no provider.');
}

const rankers = createRankers({
  config: { resolveModel: noProvider },
  models: { chat: noProvider, embed: noProvider },
  dataDir: join(tmpdir(), 'agent-runner-ranking-quality'),
  log: pino(),
});

async function open(slug: string) {
  const path = slug === 'esci' ? join(values.esci!, 'products.json') : join(TENANTS, slug, 'products.csv');
  const file = { path, label: basename(path), size: statSync(path).size, version: '' };
  const { products } = await loadCatalogue(file, { currency: 'USD' });
  const tenant = {
    slug,
    name: slug,
    model: 'builtin',
    model_options: {},
    embedding_model: values.hybrid ? 'local:Xenova/all-MiniLM-L6-v2' : undefined,
    timeout_ms: 600_000,
    fallback: false,
    public: false,
    currency: 'USD',
    default_formats: [],
  };
  return { tenant, products };
}

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const sets = new Map(positionals.map((path) => [basename(path), readJson(path)]));
if (values.esci) {
  const queries: { brief: string; relevant: object }[] = readJson(join(values.esci, 'queries.json'));
  sets.set(
    'ESCI',
    queries.map(({ brief, relevant }) => ({ tenant: 'esci', brief, grades: relevant })),
  );
}

console.log(`| Set | Briefs | Plain BM25 | Built-in |${values.hybrid ? ' Hybrid |' : ''}`);
console.log(`|---|---|---|---|${values.hybrid ? '---|' : ''}`);
for (const [name, json] of sets) {
  const result = await evaluate(labelledBriefs(json), rankers, open, new AbortController().signal);
  const means = result.rankers.map(({ ndcg_at_10 }) => ndcg_at_10.toFixed(3));
  console.log(`| ${[name, result.briefs.length, ...means].join(' | ')} |`);
}
await rankers.close();
