// The one wait during which a run keeps its worker: a 2025 MCP server asks while its call is open. The wait is stored and
// shown like any other. Only the worker ends it, because any other writer would take the run from the worker.
import type { ResponsesRequest } from '../../schemas/run.js';
import type { InputAnswer } from '../../tools/tool.js';
import type { StoredJournal } from '../journal/journal.js';
import type { InputWait, RunState } from '../journal/state.js';
import { type Delivery, endWait, recordWaitsLeft, startWaits } from './waits.js';

const WAIT_SECONDS = 600;

/** Responses on their way to the worker. `receipt` is stored with them, so that the sender can tell them from any others. */
export interface Handover extends ResponsesRequest {
  by: string;
  receipt: string;
}

/** The questions that the open calls of one executing run wait for. */
export class OpenQuestions {
  readonly #open = new Map<string, (answer: InputAnswer | undefined) => void>();

  constructor(private readonly journal: StoredJournal) {}

  get size(): number {
    return this.#open.size;
  }

  /** Resolves once the answer is stored, or to undefined after `cutOff`. Aborting the signal withdraws the question. */
  async ask(
    run: RunState,
    request: Pick<InputWait, 'server' | 'request' | 'open_call'>,
    signal: AbortSignal,
  ): Promise<InputAnswer | undefined> {
    const { journal } = this;
    const [id = ''] = startWaits(journal, [{ run, seconds: WAIT_SECONDS, request: { kind: 'input', ...request } }]);
    const expire = (): void => this.#end(id, { action: 'cancel' });
    const timer = setTimeout(expire, WAIT_SECONDS * 1000);
    signal.addEventListener('abort', expire);
    const answer = await new Promise<InputAnswer | undefined>((resolve) => this.#open.set(id, resolve));
    clearTimeout(timer);
    signal.removeEventListener('abort', expire);
    await journal.flush();
    return answer;
  }

  /** Takes all the responses, which the sender has checked, or none if one of their requests is no longer open. */
  answer({ responses, by, receipt, ...delivery }: Handover): void {
    if (!responses.every(({ id }) => this.#open.has(id))) return;
    for (const { id, action, content } of responses) this.#end(id, { action, content }, { by, receipt }, delivery);
  }

  /** Gives up every question together with its call, for a shutdown. */
  cutOff(): void {
    for (const id of this.#open.keys()) this.#end(id, undefined);
  }

  #end(
    id: string,
    answer: InputAnswer | undefined,
    from?: Pick<Handover, 'by' | 'receipt'>,
    delivery?: Delivery,
  ): void {
    const { journal } = this;
    const wait = journal.tree.waits.get(id);
    this.#open.get(id)?.(answer);
    if (!this.#open.delete(id) || !wait || !journal.tree.openWaits.has(wait)) return;
    endWait(journal, wait, from && answer && { ...answer, ...from });
    recordWaitsLeft(journal, delivery ?? { background: true });
  }
}
