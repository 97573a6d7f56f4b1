// How the commands that need the database reach it: through a running server, or directly in this process.
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { ADMIN_CALLER, OPEN_CALLER } from '../auth/caller.js';
import { actFor } from '../auth/users.js';
import { readToolEnvironment } from '../config/env/environment.js';
import { isHttpUrl } from '../config/env/variables.js';
import { announcedAddress } from '../config/server-address.js';
import { messageOf, ServiceError } from '../errors.js';
import { parseExactJson, stringifyJson } from '../lib/json.js';
import type { AgentSummary } from '../schemas/agent.js';
import type { ErrorBody } from '../schemas/error.js';
import type {
  ApprovalsRequest,
  ResolutionsRequest,
  ResponsesRequest,
  Run,
  RunPage,
  RunRequest,
  RunsQuery,
} from '../schemas/run.js';
import type { ThreadPage, ThreadsQuery } from '../schemas/thread.js';
import type { IssuedToken, TokenRequest, TokenSummary } from '../schemas/token.js';
import type { UsageQuery, UsageReport } from '../schemas/usage.js';
import { Secrets } from '../telemetry/secrets.js';
import type { Context } from './command.js';

/** Every method throws `ServiceError` on failure. */
export interface Client {
  run(agent: string, request: RunRequest, idempotencyKey: string | undefined): Promise<Run>;
  getRun(runId: string): Promise<Run>;
  getAgent(name: string): Promise<AgentSummary>;
  listRuns(query: RunsQuery): Promise<RunPage>;
  retry(runId: string): Promise<Run>;
  resolve(runId: string, request: ResolutionsRequest): Promise<Run>;
  decide(runId: string, request: ApprovalsRequest): Promise<Run>;
  answer(runId: string, request: ResponsesRequest): Promise<Run>;
  /** Whether the run's input requests would be lost when this command exits. */
  mustAnswerNow(runId: string): boolean;
  listThreads(query: ThreadsQuery): Promise<ThreadPage>;
  eraseUser(user: string, caller: string | undefined): Promise<void>;
  usage(query: UsageQuery): Promise<UsageReport>;
  issueToken(request: TokenRequest): Promise<IssuedToken>;
  listTokens(): Promise<TokenSummary[]>;
  rotateToken(id: string): Promise<IssuedToken>;
  revokeToken(id: string): Promise<void>;
  login(server: string): Promise<{ url: string }>;
}

/** Uses the server at `url`, or else the server that is running on `DATA_DIR`, or else the database itself. */
export async function openClient(context: Context, url: string | undefined, user?: string): Promise<Client> {
  const { variables, settings } = readToolEnvironment({ secrets: new Secrets() });
  const token = variables.text('ADMIN_TOKEN');
  // Act as the same caller as through a server, so that a thread can be continued either way.
  const caller = actFor(token === undefined ? OPEN_CALLER : ADMIN_CALLER, user);
  const signal = context.watchSignals();
  if (url !== undefined) return httpClient(url, token, user, signal);
  const announced = announcedAddress(settings.dataDir);
  if (announced !== undefined && (await isAnswering(announced, signal)))
    return httpClient(announced, token, user, signal);

  // Nothing will listen, so clear HOST, which would need an ADMIN_TOKEN if it were public.
  const overrides = { HOST: '', LOG_LEVEL: variables.text('LOG_LEVEL') ?? 'error' };
  const { openService } = await import('../app/service.js');
  const { runs, tokens, readiness, usage, signIns } = context.closeOnExit(await openService({ overrides }, 'command'));
  signal.throwIfAborted();
  return {
    run: async (agent, request, idempotencyKey) =>
      (await runs.submit(caller, { ...request, agent, idempotencyKey })).settled(signal),
    getRun: (runId) => runs.get(caller, runId),
    getAgent: async (name) => readiness.get(caller, name),
    listRuns: (query) => runs.list(caller, query),
    retry: async (runId) => (await runs.retry(caller, runId, {})).settled(signal),
    resolve: (runId, request) => runs.resolve(caller, runId, request),
    decide: async (runId, request) => (await runs.decide(caller, runId, request)).settled(signal),
    answer: async (runId, request) => (await runs.answer(caller, runId, request)).settled(signal),
    mustAnswerNow: (runId) => runs.holdsOpenQuestion(runId),
    listThreads: (query) => runs.threads.list(caller, query),
    eraseUser: (id, name) => runs.eraseUser(caller, { caller: name, user: id }),
    usage: (query) => usage(caller, query),
    issueToken: (request) => tokens.issue(request),
    listTokens: () => tokens.list(),
    rotateToken: (id) => tokens.rotate(id),
    revokeToken: (id) => tokens.revoke(id),
    async login(server) {
      const link = await signIns.login(server);
      context.out.note('The service must be running when the link is opened.');
      return link;
    },
  };
}

