import { type Static, Type } from '@sinclair/typebox';
import { ErrorBody } from './error.js';
import { AnyObject, NO_CONTROL_CHARACTERS, Nullable, StringEnum } from './json.js';
import { LIMITS } from './limits.js';

const closed = { additionalProperties: false };
export const Timestamp = Type.String({ format: 'date-time' });

const ISO_8601 = { anyOf: [{ format: 'date-time' }, { format: 'date' }] };
export const PERIOD = {
  since: Type.Optional(Type.String({ ...ISO_8601, description: 'Runs accepted at or after this time.' })),
  until: Type.Optional(Type.String({ ...ISO_8601, description: 'Runs accepted before this time.' })),
};

/** A name that a caller chooses. It has no control characters, so it is safe in a header, a log and either database. */
const printable = { minLength: 1, maxLength: 255, pattern: NO_CONTROL_CHARACTERS };
export const CallerChosenId = Type.String(printable);
/** A run's `caller`: a token's name, or the owner of an agent's scheduled and hook runs. */
export const CallerName = Type.String({ ...printable, pattern: `^(?:trigger\\t)?${NO_CONTROL_CHARACTERS.slice(1)}` });

const delivery = {
  stream: Type.Optional(Type.Boolean({ description: 'Respond with server-sent events.' })),
  background: Type.Optional(
    Type.Boolean({
      description: 'The run continues if the caller disconnects. Without `stream`, the response is 202 at once.',
    }),
  ),
};

export const AttachmentUpload = Type.Object(
  {
    name: Type.Optional(Type.String({ maxLength: LIMITS.attachmentNameChars, description: "The file's name." })),
    media_type: Type.String({
      description: '`image/png`, `image/jpeg`, `image/webp`, `image/gif`, `application/pdf` or a type of text.',
    }),
    data: Type.String({ contentEncoding: 'base64', description: 'The bytes, in base64.' }),
  },
  closed,
);

export const Attachment = Type.Object({
  id: Type.String({ description: 'Unique within its run.' }),
  name: Type.String(),
  media_type: Type.String(),
  size: Type.Integer({ description: 'In bytes.' }),
});
export type Attachment = Static<typeof Attachment>;

export const RunRequest = Type.Object(
  {
    message: Type.String({
      minLength: 1,
      maxLength: LIMITS.messageChars,
      pattern: '\\S',
      description: "The user's message, which may not be blank.",
    }),
    context: Type.Optional(AnyObject({ description: 'An object that the model sees as data.' })),
    thread_id: Type.Optional(
      Type.String({ ...printable, description: 'Your own name for a conversation to start or continue.' }),
    ),
    skip_unavailable: Type.Optional(Type.Boolean({ description: "Overrides the agent's setting." })),
    attachments: Type.Optional(
      Type.Array(AttachmentUpload, {
        maxItems: LIMITS.attachments,
        description: 'Files for the model, as `[{name?, media_type, data}]`, 20 MiB together.',
      }),
    ),
    ...delivery,
  },
  closed,
);
export type RunRequest = Static<typeof RunRequest>;

export const ApproveOrDeny = StringEnum(['approve', 'deny']);

export const Decision = Type.Object(
  {
    call_id: Type.String({ minLength: 1, maxLength: 255 }),
    decision: ApproveOrDeny,
    arguments: Type.Optional(AnyObject({ description: "With `approve`: replaces the model's arguments." })),
    reason: Type.Optional(Type.String({ maxLength: 10_000, description: 'With `deny`: shown to the model.' })),
  },
  closed,
);
export type Decision = Static<typeof Decision>;

export const ApprovalsRequest = Type.Object({ decisions: Type.Array(Decision, { minItems: 1 }), ...delivery }, closed);
export type ApprovalsRequest = Static<typeof ApprovalsRequest>;

const InputResponse = Type.Object(
  {
    id: Type.String({ minLength: 1, maxLength: 255, description: "The `id` of one of the run's `input_requests`." }),
    action: StringEnum(['accept', 'decline']),
    content: Type.Optional(AnyObject({ description: "With `accept`: a value that meets the request's `schema`." })),
  },
  closed,
);
export type InputResponse = Static<typeof InputResponse>;

