// Builds the Fastify app that serves every API: REST, MCP and OpenAI.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import {
  fastify,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  type FastifyServerOptions,
} from 'fastify';
import type { TokenService } from '../../auth/tokens.js';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { Definitions } from '../../agents/builder/definitions.js';
import type { Readiness } from '../../agents/readiness.js';
import type { Runs } from '../../runs/service.js';
import type { ReportUsage } from '../../runs/usage.js';
import type { Sales } from '../../sales/sales.js';
import { LIMITS } from '../../schemas/limits.js';
import type { SignIns } from '../../sign-in/sign-ins.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import type { ToolPool } from '../../tools/pool/pool.js';
import { aiSdkRoutes } from '../ai-sdk/routes.js';
import { a2aRoutes } from '../a2a/routes.js';
import { agUiRoutes } from '../ag-ui/routes.js';
import { mcpRoutes } from '../mcp/routes.js';
import { openAiRoutes } from '../openai/routes.js';
import { addAuthentication } from './auth.js';
import { errorHandler, routeNotFound, sendSocketError } from './errors.js';
import { acceptOnlyJson } from './json-body.js';
import { addOpenApi } from './openapi/document.js';
import { addOriginChecks } from './origins.js';
import { type App, pathOf } from './route.js';
import { agentRoutes } from './routes/agents.js';
import { attachmentRoutes } from './routes/attachments.js';
import { hookRoutes } from './routes/hooks.js';
import { definitionRoutes } from './routes/definitions.js';
import { operationRoutes } from './routes/operations.js';
import { pageRoutes } from './routes/pages.js';
import { runRoutes } from './routes/runs.js';
import { salesRoutes } from './routes/sales.js';
import { signInRoutes } from './routes/sign-in.js';
import { threadRoutes } from './routes/threads.js';
import { tokenRoutes } from './routes/tokens.js';
import { usageRoutes } from './routes/usage.js';
import { COMPILERS } from './validation.js';

/** How long responses in progress get to finish once the app closes. The runs have stopped by then. */
const CLOSE_GRACE_MS = 2000;

/** What the APIs expose. Only `createApp` sees all of it: each group of routes is passed what it uses. */
interface ApiServices {
  settings: Settings;
  config: Config;
  runs: Runs;
  usage: ReportUsage;
  readiness: Readiness;
  definitions: Definitions;
  sales: Sales;
  tokens: TokenService;
  pool: ToolPool;
  signIns: SignIns;
  /** Returns the metrics in Prometheus's text format. */
  metrics: () => Promise<string>;
  secrets: Secrets;
  log: Logger;
}

/** Returns the app, not yet listening. */
export async function createApp(service: ApiServices): Promise<FastifyInstance> {
  const { settings, config, runs, usage, readiness, sales, tokens, pool, metrics, secrets, log } = service;
  const app = createFastify(settings, secrets, log);
  // A browser sends no token with a preflight request, so CORS has to come before authentication.
  await addOriginChecks(app, settings);
  await addAuthentication(app, settings, tokens, sales, log);
  await addOpenApi(app, settings.version);

  agentRoutes(app, readiness, service.definitions, settings);
  definitionRoutes(app, service.definitions, settings);
  runRoutes(app, runs);
  attachmentRoutes(app, runs);
  hookRoutes(app, runs.hooks);
  threadRoutes(app, runs);
  usageRoutes(app, usage);
  salesRoutes(app, sales, tokens, settings);
  mcpRoutes(app, { settings, config, runs, readiness, sales }, secrets, log);
  openAiRoutes(app, runs, readiness, secrets);
  aiSdkRoutes(app, runs, readiness);
  agUiRoutes(app, runs, readiness, secrets);
  a2aRoutes(app, runs, readiness, settings, secrets);
  tokenRoutes(app, tokens);
  operationRoutes(app, runs, pool, metrics);
  signInRoutes(app, service.signIns);
  pageRoutes(app);
  return app;
}

function createFastify(settings: Settings, secrets: Secrets, log: Logger): App {
  const sendError = errorHandler(secrets);
  const app = fastify({
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: 60_000,
    trustProxy: proxyTrust(settings.trustProxy),
    genReqId: requestIdOf,
    // Long enough for 255 characters that are all percent-encoded.
    routerOptions: { maxParamLength: 2048 },
    // By default Node and Fastify answer these two cases themselves, without our error envelope.
    http: { requireHostHeader: false },
    return503OnClosing: false,
    schemaController: { compilersFactory: COMPILERS },
    clientErrorHandler: sendSocketError,
    frameworkErrors(error, request, reply) {
      logOnClose(log, request, reply);
      sendError(error, request, reply);
    },
  }).withTypeProvider<TypeBoxTypeProvider>();
  // HTTP allows a server to ignore an unknown `Expect` header. Node would answer 417 without our error envelope.
  app.server.on('checkExpectation', (request, response) => app.routing(request, response));

  acceptOnlyJson(app);
  app.setErrorHandler(sendError);
  app.setNotFoundHandler((request, reply) => sendError(routeNotFound(request, reply), request, reply));

  app.decorateRequest('caller');
  app.decorateRequest('failure');
  app.addHook('onRequest', (request, reply, next) => {
    reply.header('x-request-id', request.id);
    logOnClose(log, request, reply);
    next();
  });
  app.addHook('preClose', async () => endConnections(app));
  return app;
}

/** Turns a number of hops into a function, because Fastify trusts no proxy when it is passed a number. */
function proxyTrust(setting: Settings['trustProxy']): FastifyServerOptions['trustProxy'] {
  return typeof setting === 'number' ? (_address, hop) => hop < setting : setting;
}

/** A server closes only after its last connection, so close each once it is idle, and all after the grace period. */
function endConnections({ server }: App): void {
  if (!server.listening) return;
  const deadline = performance.now() + CLOSE_GRACE_MS;
  const timer = setInterval(() => {
    if (performance.now() < deadline) server.closeIdleConnections();
    else server.closeAllConnections();
  }, 20).unref();
  server.once('close', () => clearInterval(timer));
}

/** Keeps a well-formed id from a proxy or a client, so that their logs can be matched with ours. */
function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:-]{1,128}$/.test(given) ? given : randomUUID();
}

/** Logs one line for the request when its response closes. Headers, query and body are never logged. */
function logOnClose(log: Logger, request: FastifyRequest, reply: FastifyReply): void {
  const started = performance.now();
  reply.raw.once('close', () => {
    const { failure } = request;
    const level = levelOf(request);
    if (!log.isLevelEnabled(level)) return;
    const line = {
      request_id: request.id,
      method: request.method,
      path: pathOf(request.url),
      status: reply.raw.headersSent ? reply.raw.statusCode : undefined,
      duration_ms: Math.round(performance.now() - started),
      caller: request.caller?.name,
      run_id: reply.getHeader('x-run-id'),
      error: failure && { type: failure.type, message: failure.message, provider: failure.details.providerText },
      err: failure?.type === 'internal' ? failure.cause : undefined,
    };
    log[level](line, reply.raw.writableFinished ? 'Request answered' : 'Request cut off');
  });
}

function levelOf({ failure, routeOptions }: FastifyRequest): 'debug' | 'info' | 'warn' | 'error' {
  if (!failure) return routeOptions.config?.quiet ? 'debug' : 'info';
  if (failure.type === 'internal') return 'error';
  return failure.status >= 500 ? 'warn' : 'info';
}
