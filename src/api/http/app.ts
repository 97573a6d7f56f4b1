import { fastify, type FastifyInstance, type FastifyServerOptions } from 'fastify';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type { Settings } from '../../config/env/environment.js';
import { LIMITS } from '../../schemas/limits.js';
import { failureSender, noSuchRoute, sendSocketFailure } from './failures.js';
import { guardRoutes } from './guard.js';
import { acceptOnlyJson } from './json-body.js';
import { mcpRoutes } from '../mcp/routes.js';
import { openAiRoutes } from '../openai/routes.js';
import { documentRoutes } from './openapi/document.js';
import { logOnClose, requestIdOf } from './request-log.js';
import type { App, AppParts } from './route.js';
import { agentRoutes } from './routes/agents.js';
import { consoleRoutes } from './routes/console.js';
import { operationRoutes } from './routes/operations.js';
import { runRoutes } from './routes/runs.js';
import { salesRoutes } from './routes/sales.js';
import { serviceInfoRoutes } from './routes/service-info.js';
import { tokenRoutes } from './routes/tokens.js';
import { COMPILERS } from './validation.js';

/** How long replies in progress get to finish once the app closes. The runs have stopped by then. */
const CLOSE_GRACE_MS = 2000;

/** The HTTP door, not yet listening. */
export async function createApp(parts: AppParts): Promise<FastifyInstance> {
  const app = createServer(parts);
  await guardRoutes(app, parts);
  await documentRoutes(app, parts.settings);

  agentRoutes(app, parts);
  runRoutes(app, parts);
  salesRoutes(app, parts);
  serviceInfoRoutes(app, parts.settings, mcpRoutes(app, parts));
  openAiRoutes(app, parts);
  tokenRoutes(app, parts);
  operationRoutes(app, parts);
  consoleRoutes(app);
  return app;
}

function createServer({ settings, secrets, log }: AppParts): App {
  const sendFailure = failureSender(secrets);
  const app = fastify({
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: 60_000,
    trustProxy: proxyTrust(settings.trustProxy),
    genReqId: requestIdOf,
    // Room for 255 characters that each need escaping.
    routerOptions: { maxParamLength: 2048 },
    // Node and Fastify would answer these two themselves, outside the envelope.
    http: { requireHostHeader: false },
    return503OnClosing: false,
    schemaController: { compilersFactory: COMPILERS },
    clientErrorHandler: sendSocketFailure,
    frameworkErrors(error, request, reply) {
      logOnClose(log, request, reply);
      sendFailure(error, request, reply);
    },
  }).withTypeProvider<TypeBoxTypeProvider>();
  // An unknown `Expect` may be ignored. Node's own answer is a bare 417.
  app.server.on('checkExpectation', (request, response) => app.routing(request, response));

  acceptOnlyJson(app);
  app.setErrorHandler(sendFailure);
  app.setNotFoundHandler((request, reply) => sendFailure(noSuchRoute(request, reply), request, reply));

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

/** Fastify trusts no proxy when it is given a number of hops. */
function proxyTrust(setting: Settings['trustProxy']): FastifyServerOptions['trustProxy'] {
  return typeof setting === 'number' ? (_address, hop) => hop < setting : setting;
}

/** A server closes only after its last connection: end each as it falls idle, and all that outstay the grace. */
function endConnections({ server }: App): void {
  if (!server.listening) return;
  const deadline = performance.now() + CLOSE_GRACE_MS;
  const timer = setInterval(() => {
    if (performance.now() < deadline) server.closeIdleConnections();
    else server.closeAllConnections();
  }, 20).unref();
  server.once('close', () => clearInterval(timer));
}
