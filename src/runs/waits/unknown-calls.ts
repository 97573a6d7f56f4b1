// Calls that may or may not have run: which later calls they hold for approval, and how a person resolves them.
import { conflict, ServiceError } from '../../errors.js';
import type { Approval, Resolution, ResolutionsRequest } from '../../schemas/run.js';
import { WriteConflict } from '../../store/backend.js';
import type { Hold, NewResolution } from '../../store/holds.js';
import type { Store } from '../../store/store.js';
import { callDigest } from '../digests.js';
import { threadKeyOf } from '../ids.js';
import type { Journals, StoredJournal } from '../journal/journal.js';
import { EQUAL_HOLD_MS } from '../journal/projection.js';
import { type CallState, toolPath } from '../journal/state.js';
import type { RunTree } from '../journal/tree.js';

/** A call that may have run. An earlier release left some holds that name no call, and have an empty digest. */
export type EarlierCall = Partial<NonNullable<Approval['unknown_call']>> & { isEqual: boolean };

/** Returns the calls of the same tree that hold this one. */
export function earlierInTree(run_id: string, tree: RunTree, call: CallState): EarlierCall[] {
  return tree.unknownCalls.flatMap((other) => {
    if (toolPath(other.request) !== toolPath(call.request)) return [];
    const digest = callDigest(tree, call);
    const isEqual = digest === callDigest(tree, other);
    const isRepeat = isEqual || digest === callDigest(tree, other, other.request.arguments);
    const isRecent = (other.result?.at ?? 0) + EQUAL_HOLD_MS > Date.now();
    const holds = !other.resolution || (other.resolution.outcome === 'ran' && isRepeat && isRecent);
    return holds ? [{ run_id, call_id: other.request.id, isEqual }] : [];
  });
}

/**
 * A resolution is stored in the `holds` table first, where it takes effect at once. It is copied into the run's journal
 * afterwards, by whichever process may write that without taking the run from its worker.
 */
export class UnknownCalls {
  constructor(
    private readonly store: Pick<Store, 'holds' | 'channel'>,
    private readonly journals: Journals,
    /** Returns the journal of a run that this process is executing. */
    private readonly executing: (rootId: string) => StoredJournal | undefined,
  ) {}

  /** Returns, for each of these calls, the calls of other runs that hold it. */
  async holding({ id, tree }: StoredJournal, calls: readonly CallState[]): Promise<Map<CallState, EarlierCall[]>> {
    if (calls.length === 0) return new Map();
    const threadKey = threadKeyOf(tree.accepted.caller, tree.accepted.thread_id);
    const digests = calls.map((call) => callDigest(tree, call));
    const rows = await this.#withoutCallsAtWork(() => this.store.holds.find(id, threadKey, digests));
    const earlier = (call: CallState, digest: string | undefined): EarlierCall[] =>
      rows.flatMap((row): EarlierCall[] => {
        const inThread = row.thread_key === threadKey && row.tool === toolPath(call.request);
        if (inThread && row.digest === '') return [{ call_id: row.call_id, isEqual: true }];
        const isEqual = row.digest === digest;
        const isRepeat = isEqual || row.asked_digest === digest;
        const isRecent = (row.expires_at ?? Infinity) > Date.now();
        const holds = inThread || (isRepeat && isRecent && (row.outcome ?? 'ran') === 'ran');
        return holds ? [{ run_id: row.run_id, call_id: row.call_id, isEqual }] : [];
      });
    return new Map(calls.map((call, i) => [call, earlier(call, digests[i])]));
  }

  /**
   * An approval resolves the unknown calls whose arguments equal the approved ones. This records those of the same tree,
   * and returns those of other runs, to be stored with the decision.
   */
  async resolveByApproval(
    journal: StoredJournal,
    approved: readonly CallState[],
    by: string,
  ): Promise<NewResolution[]> {
    const { id, tree } = journal;
    const resolution: Resolution = { outcome: 'repeat_approved', by, at: new Date().toISOString() };
    const others: NewResolution[] = [];
    for (const [call, earlier] of await this.holding(journal, approved)) {
      for (const { call_id = '', isEqual } of [...earlierInTree(id, tree, call), ...earlier]) {
        const own = tree.calls.get(call_id);
        if (!isEqual || own?.resolution) continue;
        if (own) journal.record(own.run, { type: 'call.resolved', call_id, resolution });
        others.push(stored(call_id, resolution));
      }
    }
    return others;
  }

