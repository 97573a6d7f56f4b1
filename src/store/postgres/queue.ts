import { randomInt } from 'node:crypto';
import { fromKysely, type Job as BossJob, type PgBoss } from 'pg-boss';
import type { Logger } from '../../telemetry/logger.js';
import { type Job, type RunQueue, StorageError } from '../backend.js';

const QUEUE = 'runs';
const POLL_MS = 1000;
const HEARTBEAT_MS = 2000;
const MAX_INT32 = 2 ** 31 - 1;

type RunJob = BossJob<{ run_id: string }>;

/** One pg-boss job for each execution of a run. A job whose heartbeat stops goes to another replica. */
export async function postgresQueue(boss: PgBoss, log: Logger): Promise<RunQueue & { close(): Promise<void> }> {
  await boss.createQueue(QUEUE, {
    // The shortest heartbeat and the longest expiry that pg-boss allows.
    heartbeatSeconds: 10,
    expireInSeconds: 14 * 24 * 60 * 60,
    // The journal counts crashes and ends a run. The queue must never drop one.
    retryLimit: MAX_INT32,
    retentionSeconds: MAX_INT32,
  });
  const held = new Set<RunJob>();
  const deferred: Job[] = [];
  let poll: NodeJS.Timeout | undefined;

  const heartbeat = setInterval(() => {
    if (held.size > 0) boss.touch(QUEUE, [...held]).catch(logFailure);
  }, HEARTBEAT_MS).unref();

  function logFailure(error: unknown): void {
    log.debug({ err: error }, 'The queue could not reach the database');
  }

  /** pg-boss is given the job with its attempt number, so these calls cannot affect one that another replica took over. */
  function hold(job: RunJob, recovered: boolean): Job {
    held.add(job);
    return {
      runId: job.data.run_id,
      recovered,
      async release(requeue) {
        held.delete(job);
        // If this fails, the job's heartbeat lapses and whoever gets it next reads the journal.
        await (requeue ? boss.fail(QUEUE, job) : boss.deleteJob(QUEUE, job)).catch(logFailure);
      },
    };
  }

  return {
    async add(tx, run_id, handoff) {
      const db = fromKysely(tx);
      // A job is claimed by fetching it before any other replica can see it. pg-boss cannot fetch by id, so a random
      // priority identifies it. That also puts runs that are taken over ahead of those that have not started.
      const priority = handoff === 'claim' ? randomInt(1, MAX_INT32) : 0;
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
      const fetched = await boss.fetch<RunJob['data']>(QUEUE, { batchSize: count - own.length }).catch(logFailure);
      return [...own, ...(fetched ?? []).map((job) => hold(job, true))];
    },

    async close() {
      clearInterval(poll);
      clearInterval(heartbeat);
      await Promise.all(deferred.splice(0).map((job) => job.release(true)));
    },
  };
}
