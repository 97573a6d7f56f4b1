import { randomUUID } from 'node:crypto';
import { GetTaskRequest, ListTasksRequest, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import type { Service } from '../../support/service.js';

/** The SDK's client, which finds the agent by its card. Requests and results are converted by the SDK's own codecs. */
export async function a2a(service: Service, headers: Record<string, string> = {}, name = 'teller') {
  const fetchImpl: typeof fetch = (url, init) =>
    fetch(url, { ...init, headers: { ...(init?.headers as Record<string, string>), ...headers } });
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${service.url}/agents/${name}/`);

  const request = (content: string | object[], more: object = {}, configuration?: object) => {
    const parts = typeof content === 'string' ? [{ text: content }] : content;
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts, ...more };
    return SendMessageRequest.fromJSON({ message, configuration });
  };
  const plain = (task: unknown): any => Task.toJSON(task as Task);
  return {
    client,
    send: async (...args: Parameters<typeof request>) => plain(await client.sendMessage(request(...args))),
    stream: (...args: Parameters<typeof request>) => collect(client.sendMessageStream(request(...args))),
    subscribe: (id: string) => collect(client.resubscribeTask({ id, tenant: '' })),
    get: async (id: string, more?: object) => plain(await client.getTask(GetTaskRequest.fromJSON({ id, ...more }))),
    cancel: async (id: string) => plain(await client.cancelTask({ id, tenant: '', metadata: undefined })),
    async list(query: object = {}) {
      const page = await client.listTasks(ListTasksRequest.fromJSON(query));
      return { ...page, tasks: page.tasks.map(plain), ids: page.tasks.map(({ id }) => id) };
    },
  };
}

/** Resolves to all the events. `events` has those that have arrived so far. */
function collect(stream: AsyncIterable<StreamResponse>) {
  const events: any[] = [];
  const read = async () => {
    for await (const event of stream) events.push(StreamResponse.toJSON(event));
    return events;
  };
  return Object.assign(read(), { events });
}

export const stateOf = ({ status }: any) => status.state.replace('TASK_STATE_', '');

export const endOf = (events: any[]) => events.at(-1).statusUpdate;

/** Returns the artifact's text as a client builds it from a stream. */
export const answerIn = (events: any[]): string =>
  events
    .flatMap(({ artifactUpdate }) => artifactUpdate ?? [])
    .reduce((text, { append, artifact }) => (append ? text : '') + artifact.parts[0].text, '');
