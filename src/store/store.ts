import type { Logger } from '../telemetry/logger.js';
import type { Backend } from './backend.js';
import { BlobStore } from './blobs.js';
import { DefinitionStore } from './definitions.js';
import { Erasure } from './erasure.js';
import { HoldStore } from './holds.js';
import { JournalStore } from './journals.js';
import { MemoryStore } from './memories.js';
import { NoteStore } from './notes.js';
import { Readiness } from './readiness.js';
import { RunStore } from './runs.js';
import { SignInStore } from './sign-ins.js';
import { ThreadStore } from './threads.js';
import { TokenStore } from './tokens.js';
import { TriggerStore } from './triggers.js';
import { UsageStore } from './usage.js';
import { WebhookOutbox } from './webhook-outbox.js';

export interface Store extends Pick<Backend, 'queue' | 'channel' | 'close'> {
  /** Returns why the store cannot serve a run now, or undefined if it can. */
  problem(): Promise<string | undefined>;
  journals: JournalStore;
  runs: RunStore;
  threads: ThreadStore;
  holds: HoldStore;
  blobs: BlobStore;
  definitions: DefinitionStore;
  outbox: WebhookOutbox;
  notes: NoteStore;
  memories: MemoryStore;
  signIns: SignInStore;
  tokens: TokenStore;
  triggers: TriggerStore;
  usage: UsageStore;
  erase: Erasure;
}

/** Opens the database and migrates its tables. Throws, with a message for the operator, if it cannot be used. */
export async function openStore(
  { dataDir, databaseUrl }: { dataDir: string | undefined; databaseUrl?: string },
  log: Logger,
): Promise<Store> {
  const backend =
    databaseUrl === undefined
      ? await (await import('./sqlite/database.js')).openSqlite(dataDir)
      : await (await import('./postgres/database.js')).openPostgres(databaseUrl, log);
  const holds = new HoldStore(backend);
  const readiness = new Readiness(backend);
  return {
    journals: new JournalStore(readiness.observed(), holds.replicaId),
    holds,
    runs: new RunStore(backend),
    threads: new ThreadStore(backend.db),
    blobs: new BlobStore(backend.db),
    definitions: new DefinitionStore(readiness.observed()),
    outbox: new WebhookOutbox(backend),
    notes: new NoteStore(backend),
    memories: new MemoryStore(backend),
    signIns: new SignInStore(backend),
    tokens: new TokenStore(backend),
    triggers: new TriggerStore(backend),
    usage: new UsageStore(backend.db),
    erase: new Erasure(backend),
    queue: backend.queue,
    channel: backend.channel,
    problem: () => readiness.problem(),
    close: () => backend.close(),
  };
}
