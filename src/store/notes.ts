import type { Backend } from './backend.js';

/** Named texts that belong to a thread. Contents are stored as JSON, so that any character survives. */
export class NoteStore {
  constructor(private readonly backend: Backend) {}

  async names(threadKey: string): Promise<string[]> {
    const rows = await this.backend.db.selectFrom('notes').select('name').where('thread_key', '=', threadKey).execute();
    return rows.map((row) => row.name).sort();
  }

  async read(threadKey: string, name: string): Promise<string | undefined> {
    const row = await this.backend.db
      .selectFrom('notes')
      .select('content')
      .where('thread_key', '=', threadKey)
      .where('name', '=', name)
      .executeTakeFirst();
    return row && (JSON.parse(row.content) as string);
  }

  async write(threadKey: string, name: string, text: string): Promise<void> {
    const content = JSON.stringify(text);
    await this.backend.write((tx) =>
      tx
        .insertInto('notes')
        .values({ thread_key: threadKey, name, content })
        .onConflict((c) => c.columns(['thread_key', 'name']).doUpdateSet({ content }))
        .execute(),
    );
  }
}
