// Serves each agent to other agents, over the JSON-RPC binding of A2A 1.0.
import { type Static, type TObject, Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Readiness } from '../../agents/readiness.js';
import type { Settings } from '../../config/env/environment.js';
import { ServiceError, toServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { stringifyJson } from '../../lib/json.js';
import type { Runs } from '../../runs/service.js';
import type { AgentSummary } from '../../schemas/agent.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { type BodySchema, dropNulls } from '../http/json-body.js';
import { AGENT, errors, json } from '../http/openapi/responses.js';
import { type App, disconnectSignal, traceparentOf } from '../http/route.js';
import { agentParams, unknownAgent } from '../http/routes/agents.js';
import { sendEventStream } from '../http/sse.js';
import { releaseUpload, withAttachments } from '../http/uploads.js';
import { RpcReply } from '../mcp/json-rpc.js';
import {
  A2A_VERSION,
  A2aError,
  AgentCard,
  formatA2aError,
  ListParams,
  RpcRequest,
  SendParams,
  type StreamResponse,
  TaskParams,
} from './schemas.js';
import { Tasks } from './tasks.js';
import { toTask } from './views.js';

type Request = FastifyRequest<{ Body: Static<typeof RpcRequest> }>;

export function a2aRoutes(app: App, runs: Runs, readiness: Readiness, settings: Settings, secrets: Secrets): void {
  app.get('/agents/:name/.well-known/agent-card.json', { schema: getCard }, async (request, reply) => {
    const { caller, params, protocol, host } = request;
    const agent = readiness.get(caller, params.name);
    reply.header('cache-control', 'private, no-cache');
    return cardOf(agent, {
      baseUrl: settings.serviceBaseUrl ?? `${protocol}://${host}`,
      needsToken: Boolean(settings.adminToken),
      fileTypes: await readiness.fileTypes(caller, params.name),
    });
  });

  const upload = withAttachments('params.message.parts.raw', 'params.message.parts.url');
  // The handler throws a validation error itself, so that `formatA2aError` can tell it from a method's error.
  const options = { schema: callMethod, config: { exactNumbers: true }, attachValidation: true, ...upload };
  app.post('/agents/:name/a2a', options, async (request, reply) => {
    const { caller, params, body, validationError } = request;
    if (validationError) throw validationError;
    const tasks = new Tasks(runs, caller, readiness.get(caller, params.name));
    requireVersion(request.headers['a2a-version'] ?? request.query['A2A-Version']);
    const result = await dispatch(tasks, request, reply);
    if (!(Symbol.asyncIterator in result)) return reply.send({ jsonrpc: '2.0', id: body.id, result: { ...result } });
    const frames = frameData(result as AsyncIterable<StreamResponse>, request, reply, secrets);
    return sendEventStream(reply, frames, (data) => `data: ${data}\n\n`);
  });
}

/** Returns a method's result, or a stream of results. */
async function dispatch(tasks: Tasks, request: Request, reply: FastifyReply): Promise<object> {
  const { method } = request.body;
  switch (method) {
    case 'SendMessage':
    case 'SendStreamingMessage': {
      const { message, configuration = {} } = paramsOf(request, SendParams);
      const { historyLength, returnImmediately, taskPushNotificationConfig } = configuration;
      if (taskPushNotificationConfig) throw noPushNotifications();
      const stream = method === 'SendStreamingMessage';
      const background = !stream && returnImmediately;
      const run = await tasks.send(message, { stream, background, traceparent: traceparentOf(request) });
      releaseUpload(request);
      reply.header('x-run-id', run.run_id);
      if (stream) return tasks.stream(run, disconnectSignal(reply), historyLength);
      return { task: toTask(background ? run : await tasks.settled(run, disconnectSignal(reply)), historyLength) };
    }
    case 'GetTask': {
      const { id, historyLength } = paramsOf(request, TaskParams);
      return toTask(await tasks.get(id), historyLength);
    }
    case 'ListTasks':
      return tasks.list(paramsOf(request, ListParams));
    case 'CancelTask':
      return tasks.cancel(paramsOf(request, TaskParams).id);
    case 'SubscribeToTask':
      return tasks.subscribe(paramsOf(request, TaskParams).id, disconnectSignal(reply));
    case 'CreateTaskPushNotificationConfig':
    case 'GetTaskPushNotificationConfig':
    case 'ListTaskPushNotificationConfigs':
    case 'DeleteTaskPushNotificationConfig':
      throw noPushNotifications();
    case 'GetExtendedAgentCard':
      throw new A2aError('UNSUPPORTED_OPERATION', 'There is no extended card. The agent card is complete.');
    default: {
      const known = 'SendMessage, SendStreamingMessage, GetTask, ListTasks, CancelTask or SubscribeToTask';
      throw new A2aError('METHOD_NOT_FOUND', `A2A ${A2A_VERSION} has no such method. Use ${known}.`);
    }
  }
}

function paramsOf<T extends TObject>({ body: { params = {} } }: Request, schema: T): Static<T> {
  dropNulls(schema as BodySchema, params);
  const problem = compileSchema(schema)(params);
  if (problem) throw new ServiceError('invalid_request', `In 'params', ${problem}.`);
  return params as Static<T>;
}

/** The specification ignores a patch number, and reads no version as 0.3. */
function requireVersion(version = ''): void {
  if (/^1\.0(\.\d+)?$/.test(version)) return;
  const asked = version ? `A2A ${version} is not supported.` : 'A request without the header A2A-Version means 0.3.';
  const advice = `Use a client of A2A ${A2A_VERSION}, which sends 'A2A-Version: ${A2A_VERSION}'.`;
  throw new A2aError('VERSION_NOT_SUPPORTED', `${asked} ${advice}`);
}

function noPushNotifications(): A2aError {
  const message = 'Push notifications are not supported. Use SubscribeToTask or GetTask.';
  return new A2aError('PUSH_NOTIFICATION_NOT_SUPPORTED', message);
}

/** Yields the `data` of each frame. Once a stream has begun, an error is its last frame. */
async function* frameData(
  results: AsyncIterable<StreamResponse>,
  request: Request,
  reply: FastifyReply,
  secrets: Secrets,
): AsyncGenerator<string> {
  try {
    for await (const result of results) yield stringifyJson({ jsonrpc: '2.0', id: request.body.id, result });
  } catch (thrown) {
    request.failure = toServiceError(thrown);
    yield secrets.redact(JSON.stringify(formatA2aError(request.failure, reply)));
  }
}

function cardOf(
  { name, description: written, version, output_schema }: AgentSummary,
  { baseUrl, needsToken, fileTypes }: { baseUrl: string; needsToken: boolean; fileTypes: string[] },
): AgentCard {
  const description = written || `The agent '${name}'.`;
  const url = `${baseUrl}/agents/${encodeURIComponent(name)}/a2a`;
  return {
    name,
    description,
    version: version ?? 'unknown',
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: A2A_VERSION }],
    capabilities: { streaming: true, pushNotifications: false, extendedAgentCard: false },
    ...(needsToken && {
      securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
      securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    }),
    defaultInputModes: ['text/plain', 'application/json', ...fileTypes],
    defaultOutputModes: [output_schema ? 'application/json' : 'text/plain'],
    skills: [{ id: name, name, description, tags: [name] }],
  };
}

