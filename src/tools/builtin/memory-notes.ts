const THREADS_KEPT = 1000;

/** The planning tools' notes, where there is no database. The thread that was written longest ago is let go first. */
export class MemoryNotes {
  readonly #threads = new Map<string, Map<string, string>>();

  async names(thread: string): Promise<string[]> {
    return [...(this.#threads.get(thread)?.keys() ?? [])].sort();
  }

  async read(thread: string, name: string): Promise<string | undefined> {
    return this.#threads.get(thread)?.get(name);
  }

  async write(thread: string, name: string, text: string): Promise<void> {
    const notes = this.#threads.get(thread) ?? new Map<string, string>();
    this.#threads.delete(thread);
    this.#threads.set(thread, notes.set(name, text));
    const [oldest] = this.#threads.keys();
    if (this.#threads.size > THREADS_KEPT && oldest !== undefined) this.#threads.delete(oldest);
  }
}
