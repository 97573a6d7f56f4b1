import { Type } from '@sinclair/typebox';
import type { Runs } from '../../../runs/service.js';
import { CallerChosenId, Thread } from '../../../schemas/run.js';
import { sendJsonList } from '../json-list.js';
import { empty, errors, json, RUN } from '../openapi/responses.js';
import type { App } from '../route.js';
import { notFound } from './runs.js';

export function threadRoutes(app: App, runs: Runs): void {
  app.get('/threads/:id', { schema: getThread }, async ({ caller, params }, reply) => {
    const { batches, ...thread } = await runs.thread(caller, params.id);
    await sendJsonList(reply, thread, 'messages', batches);
  });

  app.delete('/threads/:id', { schema: deleteThread }, async ({ caller, params }, reply) => {
    await runs.deleteThread(caller, params.id);
    await reply.code(204).send(null);
  });
}

const tags = ['Runs'];
const threadParams = Type.Object({
  id: { ...CallerChosenId, description: 'A `thread_id`.', examples: [RUN.thread_id] },
});

const getThread = {
  operationId: 'getThread',
  tags,
  summary: "Get a thread's messages",
  params: threadParams,
  response: {
    200: json('The thread.', Thread, {
      thread_id: RUN.thread_id,
      agent: RUN.agent,
      messages: [
        { role: 'user', content: RUN.input, run_id: RUN.run_id },
        { role: 'assistant', content: RUN.message, run_id: RUN.run_id },
      ],
    }),
    ...notFound,
  },
};

const deleteThread = {
  operationId: 'deleteThread',
  tags,
  summary: 'Delete a thread and its runs',
  params: threadParams,
  response: {
    204: empty('The thread was deleted.'),
    ...notFound,
    ...errors({ 409: '`invalid_request`: the thread has an unfinished run.' }),
  },
};
