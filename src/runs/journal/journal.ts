// Records a run's events and stores them. `record` changes only memory, and `write` or `flush` commits.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pRetry, { type Options as RetryOptions } from 'p-retry';
import { stringifyJson } from '../../lib/json.js';
import { LARGE_BYTES, ownTurn } from '../../lib/large-data.js';
import { type ContentPart, type Message, textOf, toolCallsOf } from '../../models/messages.js';
import { StorageError, WriteConflict } from '../../store/backend.js';
import type { BlobStore, NewBlob } from '../../store/blobs.js';
import type { JournalWrite } from '../../store/journals.js';
import type { Job } from '../../store/queue.js';
import type { RunIdentity } from '../../store/runs.js';
import type { Store } from '../../store/store.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Metrics } from '../../telemetry/metrics.js';
import { countEvents } from '../telemetry.js';
import type { EventBody, JournalEvent, JournalMedia, LiveEvent } from './events.js';
import { identifyRun, projectRun } from './projection.js';
import { type CallState, openCalls, type RunState } from './state.js';
import { RunTree } from './tree.js';
import type { Subscribers } from './subscribers.js';
import { attachmentPart, type JournalMessage } from './transcript.js';
import { parseEvents } from './upcast.js';

export type WriteOptions = Pick<JournalWrite, 'idempotency' | 'reopen' | 'decider' | 'resolutions' | 'handoff'> & {
  accept?: Omit<NonNullable<JournalWrite['accept']>, keyof RunIdentity>;
};

/** A worker holds results that exist nowhere else, so it retries for long enough to outlast a database restart. */
const STORAGE_RETRIES: RetryOptions = {
  retries: Infinity,
  minTimeout: 100,
  maxTimeout: 1000,
  maxRetryTime: 15_000,
  shouldRetry: ({ error }) => error instanceof StorageError,
};

/** A journal that is kept only in memory, as the library's is. The service uses `StoredJournal`. */
export class Journal {
  readonly tree: RunTree;
  /** While a chat's model writes, what it has written so far, for a reader who joins late. */
  draft: { reasoning: string; text: string } | undefined;

  constructor(
    protected readonly events: JournalEvent[],
    private readonly attachments?: ReadonlyMap<string, Buffer>,
  ) {
    this.tree = RunTree.of(events);
  }

  /** Appends an event, and applies it to `tree` at once. */
  record(run: RunState, body: EventBody): void {
    const event: JournalEvent = { ...body, at: Date.now() };
    if (run.index > 0) event.run = run.index;
    this.tree.apply(event);
    this.events.push(event);
  }

  /** Adds a warning to the run, unless it already has it. */
  warn(run: RunState, text: string): void {
    if (!run.warnings.includes(text)) this.record(run, { type: 'run.warned', text });
  }

  /** Resolves when everything recorded so far is stored. */
  async flush(): Promise<void> {}

  /** Sends an event to the run's subscribers without storing it. */
  publish(_run: RunState, _event: LiveEvent): void {}

  /** Returns the messages with the bytes of their media, as a model needs them. */
  async loadMedia(messages: readonly JournalMessage[]): Promise<readonly Message[]> {
    if (!messages.some(({ parts }) => parts.some((part) => 'blob' in part))) return messages as readonly Message[];
    await this.flush();
    const blobs = { read: (hash: string) => this.readBlob(hash) };
    const loaded: Message[] = [];
    for (const message of messages) {
      if (message.role === 'assistant') loaded.push(message);
      else loaded.push({ ...message, parts: await loadParts(blobs, message.parts) });
    }
    return loaded;
  }

  protected async readBlob(hash: string): Promise<Buffer | undefined> {
    return this.attachments?.get(hash);
  }
}

interface JournalDependencies {
  store: Pick<Store, 'journals' | 'blobs'>;
  subscribers: Subscribers;
  metrics: Metrics;
  log: Logger;
  hasWebhook: boolean;
}

