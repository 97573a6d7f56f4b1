// Starts a run for each tick of the agents' schedules. Every replica tries each tick, and the database lets one have it.
import { setImmediate } from 'node:timers/promises';
import type { Config, Snapshot } from '../../config/config.js';
import { latestTick, nextTick } from '../../config/files/cron.js';
import type { Schedule } from '../../config/files/schemas.js';
import { messageOf } from '../../errors.js';
import { isFinished } from '../../schemas/run.js';
import { AlreadyClaimed, type TriggerStore } from '../../store/triggers.js';
import type { Logger } from '../../telemetry/logger.js';
import { type Preconditions, REMOVED_AFTER_MS } from '../engine/preconditions.js';
import type { StartTriggered } from '../submit.js';

/** Schedules are handled a few at a time, so that thousands of them do not stall the event loop. */
const AT_ONCE = 16;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const AGENTS_LOGGED = 10;

interface Entry {
  id: string;
  agent: string;
  schedule: Schedule;
  /** When this process first saw it. A schedule that the database does not know has no tick before that. */
  since: number;
  /** When to look at it next. Unset until the database knows it. */
  dueAt?: number;
  /** Set while a tick cannot be accepted. */
  failure?: { cause: string; delayMs: number };
  /** The unfinished run for which a skipped tick was last logged. */
  blockedBy?: string | null;
}

interface SchedulesDependencies {
  config: Config;
  store: TriggerStore;
  start: StartTriggered;
  preconditions: Preconditions;
  /** False with `MCP_ENABLED=false`. */
  enabled: boolean;
  log: Logger;
}

export class Schedules {
  #entries = new Map<string, Entry>();
  #agents: Snapshot['agents'] | undefined;
  /** The agents that have schedules and no file, and since when. */
  #absentSince = new Map<string, number>();
  #syncAt = 0;
  #dueAt = 0;

  constructor(private readonly dependencies: SchedulesDependencies) {}

