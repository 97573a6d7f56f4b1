import type { Logger } from '../telemetry/logger.js';
import type { Backend } from './backend.js';
import { Erasure } from './erasure.js';
import { JournalStore } from './journals.js';
import { NoteStore } from './notes.js';
import { NoticeStore } from './webhook-outbox.js';
import { RunIndex } from './runs.js';
import { TokenStore } from './tokens.js';

export interface Store extends Pick<Backend, 'queue' | 'channel' | 'trouble' | 'close'> {
  journals: JournalStore;
  runs: RunIndex;
  erase: Erasure;
  notices: NoticeStore;
  notes: NoteStore;
  tokens: TokenStore;
}

/** Opens and migrates the database. Throws, with a message for the operator, when it cannot be used. */
export async function openStore(
  { dataDir, databaseUrl }: { dataDir: string; databaseUrl?: string },
  log: Logger,
): Promise<Store> {
  const backend =
    databaseUrl === undefined
      ? await (await import('./sqlite/database.js')).openSqlite(dataDir)
      : await (await import('./postgres/database.js')).openPostgres(databaseUrl, log);
  return {
    journals: new JournalStore(backend),
    runs: new RunIndex(backend.db),
    erase: new Erasure(backend),
    notices: new NoticeStore(backend),
    notes: new NoteStore(backend),
    tokens: new TokenStore(backend),
    queue: backend.queue,
    channel: backend.channel,
    trouble: () => backend.trouble(),
    close: () => backend.close(),
  };
}
