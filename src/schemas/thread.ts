import { type Static, Type } from '@sinclair/typebox';
import { Nullable, StringEnum } from './json.js';
import { Attachment, CallerChosenId, CallerName, Run, RunsQuery, RunStatus, Timestamp, ToolCall } from './run.js';

export const Thread = Type.Object({
  thread_id: Type.String(),
  agent: Type.String(),
  messages: Type.Array(
    Type.Object({
      role: StringEnum(['user', 'assistant', 'tool']),
      content: Type.String(),
      attachments: Type.Optional(Type.Array(Attachment)),
      run_id: Type.String(),
      tool_calls: Type.Optional(Type.Array(Type.Pick(ToolCall, ['id', 'server', 'tool_name', 'arguments']))),
      call_id: Type.Optional(Type.String({ description: 'The call that a `tool` message answers.' })),
    }),
  ),
});
export type Thread = Static<typeof Thread>;

export const OwnerQuery = Type.Object({
  caller: Type.Optional(Type.String({ ...CallerName, description: 'For the admin or an approver: whose data it is.' })),
  user: Type.Optional(Type.String({ ...CallerChosenId, description: "One of the caller's users." })),
});
export type OwnerQuery = Static<typeof OwnerQuery>;

export const ThreadsQuery = Type.Object({
  ...OwnerQuery.properties,
  ...Type.Pick(RunsQuery, ['agent', 'cursor', 'limit']).properties,
});
export type ThreadsQuery = Static<typeof ThreadsQuery>;

export const ThreadPage = Type.Object({
  threads: Type.Array(
    Type.Object({
      ...Type.Pick(Run, ['thread_id', 'agent', 'user']).properties,
      title: Type.String({ description: 'The start of its first message.' }),
      status: RunStatus,
      updated_at: Timestamp,
    }),
    { description: "The most recently updated first. `status` is that of a thread's latest run." },
  ),
  next_cursor: Nullable(Type.String()),
});
export type ThreadPage = Static<typeof ThreadPage>;
