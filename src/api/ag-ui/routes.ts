// Serves each agent to AG-UI 1.0 clients, such as CopilotKit, over server-sent events.
import { Type } from '@sinclair/typebox';
import type { Readiness } from '../../agents/readiness.js';
import { errorBody, ServiceError, toServiceError } from '../../errors.js';
import { stringifyJson } from '../../lib/json.js';
import type { Runs } from '../../runs/service.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { Conversations } from '../conversation/conversation.js';
import { errors } from '../http/openapi/responses.js';
import { type App, disconnectSignal, traceparentOf } from '../http/route.js';
import { agentParams, unknownAgent } from '../http/routes/agents.js';
import { sendEventStream } from '../http/sse.js';
import { releaseUpload, withAttachments } from '../http/uploads.js';
import { type AgUiEvent, EventWriter } from './events.js';
import { applyInput } from './input.js';
import { AG_UI_VERSION, RunAgentInput } from './schemas.js';

export function agUiRoutes(app: App, runs: Runs, readiness: Readiness, secrets: Secrets): void {
  // A client sends the whole conversation each time, so its text gets the same room as attachments.
  const upload = withAttachments(
    'messages.content',
    'messages.content.text',
    'messages.content.source.value',
    'messages.toolCalls.function.arguments',
  );
  const options = { schema: runAgent, config: { exactNumbers: true }, ...upload };
  app.post('/agents/:name/ag-ui', options, async (request, reply) => {
    const { caller, params, body } = request;
    const { threadId, runId, resume = [] } = body;
    const conversations = new Conversations(runs, caller, readiness.get(caller, params.name).name);
    const thread = { id: threadId, runs, caller, conversations };
    const outcome = await applyInput(thread, body, traceparentOf(request)).catch((error: unknown) => {
      // AG-UI reports in the stream what the thread's state refuses, and any fault of a `resume`.
      const statuses = resume.length > 0 ? [400, 403, 409] : [409];
      if (error instanceof ServiceError && statuses.includes(error.status)) return error;
      throw error;
    });
    releaseUpload(request);
    const run_id = outcome instanceof ServiceError ? outcome.details.runId : outcome?.run.run_id;
    if (run_id) reply.header('x-run-id', run_id);

    async function* events(): AsyncGenerator<AgUiEvent> {
      const metadata = run_id ? { run_id } : undefined;
      yield { type: 'RUN_STARTED', threadId, runId, protocolVersion: AG_UI_VERSION, metadata };
      try {
        if (outcome instanceof ServiceError) throw outcome;
        if (outcome) yield* new EventWriter(thread, body).write(outcome, disconnectSignal(reply));
        else yield { type: 'RUN_FINISHED', threadId, runId, outcome: { type: 'success' } };
      } catch (thrown) {
        request.failure = toServiceError(thrown);
        const { type, message, code = type } = errorBody(request.failure);
        yield { type: 'RUN_ERROR', message: secrets.redact(message), code, metadata };
      }
    }
    return sendEventStream(reply, events(), (event) => `data: ${stringifyJson(event)}\n\n`);
  });
}

const frame = Type.Object({ data: Type.String({ description: 'An AG-UI event as JSON.' }) });

const runAgent = {
  operationId: 'runAgUi',
  tags: ['Chat'],
  summary: 'Run an agent for an AG-UI client',
  description: 'Sends the newest user message, answers interrupts, or loads the thread. A disconnect does not cancel.',
  params: agentParams,
  body: {
    ...RunAgentInput,
    examples: [
      { threadId: 'tuesday', runId: '1', messages: [{ id: 'first', role: 'user', content: 'list my notes' }] },
    ],
  },
  response: {
    200: {
      description: 'The events, from `RUN_STARTED` to `RUN_FINISHED` or `RUN_ERROR`.',
      content: { 'text/event-stream': { schema: frame } },
    },
    ...unknownAgent,
    ...errors({
      500: '`ai_config_error`, `agent_config_error` or `internal`.',
      503: '`overloaded`, or a tool server cannot be used.',
    }),
  },
};
