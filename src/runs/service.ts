import type { Caller } from '../auth/caller.js';
import type { Settings } from '../config/env/environment.js';
import { conflict, notFound, ServiceError } from '../errors.js';
import type { ContentPart } from '../models/messages.js';
import type { ApprovalsRequest, ResolutionsRequest, RetryRequest, Run, RunPage, RunsQuery } from '../schemas/run.js';
import type { EventFrame } from '../schemas/run-events.js';
import type { SignIns } from '../sign-in/sign-ins.js';
import type { Store } from '../store/store.js';
import { type Answers, Decisions } from './decisions.js';
import type { ExecutionDependencies } from './engine/execution.js';
import { loadGraph } from './engine/graph.js';
import { Preconditions } from './engine/preconditions.js';
import { RunHandle } from './handle.js';
import { parseRunId } from './ids.js';
import type { StoredAttachment } from './journal/events.js';
import { Feeds } from './journal/feed.js';
import { Journals, loadParts, retryOnConflict } from './journal/journal.js';
import type { Update } from './journal/readers.js';
import type { RunState } from './journal/state.js';
import type { RunTree } from './journal/tree.js';
import { Subscribers } from './journal/subscribers.js';
import { viewAttachments, viewRun } from './journal/views.js';
import { type BatchedPage, listRecent, listRuns, type RecentPage, type RecentQuery } from './lists.js';
import { retry, retryRefusal } from './retry.js';
import { Hooks } from './scheduler/hooks.js';
import { startMaintenance } from './scheduler/maintenance.js';
import { Schedules } from './scheduler/schedules.js';
import { announceDeletedAgent, connectReplicas } from './scheduler/replicas.js';
import { stoppingError, Workers } from './scheduler/workers.js';
import { type StartTriggered, type Submission, submit, triggerOwner } from './submit.js';
import { Threads } from './threads.js';
import { mayRead, owns, requireApprover, requireDecider, userToErase } from './visibility.js';
import { asksForSignIn, SignInLinks } from './waits/sign-in.js';
import { UnknownCalls } from './waits/unknown-calls.js';

interface RunsDependencies extends Omit<
  ExecutionDependencies,
  'definitions' | 'threads' | 'preconditions' | 'unknownCalls'
> {
  tokens: { isRevoked(caller: Caller): Promise<boolean> };
  settings: Settings;
  store: Store;
  /** Absent where agents are tested against mock servers. */
  signIns?: SignIns;
}

/** What every API and command does with runs. Each method checks the caller's rights, and throws `ServiceError`. */
export class Runs {
  readonly hooks: Hooks;
  readonly threads: Threads;
  readonly #subscribers = new Subscribers();
  readonly #journals: Journals;
  readonly #workers: Workers;
  readonly #unknownCalls: UnknownCalls;
  readonly #decisions: Decisions;
  readonly #preconditions: Preconditions;
  readonly #feeds: Feeds;
  readonly #disconnectReplicas: (() => void) | undefined;
  #stopMaintenance: (() => Promise<void>) | undefined;

  constructor(private readonly dependencies: RunsDependencies) {
    const { settings, store, tokens, signIns: _, ...engine } = dependencies;
    const { config, pool, metrics, log } = engine;
    const subscribers = this.#subscribers;
    const journals = new Journals({ store, subscribers, metrics, log, hasWebhook: settings.webhook !== undefined });
    const threads = new Threads(store, pool);
    const preconditions = new Preconditions(config, store.definitions, tokens);
    const unknownCalls = new UnknownCalls(store, journals, (rootId) => workers.journalOf(rootId));
    const execution = { ...engine, definitions: store.definitions, threads, preconditions, unknownCalls };
    const workers: Workers = new Workers({ settings, store, journals, subscribers, log, execution });
    this.#journals = journals;
    this.threads = threads;
    this.#workers = workers;
    this.#preconditions = preconditions;
    this.#unknownCalls = unknownCalls;
    this.#decisions = new Decisions(journals, workers, preconditions, unknownCalls);
    this.#feeds = new Feeds(subscribers, (rootId, afterSeq) => workers.read(rootId, afterSeq));
    this.hooks = new Hooks(config, store.triggers, this.#startTriggered);
    this.#disconnectReplicas = store.channel && connectReplicas(store.channel, subscribers, workers, preconditions);
  }

  async submit(caller: Caller, submission: Submission): Promise<RunHandle> {
    const { config, store } = this.dependencies;
    const dependencies = { config, store, journals: this.#journals, threads: this.threads, workers: this.#workers };
    const { id, tree } = await submit(dependencies, caller, submission);
    return this.#handle(caller, id, tree);
  }

  /** Stores all of a request's decisions, or none. While other calls are undecided, the handle settles at once. */
  decide(caller: Caller, runId: string, request: ApprovalsRequest): Promise<RunHandle> {
    return this.#decisions.decide(caller, parseRunId(runId)?.rootId ?? '', request, {
      authorize: (journal) => requireDecider(caller, runId, journal),
      respond: ({ id, tree }, afterId) => this.#handle(caller, id, tree, afterId),
    });
  }