export async function listAll(client: Client, query: RunsQuery): Promise<Run[]> {
  const runs: Run[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.listRuns({ ...query, cursor });
    runs.push(...page.runs);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
  return runs;
}

interface HttpRequest {
  method: string;
  headers?: http.OutgoingHttpHeaders;
  body?: object;
  signal: AbortSignal;
}

/** The stored address may be stale: a killed server leaves it behind, and a restarted container reuses its pid. */
async function isAnswering(baseUrl: string, signal: AbortSignal): Promise<boolean> {
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(10_000)]);
  const reply = await sendRequest(`${baseUrl}/health`, { method: 'GET', signal: deadline }).catch(() => undefined);
  return reply?.status === 200;
}

function httpClient(baseUrl: string, token: string | undefined, user: string | undefined, signal: AbortSignal): Client {
  if (!isHttpUrl(baseUrl)) throw new ServiceError('invalid_request', '--url must start with http:// or https://.');
  const { origin } = new URL(baseUrl);

  async function call<T>(method: string, path: string, body?: object, extra?: http.OutgoingHttpHeaders): Promise<T> {
    const headers = {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(user !== undefined && { 'x-agent-user': user }),
      ...extra,
    };
    const reply = await sendRequest(baseUrl.replace(/\/+$/, '') + path, { method, headers, body, signal }).catch(
      (error: unknown) => {
        throw new Error(`No answer came from ${origin}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`, {
          cause: error,
        });
      },
    );
    if (reply.status === 204 || (reply.status < 300 && reply.body !== undefined)) return reply.body as T;
    const { error } = (reply.body ?? {}) as { error?: ErrorBody };
    if (!error?.message)
      throw new Error(`${origin} answered ${reply.status}, but it does not look like agent-runner. Check the address.`);
    const hint = reply.status === 401 ? ' This command sends ADMIN_TOKEN as the token.' : '';
    throw new ServiceError(error.type, error.message + hint, {
      status: error.status,
      code: error.code,
      runId: error.run_id,
    });
  }

  const encode = encodeURIComponent;
  return {
    run: (agent, request, key) =>
      call('POST', `/agents/${encode(agent)}/run`, request, key === undefined ? {} : { 'idempotency-key': key }),
    getRun: (runId) => call('GET', `/runs/${encode(runId)}`),
    getAgent: (name) => call('GET', `/agents/${encode(name)}`),
    listRuns: (query) => call('GET', `/runs?${queryString(query)}`),
    retry: (runId) => call('POST', `/runs/${encode(runId)}/retry`),
    resolve: (runId, request) => call('POST', `/runs/${encode(runId)}/resolutions`, request),
    decide: (runId, request) => call('POST', `/runs/${encode(runId)}/approvals`, request),
    answer: (runId, request) => call('POST', `/runs/${encode(runId)}/input`, request),
    mustAnswerNow: () => false,
    listThreads: (query) => call('GET', `/threads?${queryString(query)}`),
    eraseUser: (id, caller) => call('DELETE', `/users/${encode(id)}?${queryString({ caller })}`),
    usage: (query) => call('GET', `/usage?${queryString(query)}`),
    issueToken: (request) => call('POST', '/tokens', request),
    listTokens: async () => (await call<{ tokens: TokenSummary[] }>('GET', '/tokens')).tokens,
    rotateToken: (id) => call('POST', `/tokens/${encode(id)}/rotate`),
    revokeToken: (id) => call('DELETE', `/tokens/${encode(id)}`),
    login: (server) => call('POST', `/mcp/servers/${encode(server)}/login`),
  };
}

function queryString(query: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
}

/** Avoids `fetch`, which gives up on a response after five minutes and would thereby cancel a long run. */
async function sendRequest(
  url: string,
  { body, headers, ...options }: HttpRequest,
): Promise<{ status: number; body: unknown }> {
  const { request } = /^https:/i.test(url) ? https : http;
  const sent = request(url, {
    ...options,
    agent: false,
    headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
  });
  const [response] = (await once(sent.end(body && stringifyJson(body)), 'response')) as [http.IncomingMessage];
  // From here on, an error is reported by the response stream.
  sent.on('error', () => {});
  const content = await text(response);
  const isJson = content !== '' && response.headers['content-type']?.includes('json');
  return { status: response.statusCode ?? 0, body: isJson ? parseExactJson(content) : undefined };
}
