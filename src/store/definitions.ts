import type { Backend } from './backend.js';
import type { Tables } from './schema.js';

/** Every version of an agent's definition that a run has used, so that a resumed run keeps the one it started with. */
export class DefinitionStore {
  readonly #saved = new Set<string>();

  constructor(private readonly backend: Backend) {}

  async save(definition: Tables['definitions']): Promise<void> {
    if (this.#saved.has(definition.hash)) return;
    await this.backend.write((tx) =>
      tx
        .insertInto('definitions')
        .values(definition)
        .onConflict((c) => c.doNothing())
        .execute(),
    );
    this.#saved.add(definition.hash);
  }

  async read(hash: string): Promise<string> {
    const query = this.backend.db.selectFrom('definitions').select('body').where('hash', '=', hash);
    return (await query.executeTakeFirstOrThrow()).body;
  }

  /** Returns the name of every agent that has ever run, including those whose files were deleted. */
  async agents(): Promise<string[]> {
    const rows = await this.backend.db.selectFrom('definitions').select('agent').distinct().execute();
    return rows.map((row) => row.agent);
  }
}
