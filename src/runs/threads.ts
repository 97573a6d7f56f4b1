import { LRUCache } from 'lru-cache';
import { type Caller, mayUse, type Owner } from '../auth/caller.js';
import { conflict, invalidCursor, notFound } from '../errors.js';
import { inBatches } from '../lib/large-data.js';
import { assistantText, textOf } from '../models/messages.js';
import { isFinished } from '../schemas/run.js';
import { type OwnerQuery, type Thread, type ThreadPage, type ThreadsQuery } from '../schemas/thread.js';
import { WriteConflict } from '../store/backend.js';
import type { LatestRun, RunFilter } from '../store/runs.js';
import type { Store } from '../store/store.js';
import type { ThreadFilter } from '../store/threads.js';
import type { ToolPool } from '../tools/pool/pool.js';
import { messageKey } from './digests.js';
import { lowestIdAt, threadKeyOf } from './ids.js';
import type { Acceptance, JournalEvent } from './journal/events.js';
import { retryOnConflict } from './journal/journal.js';
import type { RunState } from './journal/state.js';
import { RunTree } from './journal/tree.js';
import { pastTranscriptOf, type PastTurn } from './journal/transcript.js';
import { parseEvents } from './journal/upcast.js';
import { viewAttachments } from './journal/views.js';
import { pickOwner, usableAgents } from './visibility.js';

/** Counted in characters of journal text, which is several times the size of what is cached. */
const CACHE_CHARS = 32 * 1024 * 1024;
/** A shorter thread is not cached, because reading it again takes about a millisecond. */
const LONG_THREAD_TURNS = 20;

type ThreadPosition = Pick<Acceptance, 'turn' | 'summary'> & { title?: string | null };
type FoundThread = { key: string; agent: string };
type JournalView<T> = (runId: string, events: JournalEvent[]) => T[];
type CachedTurn = PastTurn & { chars: number; seq: number };

export type ThreadInBatches = Omit<Thread, 'messages'> & { batches: AsyncGenerator<Thread['messages']> };

export const FIRST_TURN: ThreadPosition = { turn: 1 };

