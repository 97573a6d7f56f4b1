// Time from launch until the service is ready and has answered a run, and its memory at rest.
import { setTimeout as sleep } from 'node:timers/promises';
import { echoRun, median, request } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { agentsFolder, PEERS, type Server, startModel, startPeer, startService } from './support/servers.js';

const STARTS = 3;
const REST_MS = 2000;

export async function startUp(): Promise<void> {
  const model = await startModel();
  const dir = agentsFolder();
  const ours = await measure(async () => {
    const service = await startService(model, dir);
    await request(service, '/ready');
    return service;
  });
  const rows = [ours];
  for (const name of PEERS) rows.push(await measure(() => startPeer(name, model)));
  printTable(rows);
  expectAtMost('ms until ready', ours['ready ms'], 1500);
  expectAtMost('idle RSS, MB', Math.max(ours['idle RSS MB'], ours['after a run']), 200);
}

async function measure(start: () => Promise<Server>) {
  const starts = [];
  for (let n = 0; n < STARTS; n++) starts.push(await startOnce(start));
  return {
    server: starts[0]!.name,
    'ready ms': median(starts.map((each) => each.readyMs)),
    'first run ms': median(starts.map((each) => each.firstRunMs)),
    'idle RSS MB': median(starts.map((each) => each.idleMb)),
    'after a run': median(starts.map((each) => each.usedMb)),
  };
}

async function startOnce(start: () => Promise<Server>) {
  const launched = performance.now();
  const server = await start();
  const readyMs = performance.now() - launched;
  const idleMb = await rssAtRest(server);
  const sent = performance.now();
  await echoRun(server);
  const firstRunMs = performance.now() - sent;
  const usedMb = await rssAtRest(server);
  await server.stop();
  return { name: server.name, readyMs, firstRunMs, idleMb, usedMb };
}

async function rssAtRest(server: Server): Promise<number> {
  await sleep(REST_MS);
  return (await server.usage()).rssMb;
}
