// Measures the start-up time and the idle CPU of a service with 1,000 agents: plain, and with prompt files, skills and
// schedules.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, request } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import {
  AGENT,
  agentsFolder,
  type Options,
  type Server,
  startBaseline,
  startModel,
  startService,
} from './support/servers.js';

const AGENTS = 1000;
const SHARED_SKILLS = 20;
/** A file that is newer than this is read again, and start-up leaves work for the garbage collector. */
const SETTLE_MS = 5000;
const IDLE_LIMIT_PERCENT = 5;
const TEXT = 'Follow each step in order, and say what you did.\n'.repeat(60);

type Files = Record<string, string | object>;

const plain = (n: number): Files => ({ [`agent-${n}.json`]: { ...AGENT, description: `No. ${n}` } });

const skill = (dir: string): Files => ({
  [`${dir}/SKILL.md`]: `---\ndescription: Use it when: the task is ${dir}\n---\n${TEXT}`,
  [`${dir}/references/details.md`]: `${dir}\n${TEXT}`,
});

const scheduled = (n: number, rest: object): Files => ({
  [`agent-${n}.json`]: {
    ...AGENT,
    // Half a year away, so that no tick falls in the measurement.
    schedules: [{ cron: `${n % 60} ${n % 24} 1 ${((new Date().getMonth() + 6) % 12) + 1} *`, message: 'Report.' }],
    ...rest,
  },
});

const sharing = (n: number): Files => ({
  ...scheduled(n, { skills: ['skills'] }),
  ...skill(`skills/skill-${n % SHARED_SKILLS}`),
});

const separate = (n: number): Files => ({
  ...scheduled(n, { system_prompt: null, system_prompt_file: `prompts/${n}.md`, skills: [`skills/skill-${n}`] }),
  [`prompts/${n}.md`]: `No. ${n}\n${TEXT}`,
  ...skill(`skills/skill-${n}`),
});

export async function idle({ baseline, quick = false }: Options): Promise<void> {
  const model = await startModel();
  const ours = (dir: string): Promise<Server> => startService(model, dir);
  const rows = [];
  if (baseline) rows.push(await measure('plain, baseline', plain, (dir) => startBaseline(baseline, model, dir), quick));
  rows.push(await measure('plain', plain, ours, quick));
  const featured = [
    await measure(`a schedule, and ${SHARED_SKILLS} shared skills`, sharing, ours, quick),
    await measure('a schedule, and its own prompt file and skill', separate, ours, quick),
  ];
  printTable([...rows, ...featured]);
  for (const row of featured) {
    expectAtMost(
      `${row.agents}: time until ready, over that of plain agents`,
      row['ready ms'] / rows[0]!['ready ms'],
      2,
    );
    expectAtMost(`${row.agents}: idle CPU, % of a core`, row['idle CPU %'], IDLE_LIMIT_PERCENT);
  }
}

async function measure(
  name: string,
  files: (n: number) => Files,
  start: (dir: string) => Promise<Server>,
  quick: boolean,
) {
  const dir = agentsFolder(Object.assign({}, ...Array.from({ length: AGENTS }, (_, n) => files(n))));
  const readyMs = [];
  let service: Server | undefined;
  for (let n = 0; n < (quick ? 1 : 3); n++) {
    await service?.stop();
    const launched = performance.now();
    service = await start(dir);
    await request(service, '/ready');
    readyMs.push(performance.now() - launched);
  }
  assert(service);
  const { cpuMs: startCpuMs } = await service.usage();
  await sleep(SETTLE_MS);
  const idleMs = quick ? 10_000 : 60_000;
  const before = await service.usage({ collect: true });
  await sleep(idleMs);
  const after = await service.usage();
  const { agents } = await request(service, '/agents');
  assert.equal(agents.filter((agent: { ready: boolean }) => agent.ready).length, AGENTS + 1);
  await service.stop();
  return {
    agents: name,
    'ready ms': median(readyMs),
    'CPU ms until ready': startCpuMs,
    'idle CPU %': ((after.cpuMs - before.cpuMs) / idleMs) * 100,
    'RSS MB': after.rssMb,
  };
}