/** A thread is the sequence of root runs that share an owner and a `thread_id`. */
export class Threads {
  /** Past turns, by thread key and then by run id. A retry or a resolution changes a run's length. */
  readonly #cache = new LRUCache<string, Map<string, CachedTurn>>({
    maxSize: CACHE_CHARS,
    sizeCalculation: (turns) => [...turns.values()].reduce((sum, turn) => sum + turn.chars, 0),
  });

  constructor(
    private readonly store: Pick<Store, 'runs' | 'threads' | 'journals' | 'definitions' | 'erase'>,
    private readonly pool: ToolPool,
  ) {}

  async list(caller: Caller, query: ThreadsQuery): Promise<ThreadPage> {
    const { cursor, limit = 50 } = query;
    const after = cursor === undefined ? undefined : parseCursor(cursor);
    const owner = pickOwner(caller, query);
    const agents = await usableAgents(this.store, caller, query.agent);
    const rows = owner ? await this.store.threads.list({ owner, agents, after }, limit + 1) : [];
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return {
      threads: rows.slice(0, limit).map(({ thread_id, agent, user_id: user, title, status, updated_at }) => ({
        thread_id,
        agent,
        user,
        title,
        status,
        updated_at: new Date(updated_at).toISOString(),
      })),
      next_cursor: last ? `${last.updated_at}.${last.id}` : null,
    };
  }

  /** Returns the whole history, even where the model is shown a summary. */
  async read(caller: Caller, threadId: string, query: OwnerQuery): Promise<ThreadInBatches> {
    const found = (await this.#findOwn(caller, threadId, query)) ?? (await this.#findWaiting(caller, threadId, query));
    if (!found) throw notFound('Thread', threadId);
    const batches = this.#view(found.key, (runId, events) => viewMessages(runId, RunTree.of(events).root));
    return { thread_id: threadId, agent: found.agent, batches };
  }

  /** Yields what `view` makes of each journal in the caller's own thread, oldest first and a few at a time. */
  viewOwn<T>(caller: Caller, threadId: string, view: JournalView<T>): AsyncGenerator<T[]> {
    return this.#view(threadKeyOf(caller, threadId), view);
  }

  /** Returns the latest run of the caller's own thread. Throws if the thread belongs to another agent. */
  async latest(caller: Caller, threadId: string, agent: string): Promise<LatestRun | undefined> {
    const latest = await this.store.runs.latestInThread(threadKeyOf(caller, threadId));
    if (latest && latest.agent !== agent) throw otherAgent(latest.agent);
    return latest;
  }

  /** Returns the id of the run that a chat client's message has started or answered. */
  async runOfMessage(caller: Caller, threadId: string | undefined, messageId: string): Promise<string | undefined> {
    return (await this.store.runs.idempotencyKey(caller, messageKey(threadId, messageId)))?.run_id;
  }

  async delete(caller: Caller, threadId: string, query: OwnerQuery): Promise<void> {
    const found = await this.#findOwn(caller, threadId, query);
    if (!found) throw notFound('Thread', threadId);
    const [unfinished] = await this.#erase([found.key]);
    if (unfinished !== undefined) throw threadBusy(unfinished);
  }

  /** Deletes the threads that a user has now, after ending unfinished runs with `cancel`. Returns whether there were any. */
  async deleteAll(owner: Required<Owner>, cancel: (runId: string) => Promise<void>): Promise<boolean> {
    // The margin allows for the clocks of other replicas.
    const beforeId = lowestIdAt(Date.now() + 10_000);
    for (let found = false; ; found = true) {
      const keys = await this.store.erase.threadsOf(owner, beforeId);
      if (keys.length === 0) return found;
      await Promise.all((await this.#erase(keys)).map(cancel));
    }
  }

  /** Returns what a new run takes over from its thread. Throws if the thread is busy or belongs to another agent. */
  async nextTurn(threadKey: string, agent: string): Promise<ThreadPosition> {
    const latest = await this.store.runs.latestInThread(threadKey);
    if (!latest) return FIRST_TURN;
    if (latest.agent !== agent) throw otherAgent(latest.agent);
    if (!isFinished(latest.status)) throw threadBusy(latest.id);
    const rows = await this.store.journals.read(latest.id);
    if (rows.length === 0) throw new WriteConflict();
    return { turn: latest.turn + 1, summary: RunTree.of(parseEvents(rows)).summary, title: latest.title };
  }

  /** Returns the turns between the thread's summary and this run, oldest first, as the model reads them. */
  async pastTurns({ accepted, summary }: RunTree): Promise<PastTurn[]> {
    if (accepted.turn === 1) return [];
    const key = threadKeyOf(accepted.caller, accepted.thread_id);
    const cached = this.#cache.get(key);
    const turns = new Map<string, CachedTurn>();
    let lastKnown = summary?.through_turn ?? 0;
    // The database says which runs the thread has, because retention or another replica may have deleted some.
    for (const { id, last_seq } of cached ? await this.store.runs.inThread(key, lastKnown) : []) {
      const known = cached?.get(id);
      if (known?.seq !== last_seq) break;
      turns.set(id, known);
      lastKnown = known.turn;
    }
    for (const [id, rows] of await this.store.journals.readThread(key, lastKnown)) {
      const tree = RunTree.of(parseEvents(rows));
      const { turn } = tree.accepted;
      const chars = rows.reduce((sum, row) => sum + row.data.length, 0);
      if (turn < accepted.turn) turns.set(id, { turn, messages: pastTranscriptOf(tree.root), chars, seq: tree.seq });
    }
    if (turns.size >= LONG_THREAD_TURNS) this.#cache.set(key, turns);
    else this.#cache.delete(key);
    return [...turns.values()];
  }

  async *#view<T>(key: string, view: JournalView<T>): AsyncGenerator<T[]> {
    const { journals } = this.store;
    let afterTurn = 0;
    for await (const batch of inBatches(await journals.sizesInThread(key))) {
      const throughTurn = batch.at(-1)?.turn ?? 0;
      const runs = await journals.readThread(key, afterTurn, throughTurn);
      afterTurn = throughTurn;
      yield [...runs].flatMap(([runId, rows]) => view(runId, parseEvents(rows)));
    }
  }

  /** Returns the threads' unfinished runs. If there are any, nothing is erased. */
  async #erase(keys: readonly string[]): Promise<string[]> {
    const outcome = await retryOnConflict(() => this.store.erase.threads(keys));
    if ('unfinished' in outcome) return outcome.unfinished;
    for (const key of keys) {
      this.#cache.delete(key);
      this.pool.forgetThread(key);
    }
    await this.store.erase.purge(outcome.deleted);
    return [];
  }

  async #findOwn(caller: Caller, threadId: string, query: OwnerQuery): Promise<FoundThread | undefined> {
    const owner = pickOwner(caller, query);
    if (!owner) return undefined;
    const key = threadKeyOf(owner, threadId);
    const latest = await this.store.runs.latestInThread(key);
    return latest && mayUse(caller, 'agents', latest.agent) ? { key, agent: latest.agent } : undefined;
  }

  /** Finds the thread of a run that waits for this approver. The owner need be named only if several such threads share the id. */
  async #findWaiting(caller: Caller, threadId: string, query: OwnerQuery): Promise<FoundThread | undefined> {
    if (!caller.approve || caller.admin) return undefined;
    const { runs } = this.store;
    const agents = await usableAgents(this.store, caller, undefined);
    const filter: RunFilter = { caller: query.caller, user: query.user, threadId, agents, attention: [] };
    const waiting = await runs.ids({ ...filter, status: 'awaiting_approval' }, 2);
    const [run] = waiting.length === 1 ? await runs.read(waiting) : [];
    return run && { key: threadKeyOf({ name: run.caller, user: run.user ?? undefined }, threadId), agent: run.agent };
  }
}

function parseCursor(cursor: string): ThreadFilter['after'] {
  const [, updatedAt, id] = /^(\d{1,15})\.(\w+)$/.exec(cursor) ?? [];
  if (id !== undefined) return { updated_at: Number(updatedAt), id };
  throw invalidCursor();
}

function otherAgent(agent: string): Error {
  return conflict('thread_agent_mismatch', `This thread belongs to agent '${agent}'. Choose another thread_id.`);
}

function threadBusy(runId: string): Error {
  const message = `This thread has an unfinished run, ${runId}. Wait for it, give it what it waits for, or cancel it.`;
  return conflict('thread_busy', message, runId);
}

function viewMessages(run_id: string, run: RunState): Thread['messages'] {
  const attachments = run.start.attachments && viewAttachments(run.start);
  const messages: Thread['messages'] = [{ role: 'user', content: run.start.message, attachments, run_id }];
  for (const { message, calls, rejection } of run.turns) {
    const tool_calls = calls.map(({ request: { id, server, tool_name }, arguments: args }) => ({
      id,
      server,
      tool_name,
      arguments: args,
    }));
    const content = assistantText(message);
    messages.push({ role: 'assistant', content, run_id, ...(calls.length > 0 && { tool_calls }) });
    for (const { request, result } of calls) {
      if (result) messages.push({ role: 'tool', content: textOf(result.parts), run_id, call_id: request.id });
    }
    if (rejection !== undefined) messages.push({ role: 'user', content: rejection, run_id });
  }
  return messages;
}
