// One storm: a service, a tool server and a provider, with clients and deciders at work while things go wrong.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { fakeOpenAI } from '../support/fake-openai.js';
import { workspace } from '../support/workspace.js';
import { audit, calmDown } from './audit.js';
import { runClient } from './clients.js';
import { runDeciders } from './deciders.js';
import { AGENTS, respond } from './model.js';
import { openLedger, program } from './processes.js';
import { seeded, type Tally, World } from './world.js';

const CLIENTS = 6;

export const DISTURBANCES = [
  'Provider outages',
  'Tool server deaths',
  'Tool server outages',
  'Agent files half-written',
  'Agent files absent',
  'Servers files half-written',
  'Servers files absent',
] as const;

/** These are rare enough for a short storm to miss, so a storm continues until it has had each, for up to twice as long. */
const RARE = ['Requests accepted in a named thread', 'Failed runs continued by `retry`', 'Second answers refused'];

interface ShardOptions {
  seed: string;
  kills: number;
  /** Node's arguments for the service. */
  service: string[];
  ledgerServer: string;
  /** The tool server returns to this port after each death. */
  port: number;
  /** With PostgreSQL there are two replicas. */
  databaseUrl?: string;
}

export async function runShard({ seed, kills, service, ledgerServer, port, databaseUrl }: ShardOptions, tally: Tally) {
  const random = seeded(seed);
  const files: Record<string, string> = Object.fromEntries(
    Object.entries({ ...AGENTS, mcp_servers: { servers: { bank: { url: `http://127.0.0.1:${port}/mcp` } } } }).map(
      ([name, content]) => [`agents/${name}.json`, JSON.stringify(content)],
    ),
  );
  const dir = workspace(files);
  let providerFailure: number | 'drop' | undefined;
  let mayHaveOpenBreaker = false;
  const provider = await fakeOpenAI(async (body) => {
    provider.requests.length = provider.received.length = 0;
    await sleep(10);
    if (!providerFailure) return respond(body);
    tally.count('Model requests that met an outage');
    mayHaveOpenBreaker = true;
    if (providerFailure === 'drop') throw new Error('The connection is dropped.');
    return { fail: { status: providerFailure, headers: providerFailure === 429 ? { 'retry-after': '1' } : undefined } };
  });
  const onCrash = (log: string) => tally.violation('Processes that exited by themselves', log);
  const bank = program([ledgerServer, String(port), join(dir, 'ledger')], dir, {}, onCrash);
  const env = { PORT: '0', OPENAI_BASE_URL: provider.url, DATABASE_URL: databaseUrl };
  const replicas = Array.from({ length: databaseUrl ? 2 : 1 }, () => program([...service, 'serve'], dir, env, onCrash));
  const ledger = openLedger(join(dir, 'ledger'), bank);
  const world = new World(replicas, ledger, tally);
  onTestFinished(async () => {
    world.isClosed = true;
    await Promise.all([bank, ...replicas].map((each) => each.kill()));
    ledger.close();
  });
  await Promise.all([bank, ...replicas].map((each) => each.start()));
  world.hasRecoveryRoutes = Object.keys((await world.get('/openapi.json')).paths).some((path) =>
    path.endsWith('/retry'),
  );

  /** Waits for this many more effects. A model's open breaker would make that slow, so it is not waited out. */
  async function progress(effects: number) {
    const target = ledger.read().effects.size + effects;
    const end = Date.now() + (mayHaveOpenBreaker ? 2000 : 30_000);
    while (ledger.read().effects.size < target && Date.now() < end) await sleep(10);
  }

  async function killReplica() {
    const replica = random.pick(replicas);
    await replica.kill();
    mayHaveOpenBreaker = false;
    tally.count('Kills');
    await replica.start();
  }

  function breakFile(name: string, how: 'half' | 'absent') {
    const path = `agents/${name}.json`;
    const text = files[path]!;
    if (how === 'half') writeFileSync(join(dir, path), text.slice(0, random.below(text.length)));
    else rmSync(join(dir, path));
    return () => writeFileSync(join(dir, path), text);
  }

  /** Each starts a disturbance, and returns the function that ends it. */
  const disturb: Record<(typeof DISTURBANCES)[number], () => Promise<() => unknown> | (() => unknown)> = {
    'Provider outages'() {
      providerFailure = random.pick([503, 500, 429, 'drop']);
      return () => (providerFailure = undefined);
    },
    async 'Tool server deaths'() {
      await bank.kill();
      await bank.start();
      return () => {};
    },
    async 'Tool server outages'() {
      await bank.kill();
      return () => bank.start();
    },
    'Agent files half-written': () => breakFile(random.pick(Object.keys(AGENTS)), 'half'),
    'Agent files absent': () => breakFile(random.pick(Object.keys(AGENTS)), 'absent'),
    'Servers files half-written': () => breakFile('mcp_servers', 'half'),
    'Servers files absent': () => breakFile('mcp_servers', 'absent'),
  };

  async function storm() {
    // Drawn without replacement, so that even a short storm has every kind. Most kills come with no other disturbance.
    const deck: ((typeof DISTURBANCES)[number] | undefined)[] = [];
    const lacksRare = () => world.hasRecoveryRoutes && RARE.some((what) => !tally.counts.get(what));
    for (let kill = 0; kill < (lacksRare() ? 2 * kills : kills); kill++) {
      if (deck.length === 0) deck.push(...DISTURBANCES, 'Provider outages', ...Array<undefined>(12));
      const [kind] = deck.splice(random.below(deck.length), 1);
      // Most kills wait until calls are flowing again. The rest happen during recovery.
      if (kind || random.chance(0.8)) await progress(2 + random.below(6));
      await sleep(random.below(100));
      if (!kind) {
        await killReplica();
        continue;
      }
      tally.count(kind);
      const end = await disturb[kind]();
      // The running service meets the disturbance first. Half of the time, so does the one that replaces it.
      const spansRestart = random.chance(0.5);
      await sleep(500 + random.below(2000));
      if (spansRestart) {
        await killReplica();
        await sleep(random.below(1000));
      }
      await end();
      if (!spansRestart) await progress(2).then(killReplica);
    }
  }

  let phase = 'storm';
  const clients = Array.from({ length: CLIENTS }, (_, i) =>
    runClient(world, seeded(`${seed} client ${i}`), `client-${i}`, () => phase === 'storm'),
  );
  async function direct() {
    await storm();
    phase = 'calm';
    await Promise.all(clients);
    await calmDown(world);
    phase = 'audit';
  }
  await Promise.all([direct(), runDeciders(world, seeded(`${seed} deciders`), () => phase !== 'audit'), ...clients]);
  await audit(world);
  for (const refusal of provider.refusals) tally.violation('Malformed model requests', refusal);
  await Promise.all([bank, ...replicas].map((each) => each.kill()));
}
