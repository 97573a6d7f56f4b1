import { type Static, Type } from '@sinclair/typebox';
import { Nullable, StringEnum } from './json.js';

export const ServerStatus = Type.Object({
  name: Type.String(),
  state: StringEnum(['idle', 'connecting', 'connected', 'failed', 'missing_credentials', 'disabled', 'broken']),
  transport: Nullable(StringEnum(['stdio', 'http', 'sse', 'auto', 'in_process'])),
  scope: Nullable(StringEnum(['shared', 'caller', 'thread', 'run'])),
  connections: Type.Integer(),
  calls_in_flight: Type.Integer(),
  tool_count: Nullable(Type.Integer(), { description: 'Null until the server has been connected once.' }),
  tools: Type.Array(Type.String(), { description: 'The names in its latest list.' }),
  protocol_version: Nullable(Type.String()),
  breaker: StringEnum(['closed', 'open', 'half_open']),
  last_error: Nullable(Type.String()),
});
export type ServerStatus = Static<typeof ServerStatus>;