export const ResponsesRequest = Type.Object(
  { responses: Type.Array(InputResponse, { minItems: 1 }), ...delivery },
  closed,
);
export type ResponsesRequest = Static<typeof ResponsesRequest>;

export const RetryRequest = Type.Object(delivery, closed);
export type RetryRequest = Static<typeof RetryRequest>;

export const ResolutionsRequest = Type.Object(
  {
    resolutions: Type.Array(
      Type.Object(
        {
          call_id: Decision.properties.call_id,
          outcome: StringEnum(['ran', 'did_not_run']),
          note: Type.Optional(Type.String({ maxLength: 10_000, description: 'Shown to the model.' })),
        },
        closed,
      ),
      { minItems: 1 },
    ),
  },
  closed,
);
export type ResolutionsRequest = Static<typeof ResolutionsRequest>;

export const RunStatus = StringEnum([
  'queued',
  'running',
  'awaiting_approval',
  'awaiting_input',
  'completed',
  'failed',
  'cancelled',
]);
export type RunStatus = Static<typeof RunStatus>;

export const StopReason = StringEnum(['answer', 'max_turns', 'max_total_tokens', 'max_cost', 'length', 'refusal']);
export type StopReason = Static<typeof StopReason>;

export const Usage = Type.Object({
  input_tokens: Type.Integer(),
  output_tokens: Type.Integer(),
  cached_input_tokens: Type.Integer({ description: 'The part of `input_tokens` that was read from a cache.' }),
  cache_write_tokens: Type.Integer({ description: 'The part of `input_tokens` that was written to a cache.' }),
  reasoning_tokens: Type.Integer({ description: 'The part of `output_tokens` that was spent on reasoning.' }),
});

export const Approval = Type.Object({
  cause: StringEnum(['gated', 'unknown_outcome'], {
    description:
      "`gated`: the agent's `approval` matches the call. `unknown_outcome`: an earlier call to this tool may or may not have run.",
  }),
  decider: StringEnum(['approver', 'user'], {
    description: "Who may decide. `user`: an approver, and also the run's own user (or its caller, if it has no user).",
  }),
  explanation: Type.Optional(
    Type.String({
      description: "Why the call is held, if a rule could not be evaluated or the user's confirmation was not enough.",
    }),
  ),
  unknown_call: Type.Optional(
    Type.Object(
      { run_id: Type.String(), call_id: Type.String() },
      { description: 'The earlier call that may have run.' },
    ),
  ),
  expires_at: Timestamp,
  decision: Type.Optional(ApproveOrDeny),
  by: Type.Optional(Nullable(Type.String(), { description: 'The caller who decided; null if the approval expired.' })),
  reason: Type.Optional(Type.String()),
  original_arguments: Type.Optional(AnyObject({ description: "The model's arguments, if the approver edited them." })),
});
export type Approval = Static<typeof Approval>;

export const Resolution = Type.Object({
  outcome: StringEnum(['ran', 'did_not_run', 'repeat_approved'], {
    description: '`repeat_approved`: nobody said whether it ran, but a repeat of the call was approved.',
  }),
  note: Type.Optional(Type.String()),
  by: Type.String(),
  at: Timestamp,
});
export type Resolution = Static<typeof Resolution>;

const ATTENTION = ['unknown_call', 'failed', 'tool_error', 'stopped_early'] as const;
export type Attention = (typeof ATTENTION)[number];

export const ToolCall = Type.Object({
  id: Type.String(),
  server: Type.String({ description: 'Empty when the model named no known tool.' }),
  tool_name: Type.String({ description: "The server's own name for the tool." }),
  arguments: AnyObject(),
  result: Nullable(Type.String()),
  status: StringEnum(['pending', 'running', 'ok', 'error', 'denied', 'unknown'], {
    description: '`pending` awaits a decision. `unknown` was sent, and may or may not have run.',
  }),
  duration_ms: Nullable(Type.Integer()),
  approval: Type.Optional(Approval),
  resolution: Type.Optional(Resolution),
  child_run_id: Type.Optional(Type.String({ description: 'The run that this call delegated to.' })),
  run_id: Type.Optional(Type.String({ description: 'Set when a child run made the call.' })),
});
export type ToolCall = Static<typeof ToolCall>;

