// Stores decisions on calls and responses to input requests, and resumes the run once none is missing.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../auth/caller.js';
import { conflict, errorBody, ServiceError } from '../errors.js';
import { paced } from '../lib/time-limit.js';
import { type ApprovalsRequest, isAwaiting, type ResponsesRequest } from '../schemas/run.js';
import { WriteConflict } from '../store/backend.js';
import { messageIdempotency } from './digests.js';
import type { Preconditions } from './engine/preconditions.js';
import { type Journals, retryOnConflict, StoredJournal } from './journal/journal.js';
import type { RunTree } from './journal/tree.js';
import type { Workers } from './scheduler/workers.js';
import { recordDecision } from './waits/approvals.js';
import { recordResponse } from './waits/input.js';
import type { UnknownCalls } from './waits/unknown-calls.js';
import { type Decided, type Delivery, resumeIfAnswered } from './waits/waits.js';

/** How long answers are offered to a worker. One that has died is replaced within about as long. */
const HANDOVER_MS = 15_000;

export interface Answers extends ResponsesRequest {
  /** The chat message that gives the answer. If it is submitted later, it finds this run and starts no other. */
  message?: { id: string; text: string };
}

interface Access<T> {
  /** Throws unless the caller may end these waits. */
  authorize: (journal: StoredJournal | undefined) => StoredJournal;
  /** Called before any later request changes the journal, with its length before this request. */
  respond: (journal: StoredJournal, afterId: number) => T | Promise<T>;
}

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

  /** Stores all of a request's decisions, or none. */
  decide<T>(caller: Caller, rootId: string, request: ApprovalsRequest, access: Access<T>): Promise<T> {
    return this.#inTurn(rootId, request, access, async (journal) => {
      const who = { by: caller.name, by_user: caller.approve ? undefined : (true as const) };
      const calls = request.decisions.map((decision) => recordDecision(journal, decision, who));
      await this.#requireEffect(rootId, journal.tree);
      const approved = calls.filter((call) => caller.approve && call.decided?.decision === 'approve');
      const resolutions = await this.unknownCalls.resolveByApproval(journal, approved, caller.name);
      return { decider: caller.name, resolutions };
    });
  }

  /** Stores all of a request's responses, or none. */
  answer<T>(caller: Caller, rootId: string, request: Answers, access: Access<T>): Promise<T> {
    return this.#inTurn(rootId, request, access, async (journal) => {
      const { tree } = journal;
      const { responses, message } = request;
      if (message && [...tree.waits.values()].some(({ answer }) => answer?.message_id === message.id)) {
        throw conflict('already_answered', `Message '${message.id}' has already answered a question.`, rootId);
      }
      const sender = { by: caller.name, message_id: message?.id };
      for (const response of responses) await paced(() => recordResponse(journal, response, sender));
      await this.#requireEffect(rootId, tree);
      if (tree.hasWorker) return this.#handOver(journal, request, caller.name);
      if (!message) return {};
      const place = { agent: tree.root.start.agent, thread_id: tree.accepted.thread_id, messageId: message.id };
      return { idempotency: messageIdempotency(tree.accepted.caller, place, { message: message.text }) };
    });
  }

  /**
   * Has the run's worker store the responses that `checked` holds unstored, and returns the journal with them. If their
   * requests end in another way first, it throws `WriteConflict`, and the next attempt says why.
   */
  async #handOver(checked: StoredJournal, request: ResponsesRequest, by: string): Promise<StoredJournal> {
    const { id: runId } = checked;
    const receipt = randomUUID();
    const responses = request.responses.map((each) => ({
      ...each,
      content: checked.tree.waits.get(each.id)?.answer?.content,
    }));
    const until = Date.now() + HANDOVER_MS;
    for (let pauseMs = 20; Date.now() < until; pauseMs = Math.min(2 * pauseMs, 1000)) {
      this.workers.deliver(runId, { ...request, responses, by, receipt });
      await (this.workers.journalOf(runId)?.flush() ?? sleep(pauseMs));
      const journal = await this.journals.load(runId);
      const waits = responses.map(({ id }) => journal?.tree.waits.get(id));
      if (journal && waits[0]?.answer?.receipt === receipt) return journal;
      if (!waits.every((wait) => wait && journal?.tree.openWaits.has(wait))) throw new WriteConflict();
      if (this.workers.isExecuting(runId)) await sleep(pauseMs);
    }
    const message =
      'The replica that holds the open call did not take the answer in time. Read the run, and try again.';
    throw new ServiceError('overloaded', message, { runId, retryAfterSeconds: 1 });
  }

  #inTurn<T>(
    rootId: string,
    delivery: Delivery,
    { authorize, respond }: Access<T>,
    /** Returns what to store with the ended waits, or the journal in which the run's worker has stored them. */
    endWaits: (journal: StoredJournal) => Promise<Decided | StoredJournal>,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const journal = authorize(await this.#load(rootId));
      const { tree } = journal;
      const afterId = tree.seq;
      const decided = await endWaits(journal);
      if (decided instanceof StoredJournal) return respond(decided, afterId);
      await resumeIfAnswered(this.workers, journal, delivery, decided);
      if (isAwaiting(tree.status) && tree.waitingSeq) this.#partlyDecided.set(rootId, journal);
      const response = respond(journal, afterId);
      if (decided.resolutions?.length) void this.unknownCalls.recordResolutions().catch(() => {});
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
        const isWaiting = ({ status }: RunTree): boolean => isAwaiting(status);
        await this.workers.end(runId, isWaiting, { status: 'failed', error: errorBody(refusal) });
      }
      throw refusal;
    }
  }
}
