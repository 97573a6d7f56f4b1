import type { Dispatcher } from 'undici';
import { messageOf } from '../../errors.js';
import { httpRequest } from '../../lib/http-client.js';
import { stringifyJson } from '../../lib/json.js';
import { standardKey, standardSignature } from '../../lib/signatures.js';
import { atMost, unlessAborted } from '../../lib/timers.js';
import type { OutboxEntry, WebhookOutbox } from '../../store/webhook-outbox.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Journals } from '../journal/journal.js';
import { RunTree } from '../journal/tree.js';
import { viewRun } from '../journal/views.js';

/** The delay before each retry, without its jitter: about 76 hours in all. */
const RETRY_SECONDS = [1, 2, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const MAX_RETRY_AFTER_SECONDS = 86_400;
/** The time limit of a whole attempt. Its claim lasts a little longer. */
const ATTEMPT_MS = 10_000;
const CLAIM_MS = ATTEMPT_MS + 2000;
const REPLY_BYTES = 64 * 1024;

/** Deliveries start in waves. The next wave waits for the last one only briefly, so a backlog floods no receiver. */
const WAVE_SIZE = 16;
const WAVE_MS = 100;
const MAX_IN_FLIGHT = 512;
/** Runs above this size share a memory budget, so that they can neither use up memory nor hold up the small ones. */
const LARGE_RUN_BYTES = 64 * 1024;
const LARGE_RUNS_BUDGET = 64 * 1024 * 1024;

/** One 410 may be about one run. This many in a row mean that the endpoint itself is gone. */
const GONE_IN_A_ROW = 5;

/** Delivers the webhook outbox at least once, signed according to Standard Webhooks. */
export class WebhookSender {
  readonly #inFlight = new Set<Promise<void>>();
  readonly #key: Buffer;
  #largeBytes = 0;
  #goneInARow = 0;
  /** False once the receiver has asked for no more webhooks. They stay in the outbox for the next start. */
  isEnabled = true;

  constructor(
    private readonly endpoint: { url: string; secret: string },
    private readonly outbox: WebhookOutbox,
    private readonly journals: Journals,
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {
    this.#key = standardKey(endpoint.secret);
  }

  /** Starts the deliveries that are due, and does not wait for them to end. */
  async sendDue(): Promise<void> {
    while (this.isEnabled && !this.stopping.aborted && this.#inFlight.size + WAVE_SIZE <= MAX_IN_FLIGHT) {
      const due = await this.outbox.due(Date.now(), WAVE_SIZE);
      const wave: Promise<void>[] = [];
      await Promise.all(due.filter((entry) => !isLarge(entry)).map((entry) => this.#start(entry, wave)));
      // Large runs are read one at a time, because each takes the event loop for a while.
      for (const entry of due.filter(isLarge)) {
        const fits = this.#largeBytes === 0 || this.#largeBytes + entry.bytes <= LARGE_RUNS_BUDGET;
        if (fits) await this.#start(entry, wave);
        else await this.outbox.postpone(entry, { attempts: entry.attempts, due_at: Date.now() + 1000 });
      }
      if (due.length < WAVE_SIZE) return;
      await atMost(WAVE_MS, Promise.all(wave));
    }
  }

  /** Resolves when the deliveries in flight have ended and their outcomes are stored. */
  async settled(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  /** Claims an entry and builds its body, then adds its delivery to `wave`. */
  async #start(due: OutboxEntry, wave: Promise<void>[]): Promise<void> {
    // Postponing the entry first keeps other replicas from sending it, and brings it back if this process dies.
    const deadline = Date.now() + ATTEMPT_MS;
    const claim = { attempts: due.attempts + 1, due_at: Date.now() + CLAIM_MS };
    if (this.stopping.aborted || !(await this.outbox.postpone(due, claim))) return;
    const entry = { ...due, ...claim };
    const bytes = isLarge(entry) ? entry.bytes : 0;
    const body = this.#bodyOf(entry);
    this.#largeBytes += bytes;
    const delivery = this.#deliver(entry, body, deadline)
      .catch((error: unknown) => {
        this.log.warn(
          { run_id: entry.run_id, err: error },
          "A webhook's outcome was not stored. It will be sent again.",
        );
      })
      .finally(() => {
        this.#largeBytes -= bytes;
        this.#inFlight.delete(delivery);
      });
    this.#inFlight.add(delivery);
    wave.push(delivery);
    await Promise.allSettled([body]);
  }

  /** Returns undefined if the run's thread has been deleted. */
  async #bodyOf({ run_id, seq }: OutboxEntry): Promise<Buffer | undefined> {
    const events = (await this.journals.read(run_id)).slice(0, seq);
    const last = events.at(-1);
    if (!last) return undefined;
    const data = viewRun(run_id, RunTree.of(events));
    return Buffer.from(stringifyJson({ type: `run.${data.status}`, timestamp: new Date(last.at).toISOString(), data }));
  }

  async #deliver(entry: OutboxEntry, building: Promise<Buffer | undefined>, deadline: number): Promise<void> {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort(new Error(`it did not answer within ${ATTEMPT_MS / 1000} s`));
    const timer = setTimeout(abort, deadline - Date.now());
    this.stopping.addEventListener('abort', abort);
    try {
      let reply: Dispatcher.ResponseData;
      try {
        const body = await building;
        if (!body) return await this.outbox.remove(entry);
        // After the deadline another replica may hold the claim.
        if (this.stopping.aborted || Date.now() >= deadline) abort();
        reply = await this.#post(entry, body, attempt.signal);
      } catch (error) {
        if (!this.stopping.aborted) return await this.#retryLater(entry, messageOf(error), 0);
        await this.outbox.postpone(entry, { attempts: entry.attempts - 1, due_at: Date.now() });
        return;
      }
      // The status decides at once. The reply's body is read only so that the connection can be used again.
      await Promise.all([reply.body.dump({ limit: REPLY_BYTES }), this.#settle(entry, reply)]);
    } finally {
      clearTimeout(timer);
      this.stopping.removeEventListener('abort', abort);
    }
  }

  #post({ run_id, seq }: OutboxEntry, body: Buffer, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    const id = `msg_${run_id}_${seq}`;
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': standardSignature(this.#key, id, timestamp, body),
    };
    // undici does not notice the signal while it is connecting.
    return unlessAborted(httpRequest(new URL(this.endpoint.url), { method: 'POST', body, headers, signal }), signal);
  }

  async #settle(entry: OutboxEntry, { statusCode, headers }: Dispatcher.ResponseData): Promise<void> {
    this.#goneInARow = statusCode === 410 ? this.#goneInARow + 1 : 0;
    if (statusCode === 410) {
      this.log.warn({ run_id: entry.run_id }, 'WEBHOOK_URL answered 410, so this webhook is not sent again.');
      if (this.isEnabled && this.#goneInARow >= GONE_IN_A_ROW) {
        this.isEnabled = false;
        this.log.error(
          `WEBHOOK_URL answered 410 ${GONE_IN_A_ROW} times in a row. It is not used again until a restart.`,
        );
      }
    } else if (statusCode >= 300) {
      return this.#retryLater(entry, `it answered ${statusCode}`, secondsToWait(String(headers['retry-after'])));
    }
    await this.outbox.remove(entry);
  }

  async #retryLater(entry: OutboxEntry, cause: string, atLeastSeconds: number): Promise<void> {
    const { run_id, attempts } = entry;
    const scheduled = RETRY_SECONDS[attempts - 1];
    // The jitter only adds time, so that a retry never comes before `Retry-After`.
    const seconds = scheduled && Math.max(scheduled, atLeastSeconds) * (1 + Math.random() / 5);
    const next = seconds === undefined ? 'Giving up.' : `Trying again in ${Math.round(seconds)} s.`;
    this.log.warn({ run_id }, `A delivery to WEBHOOK_URL failed: ${cause}. ${next}`);
    if (seconds === undefined) await this.outbox.remove(entry);
    else await this.outbox.postpone(entry, { attempts, due_at: Date.now() + Math.ceil(seconds * 1000) });
  }
}

function isLarge(entry: OutboxEntry): boolean {
  return entry.bytes > LARGE_RUN_BYTES;
}

/** `Retry-After` is a number of seconds or a date. Returns 0 for anything else. */
function secondsToWait(retryAfter: string): number {
  const seconds = /^\d+(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return Math.min(seconds || 0, MAX_RETRY_AFTER_SECONDS);
}
