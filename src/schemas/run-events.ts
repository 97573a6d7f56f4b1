import { type Static, type TLiteral, type TObject, type TProperties, Type } from '@sinclair/typebox';
import { AnyObject, Nullable } from './json.js';
import { ApproveOrDeny, Run, Timestamp, ToolCall, Usage } from './run.js';

const common = { run_id: Type.String(), at: Timestamp };

function event<N extends string, P extends TProperties>(
  type: N,
  description: string,
  properties: P,
): TObject<typeof common & { type: TLiteral<N> } & P> {
  return Type.Object(Object.assign({ ...common }, { type: Type.Literal(type) }, properties), {
    title: type,
    description,
  });
}

export const RunEvent = Type.Union([
  event('run.started', 'The run was accepted.', { agent: Type.String(), thread_id: Type.String() }),
  event('message.delta', "A piece of the model's text. Not stored.", { text: Type.String() }),
  event('message.completed', 'One model call ended.', {
    text: Type.String(),
    call_ids: Type.Array(Type.String(), { description: 'The tool calls that it asked for.' }),
    model: Type.String({ description: 'The model that answered, which may be a fallback.' }),
    usage: Usage,
    duration_ms: Type.Integer(),
  }),
  event('tool.started', 'A call is being sent.', { call: ToolCall }),
  event('tool.progress', 'A server reported progress. Not stored.', {
    call_id: Type.String(),
    progress: Type.Number(),
    total: Type.Optional(Type.Number()),
    message: Type.Optional(Type.String()),
  }),
  event('tool.completed', 'A call has finished.', { call: ToolCall }),
  event('approval.requested', 'A call needs a decision.', { call: ToolCall }),
  event('approval.decided', 'A call was approved or denied.', {
    call_id: Type.String(),
    decision: ApproveOrDeny,
    by: Nullable(Type.String(), { description: 'Null if the approval expired.' }),
    arguments: AnyObject(),
    reason: Type.Optional(Type.String()),
  }),
  event('run.awaiting_approval', 'The run is waiting for approval.', { run: Run }),
  event('run.awaiting_input', 'The run is waiting for input; see `run.input_requests`.', { run: Run }),
  event('run.retrying', 'The run met an outage, and will try again; see `run.retry`.', { run: Run }),
  event('run.completed', 'The run completed.', { run: Run }),
  event('run.failed', 'The run failed; see `run.error`.', { run: Run }),
  event('run.cancelled', 'The run was cancelled.', { run: Run }),
  event('run.interrupted', 'The stream ends before its run. `message` says how to go on. Not stored.', {
    code: Type.Optional(Type.String()),
    message: Type.String(),
  }),
]);
export type RunEvent = Static<typeof RunEvent>;

/** An event as it is sent to a subscriber. Stored events have an `id`, which increases within a run. */
export interface EventFrame {
  id?: number;
  event: RunEvent;
}