  /** Stores all of a request's responses, or none. While other waits are open, the handle settles at once. */
  async answer(caller: Caller, runId: string, request: Answers): Promise<RunHandle> {
    await this.#findOwnRoot(caller, runId, 'answer', 'child_run');
    return this.#decisions.answer(caller, runId, request, {
      authorize(journal) {
        if (!journal) throw notFound('Run', runId);
        return journal;
      },
      respond: ({ id, tree }, afterId) => this.#handle(caller, id, tree, afterId),
    });
  }

  /** Whether a call that is open in this process waits for input. Stopping the process would cut that call off. */
  holdsOpenQuestion(runId: string): boolean {
    const tree = this.#workers.journalOf(runId)?.tree;
    return tree?.hasWorker === true && tree.openWaits.size > 0;
  }

  /** Stores what a person has found out about unknown calls: all of a request's resolutions, or none. */
  async resolve(caller: Caller, runId: string, request: ResolutionsRequest): Promise<Run> {
    const journal = requireApprover(caller, runId, await this.#journals.load(parseRunId(runId)?.rootId ?? ''));
    const resolutions = await this.#unknownCalls.resolve(journal, request, caller.name);
    const run = await this.#readRoot(runId);
    if (!run) throw notFound('Run', runId);
    // If another replica is executing the run, they are not in its journal yet.
    const tool_calls = run.tool_calls.map((call) => ({
      ...call,
      resolution: resolutions.get(call.id) ?? call.resolution,
    }));
    const isOpen = tool_calls.some((call) => call.status === 'unknown' && !call.resolution);
    return { ...run, tool_calls, attention: run.attention.filter((reason) => reason !== 'unknown_call' || isOpen) };
  }

  /** Continues a failed run under the same id. */
  async retry(caller: Caller, runId: string, request: RetryRequest): Promise<RunHandle> {
    const rootId = await this.#findOwnRoot(caller, runId, 'retry', 'not_retryable');
    await loadGraph();
    return retryOnConflict(async () => {
      const journal = await this.#journals.load(rootId);
      if (!journal) throw notFound('Run', runId);
      const refusal = await retryRefusal(this.dependencies.store.runs, journal);
      if (refusal) throw refusal;
      const afterId = journal.tree.seq;
      await retry(this.#workers, journal, request);
      return this.#handle(caller, rootId, journal.tree, afterId);
    });
  }

  async get(caller: Caller, runId: string): Promise<Run> {
    const { root, index } = await this.#findRoot(caller, runId);
    if (index === 0) return this.withSignInLinks(caller, root);
    const { tree, run } = await this.#fold(root, index, runId);
    return this.withSignInLinks(caller, viewRun(root.run_id, tree, run));
  }

  /** No journal holds a sign-in's link. This adds them to a run that the caller may read, if it is the run's owner. */
  withSignInLinks(caller: Caller, run: Run): Run | Promise<Run> {
    return this.#linksFor(caller, run)?.add(run) ?? run;
  }

  async list(caller: Caller, query: RunsQuery): Promise<RunPage> {
    const { batches, next_cursor } = await this.listInBatches(caller, query);
    const runs: Run[] = [];
    for await (const batch of batches) runs.push(...batch);
    return { runs, next_cursor };
  }

  /** Like `list`, but reads the page's runs only as they are asked for. */
  listInBatches(caller: Caller, query: RunsQuery): Promise<BatchedPage> {
    return listRuns(this.dependencies.store, caller, query, (run) => this.withSignInLinks(caller, run));
  }

  /** Lists the caller's own runs of one agent, the most recently changed first. */
  async listOwnByUpdate(caller: Caller, query: RecentQuery): Promise<RecentPage> {
    const page = await listRecent(this.dependencies.store.runs, caller, query);
    for (const each of page.runs) each.run = await this.withSignInLinks(caller, each.run);
    return page;
  }

  /** Returns the images in a run's tool results. */
  async images(caller: Caller, runId: string): Promise<ContentPart[]> {
    const { root, index } = await this.#findRoot(caller, runId);
    const { run } = await this.#fold(root, index, runId);
    const parts = run.turns.flatMap((turn) => turn.calls.flatMap((call) => call.result?.parts ?? []));
    const images = parts.filter((part) => part.type === 'image');
    return loadParts(this.dependencies.store.blobs, images);
  }

  /** Returns an attachment of a run that the caller may read. Its bytes are loaded only when `read` is called. */
  async attachment(caller: Caller, runId: string, id: string): Promise<StoredAttachment & { read(): Promise<Buffer> }> {
    const { root, index } = await this.#findRoot(caller, runId);
    const { start } = (await this.#fold(root, index, runId)).run;
    const found = start.attachments?.[viewAttachments(start).findIndex((each) => each.id === id)];
    const missing = notFound('Attachment', id);
    if (!found) throw missing;
    const { blobs } = this.dependencies.store;
    return { ...found, read: async () => (await blobs.read(found.blob)) ?? Promise.reject(missing) };
  }

  /** A run that has already ended is returned as it is. */
  async cancel(caller: Caller, runId: string): Promise<Run> {
    const { root, index } = await this.#findRoot(caller, runId);
    const { run } = await this.#fold(root, index, runId);
    const rootId = root.run_id;
    if (!owns(caller, root)) {
      const message = "Only the run's own caller or the admin may cancel it. An approver may deny its calls.";
      throw new ServiceError('forbidden', message);
    }
    if (!run.ending) {
      if (run.parent) throw conflict('child_run', `A child run is cancelled through its root run, ${rootId}.`, rootId);
      await this.#workers.end(rootId, () => true, { status: 'cancelled' });
    }
    return this.get(caller, runId);
  }

  /**
   * Replays the events after `afterId`, then follows the run. Aborting `signal` never cancels the run. Returns undefined
   * if the run has ended and no event is left to send.
   */
  async follow(
    caller: Caller,
    runId: string,
    afterId: number,
    signal: AbortSignal,
  ): Promise<AsyncIterable<EventFrame> | undefined> {
    const { root, index } = await this.#findRoot(caller, runId);
    const { tree, run } = await this.#fold(root, index, runId);
    if (afterId >= (run.endSeq ?? Infinity)) return undefined;
    const frames = this.#feeds.follow(root.run_id, index, {
      afterId: Math.min(afterId, tree.seq),
      wholeMessages: false,
      signal,
    });
    const links = this.#linksFor(caller, root);
    if (!links) return frames;
    return (async function* () {
      for await (const frame of frames) yield await links.addToFrame(frame);
    })();
  }

  /**
   * Yields the journal of a root run that the caller owns: all of it so far, and then each write and delta. It ends only
   * when `signal` aborts or the service stops, and returns the reason for the latter. Leaving never cancels the run.
   */
  async *watch(caller: Caller, runId: string, signal: AbortSignal): AsyncGenerator<Update, ServiceError | undefined> {
    const { root, index } = await this.#findRoot(caller, runId);
    if (index > 0 || !owns(caller, root)) throw notFound('Run', runId);
    try {
      return yield* this.#feeds.watch(runId, signal, this.#workers.journalOf(runId));
    } finally {
      if (signal.aborted) this.#workers.callerLeft(runId);
    }
  }

  /** Cancels a user's unfinished runs, and erases everything that is stored about them. It is safe to repeat. */
  async eraseUser(caller: Caller, query: { caller?: string; user: string }): Promise<void> {
    const { store, pool } = this.dependencies;
    const owner = userToErase(caller, query);
    const cancel = (runId: string): Promise<void> => this.#workers.end(runId, () => true, { status: 'cancelled' });
    await this.threads.deleteAll(owner, cancel);
    await store.erase.user(owner);
    // A run that started before the tokens and memories were gone may have read those memories, or saved more.
    if (await this.threads.deleteAll(owner, cancel)) await store.erase.user(owner);
    pool.forgetUser(owner);
  }

  /** Makes an agent whose file has just been deleted count as removed at once, on every replica. */
  agentDeleted(name: string): void {
    const { channel } = this.dependencies.store;
    this.#preconditions.markDeleted(name);
    if (channel) announceDeletedAgent(channel, name);
  }

  /** Returns why no run can be accepted now, or undefined if one can. */
  async unready(): Promise<string | undefined> {
    return this.#workers.stopping ? 'The service is stopping.' : this.dependencies.store.problem();
  }

  /** Starts recovering stored runs, and the periodic maintenance. A one-off command does not call this. */
  async start(): Promise<void> {
    const { settings, config, store, signIns, log } = this.dependencies;
    // Loaded after the port is open, because it takes half of the start-up time.
    void loadGraph();
    // An upgrade may have left some, and the runs that they resolve must not show up as unresolved in the meantime.
    await this.#unknownCalls.recordResolutions();
    await store.queue.start(() => this.#workers.wake());
    this.#stopMaintenance = startMaintenance({
      settings,
      store,
      journals: this.#journals,
      workers: this.#workers,
      unknownCalls: this.#unknownCalls,
      signIns,
      schedules: new Schedules({
        config,
        store: store.triggers,
        start: this.#startTriggered,
        preconditions: this.#preconditions,
        enabled: settings.mcpEnabled,
        log,
      }),
      log,
    });
  }

  /** Refuses new runs, lets calls in flight finish within the grace period, and then ends every stream. */
  async stop(): Promise<void> {
    await Promise.all([this.#workers.stop(), this.#stopMaintenance?.()]);
    this.#disconnectReplicas?.();
    this.#subscribers.close(stoppingError());
  }

  readonly #startTriggered: StartTriggered = async (trigger, submission) => {
    const owner = triggerOwner(this.dependencies.config, trigger, submission.agent);
    return (await this.submit(owner, { ...submission, background: true })).run.run_id;
  };

  #handle(caller: Caller, rootId: string, tree: RunTree, afterId?: number): RunHandle | Promise<RunHandle> {
    const dependencies = { workers: this.#workers, feeds: this.#feeds, log: this.dependencies.log };
    const handle = new RunHandle(dependencies, rootId, tree, afterId);
    handle.links = this.#linksFor(caller, handle.run);
    if (!handle.links || !asksForSignIn(handle.run)) return handle;
    return handle.links.add(handle.run).then((run) => Object.assign(handle, { run }));
  }

  #linksFor(caller: Caller, run: Run): SignInLinks | undefined {
    const { signIns, store } = this.dependencies;
    return signIns && SignInLinks.for(caller, run, signIns, store.runs);
  }

  /** Checks that the caller may read the run. `index` is the run's place in the root's tree. */
  async #findRoot(caller: Caller, runId: string): Promise<{ root: Run; index: number }> {
    const id = parseRunId(runId);
    const root = id && (await this.#readRoot(id.rootId));
    if (!id || !root || !mayRead(caller, root)) throw notFound('Run', runId);
    return { root, index: id.index };
  }

  /** Returns the id of a root run that is the caller's own. `childCode` is the error's code if it is a child run. */
  async #findOwnRoot(caller: Caller, runId: string, verb: string, childCode: string): Promise<string> {
    const { root, index } = await this.#findRoot(caller, runId);
    const rootId = root.run_id;
    if (!owns(caller, root)) {
      throw new ServiceError('forbidden', `Only the run's own caller or the admin may ${verb} it.`);
    }
    if (index > 0) throw conflict(childCode, `This is a child run. You can ${verb} its root run, ${rootId}.`, rootId);
    return rootId;
  }

  /** A run that is executing here is read from memory, so that it stays readable while the database is down. */
  async #readRoot(rootId: string): Promise<Run | undefined> {
    const tree = this.#workers.isExecuting(rootId) && (await this.#feeds.tree(rootId, 0));
    return tree ? viewRun(rootId, tree) : (await this.dependencies.store.runs.read([rootId]))[0];
  }

  async #fold(root: Run, index: number, runId: string): Promise<{ tree: RunTree; run: RunState }> {
    const tree = await this.#feeds.tree(root.run_id, index);
    const run = tree?.runs[index];
    if (!tree || !run) throw notFound('Run', runId);
    return { tree, run };
  }
}