export const InputRequest = Type.Object({
  id: Type.String({ description: 'Unique within its run.' }),
  kind: StringEnum(['question', 'form', 'url', 'sign_in']),
  message: Type.String(),
  choices: Type.Optional(Type.Array(Type.String(), { description: 'Suggested answers to a `question`.' })),
  schema: Type.Optional(AnyObject({ description: "The JSON Schema of the response's `content`." })),
  url: Type.Optional(Type.String({ description: 'The page for the person to open.' })),
  server: Type.String({ description: 'The tool server that asks.' }),
  call_id: Type.Optional(Type.String({ description: 'The call that waits for the answer.' })),
  expires_at: Timestamp,
});
export type InputRequest = Static<typeof InputRequest>;

export const Run = Type.Object({
  run_id: Type.String(),
  thread_id: Type.String(),
  agent: Type.String(),
  status: RunStatus,
  stop_reason: Nullable(StopReason),
  message: Type.String({ description: "The final answer, or the model's latest text." }),
  output: Type.Optional(Type.Unknown({ description: 'The answer as JSON, when the agent has an `output_schema`.' })),
  error: Type.Optional(ErrorBody),
  retryable: Type.Optional(
    Type.Boolean({
      description: 'On a failed run: whether an outage failed it, so that its Idempotency-Key continues it.',
    }),
  ),
  retry: Type.Optional(
    Type.Object(
      { attempts: Type.Integer(), next_at: Timestamp, last_error: ErrorBody },
      { description: 'Set while the run waits out an outage.' },
    ),
  ),
  attention: Type.Array(StringEnum(ATTENTION), { description: 'Why someone should look at the run.' }),
  input_requests: Type.Array(InputRequest, { description: 'What the run, or a child of it, waits to be told.' }),
  tool_calls: Type.Array(ToolCall),
  metadata: Type.Object({
    model: Type.String(),
    turns: Type.Integer(),
    duration_ms: Type.Integer({ description: 'Working time, excluding waits.' }),
    warnings: Type.Array(Type.String()),
    usage: Type.Object(Usage.properties, { description: 'The total for this run and its children.' }),
    cost_usd: Nullable(Type.Number(), { description: 'For this run and its children. Null if a price is unknown.' }),
    agent_version: Type.String({ description: "The agent's `version` when the run started." }),
  }),
  input: Type.String({ description: 'The message that started the run.' }),
  attachments: Type.Array(Attachment, { description: 'The files that came with that message.' }),
  context: Nullable(AnyObject(), { description: "The request's `context`, which a child run inherits." }),
  caller: Type.String(),
  user: Nullable(Type.String(), { description: "The caller's end user that the run is for." }),
  trigger: Type.Optional(StringEnum(['schedule', 'hook'], { description: 'What started the run, if no caller did.' })),
  created_at: Timestamp,
  parent_run_id: Type.Optional(Type.String()),
});
export type Run = Static<typeof Run>;

export const RunsQuery = Type.Object({
  status: Type.Optional(RunStatus),
  agent: Type.Optional(CallerChosenId),
  attention: Type.Optional(StringEnum([...ATTENTION, 'any'])),
  thread_id: Type.Optional(CallerChosenId),
  caller: Type.Optional(CallerName),
  user: Type.Optional(CallerChosenId),
  agent_version: Type.Optional(CallerChosenId),
  model: Type.Optional(CallerChosenId),
  ...PERIOD,
  oldest_first: Type.Optional(Type.Boolean({ description: 'Reverses the order. Send it with every page.' })),
  cursor: Type.Optional(Type.String({ maxLength: 255, description: 'The `next_cursor` of the previous page.' })),
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 100, default: 50 })),
});
export type RunsQuery = Static<typeof RunsQuery>;

export const RunPage = Type.Object({
  runs: Type.Array(Run, {
    description: 'Newest first, unless `oldest_first`. Child runs are reached through their parents.',
  }),
  next_cursor: Nullable(Type.String()),
});
export type RunPage = Static<typeof RunPage>;

export const FINISHED: readonly RunStatus[] = ['completed', 'failed', 'cancelled'];

export function isFinished(status: RunStatus): boolean {
  return FINISHED.includes(status);
}

/** Whether the run waits for a person. */
export function isAwaiting(status: RunStatus): status is 'awaiting_approval' | 'awaiting_input' {
  return status === 'awaiting_approval' || status === 'awaiting_input';
}
