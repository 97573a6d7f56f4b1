// Runs as MCP tools (`run_<agent>`, `get_run`, `cancel_run`) and as MCP resources.
import { basename } from 'node:path/posix';
import { unescape } from 'node:querystring';
import { type Static, Type } from '@sinclair/typebox';
import { runToolNames } from '../../agents/resolve.js';
import type { Caller } from '../../auth/caller.js';
import { ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { stringifyJson } from '../../lib/json.js';
import type { InlineAttachment } from '../../runs/attachments/check.js';
import { describeRun } from '../../runs/journal/views.js';
import type { Runs } from '../../runs/service.js';
import type { AgentSummary } from '../../schemas/agent.js';
import { LIMITS } from '../../schemas/limits.js';
import { AttachmentUpload, CallerChosenId, type Run, RunRequest } from '../../schemas/run.js';
import { IDEMPOTENCY_KEY } from '../../tools/tool.js';
import { RunFollower, type Stop } from './follow.js';
import { RPC, RpcError } from './json-rpc.js';
import {
  type CallContext,
  type Content,
  defineTool,
  type InputRequired,
  type McpResources,
  type McpTool,
  type McpToolResult,
} from './protocol.js';

const optionalText = Type.Optional(Type.String());
/** The REST API's form, or one of MCP's own content blocks: an image or an embedded resource. */
const AttachmentArgument = Type.Object({
  ...Type.Partial(AttachmentUpload).properties,
  mimeType: optionalText,
  resource: Type.Optional(
    Type.Object({ uri: optionalText, mimeType: optionalText, blob: optionalText, text: optionalText }),
  ),
});

const StartArguments = Type.Object(
  {
    message: { ...RunRequest.properties.message, description: 'What to ask the agent.' },
    attachments: Type.Optional(
      Type.Array(AttachmentArgument, {
        maxItems: LIMITS.attachments,
        description: 'Files for the agent: each is {name, media_type, data}, an MCP image or an embedded resource.',
      }),
    ),
    thread_id: RunRequest.properties.thread_id,
    idempotency_key: Type.Optional({
      ...CallerChosenId,
      description: 'Repeating a call with the same key returns the same run, and does not start a second one.',
    }),
  },
  { additionalProperties: false },
);
const RunIdArguments = Type.Object(
  { run_id: { ...CallerChosenId, description: "The run's id." } },
  { additionalProperties: false },
);

export function runTools(runs: Runs, caller: Caller, agents: readonly AgentSummary[]): McpTool[] {
  const toolNames = runToolNames(agents);
  return agents.map(({ name, description }, index) =>
    defineTool(
      {
        name: toolNames[index] ?? name,
        description: description || `Runs the agent '${name}'.`,
        inputSchema: StartArguments,
      },
      (args, context) => runAgent(runs, caller, name, args, context),
    ),
  );
}

async function runAgent(
  runs: Runs,
  caller: Caller,
  agent: string,
  { idempotency_key, attachments, ...request }: Static<typeof StartArguments>,
  context: CallContext,
): Promise<McpToolResult | InputRequired> {
  const { signal, traceparent, retry } = context;
  signal.throwIfAborted();
  const callKey = idempotency_key === undefined ? callKeyOf(context) : undefined;
  const handle = retry
    ? undefined
    : await runs.submit(caller, {
        ...request,
        attachments: attachments?.splice(0).map(toInline),
        agent,
        idempotencyKey: idempotency_key ?? callKey,
        traceparent,
      });
  const runId = handle?.run.run_id ?? (await continuedRunId(runs, caller, agent, retry?.state));
  context.onRun(runId);
  try {
    const follower = new RunFollower(runs, caller, runId, context);
    return await callResult(runs, caller, await follower.follow(handle?.events(signal)));
  } catch (error) {
    // A run with an idempotency key survives a disconnect. The key in `_meta` is only there to prevent a repeat, so
    // cancel explicitly: cancelling a run must also stop the runs that it started on another instance.
    if (callKey !== undefined && signal.aborted) await cancelUnlessApprovalRequested(runs, caller, runId);
    throw error;
  }
}

/**
 * Returns the run of a call that a 2026 client has sent again. Its state is the run's id, and needs no signature: it gives
 * the client nothing that its token does not, and a request takes only its first answer.
 */
async function continuedRunId(runs: Runs, caller: Caller, agent: string, state = ''): Promise<string> {
  const run = await runs.get(caller, state).catch((error: unknown) => {
    if (!(error instanceof ServiceError && error.status === 404)) throw error;
  });
  const isOwn = run?.caller === caller.name && run.user === (caller.user ?? null);
  if (isOwn && run.agent === agent && !run.parent_run_id) return run.run_id;
  throw new RpcError(RPC.invalidParams, "'requestState' is missing, or does not come from your call to this tool.");
}

async function callResult(
  runs: Runs,
  caller: Caller,
  stop: Stop | InputRequired,
): Promise<McpToolResult | InputRequired> {
  if ('resultType' in stop) return stop;
  const { run, problem } = stop;
  const result = await runResult(runs, caller, run);
  if (problem) result.content.unshift({ type: 'text', text: `The answer was not taken. ${problem}` });
  return { ...result, isError: run.status === 'failed' || run.status === 'cancelled' || problem !== undefined };
}

function toInline(sent: Static<typeof AttachmentArgument>, index: number): InlineAttachment {
  const { uri, mimeType: resourceType, blob, text } = sent.resource ?? {};
  const data = sent.data ?? blob ?? (text === undefined ? undefined : Buffer.from(text).toString('base64'));
  if (data === undefined) {
    const message = `attachments[${index}] has no bytes, and no URL is fetched. Send them in 'data', in base64.`;
    throw new ServiceError('invalid_request', message, { code: 'invalid_attachment' });
  }
  const name = sent.name ?? (uri && unescape(basename(uri)));
  return { name, media_type: sent.media_type ?? sent.mimeType ?? resourceType, data };
}

function callKeyOf({ meta }: CallContext): string | undefined {
  const key = meta[IDEMPOTENCY_KEY];
  const problem = key === undefined ? undefined : compileSchema(CallerChosenId)(key);
  if (problem) throw new ServiceError('invalid_request', `Invalid _meta["${IDEMPOTENCY_KEY}"]: ${problem}.`);
  return key as string | undefined;
}

async function cancelUnlessApprovalRequested(runs: Runs, caller: Caller, runId: string): Promise<void> {
  const { tool_calls } = await runs.get(caller, runId);
  if (!tool_calls.some((call) => call.approval)) await runs.cancel(caller, runId);
}

export function runControlTools(runs: Runs, caller: Caller): McpTool[] {
  return [
    defineTool(
      {
        name: 'get_run',
        description: "Returns a run's status and tool calls, and its answer once it has one.",
        inputSchema: RunIdArguments,
        annotations: { readOnlyHint: true },
      },
      async ({ run_id }) => runResult(runs, caller, await runs.get(caller, run_id)),
    ),
    defineTool(
      {
        name: 'cancel_run',
        description:
          'Stops a run. What its tools have already done is not undone. A run that has already ended is unchanged.',
        inputSchema: RunIdArguments,
        annotations: { idempotentHint: true },
      },
      async ({ run_id }) => runResult(runs, caller, await runs.cancel(caller, run_id)),
    ),
  ];
}

/** Returns the run as text and its tools' images for a model, and in the REST API's format for a program. */
async function runResult(runs: Runs, caller: Caller, run: Run): Promise<McpToolResult> {
  const content: Content[] = [];
  const completed = run.status === 'completed';
  if (completed && run.message) content.push({ type: 'text', text: run.message });
  if (content.length === 0 || run.stop_reason !== 'answer') content.push({ type: 'text', text: describeRun(run) });

  for (const part of run.tool_calls.length > 0 ? await runs.images(caller, run.run_id) : []) {
    if (part.type === 'image') content.push({ type: 'image', data: part.data, mimeType: part.mime_type });
  }
  return { content, structuredContent: run };
}

const URI_PREFIX = 'agent-runner://runs/';
const mimeType = 'application/json';

/** The runs that a caller may read, newest first. */
export function runResources(runs: Runs, caller: Caller): McpResources {
  return {
    templates: [
      {
        uriTemplate: `${URI_PREFIX}{run_id}`,
        name: 'run',
        description: 'A run, with its status, answer and tool calls.',
        mimeType,
      },
    ],

    async list(cursor) {
      const page = await runs.list(caller, { cursor });
      const resources = page.runs.map((run) => ({
        uri: URI_PREFIX + run.run_id,
        name: run.run_id,
        description: `A run of ${run.agent}, from ${run.created_at}: ${run.status}`,
        mimeType,
      }));
      return { resources, nextCursor: page.next_cursor ?? undefined };
    },

    async read(uri) {
      if (!uri.startsWith(URI_PREFIX)) return undefined;
      try {
        return { uri, mimeType, text: stringifyJson(await runs.get(caller, uri.slice(URI_PREFIX.length))) };
      } catch (error) {
        if (error instanceof ServiceError && error.status === 404) return undefined;
        throw error;
      }
    },
  };
}