/** Creates and loads stored journals. */
export class Journals {
  constructor(private readonly dependencies: JournalDependencies) {}

  /** Nothing is stored until the journal's first `write`. */
  create(rootId: string, first: JournalEvent): StoredJournal {
    return new StoredJournal(this.dependencies, rootId, [first], 0);
  }

  async load(rootId: string): Promise<StoredJournal | undefined> {
    const events = await this.read(rootId);
    return events.length === 0 ? undefined : new StoredJournal(this.dependencies, rootId, events, events.length);
  }

  async read(rootId: string, afterSeq = 0): Promise<JournalEvent[]> {
    return parseEvents(await this.dependencies.store.journals.read(rootId, afterSeq));
  }
}

/** One writer's copy of a root run's journal. After a write has failed, every later one fails too: load it again. */
export class StoredJournal extends Journal {
  #writing: Promise<unknown> = Promise.resolve();
  readonly #unstoredBlobs: NewBlob[] = [];
  #isFlushScheduled = false;
  #onLost: ((error: unknown) => void) | undefined;

  constructor(
    private readonly dependencies: JournalDependencies,
    readonly id: string,
    events: JournalEvent[],
    private storedCount: number,
  ) {
    super(events);
  }

  storedEvents(afterSeq = 0): JournalEvent[] {
    return this.events.slice(afterSeq, this.storedCount);
  }

  /** For a worker: from now on events are flushed automatically, writes are retried, and a final failure is reported. */
  autoFlush(onLost: (error: unknown) => void): void {
    this.#onLost = onLost;
  }

  /** `seq` is the stored length that another replica reports. If it exceeds ours, this writer has lost the run. */
  checkLength(seq: number): void {
    if (seq > this.storedCount) this.#onLost?.(new WriteConflict());
  }

  override record(run: RunState, body: EventBody): void {
    super.record(run, body.type === 'tool.completed' ? { ...body, parts: body.parts.map(this.#toReference) } : body);
    if (!this.#onLost || this.#isFlushScheduled) return;
    this.#isFlushScheduled = true;
    setImmediate(() => {
      this.#isFlushScheduled = false;
      this.flush().catch(() => {});
    });
  }

  override publish(run: RunState, event: LiveEvent): void {
    this.dependencies.subscribers.publish(this.id, { kind: 'live', afterSeq: this.tree.seq, run: run.index, event });
  }

  protected override readBlob(hash: string): Promise<Buffer | undefined> {
    return pRetry(() => this.dependencies.store.blobs.read(hash), STORAGE_RETRIES);
  }

  /** Adds the bytes of attachments to the next write. */
  addBlobs(blobs: ReadonlyMap<string, Buffer>): void {
    for (const [hash, data] of blobs) this.#unstoredBlobs.push({ hash, data });
  }

  override async flush(): Promise<void> {
    await this.write({});
  }

  /** Stores everything recorded so far in one transaction. Throws `WriteConflict` if another writer was first. */
  write(options: WriteOptions): Promise<Job | undefined> {
    const written = this.#writing.then(() => this.#store(options));
    this.#writing = written;
    return written;
  }

  readonly #toReference = (part: ContentPart<JournalMedia>): ContentPart<JournalMedia> => {
    if (!('data' in part)) return part;
    const bytes = Buffer.from(part.data, 'base64');
    const blob = createHash('sha256').update(bytes).digest('hex');
    this.#unstoredBlobs.push({ hash: blob, data: bytes });
    return { type: part.type, mime_type: part.mime_type, blob, size: bytes.length };
  };

  async #store(options: WriteOptions): Promise<Job | undefined> {
    const { tree, storedCount: afterSeq } = this;
    const { metrics, subscribers, hasWebhook } = this.dependencies;
    const events = this.events.slice(afterSeq);
    if (events.length === 0) return undefined;
    const blobs = this.#unstoredBlobs.splice(0);
    const wakeAt = [...tree.openWaits].reduce((earliest, wait) => Math.min(earliest, wait.wake_at), Infinity);
    try {
      const job = await this.#append({
        runId: this.id,
        afterSeq,
        events: events.map((event) => stringifyJson(event)),
        blobs,
        projection: projectRun(this.id, tree, changedCalls(tree, events), afterSeq === 0),
        status: tree.status,
        wake_at: wakeAt === Infinity || tree.hasWorker ? null : wakeAt,
        webhook: hasWebhook ? webhookFor(tree, events) : undefined,
        ...options,
        accept: options.accept && { ...options.accept, ...identifyRun(this.id, tree) },
      });
      this.storedCount += events.length;
      countEvents(metrics, tree, events);
      subscribers.publish(this.id, { kind: 'stored', afterSeq, events });
      return job;
    } catch (error) {
      this.#onLost?.(error);
      throw error;
    }
  }

