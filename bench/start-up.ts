// Measures the time from launch until a server is ready, the time of its first run, and its idle memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { echoRun, median, request } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import {
  agentsFolder,
  imageEnv,
  type Options,
  PEERS,
  type Server,
  startModel,
  startPeer,
  startService,
} from './support/servers.js';

const STARTS = 3;
const REST_MS = 2000;
/** Long enough for V8 to return the memory that loading the code took, which it does once the process is idle. */
const SETTLE_MS = 30_000;
const IDLE_LIMIT_MB = 200;

type Start = () => Promise<Server>;

export async function startUp({ quick }: Options): Promise<void> {
  const model = await startModel();
  const service = (env: Record<string, string>): Start => {
    const dir = agentsFolder();
    return async () => {
      const server = await startService(model, dir, env);
      await request(server, '/ready');
      return server;
    };
  };
  const servers: [name: string, start: Start][] = [
    ['agent-runner', service({})],
    ["agent-runner, image's heap flags", service(imageEnv())],
    ...PEERS.map((name): [string, Start] => [name, () => startPeer(name, model)]),
  ];
  const measured = [];
  for (const [server, start] of servers) measured.push({ server, ...(await measure(start, quick ? 1 : STARTS)) });
  const settled = await Promise.all(servers.map(([, start]) => settledRss(start)));
  printTable(measured.map((row, at) => ({ ...row, '30 s after a run': settled[at]! })));

  const [byDefault, withFlags] = [measured[0]!, measured[1]!];
  expectAtMost('ms until ready', byDefault['ready ms'], 1500);
  expectAtMost('idle RSS 30 s after a run, MB', settled[0]!, IDLE_LIMIT_MB);
  const earlyMb = Math.max(withFlags['idle RSS MB'], withFlags['after a run']);
  expectAtMost("idle RSS after 2 s with the image's heap flags, MB", earlyMb, IDLE_LIMIT_MB);
}

async function measure(start: Start, count: number) {
  const starts = [];
  for (let n = 0; n < count; n++) starts.push(await startOnce(start));
  return {
    'ready ms': median(starts.map((each) => each.readyMs)),
    'first run ms': median(starts.map((each) => each.firstRunMs)),
    'idle RSS MB': median(starts.map((each) => each.idleMb)),
    'after a run': median(starts.map((each) => each.usedMb)),
  };
}

async function startOnce(start: Start) {
  const launched = performance.now();
  const server = await start();
  const readyMs = performance.now() - launched;
  const idleMb = await rssAtRest(server);
  const sent = performance.now();
  await echoRun(server);
  const firstRunMs = performance.now() - sent;
  const usedMb = await rssAtRest(server);
  await server.stop();
  return { readyMs, firstRunMs, idleMb, usedMb };
}

async function settledRss(start: Start): Promise<number> {
  const server = await start();
  await echoRun(server);
  return rssAtRest(server, SETTLE_MS);
}

async function rssAtRest(server: Server, restMs = REST_MS): Promise<number> {
  await sleep(restMs);
  return (await server.usage()).rssMb;
}
