import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { spawnBank } from '../runs/bank.js';
import { audit, eagerModel, LOAD_AGENTS, startLoad } from '../runs/load.js';

const KILLS = Number(process.env.KILLS ?? 200);

test(
  `${KILLS} kills at random moments under load lose no run and repeat no effect`,
  { timeout: KILLS * 60_000 },
  async () => {
    const bank = await spawnBank({ agents: LOAD_AGENTS, model: eagerModel });
    const load = startLoad(() => bank.service);
    for (let kill = 1; kill <= KILLS; kill++) {
      // Most kills wait until calls are flowing again. Every fifth does not, and so happens during recovery.
      const before = bank.effects().length;
      if (kill % 5 !== 0) await expect.poll(() => bank.effects().length, { timeout: 50_000 }).toBeGreaterThan(before);
      await sleep(Math.random() * 400);
      await bank.restart('SIGKILL');
    }
    console.log({ kills: KILLS, ...(await audit(bank, bank.service, await load.stop())) });
  },
);
