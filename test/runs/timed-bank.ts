import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { writeFiles } from '../support/workspace.js';
import { agent, openBank } from './bank.js';

const HOUR = 3_600_000;
export const hourly = (message: string, more: object = {}) => ({ cron: '0 * * * *', message, ...more });
export const timer = (...schedules: object[]) => agent({ tools: [], schedules });

/** Opens a bank on a clock that the test moves. It stays in the past, because run ids never go back. */
export async function openTimed(agents: Record<string, object>, env: Record<string, string> = {}) {
  const realNow = Date.now.bind(Date);
  const start = Date.parse('2024-05-06T08:00Z');
  let offset = start + HOUR / 2 - realNow();
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + offset);
  // Its run shows that the service has looked at every schedule since the clock moved.
  const witness = timer({ cron: '* * * * *', message: 'witness' });
  const bank = await openBank({ agents: { ...agents, witness }, env });
  const runs = async (name: string) => (await bank.service.get(`/runs?agent=${name}`)).body.runs.reverse();
  const setClock = (hours: number) => void (offset = start + hours * HOUR - realNow());
  const unfinished = "select id from runs where status in ('queued', 'running')";
  await expect.poll(() => bank.sql('select id from schedules')).not.toEqual([]);
  return {
    bank,
    runs,
    setClock,
    inputs: async (name: string) => (await runs(name)).map((run: any) => run.input),
    logged: (text: string) => bank.service.log().split(text).length - 1,
    advanceTo: async (hours: number) => {
      const before = (await runs('witness')).length;
      setClock(hours);
      await expect.poll(() => runs('witness')).toHaveLength(before + 1);
      await expect.poll(() => bank.sql(unfinished)).toEqual([]);
    },
    edit: async (name: string, file: object | null) => {
      const shown = async () => (await bank.service.get(`/agents/${name}`)).text;
      const before = await shown();
      if (file === null) rmSync(join(bank.dir, `agents/${name}.json`));
      else writeFiles(bank.dir, { [`agents/${name}.json`]: file });
      await expect.poll(shown).not.toBe(before);
    },
  };
}
