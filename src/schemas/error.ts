import { type Static, Type } from '@sinclair/typebox';
import { StringEnum } from './json.js';

const ErrorType = StringEnum([
  'invalid_request',
  'unauthorized',
  'forbidden',
  'rate_limited',
  'timeout',
  'ai_config_error',
  'ai_request_error',
  'agent_config_error',
  'mcp_configuration_error',
  'mcp_credential_error',
  'mcp_connection_error',
  'mcp_timeout_error',
  'overloaded',
  'internal',
]);
export type ErrorType = Static<typeof ErrorType>;

export const ErrorBody = Type.Object({
  type: ErrorType,
  message: Type.String({ description: 'What went wrong and what to do about it.' }),
  status: Type.Integer({ description: 'The HTTP status.' }),
  code: Type.Optional(Type.String({ description: 'A stable code that programs can match.' })),
  run_id: Type.Optional(Type.String()),
});
export type ErrorBody = Static<typeof ErrorBody>;

export const ErrorEnvelope = Type.Object({ error: ErrorBody });
export type ErrorEnvelope = Static<typeof ErrorEnvelope>;
