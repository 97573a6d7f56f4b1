import { messageOf } from '../../errors.js';
import { httpRequest } from '../../lib/http-client.js';
import type { OutboxEntry, WebhookOutbox } from '../../store/webhook-outbox.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Journals } from '../journal/journal.js';
import { RunTree } from '../journal/state.js';
import { viewRun } from '../journal/views.js';

/** The delay before each retry: about 18 hours in all. */
const RETRY_SECONDS = [1, 2, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000];
const ATTEMPT_MS = 10_000;
const CONCURRENCY = 16;

/** Delivers the webhook outbox at least once, signed according to Standard Webhooks. */
export class WebhookSender {
  constructor(
    private readonly endpoint: { url: string; secret: string },
    private readonly outbox: WebhookOutbox,
    private readonly journals: Journals,
    private readonly log: Logger,
  ) {}

  async sendDue(signal: AbortSignal): Promise<void> {
    for (let more = true; more && !signal.aborted;) {
      const due = await this.outbox.due(Date.now(), CONCURRENCY);
      await Promise.all(due.map((entry) => this.#deliver(entry, signal)));
      more = due.length === CONCURRENCY;
    }
  }

  async #deliver(entry: OutboxEntry, signal: AbortSignal): Promise<void> {
    const { run_id, seq } = entry;
    // Postponing the entry first keeps other replicas from sending it, and brings it back if this process dies.
    const claim = { attempts: entry.attempts + 1, due_at: Date.now() + ATTEMPT_MS + 2000 };
    if (!(await this.outbox.postpone(entry, claim))) return;
    const events = (await this.journals.read(run_id)).slice(0, seq);
    const last = events.at(-1);
    if (!last) return this.outbox.remove(entry);
    const run = viewRun(run_id, RunTree.of(events));
    const body = JSON.stringify({ type: `run.${run.status}`, timestamp: new Date(last.at).toISOString(), data: run });
    try {
      await this.#post(`msg_${run_id}_${seq}`, body, signal);
    } catch (error) {
      const seconds = RETRY_SECONDS[entry.attempts];
      const next = seconds === undefined ? 'Giving up.' : `Trying again in ${seconds} s.`;
      this.log.warn({ run_id }, `A delivery to WEBHOOK_URL failed: ${messageOf(error)}. ${next}`);
      if (seconds !== undefined) {
        await this.outbox.postpone({ ...entry, ...claim }, { ...claim, due_at: Date.now() + seconds * 1000 });
        return;
      }
    }
    await this.outbox.remove(entry);
  }

  async #post(id: string, body: string, signal: AbortSignal): Promise<void> {
    const { url, secret } = this.endpoint;
    const { Webhook } = await import('standardwebhooks');
    const signer = secret.startsWith('whsec_')
      ? new Webhook(secret)
      : new Webhook(Buffer.from(secret), { format: 'raw' });
    const now = new Date();
    const reply = await httpRequest(new URL(url), {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': signer.sign(id, now, body),
      },
      headersTimeout: ATTEMPT_MS,
      bodyTimeout: ATTEMPT_MS,
      signal,
    });
    await reply.body.dump();
    if (reply.statusCode >= 300) throw new Error(`it answered ${reply.statusCode}`);
  }
}
