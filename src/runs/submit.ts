// Turns a request into a stored run.
import { currentAgent, requireRunnable, resolveAgent } from '../agents/resolve.js';
import { type Caller, mayUse, ownerKeyOf, triggerOwnerOf } from '../auth/caller.js';
import type { Config } from '../config/config.js';
import { conflict, notFound, userRequired } from '../errors.js';
import { roundNumbers } from '../lib/json.js';
import type { RunRequest } from '../schemas/run.js';
import { WriteConflict } from '../store/backend.js';
import type { Store } from '../store/store.js';
import type { TriggerClaim } from '../store/triggers.js';
import { checkAttachments, type InlineAttachment, requireModelTakes } from './attachments/check.js';
import { messageIdempotency, requestDigest } from './digests.js';
import { loadGraph } from './engine/graph.js';
import { acceptedAt, defaultThreadId, newRunId, threadKeyOf } from './ids.js';
import type { RunInput } from './journal/events.js';
import { type Journals, retryOnConflict } from './journal/journal.js';
import { titleOf } from './journal/projection.js';
import { RunTree } from './journal/tree.js';
import { retry, retryRefusal } from './retry.js';
import type { Workers } from './scheduler/workers.js';
import { FIRST_TURN, type Threads } from './threads.js';

export interface Submission extends Omit<RunRequest, 'attachments'> {
  agent: string;
  attachments?: InlineAttachment[];
  idempotencyKey?: string;
  /** A chat client's id for the message, which serves as its idempotency key within the thread. */
  messageId?: string;
  /** The messages before `message`, from a client that keeps its own history. */
  history?: RunInput<InlineAttachment>['history'];
  /** A client's own system messages. They follow the agent's `system_prompt`, and never replace it. */
  instructions?: string;
  traceparent?: string;
  /** The tick or delivery that starts the run. If another run has it, `submit` throws `AlreadyClaimed`. */
  claim?: TriggerClaim;
}

/** Submits a background run as the owner of the agent's scheduled and hook runs, and returns its id. */
export type StartTriggered = (trigger: NonNullable<Caller['trigger']>, submission: Submission) => Promise<string>;

/** That owner may use only its own agent and the tenants that anyone may. */
export function triggerOwner(config: Config, trigger: Caller['trigger'], agent: string): Caller {
  const tenants = [...config.current().tenants].flatMap(([slug, file]) => (file.ok && file.value.public ? slug : []));
  const rights = { admin: false, approve: false, agents: [agent], tenants, external_agents: [] };
  return { name: triggerOwnerOf(agent), ...rights, trigger };
}

interface SubmitDependencies {
  config: Config;
  store: Pick<Store, 'runs' | 'journals' | 'definitions'>;
  journals: Journals;
  threads: Threads;
  workers: Workers;
}

interface Accepted {
  id: string;
  tree: RunTree;
}

/**
 * Stores a request as a run and dispatches it, or returns the run that already has its idempotency key. The database
 * settles a race for a thread or a key, and the loser starts over.
 */
