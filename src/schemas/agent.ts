import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, Nullable, StringEnum } from './json.js';

export const Validation = Type.Object({
  valid: Type.Boolean({ description: 'False when anything that the agent names cannot be used.' }),
  available_tools: Type.Array(Type.String(), { description: 'Servers that can be used.' }),
  missing_tools: Type.Array(Type.String(), { description: 'Servers that cannot be used.' }),
  messages: Type.Array(Type.String(), {
    description: 'One line for each problem. One that starts with `warning:` leaves it valid.',
  }),
});
export type Validation = Static<typeof Validation>;

export const AgentSummary = Type.Object({
  name: Type.String(),
  description: Type.String(),
  version: Nullable(Type.String(), {
    description: 'A short hash of its definition, prompt and skills. Null while one of its files is broken.',
  }),
  model: Nullable(Type.String()),
  scripted: Type.Boolean({ description: 'True when the model is a script.' }),
  tools: Type.Array(Type.String()),
  approval: Type.Array(Type.String(), { description: 'The tools whose calls may wait. A rule shows as its `tool`.' }),
  approval_rules: Type.Optional(
    Type.Array(
      Type.Object({ tool: Type.String(), when: Type.Optional(Type.String()), by: StringEnum(['approver', 'user']) }),
      { description: 'Every entry of `approval` in full, if any is a rule. Only for a caller that may approve.' },
    ),
  ),
  subagents: Type.Array(Type.String()),
  skills: Type.Optional(Type.Array(Type.String(), { description: "Its skills' names, if it has any." })),
  stratum: Nullable(Type.String()),
  output_schema: Type.Optional(AnyObject()),
  metadata: Type.Optional(Type.Unknown({ description: "The file's `metadata`." })),
  _metadata: Type.Optional(Type.Unknown({ description: "The file's `_metadata`." })),
  schedules: Type.Optional(
    Type.Array(
      Type.Object({
        cron: Type.String(),
        timezone: Type.String(),
        next_at: Nullable(Type.String({ format: 'date-time' }), {
          description: 'The next tick. Null with `MCP_ENABLED=false`.',
        }),
      }),
    ),
  ),
  hook: Type.Optional(Type.Boolean({ description: 'True when a signed webhook can start a run.' })),
  ready: Type.Boolean({
    description:
      'Whether a run can start, as far as is known without connecting. A run may be started even if it is false.',
  }),
  messages: Type.Array(Type.String(), {
    description: 'Why the agent is not ready. A line that starts with `warning:` does not stop it.',
  }),
});
export type AgentSummary = Static<typeof AgentSummary>;

export const ServerStatus = Type.Object({
  name: Type.String(),
  state: StringEnum(['idle', 'connecting', 'connected', 'failed', 'missing_credentials', 'disabled', 'broken']),
  transport: Nullable(StringEnum(['stdio', 'http', 'sse', 'auto', 'in_process'])),
  scope: Nullable(StringEnum(['shared', 'caller', 'user', 'thread', 'run'])),
  connections: Type.Integer(),
  calls_in_flight: Type.Integer(),
  tool_count: Nullable(Type.Integer(), { description: 'Null until the server has been connected once.' }),
  tools: Type.Array(Type.String(), { description: 'The names in its latest tool list.' }),
  protocol_version: Nullable(Type.String()),
  sign_in: Type.Optional(
    StringEnum(['required', 'signed_in', 'per_user'], {
      description: 'Only for a server that a person signs in to. With `per_user`, each user does so when a run asks.',
    }),
  ),
  breaker: StringEnum(['closed', 'open', 'half_open']),
  last_error: Nullable(Type.String()),
  last_error_at: Type.Optional(
    Type.String({
      format: 'date-time',
      description: 'When it happened. Absent for a problem of the configuration, which still holds.',
    }),
  ),
});
export type ServerStatus = Static<typeof ServerStatus>;