const tags = ['A2A'];

const getCard = {
  operationId: 'getAgentCard',
  tags,
  summary: "Get an agent's A2A card",
  params: agentParams,
  response: {
    200: json(
      'The card.',
      AgentCard,
      cardOf(AGENT, { baseUrl: 'http://localhost:8000', needsToken: true, fileTypes: [] }),
    ),
    ...unknownAgent,
  },
};

const version = Type.Optional(Type.String({ description: 'Must be 1.0, in the header or in the query.' }));
const answered = json("The method's result, or its error.", RpcReply);
const frame = Type.Object({ data: Type.String({ description: 'A `JsonRpcReply` as JSON.' }) });

const callMethod = {
  operationId: 'callA2aMethod',
  tags,
  summary: 'Call an A2A method',
  description: 'SendMessage, SendStreamingMessage, GetTask, ListTasks, CancelTask or SubscribeToTask.',
  params: agentParams,
  headers: Type.Object({ 'a2a-version': Type.Optional(Type.String({ ...version, examples: [A2A_VERSION] })) }),
  querystring: Type.Object({ 'A2A-Version': version }),
  body: {
    ...RpcRequest,
    examples: [
      {
        jsonrpc: '2.0',
        id: 1,
        method: 'SendMessage',
        params: { message: { messageId: 'first', role: 'ROLE_USER', parts: [{ text: 'list my notes' }] } },
      },
    ],
  },
  response: {
    200: { ...answered, content: { ...answered.content, 'text/event-stream': { schema: frame } } },
    ...errors(
      {
        404: 'The agent does not exist, or the caller may not use it.',
        500: '`ai_config_error`, `agent_config_error` or `internal`.',
        503: '`overloaded`, or a tool server cannot be used.',
      },
      RpcReply,
    ),
  },
};
