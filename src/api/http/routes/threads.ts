// Lists, reads and deletes threads, and erases all that a user has.
import { Type } from '@sinclair/typebox';
import type { Runs } from '../../../runs/service.js';
import { CallerChosenId } from '../../../schemas/run.js';
import { OwnerQuery, Thread, ThreadPage, ThreadsQuery } from '../../../schemas/thread.js';
import { USER_ID, USER_ID_RULE } from '../../../schemas/user.js';
import { sendJsonList } from '../json-list.js';
import { empty, errors, json, RUN } from '../openapi/responses.js';
import type { App } from '../route.js';
import { notFound } from './runs.js';

export function threadRoutes(app: App, runs: Runs): void {
  app.get('/threads', { schema: listThreads, config: { quiet: true } }, ({ caller, query }) =>
    runs.threads.list(caller, query),
  );

  app.get('/threads/:id', { schema: getThread }, async ({ caller, params, query }, reply) => {
    const { batches, ...thread } = await runs.threads.read(caller, params.id, query);
    await sendJsonList(reply, thread, 'messages', batches);
  });

  app.delete('/threads/:id', { schema: deleteThread }, async ({ caller, params, query }, reply) => {
    await runs.threads.delete(caller, params.id, query);
    await reply.code(204).send(null);
  });

  app.delete('/users/:id', { schema: eraseUser }, async ({ caller, params, query }, reply) => {
    await runs.eraseUser(caller, { caller: query.caller, user: params.id });
    await reply.code(204).send(null);
  });
}

const tags = ['Runs'];
const threadParams = Type.Object({
  id: { ...CallerChosenId, description: 'A `thread_id`.', examples: [RUN.thread_id] },
});

const listThreads = {
  operationId: 'listThreads',
  tags,
  summary: 'List threads',
  description: "A caller's own and those of its users, or one user's. The admin names another caller in `caller`.",
  querystring: ThreadsQuery,
  response: {
    200: json('One page.', ThreadPage, {
      threads: [
        {
          thread_id: RUN.thread_id,
          agent: RUN.agent,
          user: null,
          title: RUN.input,
          status: RUN.status,
          updated_at: RUN.created_at,
        },
      ],
      next_cursor: null,
    }),
  },
};

const getThread = {
  operationId: 'getThread',
  tags,
  summary: "Get a thread's messages",
  description: "An approver may read another caller's thread while a run in it awaits approval.",
  params: threadParams,
  querystring: OwnerQuery,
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
  querystring: OwnerQuery,
  response: {
    204: empty('The thread was deleted.'),
    ...notFound,
    ...errors({ 409: '`invalid_request`: the thread has an unfinished run.' }),
  },
};

const eraseUser = {
  operationId: 'eraseUser',
  tags,
  summary: 'Erase a user',
  description:
    "Cancels the user's unfinished runs, erases their threads, files, memories, keys and tokens, and takes their id out of the usage records.",
  params: Type.Object({ id: Type.String({ pattern: USER_ID.source, description: USER_ID_RULE, examples: ['ann'] }) }),
  querystring: Type.Pick(OwnerQuery, ['caller']),
  response: {
    204: empty('Nothing is left of the user, if there was one.'),
    ...errors({
      403: '`forbidden`: the token does not have `act_for_users`.',
      404: "`invalid_request`: the request is for another user, or names another caller's.",
    }),
  },
};
