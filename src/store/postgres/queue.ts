import { randomInt } from 'node:crypto';
import { fromKysely, type Job as BossJob, type PgBoss } from 'pg-boss';
import { FairQueue } from '../../lib/fair-queue.js';
import type { Logger } from '../../telemetry/logger.js';
import { StorageError } from '../backend.js';
import type { Job, RunQueue } from '../queue.js';

const QUEUE = 'runs';
const POLL_MS = 1000;
const HEARTBEAT_MS = 2000;
const MAX_INT32 = 2 ** 31 - 1;

/** A job of format 1 has no lane. */
type RunJob = BossJob<{ run_id: string; lane?: string }>;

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
  const deferred = new FairQueue<Job>();
  /** The lanes that have had their turn in this round. */
  const served = new Set<string>();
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
      lane: job.data.lane ?? '',
      recovered,
      async release(requeue) {
        held.delete(job);
        // If this fails, the job's heartbeat lapses and whoever gets it next reads the journal.
        await (requeue ? boss.fail(QUEUE, job) : boss.deleteJob(QUEUE, job)).catch(logFailure);
      },
    };
  }

  async function takeExcept(ignoreGroups: string[]): Promise<Job | undefined> {
    const own = deferred.shift((lane) => !ignoreGroups.includes(lane));
    if (own || !poll) return own;
    const [job] = (await boss.fetch<RunJob['data']>(QUEUE, { ignoreGroups }).catch(logFailure)) ?? [];
    return job && hold(job, true);
  }

  return {
    async add(tx, run_id, { to, lane }) {
      const db = fromKysely(tx);
      // A job is claimed by fetching it before any other replica can see it. pg-boss cannot fetch by id, so a random
      // priority identifies it. That also puts runs that are taken over ahead of those that have not started.
      const priority = to === 'claim' ? randomInt(1, MAX_INT32) : 0;
      const id = await boss.send(QUEUE, { run_id, lane }, { db, priority, group: { id: lane } });
      if (to === 'queue') return undefined;
      const [job] = await boss.fetch<RunJob['data']>(QUEUE, { db, minPriority: priority, maxPriority: priority });
      if (job?.id !== id) throw new StorageError('The queue did not hand over the run. Try again.', undefined);
      return () => hold(job, false);
    },

    defer: (job) => deferred.add(job.lane, job),

    async start(onWork) {
      poll = setInterval(onWork, POLL_MS).unref();
      onWork();
    },

    async take(skip) {
      let job = await takeExcept([...skip, ...served]);
      if (!job && served.size > 0) {
        served.clear();
        job = await takeExcept([...skip]);
      }
      if (job) served.add(job.lane);
      return job;
    },

    async close() {
      clearInterval(poll);
      clearInterval(heartbeat);
      await Promise.all([...deferred].map((job) => job.release(true)));
    },
  };
}
