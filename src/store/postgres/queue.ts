import { randomInt } from 'node:crypto';
import { fromKysely, type Job as BossJob, type PgBoss } from 'pg-boss';
import type { Logger } from '../../telemetry/logger.js';
import type { Job, RunQueue } from '../backend.js';
import { StorageError } from '../storage-error.js';

const QUEUE = 'runs';
const POLL_MS = 1000;
const HEARTBEAT_MS = 2000;
const MANY = 2 ** 31 - 1;

type RunJob = BossJob<{ run_id: string }>;

/** One pg-boss job for each spell of work on a run. A job whose heartbeat stops goes to another replica. */
export async function postgresQueue(boss: PgBoss, log: Logger): Promise<RunQueue & { close(): Promise<void> }> {
  await boss.createQueue(QUEUE, {
    // The shortest and the longest that pg-boss allows.
    heartbeatSeconds: 10,
    expireInSeconds: 14 * 24 * 60 * 60,
    // The journal counts crashes and ends a run. The queue must never drop one.
    retryLimit: MANY,
    retentionSeconds: MANY,
  });
  const held = new Set<RunJob>();
  const deferred: Job[] = [];
  let poll: NodeJS.Timeout | undefined;

  const heartbeat = setInterval(() => {
    if (held.size > 0) boss.touch(QUEUE, [...held]).catch(note);
  }, HEARTBEAT_MS).unref();

  function note(error: unknown): void {
    log.debug({ err: error }, 'The queue could not reach the database');
  }

  /** Each call names the attempt, so it cannot touch a job that another replica has taken over. */
  function hold(job: RunJob, recovered: boolean): Job {
    held.add(job);
    return {
      runId: job.data.run_id,
      recovered,
      async release(again) {
        held.delete(job);
        // If this fails, the job's heartbeat lapses and whoever gets it next reads the journal.
        await (again ? boss.fail(QUEUE, job) : boss.deleteJob(QUEUE, job)).catch(note);
      },
    };
  }

  return {
    async add(tx, run_id, handoff) {
      const db = fromKysely(tx);
      // A job is claimed by fetching it before any other replica can see it. pg-boss cannot fetch by id, so a priority
      // that no other job has picks it out. That also puts runs that are taken over ahead of those not yet begun.
      const priority = handoff === 'claim' ? randomInt(1, MANY) : 0;
      const id = await boss.send(QUEUE, { run_id }, { db, priority });
      if (handoff === 'queue') return undefined;
      const [job] = await boss.fetch<RunJob['data']>(QUEUE, { db, minPriority: priority, maxPriority: priority });
      if (job?.id !== id) throw new StorageError('The queue did not hand over the run. Try again.', undefined);
      return () => hold(job, false);
    },

    defer: (job) => deferred.push(job),

    async start(onWork) {
      poll = setInterval(onWork, POLL_MS).unref();
      onWork();
    },

    async take(count) {
      const own = deferred.splice(0, count);
      if (own.length === count || !poll) return own;
      const fetched = await boss.fetch<RunJob['data']>(QUEUE, { batchSize: count - own.length }).catch(note);
      return [...own, ...(fetched ?? []).map((job) => hold(job, true))];
    },

    async close() {
      clearInterval(poll);
      clearInterval(heartbeat);
      await Promise.all(deferred.splice(0).map((job) => job.release(true)));
    },
  };
}
