// Sign-ins: the waits that ask a run's user for one, the links that its owner is shown, and their end.
import type { Caller, Owner } from '../../auth/caller.js';
import { ServiceError, type SignInRequired } from '../../errors.js';
import { isAwaiting, type Run } from '../../schemas/run.js';
import type { EventFrame } from '../../schemas/run-events.js';
import type { SignIns } from '../../sign-in/sign-ins.js';
import type { RunStore } from '../../store/runs.js';
import { lowestIdAt, parseRunId } from '../ids.js';
import { type Journals, retryOnConflict, type StoredJournal } from '../journal/journal.js';
import type { RunState, WaitState } from '../journal/state.js';
import { type Dispatcher, endWait, type NewWait, resumeIfAnswered } from './waits.js';

/** A server that accepts no sign-in would otherwise have the user sign in for ever. */
const MAX_SIGN_INS_IN_A_ROW = 3;
/** How far the clocks of replicas may differ. */
const CLOCK_SKEW_MS = 5000;

export function signInWait(run: RunState, need: SignInRequired, seconds: number): NewWait {
  const { toolName: server, signedInAt: lacking } = need;
  const message = `Sign in to '${server}' to continue.${need.scope ? ` It asks for the scope '${need.scope}'.` : ''}`;
  return { run, seconds, request: { kind: 'input', server, request: { kind: 'sign_in', message }, lacking } };
}

function isSignIn(wait: WaitState | undefined, server: string): wait is WaitState & { kind: 'input' } {
  return wait?.kind === 'input' && wait.request.kind === 'sign_in' && wait.server === server;
}

/** Returns why the run must do without the server, or undefined if its user may be asked to sign in. */
export function signInRefusal(journal: StoredJournal, server: string): ServiceError | undefined {
  let inARow = 0;
  let cause: string | undefined;
  for (const event of journal.storedEvents()) {
    if (event.type === 'run.retried') cause = undefined;
    if (event.type === 'run.retried' || (event.type === 'tool.completed' && event.status === 'ok')) inARow = 0;
    const wait = event.type === 'wait.ended' ? journal.tree.waits.get(event.wait_id) : undefined;
    if (!isSignIn(wait, server)) continue;
    if (wait.answer?.action === 'accept') inARow++;
    else cause = wait.answer?.action === 'decline' ? 'the user declined to sign in' : 'nobody signed in in time';
  }
  if (inARow >= MAX_SIGN_INS_IN_A_ROW) cause ??= `it refused ${inARow} sign-ins in a row`;
  if (cause === undefined) return undefined;
  return new ServiceError('mcp_credential_error', `MCP server '${server}' cannot be used: ${cause}.`);
}

/** Adds the links to a run's sign-in requests. No event or summary holds one, so nothing else can show it. */
export class SignInLinks {
  private constructor(
    private readonly signIns: SignIns,
    private readonly runs: RunStore,
    private readonly user: Owner,
  ) {}

  /** Whoever opens a link decides whose account the user gets, so not even the admin is shown another caller's. */
  static for(caller: Caller, run: Run, signIns: SignIns, runs: RunStore): SignInLinks | undefined {
    const isOwner = run.user !== null && caller.name === run.caller && (caller.user ?? run.user) === run.user;
    return isOwner ? new SignInLinks(signIns, runs, { name: run.caller, user: run.user ?? undefined }) : undefined;
  }

  /** `open` is the run as it is now, if `run` may be older. */
  async add(run: Run, open = run): Promise<Run> {
    if (!asksForSignIn(run)) return run;
    const requests = run.input_requests.map(async (request) => {
      if (request.kind !== 'sign_in' || !open.input_requests.some(({ id }) => id === request.id)) return request;
      const key = `${parseRunId(run.run_id)?.rootId} ${request.id}`;
      return { ...request, url: await this.signIns.linkFor(this.user, request.server, key) };
    });
    return { ...run, input_requests: await Promise.all(requests) };
  }

  /** Readers share frames, so this makes a copy. A replay also holds waits that are over, which get no link. */
  async addToFrame(frame: EventFrame): Promise<EventFrame> {
    const { event } = frame;
    if (!('run' in event) || !asksForSignIn(event.run)) return frame;
    const [root] = await this.runs.read([parseRunId(event.run.run_id)?.rootId ?? '']);
    return root ? { ...frame, event: { ...event, run: await this.add(event.run, root) } } : frame;
  }
}

export function asksForSignIn({ input_requests }: Run): boolean {
  return input_requests.some(({ kind }) => kind === 'sign_in');
}

/**
 * Ends the waits that new sign-ins have answered. A sign-in is marked as unreleased together with its tokens, and stays
 * so while a run that started before it is working, since that run may be about to wait for it.
 */
export async function releaseSignedIn(
  signIns: SignIns,
  runs: RunStore,
  journals: Journals,
  workers: Dispatcher,
): Promise<void> {
  for (const signIn of await signIns.unreleased()) {
    const { user, server, at } = signIn;
    const asking = new Set<string>();
    const release = async (rootId: string): Promise<void> => {
      const journal = await journals.load(rootId);
      if (journal?.tree.hasWorker) asking.add(rootId);
      const answered = [...(journal?.tree.openWaits ?? [])].filter((it) => isSignIn(it, server) && it.lacking !== at);
      // The run may be waiting because this very sign-in has just been refused.
      if (!journal || answered.length === 0 || !(await signIn.stands())) return;
      for (const wait of answered) endWait(journal, wait, { action: 'accept', by: user.name });
      await resumeIfAnswered(workers, journal, { background: true });
    };
    const found = await runs.activeOf(user);
    for (const { id, status } of found) if (isAwaiting(status)) await retryOnConflict(() => release(id));
    const laterId = lowestIdAt(at + CLOCK_SKEW_MS);
    if (!found.some(({ id, status }) => (status === 'running' || asking.has(id)) && id < laterId))
      await signIn.released();
  }
}
