import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { isHttpUrl } from '../config/env/variables.js';
import { messageOf, ServiceError } from '../errors.js';
import type { ErrorBody } from '../schemas/error.js';
import type { TokenSummary } from '../schemas/token.js';
import type { Desk } from './desk.js';

interface Request {
  method: string;
  headers?: http.OutgoingHttpHeaders;
  body?: object;
  signal: AbortSignal;
}

/** A server that was killed leaves its address behind, and a restarted container reuses its process id. */
export async function isAnswering(baseUrl: string, signal: AbortSignal): Promise<boolean> {
  const patience = AbortSignal.any([signal, AbortSignal.timeout(10_000)]);
  const reply = await exchange(`${baseUrl}/health`, { method: 'GET', signal: patience }).catch(() => undefined);
  return reply?.status === 200;
}

export function remoteDesk(baseUrl: string, token: string | undefined, signal: AbortSignal): Desk {
  if (!isHttpUrl(baseUrl)) throw new ServiceError('invalid_request', '--url must start with http:// or https://.');
  const { origin } = new URL(baseUrl);

  async function ask<T>(method: string, path: string, body?: object, extra?: http.OutgoingHttpHeaders): Promise<T> {
    const headers = { ...(token !== undefined && { authorization: `Bearer ${token}` }), ...extra };
    const reply = await exchange(baseUrl.replace(/\/+$/, '') + path, { method, headers, body, signal }).catch(
      (error: unknown) => {
        throw new Error(`No answer came from ${origin}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`, {
          cause: error,
        });
      },
    );
    if (reply.status === 204 || (reply.status < 300 && reply.body !== undefined)) return reply.body as T;
    const { error } = (reply.body ?? {}) as { error?: ErrorBody };
    if (!error?.message)
      throw new Error(`${origin} answered ${reply.status}, and not as agent-runner does. Check the address.`);
    const cure = reply.status === 401 ? ' This command sends ADMIN_TOKEN as the token.' : '';
    throw new ServiceError(error.type, error.message + cure, {
      status: error.status,
      code: error.code,
      runId: error.run_id,
    });
  }

  const part = encodeURIComponent;
  return {
    run: (agent, request, key) =>
      ask('POST', `/agents/${part(agent)}/run`, request, key === undefined ? {} : { 'idempotency-key': key }),
    getRun: (runId) => ask('GET', `/runs/${part(runId)}`),
    waitingRuns: (cursor) => ask('GET', `/runs?status=awaiting_approval${cursor ? `&cursor=${part(cursor)}` : ''}`),
    decide: (runId, request) => ask('POST', `/runs/${part(runId)}/approvals`, request),
    issueToken: (request) => ask('POST', '/tokens', request),
    listTokens: async () => (await ask<{ tokens: TokenSummary[] }>('GET', '/tokens')).tokens,
    revokeToken: (id) => ask('DELETE', `/tokens/${part(id)}`),
  };
}

/** Not `fetch`, which gives up on a reply after five minutes, and would so cancel a long run. */
async function exchange(
  url: string,
  { body, headers, ...options }: Request,
): Promise<{ status: number; body: unknown }> {
  const { request } = /^https:/i.test(url) ? https : http;
  const sent = request(url, {
    ...options,
    agent: false,
    headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
  });
  const [response] = (await once(sent.end(body && JSON.stringify(body)), 'response')) as [http.IncomingMessage];
  // From here on a failure shows in the body's stream.
  sent.on('error', () => {});
  const content = await text(response);
  const isJson = content !== '' && response.headers['content-type']?.includes('json');
  return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(content) : undefined };
}
