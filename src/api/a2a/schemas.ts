// A2A 1.0 as it is written in JSON: the fields that are read or sent, and the errors.
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { errorBody, ServiceError } from '../../errors.js';
import { AnyObject, isJsonObject, type JsonObject, StringEnum } from '../../schemas/json.js';
import { CallerChosenId } from '../../schemas/run.js';
import { errorMessage, RPC, RpcMessage } from '../mcp/json-rpc.js';

export const A2A_VERSION = '1.0';

/** A2A has no notifications, so every request has an id. */
export const RpcRequest = Type.Object({ ...RpcMessage.properties, id: Type.Union([Type.String(), Type.Integer()]) });

const Part = Type.Object({
  text: Type.Optional(Type.String()),
  raw: Type.Optional(Type.String()),
  url: Type.Optional(Type.String()),
  data: Type.Optional(Type.Unknown()),
  filename: Type.Optional(Type.String()),
  mediaType: Type.Optional(Type.String()),
});
export type Part = Static<typeof Part>;

/** In the JSON form of Protocol Buffers, an empty string is the same as no value. */
const OptionalId = Type.Optional(Type.String({ maxLength: 255, pattern: '^[^\\u0000-\\u001f\\u007f]*$' }));
const historyLength = Type.Optional(Type.Integer({ minimum: 0 }));

export const SendParams = Type.Object({
  message: Type.Object({
    messageId: CallerChosenId,
    role: StringEnum(['ROLE_USER']),
    parts: Type.Array(Part, { minItems: 1, maxItems: 1000 }),
    contextId: OptionalId,
    taskId: OptionalId,
    metadata: Type.Optional(AnyObject()),
  }),
  configuration: Type.Optional(
    Type.Object({
      returnImmediately: Type.Optional(Type.Boolean()),
      historyLength,
      taskPushNotificationConfig: Type.Optional(AnyObject()),
    }),
  ),
});
export type SendParams = Static<typeof SendParams>;

export const TaskParams = Type.Object({ id: CallerChosenId, historyLength });

const TaskState = StringEnum([
  'TASK_STATE_UNSPECIFIED',
  'TASK_STATE_SUBMITTED',
  'TASK_STATE_WORKING',
  'TASK_STATE_INPUT_REQUIRED',
  'TASK_STATE_AUTH_REQUIRED',
  'TASK_STATE_COMPLETED',
  'TASK_STATE_FAILED',
  'TASK_STATE_CANCELED',
  'TASK_STATE_REJECTED',
]);
export type TaskState = Static<typeof TaskState>;

export const ListParams = Type.Object({
  contextId: OptionalId,
  status: Type.Optional(TaskState),
  pageSize: Type.Optional(Type.Integer({ minimum: 1, maximum: 100 })),
  pageToken: OptionalId,
  historyLength,
  statusTimestampAfter: Type.Optional(Type.String()),
  includeArtifacts: Type.Optional(Type.Boolean()),
});
export type ListParams = Static<typeof ListParams>;

export interface Message {
  messageId: string;
  taskId: string;
  contextId: string;
  role: 'ROLE_USER' | 'ROLE_AGENT';
  parts: Part[];
}

export interface Task {
  id: string;
  contextId: string;
  status: { state: TaskState; message?: Message; timestamp?: string };
  artifacts?: { artifactId: string; parts: Part[] }[];
  history?: Message[];
  metadata: JsonObject;
}

export interface TaskPage {
  tasks: Task[];
  nextPageToken: string;
  pageSize: number;
  totalSize: number;
}

type Update = { taskId: string; contextId: string };

export type StreamResponse =
  | { task: Task }
  | { statusUpdate: Update & Pick<Task, 'status'> & { metadata?: JsonObject } }
  | { artifactUpdate: Update & { artifact: NonNullable<Task['artifacts']>[0]; append: boolean; lastChunk: boolean } };

const CODES = {
  METHOD_NOT_FOUND: RPC.methodNotFound,
  TASK_NOT_FOUND: -32001,
  TASK_NOT_CANCELABLE: -32002,
  PUSH_NOTIFICATION_NOT_SUPPORTED: -32003,
  UNSUPPORTED_OPERATION: -32004,
  CONTENT_TYPE_NOT_SUPPORTED: -32005,
  VERSION_NOT_SUPPORTED: -32009,
} as const;

/** An error that A2A has a code for. */
export class A2aError extends ServiceError {
  constructor(
    readonly reason: keyof typeof CODES,
    message: string,
  ) {
    super('invalid_request', message);
  }
}

/**
 * A2A's clients look for a method's error in a 200 response. Errors of the transport and of the service, such as a
 * missing token or an overload, keep their HTTP status.
 */
export function formatA2aError(error: ServiceError, reply: FastifyReply): JsonObject {
  const { body, validationError } = reply.request;
  const isRefusal = isJsonObject(body) && !validationError && [400, 409].includes(error.status);
  if (isRefusal && !reply.raw.headersSent) reply.code(200);
  const { type, message, code, run_id } = errorBody(error);
  const info =
    error instanceof A2aError
      ? { reason: error.reason, domain: 'a2a-protocol.org' }
      : { reason: (code ?? type).toUpperCase(), domain: 'agent-runner', metadata: run_id && { taskId: run_id } };
  const data = [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', ...info }];
  return errorMessage({ code: codeOf(error, isRefusal), message, data }, body);
}

function codeOf(error: ServiceError, isRefusal: boolean): number {
  if (error instanceof A2aError) return CODES[error.reason];
  if (error.details.code === 'malformed_json') return RPC.parseError;
  if (error.details.code === 'attachment_refused') return CODES.CONTENT_TYPE_NOT_SUPPORTED;
  if (isRefusal) return error.status === 409 ? CODES.UNSUPPORTED_OPERATION : RPC.invalidParams;
  if (error.status === 400) return RPC.invalidRequest;
  return error.status >= 500 ? RPC.internalError : RPC.refused;
}

export const AgentCard = Type.Object({
  name: Type.String(),
  description: Type.String(),
  version: Type.String(),
  supportedInterfaces: Type.Array(
    Type.Object({ url: Type.String(), protocolBinding: Type.String(), protocolVersion: Type.String() }),
  ),
  capabilities: Type.Object({
    streaming: Type.Boolean(),
    pushNotifications: Type.Boolean(),
    extendedAgentCard: Type.Boolean(),
  }),
  securitySchemes: Type.Optional(AnyObject({ description: 'Absent while `ADMIN_TOKEN` is unset.' })),
  securityRequirements: Type.Optional(Type.Array(AnyObject())),
  defaultInputModes: Type.Array(Type.String()),
  defaultOutputModes: Type.Array(Type.String()),
  skills: Type.Array(
    Type.Object({
      id: Type.String(),
      name: Type.String(),
      description: Type.String(),
      tags: Type.Array(Type.String()),
    }),
  ),
});
export type AgentCard = Static<typeof AgentCard>;
