// Stores decisions on held calls, and resumes the run once none is missing.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../auth/caller.js';
import { errorBody, ServiceError } from '../errors.js';
import type { ApprovalsRequest } from '../schemas/run.js';
import { WriteConflict } from '../store/backend.js';
import type { Preconditions } from './engine/preconditions.js';
import { type Journals, retryOnConflict, type StoredJournal } from './journal/journal.js';
import type { RunTree } from './journal/tree.js';
import type { Workers } from './scheduler/workers.js';
import { recordDecision } from './waits/approvals.js';
import type { UnknownCalls } from './waits/unknown-calls.js';
import { resumeIfAnswered } from './waits/waits.js';

export class Decisions {
  /** Reading a journal again for each of its many calls would take time in proportion to their square. */
  readonly #partlyDecided = new LRUCache<string, StoredJournal>({ max: 16, ttl: 10_000, ttlAutopurge: true });
  /** The latest request for each run. Requests take turns, because all but one would lose the race to write. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly journals: Journals,
    private readonly workers: Workers,
    private readonly preconditions: Preconditions,
    private readonly unknownCalls: UnknownCalls,
  ) {}

  /**
   * Stores all of a request's decisions, or none. `authorize` throws unless the caller may decide the run. `respond` is
   * called before any later request changes the journal, and gets its length before these decisions.
   */
  decide<T>(
    caller: Caller,
    rootId: string,
    request: ApprovalsRequest,
    authorize: (journal: StoredJournal | undefined) => StoredJournal,
    respond: (journal: StoredJournal, afterId: number) => T,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const journal = authorize(await this.#load(rootId));
      const { tree } = journal;
      const afterId = tree.seq;
      const who = { by: caller.name, by_user: caller.approve ? undefined : (true as const) };
      const calls = request.decisions.map((decision) => recordDecision(journal, decision, who));
      await this.#requireEffect(rootId, tree);
      const approved = calls.filter((call) => caller.approve && call.decided?.decision === 'approve');
      const resolutions = await this.unknownCalls.resolveByApproval(journal, approved, caller.name);
      await resumeIfAnswered(this.workers, journal, request, { decider: caller.name, resolutions });
      if (tree.status === 'awaiting_approval' && tree.waitingSeq) this.#partlyDecided.set(rootId, journal);
      const response = respond(journal, afterId);
      if (resolutions.length > 0) void this.unknownCalls.recordResolutions().catch(() => {});
      return response;
    };
    const decided = (this.#turns.get(rootId) ?? Promise.resolve()).then(() => retryOnConflict(attempt));
    const turn: Promise<unknown> = decided
      .catch(() => {})
      .then(() => this.#turns.get(rootId) === turn && this.#turns.delete(rootId));
    this.#turns.set(rootId, turn);
    return decided;
  }

  async #load(rootId: string): Promise<StoredJournal | undefined> {
    const known = this.#partlyDecided.get(rootId);
    this.#partlyDecided.delete(rootId);
    const isCurrent = known && (await this.journals.read(rootId, known.tree.seq - 1)).length === 1;
    return isCurrent ? known : this.journals.load(rootId);
  }

  /**
   * Refuses a decision that could not take effect. While the agent's file is being edited the run keeps waiting. If it
   * can never continue, it fails, with the decision unrecorded.
   */
  async #requireEffect(runId: string, tree: RunTree): Promise<void> {
    try {
      await this.preconditions.requireCaller(tree);
      for (const { start, ending } of tree.runs) {
        if (!ending) this.preconditions.resolve(start, await this.preconditions.definitionOf(start));
      }
    } catch (error) {
      if (!(error instanceof ServiceError) || error.type === 'overloaded') throw error;
      const { type, message, details } = error;
      if (details.code === 'server_changed' && details.transient) {
        // The servers file may be half-written, so the request starts over until that has settled.
        await sleep(250);
        throw new WriteConflict();
      }
      const refusal = new ServiceError(type, message, { ...details, runId });
      if (!details.transient) {
        const isWaiting = ({ status }: RunTree): boolean => status === 'awaiting_approval';
        await this.workers.end(runId, isWaiting, { status: 'failed', error: errorBody(refusal) });
      }
      throw refusal;
    }
  }
}
