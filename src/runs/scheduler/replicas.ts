import { LRUCache } from 'lru-cache';
import { parseExactJson, stringifyJson } from '../../lib/json.js';
import { cutText } from '../../lib/text.js';
import type { Channel } from '../../store/backend.js';
import type { Preconditions } from '../engine/preconditions.js';
import type { LiveEvent } from '../journal/events.js';
import type { Notification, Subscribers } from '../journal/subscribers.js';
import type { Handover } from '../waits/open-questions.js';
import type { Workers } from './workers.js';

/** Messages may be lost, so subscribers of runs on other replicas also read the database this often. */
const REFRESH_MS = 2000;
/** This many characters fit in one message even if each is escaped to six bytes. */
const CHUNK_CHARS = 1000;

type ReplicaMessage =
  | { kind: 'stored'; id: string; seq: number }
  | { kind: 'live'; id: string; afterSeq: number; run: number; event: LiveEvent }
  /** Asks for a run's deltas and progress, which are sent only while another replica keeps asking. */
  | { kind: 'watch'; id: string }
  /** One piece of the JSON text of `Handover`. */
  | { kind: 'answers'; id: string; receipt: string; index: number; count: number; text: string }
  | { kind: 'queued' }
  | { kind: 'agent_deleted'; name: string };

export function announceDeletedAgent(channel: Channel, name: string): void {
  channel.send(JSON.stringify({ kind: 'agent_deleted', name } satisfies ReplicaMessage));
}

/** Lets a run be followed, answered and cancelled from any replica. Returns the stop function. */
export function connectReplicas(
  channel: Channel,
  subscribers: Subscribers,
  workers: Workers,
  preconditions: Preconditions,
): () => void {
  const watchedUntil = new Map<string, number>();
  const partialAnswers = new LRUCache<string, string[]>({ max: 64, ttl: 10_000, ttlAutopurge: true });
  const send = (message: ReplicaMessage): void => channel.send(JSON.stringify(message));

  function relay(id: string, notification: Notification): void {
    if (notification.kind === 'stored' && notification.events) {
      send({ kind: 'stored', id, seq: (notification.afterSeq ?? 0) + notification.events.length });
    } else if (notification.kind === 'live' && watchedUntil.has(id)) {
      for (const event of splitToFit(notification.event)) send({ ...notification, id, event });
    }
  }

  function watch(id: string): void {
    if (!workers.isExecuting(id)) send({ kind: 'watch', id });
  }

  function receiveAnswers({ id, receipt, index, count, text }: ReplicaMessage & { kind: 'answers' }): void {
    const pieces = index === 0 ? [] : partialAnswers.get(receipt);
    if (pieces?.length !== index || !workers.isExecuting(id)) return;
    if (pieces.push(text) < count) return void partialAnswers.set(receipt, pieces);
    partialAnswers.delete(receipt);
    workers.deliver(id, parseExactJson(pieces.join('')) as Handover);
  }

  channel.onMessage((text) => {
    const message = JSON.parse(text) as ReplicaMessage;
    if (message.kind === 'queued') workers.wake();
    else if (message.kind === 'agent_deleted') preconditions.markDeleted(message.name);
    else if (message.kind === 'answers') receiveAnswers(message);
    else if (message.kind === 'watch') watchedUntil.set(message.id, Date.now() + 3 * REFRESH_MS);
    else if (message.kind === 'live') subscribers.publishLocally(message.id, message);
    else if (message.kind === 'stored') {
      workers.writtenElsewhere(message.id, message.seq);
      subscribers.publishLocally(message.id, { kind: 'stored' });
    }
  });
  subscribers.relay = { onPublish: relay, onSubscribe: watch };
  workers.onQueued = () => send({ kind: 'queued' });
  workers.onAnswers = (id, answers) => {
    const { receipt } = answers;
    const pieces = chunksOf(stringifyJson(answers));
    for (const [index, text] of pieces.entries())
      send({ kind: 'answers', id, receipt, index, count: pieces.length, text });
  };

  const timer = setInterval(() => {
    for (const [id, until] of watchedUntil) if (until < Date.now()) watchedUntil.delete(id);
    for (const id of subscribers.runIds().filter((each) => !workers.isExecuting(each))) {
      watch(id);
      subscribers.publishLocally(id, { kind: 'stored' });
    }
  }, REFRESH_MS).unref();
  return () => clearInterval(timer);
}

function chunksOf(text: string): string[] {
  return text.match(new RegExp(`.{1,${CHUNK_CHARS}}`, 'gsu')) ?? [];
}

function splitToFit(event: LiveEvent): LiveEvent[] {
  if (event.type === 'tool.progress') {
    return [{ ...event, message: event.message && cutText(event.message, CHUNK_CHARS) }];
  }
  return chunksOf(event.text).map((text, index) => ({ ...event, text, first: event.first && index === 0 }));
}
