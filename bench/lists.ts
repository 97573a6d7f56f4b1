// Checks that images in a run's tool results do not make it expensive to list the run or to follow its events.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { createDatabase, startPostgres } from '../test/support/postgres.js';
import { median, request, runBatch, send } from './support/load.js';
import { expectAtMost, formatRange, printTable } from './support/report.js';
import {
  AGENT,
  agentsFolder,
  bulkServer,
  cleanUp,
  type Options,
  type Server,
  startBaseline,
  startModel,
  startService,
} from './support/servers.js';

const RUNS = 50;
const READERS = 100;
const IMAGES = 3;
/** Each image is 1 MB as base64. */
const CALL_FOR_IMAGES = `call fill_0 {"bytes":100,"images":${IMAGES},"image_bytes":750000}`;
const CALL_FOR_TEXT = 'call fill_0 {"bytes":100}';
const FULL = { rounds: 5, warmUpMs: 5000, batchMs: 1000 };
const QUICK = { rounds: 1, warmUpMs: 200, batchMs: 500 };
const IDLE_MS = 3000;
const LIMITS = { cpuRatio: 1.5, extraPeakMb: 50, readersMb: 100 };

/** How a run is kept unfinished: the model's step after the images, and the last event that the run then has. */
const UNFINISHED = {
  running: { step: 'hang', lastEvent: 'tool.completed' },
  awaiting_approval: { step: 'call fill_1 {"bytes":100}', lastEvent: 'run.awaiting_approval' },
};

/** Creates an empty database, and returns a function that starts the service on it. */
type Install = () => Promise<() => Promise<Server>>;

export async function lists({ baseline, postgres, quick }: Options): Promise<void> {
  const cluster = postgres ? await startPostgres() : undefined;
  try {
    const model = await startModel();
    const installer =
      (checkout?: string): Install =>
      async () => {
        const dir = agentsFolder({
          'mcp_servers.json': { servers: { bulk: bulkServer(2) } },
          'bench.json': { ...AGENT, tools: ['bulk'], approval: ['bulk/fill_1'] },
        });
        const env: Record<string, string> = cluster ? { DATABASE_URL: await createDatabase(cluster.url) } : {};
        return () => (checkout ? startBaseline(checkout, model, dir, env) : startService(model, dir, env));
      };
    const listings = [];
    const readers = [];
    for (const install of baseline ? [installer(), installer(baseline)] : [installer()]) {
      listings.push(await measureListing(install, quick ? QUICK : FULL));
      readers.push(await measureReaders(install, 'running'), await measureReaders(install, 'awaiting_approval'));
    }
    printTable(listings.flatMap(({ rows }) => rows));
    printTable(readers);

    expectAtMost('CPU of a list of image runs against text runs', listings[0]!.cpuRatio, LIMITS.cpuRatio);
    expectAtMost('extra peak RSS for image runs, MB', listings[0]!.extraPeakMb, LIMITS.extraPeakMb);
    for (const row of readers.filter(({ server }) => server === 'agent-runner')) {
      expectAtMost(
        `RSS added by ${READERS} readers of a run that is ${row.run}, MB`,
        row['added RSS MB'],
        LIMITS.readersMb,
      );
    }
  } finally {
    await cleanUp();
    cluster?.remove();
  }
}

async function measureListing(install: Install, { rounds, warmUpMs, batchMs }: typeof FULL) {
  const text = await serviceWithRuns(install, CALL_FOR_TEXT, /^2 tools\. filler text/);
  const images = await serviceWithRuns(install, CALL_FOR_IMAGES, new RegExp(`^${IMAGES} images`));
  for (const service of [text, images]) await cpuPerList(service, warmUpMs);
  const textMs: number[] = [];
  const imagesMs: number[] = [];
  for (let round = 0; round < rounds; round++) {
    textMs.push(await cpuPerList(text, batchMs));
    imagesMs.push(await cpuPerList(images, batchMs));
  }
  const [textMb, imagesMb] = [(await text.usage()).peakMb, (await images.usage()).peakMb];
  await Promise.all([text.stop(), images.stop()]);

  const ratios = imagesMs.map((ms, round) => ms / textMs[round]!);
  const row = (runs: string, cpuMs: number[], ratio: string, peakMb: number) => ({
    server: text.name,
    runs,
    'CPU ms a list': formatRange(cpuMs),
    'images / text': ratio,
    'peak RSS MB': peakMb,
  });
  return {
    rows: [row('text', textMs, '', textMb), row('images', imagesMs, formatRange(ratios), imagesMb)],
    cpuRatio: median(ratios),
    extraPeakMb: imagesMb - textMb,
  };
}

