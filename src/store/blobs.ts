import type { DatabaseKind, Db, Tables } from './schema.js';

export type NewBlob = Tables['blobs'];

/** Binary content by hash. A blob is stored with the first event that refers to it, and deleted with the last. */
export class BlobStore {
  constructor(private readonly db: Db) {}

  /** Returns undefined if every run that referred to the blob has been deleted. */
  async read(hash: string): Promise<Buffer | undefined> {
    const row = await this.db.selectFrom('blobs').select('data').where('hash', '=', hash).executeTakeFirst();
    return row && Buffer.from(row.data);
  }
}

export async function insertBlobs(tx: Db, run_id: string, blobs: readonly NewBlob[]): Promise<void> {
  // Rows are locked in order of hash, here and in `releaseBlobs`, to avoid deadlocks.
  for (const { hash, data } of blobs.toSorted((a, b) => (a.hash < b.hash ? -1 : 1))) {
    // The update changes nothing. It locks an existing row, so that a concurrent deletion sees the new reference.
    await tx
      .insertInto('blobs')
      .values({ hash, data })
      .onConflict((c) => c.column('hash').doUpdateSet({ hash }))
      .execute();
    await tx
      .insertInto('blob_refs')
      .values({ run_id, hash })
      .onConflict((c) => c.doNothing())
      .execute();
  }
}

/** Deletes these runs' references to these blobs, and those of the blobs that no other run refers to. */
export async function releaseBlobs(
  tx: Db,
  kind: DatabaseKind,
  runIds: readonly string[],
  hashes: readonly string[],
): Promise<void> {
  // SQLite has one writer at a time, and no row locks.
  if (kind === 'postgres') {
    await tx.selectFrom('blobs').select('hash').where('hash', 'in', hashes).orderBy('hash').forUpdate().execute();
  }
  await tx
    .deleteFrom('blobs')
    .where('hash', 'in', hashes)
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('blob_refs')
            .select('run_id')
            .whereRef('blob_refs.hash', '=', 'blobs.hash')
            .where('run_id', 'not in', runIds),
        ),
      ),
    )
    .execute();
  await tx.deleteFrom('blob_refs').where('run_id', 'in', runIds).where('hash', 'in', hashes).execute();
}
