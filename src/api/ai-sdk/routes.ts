// Serves agents to the AI SDK's `useChat`, in its UI message stream protocol.
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import type { Readiness } from '../../agents/readiness.js';
import { errorBody, notFound, type ServiceError, toServiceError } from '../../errors.js';
import { stringifyJson } from '../../lib/json.js';
import type { Runs } from '../../runs/service.js';
import { isFinished } from '../../schemas/run.js';
import { Conversations } from '../conversation/conversation.js';
import type { ReplyEvent } from '../conversation/replies.js';
import { sendJsonList } from '../http/json-list.js';
import { empty, errors, json, RUN } from '../http/openapi/responses.js';
import { type App, disconnectSignal, traceparentOf } from '../http/route.js';
import { agentParams } from '../http/routes/agents.js';
import { RUN_HEADERS } from '../http/routes/runs.js';
import { sendEventStream } from '../http/sse.js';
import { releaseUpload, withAttachments } from '../http/uploads.js';
import { ChatMessage, ChatRequest, readRequest } from './request.js';
import { ChunkWriter, toUiMessage } from './ui-messages.js';

export function aiSdkRoutes(app: App, runs: Runs, readiness: Readiness): void {
  // The client posts its whole history each time, so all that can be long in it gets the same allowance as files.
  const inParts = ['url', 'text', 'input.*', 'output', 'errorText'].map((key) => `messages.parts.${key}`);
  const upload = withAttachments(...inParts, 'messages.metadata.*');

  app.post(
    '/agents/:name/chat',
    { schema: sendChatMessage, config: { formatError }, ...upload },
    async (request, reply) => {
      const { caller, params, body } = request;
      const chats = new Conversations(runs, caller, params.name);
      const sent = readRequest(body);
      if ('decisions' in sent) {
        releaseUpload(request);
        const { run_id } = await chats.decide(body.id, sent.decisions);
        const decided = sent.decisions.map(({ call_id }) => call_id);
        return sendChunks(
          reply,
          run_id,
          chats.follow(run_id, disconnectSignal(reply), decided),
          new ChunkWriter(sent.calls),
        );
      }
      const message = { ...sent.message, traceparent: traceparentOf(request) };
      const isRepeat = body.trigger === 'regenerate-message';
      const { run_id } = await (isRepeat ? chats.regenerate(body.id, message) : chats.send(body.id, message));
      releaseUpload(request);
      return sendChunks(reply, run_id, chats.follow(run_id, disconnectSignal(reply)));
    },
  );

  app.get('/agents/:name/chat/:id/stream', { schema: resumeChat }, async ({ caller, params }, reply) => {
    const chats = new Conversations(runs, caller, params.name);
    const latest = await chats.latest(params.id);
    if (latest && !isFinished(latest.status)) {
      return sendChunks(reply, latest.id, chats.follow(latest.id, disconnectSignal(reply)));
    }
    // `useChat` also asks about a chat that has not begun, so only an unknown agent is an error.
    if (!latest) readiness.get(caller, params.name);
    return reply.code(204).send(null);
  });

  app.get('/agents/:name/chat/:id', { schema: getChat }, async ({ caller, params }, reply) => {
    const chats = new Conversations(runs, caller, params.name);
    if (!(await chats.latest(params.id))) throw notFound('Chat', params.id);
    async function* batches(): AsyncGenerator<unknown[]> {
      for await (const messages of chats.history(params.id)) yield messages.map(toUiMessage);
    }
    await sendJsonList(reply, { id: params.id }, 'messages', batches());
  });
}

function formatError(thrown: ServiceError): object {
  const error = errorBody(thrown);
  if (error.status !== 413 || error.code) return { error };
  const advice = 'Only the last of `messages` is needed: leave out the others with `prepareSendMessagesRequest`.';
  return { error: { ...error, message: `${error.message} ${advice}` } };
}

function sendChunks(
  reply: FastifyReply,
  runId: string,
  events: AsyncIterable<ReplyEvent>,
  writer = new ChunkWriter(),
): Promise<void> {
  async function* frames(): AsyncGenerator<string> {
    try {
      for await (const event of events) for (const chunk of writer.write(event)) yield stringifyJson(chunk);
    } catch (thrown) {
      reply.request.failure = toServiceError(thrown);
      yield stringifyJson({ type: 'error', errorText: reply.request.failure.message });
    }
    yield '[DONE]';
  }
  reply.header('x-run-id', runId).header('x-vercel-ai-ui-message-stream', 'v1');
  return sendEventStream(reply, frames(), (data) => `data: ${data}\n\n`);
}

const tags = ['Chat'];
const CHAT_ID = 'tuesday';
const chatParams = Type.Object({
  ...agentParams.properties,
  id: { ...ChatRequest.properties.id, examples: [CHAT_ID] },
});
const question = { id: 'msg_1', role: 'user' as const, parts: [{ type: 'text', text: RUN.input }] };

const frame = Type.Object({ data: Type.String({ description: 'A `UIMessageChunk` as JSON. The last is `[DONE]`.' }) });
const stream = {
  description: 'The reply, up to the end of the run or its next wait.',
  content: { 'text/event-stream': { schema: frame } },
};
const otherAgent = errors({ 409: '`invalid_request`: the chat belongs to another agent.' });

const sendChatMessage = {
  operationId: 'sendChatMessage',
  tags,
  summary: "Send a message or an approval from the AI SDK's useChat",
  description: 'A message that is sent twice runs once. Disconnecting does not cancel the run.',
  params: agentParams,
  headers: Type.Pick(RUN_HEADERS, ['traceparent']),
  body: { ...ChatRequest, examples: [{ id: CHAT_ID, messages: [question] }] },
  response: {
    200: stream,
    ...errors({
      403: '`forbidden`: the requester may not decide this call.',
      404: '`invalid_request`: the agent does not exist, or an approval names a chat that does not.',
      409: '`invalid_request`, with a code such as `thread_busy`, `message_changed`, `not_regenerable` or `already_decided`.',
      500: '`ai_config_error`, `agent_config_error` or `internal`.',
      503: '`overloaded`, or a tool server cannot be used.',
    }),
  },
};

const resumeChat = {
  operationId: 'resumeChat',
  tags,
  summary: "Replay a chat's unfinished reply, and follow it",
  params: chatParams,
  response: {
    200: stream,
    204: empty('The chat has no unfinished run.'),
    ...errors({ 404: '`invalid_request`: the agent does not exist, or the caller may not use it.' }),
    ...otherAgent,
  },
};

const getChat = {
  operationId: 'getChat',
  tags,
  summary: "Get a chat's messages, to pass to useChat",
  params: chatParams,
  response: {
    200: json('The chat.', Type.Object({ id: Type.String(), messages: Type.Array(ChatMessage) }), {
      id: CHAT_ID,
      messages: [{ ...question, metadata: { run_id: RUN.run_id } }],
    }),
    ...errors({ 404: '`invalid_request`: the requester has no such chat.' }),
    ...otherAgent,
  },
};