  /** Stores all of a request's resolutions, or none. Returns them by call id. */
  async resolve(journal: StoredJournal, request: ResolutionsRequest, by: string): Promise<Map<string, Resolution>> {
    const { id, tree } = journal;
    const at = new Date().toISOString();
    const resolutions = new Map<string, Resolution>();
    for (const { call_id, outcome, note } of request.resolutions) {
      const call = tree.calls.get(call_id);
      if (!call) {
        const open = tree.unknownCalls.filter((each) => !each.resolution).map((each) => each.request.id);
        const message = `This run has no call '${call_id}'. Its unresolved calls: ${open.join(', ') || 'none'}.`;
        throw new ServiceError('invalid_request', message, { code: 'unknown_call', runId: id });
      }
      if (call.result?.status !== 'unknown') {
        throw conflict('not_unknown', `Call '${call_id}' is not \`unknown\`, so there is nothing to resolve.`, id);
      }
      const earlier = call.resolution ?? resolutions.get(call_id);
      if (earlier) throw conflict('already_resolved', `Call '${call_id}' is already resolved: ${earlier.outcome}.`, id);
      resolutions.set(call_id, { outcome, note, by, at });
    }
    await this.store.holds.resolve([...resolutions].map((entry) => stored(...entry))).catch((error: unknown) => {
      if (!(error instanceof WriteConflict)) throw error;
      throw conflict('already_resolved', 'Someone has just resolved one of these calls. Read the run again.', id);
    });
    await this.recordResolutions(id);
    return resolutions;
  }

  /** Copies stored resolutions into the journals of one run, or of all. What cannot be copied now is left for later. */
  async recordResolutions(rootId?: string): Promise<void> {
    for (const row of await this.store.holds.unrecorded(rootId)) {
      await this.#record(row).catch((error: unknown) => {
        if (!(error instanceof WriteConflict)) throw error;
      });
    }
  }

  async #record({ run_id, call_id, resolution }: Hold): Promise<void> {
    const local = this.executing(run_id);
    const journal = local ?? (await this.journals.load(run_id));
    const call = journal?.tree.calls.get(call_id);
    if (journal && call) {
      if (!call.result || (!local && journal.tree.hasWorker)) return;
      if (!call.resolution) {
        journal.record(call.run, {
          type: 'call.resolved',
          call_id,
          resolution: JSON.parse(resolution ?? '') as Resolution,
        });
      }
      await journal.flush();
    }
    await this.store.holds.markRecorded(call_id);
  }

  /** A call that a live worker has in flight holds nothing. One whose worker is gone is as good as unknown. */
  async #withoutCallsAtWork(find: () => Promise<Hold[]>): Promise<Hold[]> {
    const { holds, channel } = this.store;
    const rows = await find();
    const replicas = new Map<number, Promise<boolean> | undefined>();
    const abandoned = new Set<string>();
    for (const { replica, run_id, call_id } of rows) {
      if (replica === null) continue;
      const isOwn = replica === holds.replicaId;
      if (!isOwn && !replicas.has(replica)) replicas.set(replica, channel?.isAlive(replica));
      if (!(isOwn ? this.executing(run_id) : await replicas.get(replica))) abandoned.add(call_id);
    }
    // A run that ended normally after the first read has removed its rows by now.
    const current = abandoned.size > 0 ? await find() : rows;
    return current.filter((row) => row.replica === null || abandoned.has(row.call_id));
  }
}

function stored(call_id: string, resolution: Resolution): NewResolution {
  return { call_id, outcome: resolution.outcome, resolution: JSON.stringify(resolution) };
}
