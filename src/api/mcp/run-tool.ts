import { type Static, Type } from '@sinclair/typebox';
import { ServiceError } from '../../errors.js';
import { interrupted } from '../../runs/describe-run.js';
import type { Runs, RunHandle } from '../../runs/runs.js';
import type { AgentSummary } from '../../schemas/agent.js';
import type { Caller } from '../../auth/caller.js';
import { type RunEvent, CallerChosenId, type Run, RunRequest } from '../../schemas/run.js';
import { compileSchema } from '../../lib/json-schema.js';
import { checkedTool } from './checked-tool.js';
import type { CallContext, OfferedTool, ToolReply } from './offer.js';
import { runReply } from './run-reply.js';

/** The key that this service puts on each of its own tool calls. */
const CALL_KEY = 'agent-runner/idempotency-key';

/** A silent run still reports this often, since clients time out on a call that shows no progress. */
const PROGRESS_MS = 500;

const Arguments = Type.Object(
  {
    message: { ...RunRequest.properties.message, description: 'What to ask the agent.' },
    thread_id: RunRequest.properties.thread_id,
    idempotency_key: Type.Optional({
      ...CallerChosenId,
      description: 'Repeating a call with the same key gives the same run, instead of a second one.',
    }),
  },
  { additionalProperties: false },
);

export function runTool(runs: Runs, caller: Caller, { name, description }: AgentSummary): OfferedTool {
  return checkedTool(
    { name: `run_${name}`, description: description || `Runs the agent '${name}'.`, inputSchema: Arguments },
    (args, context) => runAgent(runs, caller, name, args, context),
  );
}

async function runAgent(
  runs: Runs,
  caller: Caller,
  agent: string,
  { idempotency_key, ...request }: Static<typeof Arguments>,
  context: CallContext,
): Promise<ToolReply> {
  const { signal, traceparent } = context;
  signal.throwIfAborted();
  const callKey = idempotency_key === undefined ? callKeyOf(context) : undefined;
  const handle = await runs.submit(caller, {
    ...request,
    agent,
    idempotencyKey: idempotency_key ?? callKey,
    traceparent,
  });
  context.onRun(handle.run.run_id);
  try {
    const run = await outcome(handle, context);
    return { ...(await runReply(runs, caller, run)), isError: run.status === 'failed' || run.status === 'cancelled' };
  } catch (error) {
    // A key makes a run outlive its caller. Nobody chose that for a key that every call carries: it is there to stop
    // a repeat, and cancelling a run must still stop the runs that it started on another instance.
    if (callKey !== undefined && signal.aborted) await cancelUnlessGated(runs, caller, handle.run.run_id);
    throw error;
  }
}

function callKeyOf({ meta }: CallContext): string | undefined {
  const key = meta[CALL_KEY];
  const problem = key === undefined ? undefined : compileSchema(CallerChosenId)(key);
  if (problem) throw new ServiceError('invalid_request', `Invalid _meta["${CALL_KEY}"]: ${problem}.`);
  return key as string | undefined;
}

async function cancelUnlessGated(runs: Runs, caller: Caller, runId: string): Promise<void> {
  const { tool_calls } = await runs.get(caller, runId);
  if (!tool_calls.some((call) => call.approval)) await runs.cancel(caller, runId);
}

/** The run once it has ended or awaits a decision. Unlike `settled`, this gives a failed run whole. */
async function outcome(handle: RunHandle, { signal, progress }: CallContext): Promise<Run> {
  const runId = handle.run.run_id;
  const heartbeat = progress && setInterval(() => progress(`Run ${runId} is working`), PROGRESS_MS).unref();
  let run: Run | undefined;
  try {
    for await (const { event } of handle.events(signal)) {
      // Only the last event counts: a replay passes the waits that have since been decided.
      run = 'run' in event ? event.run : undefined;
      const step = describeStep(event);
      if (step === undefined) continue;
      progress?.(step);
      heartbeat?.refresh();
    }
  } finally {
    clearInterval(heartbeat);
  }
  if (!run) throw interrupted(runId);
  return run;
}

function describeStep(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'run.started':
      return `Run ${event.run_id} started`;
    case 'tool.started':
      return `Calling ${event.call.server}/${event.call.tool_name}`;
    case 'tool.progress':
      return event.message;
    case 'tool.completed':
      return `${event.call.server}/${event.call.tool_name}: ${event.call.status}`;
    default:
      return undefined;
  }
}