  async #append(write: JournalWrite): Promise<Job | undefined> {
    const { store, log } = this.dependencies;
    try {
      return await store.journals.append(write);
    } catch (error) {
      if (!this.#onLost || !(error instanceof StorageError)) throw error;
      log.warn({ run_id: this.id, err: error.cause }, `${error.message} The run waits for it.`);
    }
    const retry = (): Promise<Job | undefined> =>
      store.journals.append(write).catch(async (error: unknown) => {
        if (!(error instanceof WriteConflict)) throw error;
        // A commit can succeed although its reply is lost, and the retry then conflicts with it. That counts as success
        // only if nothing was written after it, because a tool call may be sent once this resolves.
        const stored = (await store.journals.read(this.id, write.afterSeq)).map((row) => row.data);
        if (!isDeepStrictEqual(stored, write.events)) throw error;
        return undefined;
      });
    return pRetry(retry, STORAGE_RETRIES);
  }
}

function changedCalls(tree: RunTree, events: readonly JournalEvent[]): Set<CallState> {
  return new Set(
    events.flatMap((event) => {
      if (event.type === 'run.retried') return tree.runs.flatMap(openCalls);
      if (event.type === 'message.completed') return toolCallsOf(event.message).map(({ id }) => tree.call(id));
      return tree.callOf(event) ?? [];
    }),
  );
}

/** A run sends a webhook when it asks for approval or input, and when it ends if it has ever answered 202. */
function webhookFor(tree: RunTree, events: readonly JournalEvent[]): JournalWrite['webhook'] {
  if (events.some((event) => event.type === 'wait.started' && event.kind !== 'retry')) return 'always';
  // A run that waited for both has had its last decision.
  const isDecision = (event: JournalEvent): boolean => event.type === 'wait.ended' && !!tree.callOf(event);
  if (tree.status === 'awaiting_input' && events.some(isDecision)) return 'always';
  if (!events.some((event) => event.type === 'run.ended' && !event.run)) return undefined;
  return tree.hasDetached ? 'always' : tree.accepted.has_key ? 'if_detached' : undefined;
}

/** Replaces references with their bytes. A blob that retention has deleted in the meantime becomes a placeholder. */
export async function loadParts(
  blobs: Pick<BlobStore, 'read'>,
  parts: readonly ContentPart<JournalMedia>[],
): Promise<ContentPart[]> {
  const loaded: ContentPart[] = [];
  for (const part of parts) {
    if (!('blob' in part)) {
      loaded.push(part);
      continue;
    }
    if (part.size >= LARGE_BYTES) await ownTurn();
    const bytes = await blobs.read(part.blob);
    const { type, mime_type } = part;
    if (!bytes) loaded.push({ type: 'text', text: textOf([part]) });
    else if (!('name' in part)) loaded.push({ type, mime_type, data: bytes.toString('base64') });
    else loaded.push(attachmentPart(part, bytes));
  }
  return loaded;
}

/** Repeats a read-modify-write for as long as another writer gets in between. */
export async function retryOnConflict<T>(change: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await change();
    } catch (error) {
      if (!(error instanceof WriteConflict)) throw error;
    }
  }
}
