// The admin's routes for the service's own sign-ins, and the two pages that a person's browser passes through.
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { errorBody, type ServiceError } from '../../../errors.js';
import type { SignIns } from '../../../sign-in/sign-ins.js';
import { empty, errors, json } from '../openapi/responses.js';
import type { App } from '../route.js';

export function signInRoutes(app: App, signIns: SignIns): void {
  const admin = { access: 'admin' } as const;

  app.post('/mcp/servers/:name/login', { schema: login, config: admin }, ({ params }) => signIns.login(params.name));

  app.delete('/mcp/servers/:name/login', { schema: logout, config: admin }, async ({ params }, reply) => {
    await signIns.logout(params.name);
    return reply.code(204).send(null);
  });

  // Each has its secret in the query. A HEAD request, as from a link checker, must not use that up.
  const forBrowser = { config: { access: 'public', anyHost: true, formatError }, exposeHeadRoute: false } as const;

  app.get('/oauth/start', { ...forBrowser, schema: { querystring: StartQuery } }, async ({ query }, reply) =>
    reply.headers(PAGE_HEADERS).redirect(await signIns.open(query.key ?? '')),
  );

  app.get('/oauth/callback', { ...forBrowser, schema: { querystring: CallbackQuery } }, async ({ query }, reply) =>
    page(reply, 'Signed in', `You are signed in to '${await signIns.finish(query)}'. You can close this page.`),
  );
}

/** A person gets a page, and a program the usual envelope. */
function formatError(error: ServiceError, reply: FastifyReply): unknown {
  const wantsPage = reply.request.headers.accept?.includes('text/html');
  return wantsPage ? page(reply, 'Not signed in', error.message) : { error: errorBody(error) };
}

const Text = Type.Optional(Type.String());
const StartQuery = Type.Object({ key: Text });
const CallbackQuery = Type.Object({ state: Text, code: Text, iss: Text, error: Text });

const PAGE_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; img-src data:; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

function page(reply: FastifyReply, title: string, text: string): string {
  reply.headers(PAGE_HEADERS).type('text/html; charset=utf-8');
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>${title}</title>
<main><h1>${title}</h1><p>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</p></main>
</html>
`;
}

const tags = ['Operations'];
const params = Type.Object({ name: Type.String({ description: "The server's name.", examples: ['crm'] }) });
const causes = {
  400: '`invalid_request`: the server has no sign-in, or the input is invalid.',
  404: '`invalid_request`: there is no such server.',
};

const login = {
  operationId: 'loginToServer',
  tags,
  summary: 'Get a link that signs the service in to a tool server',
  params,
  response: {
    200: json('The link. It works once, for 10 minutes.', Type.Object({ url: Type.String() })),
    ...errors({
      ...causes,
      400: '`invalid_request`: the server has no sign-in with `per: service`, or the input is invalid.',
      503: 'The server is disabled or lacks a variable, its authorization server cannot be used, or `overloaded`.',
    }),
  },
};

const logout = {
  operationId: 'logoutOfServer',
  tags,
  summary: 'Sign out of a tool server',
  description: 'With `per: user`, this signs out every user.',
  params,
  response: { 204: empty('Signed out.'), ...errors(causes) },
};
