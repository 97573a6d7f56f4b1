import { type Static, type TLiteral, type TObject, type TProperties, Type } from '@sinclair/typebox';
import { AnyObject, Nullable, StringEnum } from './json.js';
import { Run, Timestamp, ToolCall, Usage } from './run.js';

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
  event('tool.completed', 'A call has its result.', { call: ToolCall }),
  event('approval.requested', 'A call needs a decision.', { call: ToolCall }),
  event('approval.decided', 'A call was decided.', {
    call_id: Type.String(),
    decision: StringEnum(['approve', 'deny']),
    by: Nullable(Type.String(), { description: 'Null when time ran out.' }),
    arguments: AnyObject(),
    reason: Type.Optional(Type.String()),
  }),
  event('run.awaiting_approval', 'The run waits for decisions.', { run: Run }),
  event('run.completed', 'The run ended.', { run: Run }),
  event('run.failed', 'The run failed; see `run.error`.', { run: Run }),
  event('run.cancelled', 'The run was cancelled.', { run: Run }),
]);
export type RunEvent = Static<typeof RunEvent>;

/** An event on its way to a follower. Stored events have an `id`, which grows within a run. */
export interface EventFrame {
  id?: number;
  event: RunEvent;
}
