import { BadValue, Unsettled } from './row.js';

/** One choice of notation, as the file's unambiguous values show it. */
class Habit<T> {
  readonly #seen = new Set<T>();
  settled = false;

  note(choice: T): void {
    if (!this.settled) this.#seen.add(choice);
  }

  /** The file's choice, if it made exactly one. */
  decide(complaint: string): T {
    if (!this.settled) throw UNSETTLED;
    const [choice] = this.#seen;
    if (choice === undefined || this.#seen.size > 1) throw new BadValue(complaint);
    return choice;
  }
}

/** Shared, since a sheet may have such a value in every row and a stack trace is dear. */
const UNSETTLED = new Unsettled();

/** How one file writes numbers and dates. */
export class Notation {
  readonly decimalMark = new Habit<string>();
  readonly dayFirst = new Habit<boolean>();

  /** Call once every row has been seen. */
  settle(): void {
    this.decimalMark.settled = true;
    this.dayFirst.settled = true;
  }
}