/** Stores the runs and then restarts the service, so that its peak memory does not include executing them. */
async function serviceWithRuns(install: Install, message: string, answer: RegExp): Promise<Server> {
  const start = await install();
  const writer = await start();
  await runBatch(writer, { count: RUNS, atOnce: 2 }, async () =>
    assert.match((await request(writer, '/agents/bench/run', { message })).message, answer),
  );
  await writer.stop();
  return start();
}

/** Lists the runs repeatedly. A batch has a fixed duration, because builds differ in speed by a factor of 50 or more. */
async function cpuPerList(service: Server, durationMs: number): Promise<number> {
  const before = await service.usage();
  const end = performance.now() + durationMs;
  let count = 0;
  do {
    assert.equal((await request(service, `/runs?limit=${RUNS}`)).runs.length, RUNS);
    count++;
  } while (performance.now() < end);
  return ((await service.usage()).cpuMs - before.cpuMs) / count;
}

async function measureReaders(install: Install, status: keyof typeof UNFINISHED) {
  const { step, lastEvent } = UNFINISHED[status];
  const service = await (await install())();
  const accepted = await send(service, '/agents/bench/run', {
    message: `${CALL_FOR_IMAGES}\n${step}`,
    background: true,
  });
  const { run_id } = (await accepted.body.json()) as { run_id: string };
  assert.equal(accepted.statusCode, 202);
  const path = `/runs/${run_id}`;
  const first = await openReader(service, path, '0');
  const lastId = await first.until(lastEvent);
  first.close();
  await sleep(IDLE_MS);
  assert.equal((await request(service, path)).status, status);

  const before = await service.usage({ collect: true });
  // A replay of a waiting run ends at the wait, so its readers resume after that event, as the console does.
  const replays = status === 'running';
  const readers = await Promise.all(
    Array.from({ length: READERS }, () => openReader(service, path, replays ? '0' : lastId)),
  );
  if (replays) await Promise.all(readers.map((reader) => reader.until(lastEvent)));
  await sleep(IDLE_MS);
  const { rssMb } = await service.usage();
  const { heapMb } = await service.usage({ collect: true });

  // Receiving the run's last event proves that every stream stayed open.
  await request(service, `${path}/cancel`, {});
  await Promise.all(readers.map((reader) => reader.until('run.cancelled')));
  await service.stop();
  return {
    server: service.name,
    run: status,
    'added RSS MB': rssMb - before.rssMb,
    'added live heap MB': heapMb - before.heapMb,
  };
}

/** Opens a run's event stream. `until` waits for an event of the given type, and returns the event's id. */
async function openReader(service: Server, runPath: string, lastEventId: string) {
  const { statusCode, body } = await service.http.request({
    method: 'GET',
    path: `${runPath}/events`,
    headers: { 'last-event-id': lastEventId },
  });
  assert.equal(statusCode, 200);
  const ids = new Map<string, string>();
  const parser = createParser({ onEvent: ({ id = '', data }) => ids.set(JSON.parse(data).type, id) });
  // A broken stream is reported by `until`.
  body.on('data', (chunk) => parser.feed(String(chunk))).on('error', () => {});
  return {
    async until(type: string): Promise<string> {
      const deadline = performance.now() + 60_000;
      while (!ids.has(type)) {
        assert(
          !body.destroyed && performance.now() < deadline,
          `No ${type} event came after: ${[...ids.keys()].join(', ')}`,
        );
        await sleep(20);
      }
      return ids.get(type)!;
    },
    close: () => body.destroy(),
  };
}
