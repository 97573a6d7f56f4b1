// Serves agents as models, to clients of OpenAI's Chat Completions API.
import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { ServiceError, toServiceError } from '../../errors.js';
import type { Readiness } from '../../agents/readiness.js';
import type { Runs } from '../../runs/service.js';
import type { AgentSummary } from '../../schemas/agent.js';
import type { Caller } from '../../auth/caller.js';
import { actFor } from '../../auth/users.js';
import { USER_ID, USER_ID_RULE } from '../../schemas/user.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { json, RUN } from '../http/openapi/responses.js';
import { type App, disconnectSignal, traceparentOf } from '../http/route.js';
import { RUN_HEADERS } from '../http/routes/runs.js';
import { sendEventStream } from '../http/sse.js';
import { releaseUpload, withAttachments } from '../http/uploads.js';
import { toChunks, toCompletion } from './completion.js';
import { openAiError, ParameterError } from './errors.js';
import { type Chunk, Completion, CompletionRequest, Model, ModelList, OpenAiError } from './schemas.js';
import { toSubmission } from './submission.js';

export function openAiRoutes(app: App, runs: Runs, readiness: Readiness, secrets: Secrets): void {
  const created = Math.floor(Date.now() / 1000);
  const toModel = ({ name }: AgentSummary): Model => ({ ...MODEL, id: name, created });

  app.get('/v1/models', { schema: listModels }, ({ caller }) => ({
    object: 'list' as const,
    data: readiness.list(caller).map(toModel),
  }));

  app.get('/v1/models/:model', { schema: getModel }, ({ caller, params }) =>
    toModel(findAgent(readiness, caller, params.model)),
  );

  const upload = withAttachments('messages.content.image_url.url', 'messages.content.file.file_data');
  app.post('/v1/chat/completions', { schema: createCompletion, ...upload }, async (request, reply) => {
    const { body, headers } = request;
    const caller = withUser(request.caller, body);
    const agent = findAgent(readiness, caller, body.model);
    // An answer that must match a schema may be rejected and retried, so it is not streamed as it is written.
    const live = body.stream === true && !agent.output_schema;
    const handle = await runs.submit(caller, {
      ...toSubmission(body, agent),
      stream: live,
      idempotencyKey: headers['idempotency-key'],
      traceparent: traceparentOf(request),
    });
    releaseUpload(request);
    reply.header('x-run-id', handle.run.run_id);
    const signal = disconnectSignal(reply);
    if (!body.stream) return reply.send(toCompletion(await handle.settled(signal)));

    const includeUsage = body.stream_options?.include_usage === true;
    const chunks = toChunks(handle.run, handle.events(signal), { live, includeUsage });
    return sendEventStream(reply, frameData(chunks, request, secrets), (data) => `data: ${data}\n\n`);
  });
}

/** Clients fill `user` for their own ends, so it names a user only for a token that was made to act for users. */
function withUser(caller: Caller, { user = null }: CompletionRequest): Caller {
  if (!caller.act_for_users || user === null) return caller;
  if (typeof user === 'string' && USER_ID.test(user)) return actFor(caller, user);
  throw new ParameterError('user', `'user' is not valid. ${USER_ID_RULE}`, { code: 'invalid_user' });
}

function findAgent(readiness: Readiness, caller: Caller, name: string): AgentSummary {
  try {
    return readiness.get(caller, name);
  } catch (error) {
    if (!(error instanceof ServiceError) || error.status !== 404) throw error;
    const message = `${error.message}. 'model' names an agent: GET /v1/models lists them.`;
    throw new ParameterError('model', message, { status: 404, code: 'model_not_found' });
  }
}

/** Yields the `data` of each frame. Once a stream has begun, OpenAI's clients expect an error as its last frame. */
async function* frameData(
  chunks: AsyncIterable<Chunk>,
  request: FastifyRequest,
  secrets: Secrets,
): AsyncGenerator<string> {
  try {
    for await (const chunk of chunks) yield JSON.stringify(chunk);
    yield '[DONE]';
  } catch (thrown) {
    if (request.socket.destroyed) return;
    request.failure = toServiceError(thrown);
    const { error } = openAiError(request.failure);
    yield JSON.stringify({ error: { ...error, message: secrets.redact(error.message) } });
  }
}

const tags = ['OpenAI'];
const MODEL: Model = { id: 'notes', object: 'model', created: 1_799_055_000, owned_by: 'agent-runner' };
const unknownModel = json('`model_not_found`: the agent does not exist, or the caller may not use it.', OpenAiError);

const listModels = {
  operationId: 'listModels',
  tags,
  summary: 'List the agents as models',
  response: { 200: json('The agents.', ModelList, { object: 'list', data: [MODEL] }) },
};

const getModel = {
  operationId: 'getModel',
  tags,
  summary: 'Get one agent as a model',
  params: Type.Object({ model: Type.String({ description: "The agent's name.", examples: [MODEL.id] }) }),
  response: { 200: json('The agent.', Model, MODEL), 404: unknownModel },
};

const completed = json('The answer, or a text that says that the run is waiting for approval.', Completion, {
  id: 'chatcmpl-run_0mjl3k9f2a7c41d8e5b6',
  object: 'chat.completion',
  created: MODEL.created,
  model: MODEL.id,
  choices: [
    {
      index: 0,
      message: { role: 'assistant', content: RUN.message, refusal: null },
      logprobs: null,
      finish_reason: 'stop',
    },
  ],
  usage: {
    prompt_tokens: 0,
    completion_tokens: 0,
    total_tokens: 0,
    prompt_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
    completion_tokens_details: { reasoning_tokens: 0 },
  },
});

const frame = Type.Object({
  data: Type.String({ description: 'A `ChatCompletionChunk` as JSON. The last is `[DONE]`, or an `OpenAiError`.' }),
});

const createCompletion = {
  operationId: 'createChatCompletion',
  tags,
  summary: 'Run an agent on a conversation',
  description: 'An error has `x-should-retry: false` once a tool has run.',
  headers: RUN_HEADERS,
  body: {
    ...CompletionRequest,
    examples: [{ model: MODEL.id, messages: [{ role: 'user', content: 'list my notes' }] }],
  },
  response: {
    200: { ...completed, content: { ...completed.content, 'text/event-stream': { schema: frame } } },
    404: unknownModel,
    408: json('`timeout`: the model or the run ran out of time, before any tool call.', OpenAiError),
    409: json('`idempotency_conflict`, or `run_cancelled`: someone cancelled the run.', OpenAiError),
    500: json('`ai_config_error`, `agent_config_error` or `internal`.', OpenAiError),
    502: json('`ai_request_error`: the provider failed.', OpenAiError),
    503: json('`overloaded`, or a tool server cannot be used.', OpenAiError),
    504: json('`timeout`, after a tool call was sent.', OpenAiError),
  },
};