export async function submit(
  dependencies: SubmitDependencies,
  caller: Caller,
  submission: Submission,
): Promise<Accepted> {
  const { config, store, journals, threads, workers } = dependencies;
  const {
    agent,
    message,
    attachments,
    context,
    history,
    instructions,
    skip_unavailable,
    idempotencyKey: key,
  } = submission;
  const { background = false, stream = false, messageId, traceparent } = submission;
  if (!mayUse(caller, 'agents', agent)) throw notFound('Agent', agent);
  const sent = { message, attachments, context, history, instructions, skip_unavailable };
  const { input, blobs } = await checkAttachments(sent);
  const idempotency =
    messageId !== undefined
      ? messageIdempotency(caller, { ...submission, messageId }, input)
      : key === undefined
        ? undefined
        : { caller: ownerKeyOf(caller), key, digest: requestDigest(agent, submission.thread_id, input) };
  const findEarlier = async (): Promise<Accepted | undefined> =>
    idempotency && findByKey(dependencies, caller, idempotency, { agent, thread_id: submission.thread_id, ...input });

  // Loaded here, so that the time does not count against the time limit of the process's first run.
  await loadGraph();
  return retryOnConflict(async () => {
    const earlier = await findEarlier();
    if (earlier) return repeat(dependencies, earlier, submission);

    const resolved = resolveAgent(config, currentAgent(config, agent));
    const model = requireRunnable(resolved, skip_unavailable);
    if (resolved.userServer && caller.user === undefined && !(skip_unavailable ?? resolved.agent.skip_unavailable))
      throw userRequired(resolved.userServer);
    if (input.attachments) await requireModelTakes(model, input.attachments);
    await store.definitions.save(resolved.stored);
    const id = newRunId();
    const thread_id = submission.thread_id ?? defaultThreadId(id);
    const thread_key = threadKeyOf(caller, thread_id);
    try {
      const { title, ...position } =
        submission.thread_id === undefined ? FIRST_TURN : await threads.nextTurn(thread_key, agent);
      const journal = journals.create(id, {
        type: 'run.started',
        at: acceptedAt(id),
        agent,
        definition: resolved.stored.hash,
        model: model.id,
        targets: resolved.targets,
        ...input,
        accepted: {
          caller,
          thread_id,
          ...position,
          background,
          stream,
          has_key: idempotency !== undefined,
          message_id: messageId,
          traceparent,
        },
      });
      if (blobs) journal.addBlobs(blobs);
      const accept = {
        caller: caller.name,
        user_id: caller.user ?? null,
        agent,
        thread_key,
        turn: position.turn,
        title: title ?? titleOf(message || (input.attachments?.[0]?.name ?? '')),
        claim: submission.claim,
        userToken: caller.user_token ? caller.token_id : undefined,
      };
      await workers.dispatch(journal, { accept, idempotency, agent: resolved });
      return { id, tree: journal.tree };
    } catch (error) {
      // The run that made the thread busy, or took the last slot, may be this same request sent twice at once.
      const duplicate = !(error instanceof WriteConflict) && (await findEarlier());
      if (duplicate) return repeat(dependencies, duplicate, submission);
      throw error;
    }
  });
}

/** Answers a request that was sent before under the same key. If an outage failed its run, the run continues. */
async function repeat(dependencies: SubmitDependencies, earlier: Accepted, delivery: Submission): Promise<Accepted> {
  const { store, journals, workers } = dependencies;
  const { id, tree } = earlier;
  const { ending } = tree.root;
  if (!ending && delivery.background && !tree.hasDetached) {
    // This request is answered with 202, so the run owes a webhook. If it has ended meanwhile, this looks again.
    if (!(await store.runs.markDetached(id))) throw new WriteConflict();
  }
  const journal = ending?.status === 'failed' && ending.retryable && (await journals.load(id));
  if (!journal) return earlier;
  if (journal.tree.seq !== tree.seq) throw new WriteConflict();
  if (await retryRefusal(store.runs, journal)) return earlier;
  await retry(workers, journal, delivery);
  return { id, tree: journal.tree };
}

async function findByKey(
  { store, workers }: SubmitDependencies,
  caller: Caller,
  { key, digest }: { key: string; digest: string },
  submission: Pick<Submission, 'agent' | 'thread_id'> & RunInput,
): Promise<Accepted | undefined> {
  const used = await store.runs.idempotencyKey(caller, key);
  if (!used) return undefined;
  // Format 1 rounded a request's long numbers before it hashed them.
  const isSame =
    used.digest === digest ||
    (used.digest === requestDigest(submission.agent, submission.thread_id, roundNumbers(submission)) &&
      (await store.journals.read(used.run_id))[0]?.format === 1);
  if (!isSame) {
    throw conflict(
      'idempotency_conflict',
      'This Idempotency-Key was used for a different request. Use a new key for a new request.',
    );
  }
  const events = await workers.read(used.run_id);
  if (events.length > 0) return { id: used.run_id, tree: RunTree.of(events) };
  throw conflict(
    'idempotency_conflict',
    'The run of this Idempotency-Key was deleted. The key is free again 24 hours after that; use a new one.',
  );
}
