// Indexing time, memory and latency of the built-in ranker, through the built service's rank route.
// Usage: npm run build && tsx bench/ranking/speed.ts [requests]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { parseVocabulary } from '../../src/sales/ranking/vocabulary.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const REQUESTS = Number(process.argv[2] ?? 2000);
const WARM_UP = 500;
const CASES = [
  { tenants: 1, products: 1000 },
  { tenants: 1, products: 100_000 },
  { tenants: 1000, products: 30 },
];

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const briefs: { brief: string }[] = JSON.parse(read('bench/ranking/tuning.json'));
const { entries } = parseVocabulary(read('src/sales/ranking/vocabulary.yaml'), 'vocabulary.yaml');
const phrasesOf = (kind: string) => entries.flatMap((entry) => (entry.kind === kind ? entry.synonyms : []));
const [topics, audiences, formats] = [phrasesOf('topic'), phrasesOf('audience'), phrasesOf('format')];

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)]!;
/** Returns one of 50,000 made-up words, of which a few are common and most are rare. */
const word = () => `w${Math.floor(50_000 ** random()).toString(36)}`;

/** Generates products of about 30 words from the vocabulary's terms, so that every brief matches many. */
function catalogue(size: number): string {
  const rows = Array.from({ length: size }, (_, at) => [
    `p${at}`,
    `${word()} ${pick(topics)} ${pick(formats)}`,
    `"${pick(formats)} beside our coverage of ${pick(topics)}, ${pick(topics)} and ${pick(topics)}, for ${pick(audiences)}. ${Array.from({ length: 10 }, word).join(' ')}."`,
    pick(['guaranteed', 'non_guaranteed']),
    (1 + random() * 60).toFixed(2),
    pick(['', '', 'No gambling or alcohol advertising', 'COPPA compliant']),
    pick(['', 'adults', '18-34', '25-54', '55+', 'children']),
    pick(['display_300x250|display_728x90', 'video_15s|video_30s', 'audio_30s']),
    pick(['display', 'olv', 'ctv', 'podcast', 'dooh']),
    pick(['US', 'US|CA', 'GB|IE', 'DE|FR', 'US|CA|GB|AU']),
  ]);
  const header =
    'product_id,name,description,delivery_type,cpm,policy_compliance,targeted_ages,formats,channels,countries';
  return [header, ...rows.map((row) => row.join(','))].join('\n');
}

async function start(dir: string) {
  const env = { PORT: '0', AGENTS_DIR: join(dir, 'agents'), DATA_DIR: join(dir, 'data') };
  const child = spawn(process.execPath, [join(ROOT, 'dist/main.js'), 'serve'], {
    cwd: dir,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', function findAddress(chunk) {
      const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(String(chunk))?.[1];
      if (!address) return;
      child.stdout.off('data', findAddress).resume();
      resolve(address);
    });
    child.on('exit', (code) => reject(new Error(`The service exited with ${code}.`)));
  });
  const client = new Pool(url, { connections: 2 });
  return {
    async rank(tenant: number, brief: string) {
      const { statusCode, body } = await client.request({
        method: 'POST',
        path: `/mcp/agents/t${tenant}/rank`,
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ brief }),
      });
      const text = await body.text();
      if (statusCode !== 200) throw new Error(`The rank route answered ${statusCode}: ${text}`);
    },
    megabytes: () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024,
    async stop() {
      await client.close();
      child.kill();
      await once(child, 'exit');
    },
  };
}

async function measure(tenants: number, products: number, requests: number) {
  const dir = mkdtempSync(join(tmpdir(), 'agent-runner-ranking-'));
  for (let tenant = 0; tenant < tenants; tenant++) {
    mkdirSync(join(dir, `agents/tenants/t${tenant}`), { recursive: true });
    writeFileSync(join(dir, `agents/tenants/t${tenant}/products.csv`), catalogue(products));
  }
  const service = await start(dir);
  try {
    const listening = performance.now();
    for (let tenant = 0; tenant < tenants; tenant++) await service.rank(tenant, 'sports');
    const seconds = (performance.now() - listening) / 1000;
    const megabytes = service.megabytes();
    const times: number[] = [];
    for (let request = 0; requests > 0 && request < WARM_UP + requests; request++) {
      const sent = performance.now();
      await service.rank(request % tenants, briefs[request % briefs.length]!.brief);
      if (request >= WARM_UP) times.push(performance.now() - sent);
    }
    times.sort((a, b) => a - b);
    return { seconds, megabytes, percentile: (share: number) => times[Math.ceil(times.length * share) - 1]! };
  } finally {
    await service.stop();
    rmSync(dir, { recursive: true });
  }
}

/** Returns the longest that a small tenant waits while a large one ranks each of some briefs of the greatest length. */
async function longestWait(products: number) {
  const dir = mkdtempSync(join(tmpdir(), 'agent-runner-ranking-'));
  for (const [tenant, size] of [products, 30].entries()) {
    mkdirSync(join(dir, `agents/tenants/t${tenant}`), { recursive: true });
    writeFileSync(join(dir, `agents/tenants/t${tenant}/products.csv`), catalogue(size));
  }
  const phrases = [
    () => 'a. ',
    () => `no ${pick(topics)}, `,
    () => `no ${pick(topics)} ${pick(['video', 'audio', 'display'])}. `,
    () => `${pick(topics)} for ${pick(audiences)} `,
    () => `${pick(topics).slice(1)}x `,
    () => `${pick(formats)} only, under $${Math.ceil(random() * 9)} CPM. `,
  ];
  const service = await start(dir);
  try {
    for (let request = 0; request < 100; request++)
      await service.rank(request % 2, briefs[request % briefs.length]!.brief);
    let longest = 0;
    for (const phrase of phrases) {
      const long = service.rank(0, Array.from({ length: 3000 }, phrase).join('').slice(0, 10_000));
      for (let done = false; !done;) {
        const sent = performance.now();
        await service.rank(1, 'sports');
        longest = Math.max(longest, performance.now() - sent);
        done = await Promise.race([long.then(() => true), setImmediate(false)]);
      }
    }
    return longest;
  } finally {
    await service.stop();
    rmSync(dir, { recursive: true });
  }
}

const base = await measure(1, 1, 0);
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}, ${REQUESTS} requests in turn.`);
console.log(`With one product the service takes ${base.megabytes.toFixed(0)} MB.\n`);
console.log('| Tenants | Products in each | Load and index | Added memory | p50 | p99 |\n|---|---|---|---|---|---|');
for (const { tenants, products } of CASES) {
  const { seconds, megabytes, percentile } = await measure(tenants, products, REQUESTS);
  const cells = [
    tenants.toLocaleString('en'),
    products.toLocaleString('en'),
    `${seconds.toFixed(1)} s`,
    `${(megabytes - base.megabytes).toFixed(0)} MB`,
    `${percentile(0.5).toFixed(1)} ms`,
    `${percentile(0.99).toFixed(1)} ms`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
const waited = (await longestWait(200_000)).toFixed(0);
console.log(`\nBeside briefs of 10,000 characters on 200,000 products, another tenant waited at most ${waited} ms.`);