  /** Starts the runs that are due. While none is and no file has changed, this only compares numbers. */
  async startDue(signal: AbortSignal): Promise<void> {
    const { agents } = this.dependencies.config.current();
    if (agents !== this.#agents) this.#read(agents);
    if (Date.now() >= this.#syncAt) await this.#sync(agents);
    if (Date.now() < this.#dueAt) return;

    const now = Date.now();
    const entries = [...this.#entries.values()];
    const due = entries.filter(({ dueAt = Infinity }) => dueAt <= now);
    const newFailures = new Map<string, Set<string>>();
    while (due.length > 0 && !signal.aborted) {
      await Promise.all(due.splice(0, AT_ONCE).map((entry) => this.#attempt(entry, newFailures)));
      await setImmediate();
    }
    this.#dueAt = entries.reduce((earliest, { dueAt = Infinity }) => Math.min(earliest, dueAt), Infinity);
    for (const [cause, names] of signal.aborted ? [] : newFailures) {
      this.dependencies.log.warn(
        { agents: [...names].slice(0, AGENTS_LOGGED), agent_count: names.size },
        `A scheduled run could not start. It is retried until a later tick replaces it. ${cause}`,
      );
    }
  }

  /** Takes the schedules from the files. Those of a broken or absent file stay as they were. */
  #read(agents: Snapshot['agents']): void {
    const { enabled, log } = this.dependencies;
    const before = this.#entries;
    const entries = new Map([...before].filter(([, { agent }]) => !agents.get(agent)?.ok));
    for (const [agent, file] of agents) {
      for (const [id, schedule] of identify(agent, (file.ok && file.value.schedules) || [])) {
        const entry = before.get(id) ?? { id, agent, since: Date.now() };
        // The change may have fixed what stopped its tick.
        entries.set(id, { ...entry, schedule, ...(before.get(id)?.failure && { dueAt: 0 }) });
      }
    }
    if (!enabled && before.size === 0 && entries.size > 0) {
      log.warn('MCP_ENABLED is false, so schedules start no runs, and the ticks missed so far are dropped.');
    }
    this.#entries = entries;
    this.#agents = agents;
    this.#syncAt = 0;
  }

  /** Makes the stored schedules match the files. It writes only if a schedule was added or removed. */
  async #sync(agents: Snapshot['agents']): Promise<void> {
    const { store, enabled, preconditions } = this.dependencies;
    const rows = await store.schedules();
    const now = Date.now();
    const absent = [...rows, ...this.#entries.values()].filter(({ agent }) => !agents.has(agent));
    const sinceOf = (agent: string): number =>
      preconditions.wasDeleted(agent) ? -Infinity : (this.#absentSince.get(agent) ?? now);
    this.#absentSince = new Map(absent.map(({ agent }) => [agent, sinceOf(agent)]));
    const expiryOf = (agent: string): number => (this.#absentSince.get(agent) ?? Infinity) + REMOVED_AFTER_MS;
    for (const { id, agent } of this.#entries.values()) if (expiryOf(agent) <= now) this.#entries.delete(id);

    // After a restore, a tick that looks missed may have run since the backup, so every schedule starts afresh.
    const removed = rows.filter(
      ({ id, agent }) => !enabled || (agents.get(agent)?.ok ? !this.#entries.has(id) : expiryOf(agent) <= now),
    );
    await store.remove(
      removed.map(({ id }) => id),
      now,
    );
    const lastTicks = new Map(rows.map(({ id, last_tick }) => [id, last_tick]));
    const entries = enabled ? [...this.#entries.values()] : [];
    const added = entries.filter(({ id }) => !lastTicks.has(id));
    await store.add(added.map(({ id, agent, since }) => ({ id, agent, last_tick: since })));

    for (const [index, entry] of entries.filter(({ dueAt }) => dueAt === undefined).entries()) {
      entry.dueAt = nextTick(entry.schedule, lastTicks.get(entry.id) ?? entry.since);
      if (index % AT_ONCE === 0) await setImmediate();
    }
    const expiries = [...this.#absentSince.keys()].map(expiryOf).filter((at) => at > now);
    this.#syncAt = Math.min(...expiries);
    this.#dueAt = 0;
  }

  /** A cause is added to `newFailures` only when it first stops this schedule. */
  async #attempt(entry: Entry, newFailures: Map<string, Set<string>>): Promise<void> {
    const now = Date.now();
    const next = nextTick(entry.schedule, now);
    try {
      await this.#takeTick(entry, latestTick(entry.schedule, now));
      entry.dueAt = next;
      entry.failure = undefined;
    } catch (error) {
      // Another replica has taken a tick meanwhile. The entry stays due, in case that was an earlier one.
      if (error instanceof AlreadyClaimed) return;
      const cause = messageOf(error);
      if (cause !== entry.failure?.cause)
        newFailures.set(cause, (newFailures.get(cause) ?? new Set<string>()).add(entry.agent));
      const delayMs = entry.failure ? Math.min(2 * entry.failure.delayMs, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
      entry.dueAt = Math.min(now + delayMs, next);
      entry.failure = { cause, delayMs };
    }
  }

  async #takeTick(entry: Entry, at: number): Promise<void> {
    const { store, start, log } = this.dependencies;
    const { id, agent, schedule } = entry;
    const { last_tick = entry.since, run_id, status } = (await store.progress(id)) ?? {};
    if (at <= last_tick) return;
    const tick = { schedule: id, agent, at, after: last_tick };
    const line = { agent, cron: schedule.cron, tick: new Date(at).toISOString() };
    if (!status || isFinished(status)) {
      const { message, context } = schedule;
      const started = await start('schedule', { agent, message, context, claim: tick });
      log.info({ ...line, run_id: started }, 'Started a scheduled run');
      return;
    }
    await store.skip(tick);
    if (entry.blockedBy !== run_id) log.warn({ ...line, run_id }, 'Ticks are skipped until this scheduled run ends');
    entry.blockedBy = run_id;
  }
}

/** A schedule is known by its agent and its times, so that no other edit loses or repeats a tick. The ids are stored. */
function identify(agent: string, schedules: readonly Schedule[]): Map<string, Schedule> {
  const byId = new Map<string, Schedule>();
  for (const schedule of schedules) {
    const idOf = (copy: number): string => `${agent} ${copy} ${schedule.timezone ?? 'UTC'} ${schedule.cron}`;
    let copy = 0;
    while (byId.has(idOf(copy))) copy++;
    byId.set(idOf(copy), schedule);
  }
  return byId;
}
