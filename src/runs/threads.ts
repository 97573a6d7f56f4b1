import { LRUCache } from 'lru-cache';
import { type Caller, mayUse } from '../auth/caller.js';
import { conflict, notFound } from '../errors.js';
import { inBatches } from '../lib/large-data.js';
import { assistantText, textOf } from '../models/messages.js';
import { isFinished, type Thread } from '../schemas/run.js';
import { WriteConflict } from '../store/backend.js';
import type { Store } from '../store/store.js';
import type { ToolPool } from '../tools/pool/pool.js';
import { threadKeyOf } from './ids.js';
import type { Acceptance } from './journal/events.js';
import { retryOnConflict } from './journal/journal.js';
import type { RunState } from './journal/state.js';
import { RunTree } from './journal/tree.js';
import { pastTranscriptOf, type PastTurn } from './journal/transcript.js';
import { parseEvents } from './journal/upcast.js';
import { viewAttachments } from './journal/views.js';

/** Counted in characters of journal text, which is several times the size of what is cached. */
const CACHE_CHARS = 32 * 1024 * 1024;
/** A shorter thread is not cached, because reading it again takes about a millisecond. */
const LONG_THREAD_TURNS = 20;

type ThreadPosition = Pick<Acceptance, 'turn' | 'summary'>;
type CachedTurn = PastTurn & { chars: number; seq: number };

export type ThreadInBatches = Omit<Thread, 'messages'> & { batches: AsyncGenerator<Thread['messages']> };

export const FIRST_TURN: ThreadPosition = { turn: 1 };

/** A thread is the sequence of root runs that share a caller and a `thread_id`. */
export class Threads {
  /** Past turns, by thread key and then by run id. A retry or a resolution changes a run's length. */
  readonly #cache = new LRUCache<string, Map<string, CachedTurn>>({
    maxSize: CACHE_CHARS,
    sizeCalculation: (turns) => [...turns.values()].reduce((sum, turn) => sum + turn.chars, 0),
  });

  constructor(
    private readonly store: Pick<Store, 'runs' | 'journals' | 'erase'>,
    private readonly pool: ToolPool,
  ) {}

  /** Returns the whole history, even where the model is shown a summary. */
  async read(caller: Caller, threadId: string): Promise<ThreadInBatches> {
    const { key, agent } = await this.#find(caller, threadId);
    const { journals } = this.store;
    async function* batches(): AsyncGenerator<Thread['messages']> {
      let afterTurn = 0;
      for await (const batch of inBatches(await journals.sizesInThread(key))) {
        const throughTurn = batch.at(-1)?.turn ?? 0;
        const runs = await journals.readThread(key, afterTurn, throughTurn);
        afterTurn = throughTurn;
        yield [...runs].flatMap(([runId, rows]) => viewMessages(runId, RunTree.of(parseEvents(rows)).root));
      }
    }
    return { thread_id: threadId, agent, batches: batches() };
  }

  async delete(caller: Caller, threadId: string): Promise<void> {
    const { key } = await this.#find(caller, threadId);
    const outcome = await retryOnConflict(() => this.store.erase.thread(key));
    if ('unfinished' in outcome) throw threadBusy(outcome.unfinished);
    this.#cache.delete(key);
    this.pool.forgetThread(key);
    await this.store.erase.purge(outcome.deleted);
  }

  /** Returns what a new run takes over from its thread. Throws if the thread is busy or belongs to another agent. */
  async nextTurn(threadKey: string, agent: string): Promise<ThreadPosition> {
    const latest = await this.store.runs.latestInThread(threadKey);
    if (!latest) return FIRST_TURN;
    if (latest.agent !== agent) {
      const message = `This thread belongs to agent '${latest.agent}'. Choose another thread_id.`;
      throw conflict('thread_agent_mismatch', message);
    }
    if (!isFinished(latest.status)) throw threadBusy(latest.id);
    const rows = await this.store.journals.read(latest.id);
    if (rows.length === 0) throw new WriteConflict();
    return { turn: latest.turn + 1, summary: RunTree.of(parseEvents(rows)).summary };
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

  async #find(caller: Caller, threadId: string): Promise<{ key: string; agent: string }> {
    const key = threadKeyOf(caller, threadId);
    const latest = await this.store.runs.latestInThread(key);
    if (!latest || !mayUse(caller, 'agents', latest.agent)) throw notFound('Thread', threadId);
    return { key, agent: latest.agent };
  }
}

function threadBusy(runId: string): Error {
  const message = `This thread has an unfinished run, ${runId}. Wait for it, decide its calls, or cancel it.`;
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
