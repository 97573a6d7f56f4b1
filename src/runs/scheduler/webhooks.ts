import { RunTree } from '../journal/state.js';
import type { Settings } from '../../config/env/environment.js';
import { messageOf } from '../../errors.js';
import type { Notice } from '../../store/webhook-outbox.js';
import { parseEvents } from '../journal/journal.js';
import type { Parts } from '../parts.js';
import { viewRun } from '../journal/views.js';

type Endpoint = NonNullable<Settings['webhook']>;

/** Seconds before each further attempt: about 18 hours in all. */
const RETRY_SECONDS = [1, 2, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000];
const ATTEMPT_MS = 10_000;
const AT_ONCE = 16;

/** Sends the notices that are due, signed as Standard Webhooks has it. Delivery is at least once. */
export async function deliverNotices(parts: Parts, endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  for (let more = true; more && !signal.aborted;) {
    const due = await parts.store.notices.due(Date.now(), AT_ONCE);
    await Promise.all(due.map((notice) => deliver(parts, endpoint, notice, signal)));
    more = due.length === AT_ONCE;
  }
}

async function deliver({ store, log }: Parts, endpoint: Endpoint, notice: Notice, signal: AbortSignal): Promise<void> {
  const { run_id, seq, attempts } = notice;
  // Put off first: that keeps other replicas from it, and brings it back if this process dies.
  const taken = { ...notice, attempts: attempts + 1, due_at: Date.now() + ATTEMPT_MS + 2000 };
  if (!(await store.notices.postpone(notice, { attempts: taken.attempts, due_at: taken.due_at }))) return;
  const events = parseEvents((await store.journals.read(run_id)).slice(0, seq));
  const last = events.at(-1);
  if (!last) return store.notices.remove(notice);
  const run = viewRun(run_id, RunTree.of(events));
  const body = JSON.stringify({ type: `run.${run.status}`, timestamp: new Date(last.at).toISOString(), data: run });
  try {
    await post(endpoint, `msg_${run_id}_${seq}`, body, signal);
  } catch (error) {
    const seconds = RETRY_SECONDS[attempts];
    const next = seconds === undefined ? 'It is given up.' : `Trying again in ${seconds} s.`;
    log.warn({ run_id }, `A notice to WEBHOOK_URL failed: ${messageOf(error)}. ${next}`);
    if (seconds !== undefined) {
      await store.notices.postpone(taken, { attempts: taken.attempts, due_at: Date.now() + seconds * 1000 });
      return;
    }
  }
  await store.notices.remove(notice);
}

async function post({ url, secret }: Endpoint, id: string, body: string, signal: AbortSignal): Promise<void> {
  const [{ Webhook }, { request }] = await Promise.all([import('standardwebhooks'), import('undici')]);
  const signer = secret.startsWith('whsec_')
    ? new Webhook(secret)
    : new Webhook(Buffer.from(secret), { format: 'raw' });
  const now = new Date();
  const reply = await request(url, {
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
