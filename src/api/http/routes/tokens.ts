import { Type } from '@sinclair/typebox';
import { mayActForUsers } from '../../../auth/caller.js';
import type { TokenService } from '../../../auth/tokens.js';
import { CallerChosenId } from '../../../schemas/run.js';
import { Identity, IssuedToken, TokenRequest, TokenSummary } from '../../../schemas/token.js';
import { AGENT, empty, errors, json, RUN, TENANT } from '../openapi/responses.js';
import type { App } from '../route.js';

export function tokenRoutes(app: App, tokens: TokenService): void {
  const config = { access: 'admin' } as const;

  app.get('/me', { schema: getIdentity, config: { quiet: true } }, ({ caller }) => {
    const { name, user = null, admin, agents, tenants, external_agents, approve } = caller;
    const scope = { agents: [...agents], tenants: [...tenants], external_agents: [...external_agents] };
    return { caller: name, user, admin, ...scope, approve, act_for_users: user === null && mayActForUsers(caller) };
  });

  app.post('/tokens', { schema: createToken, config }, async ({ body }, reply) => {
    const issued = await tokens.issue(body);
    reply.code(201).header('cache-control', 'no-store');
    return issued;
  });

  app.get('/tokens', { schema: listTokens, config }, async ({ query }) => ({ tokens: await tokens.list(query.user) }));

  app.post('/tokens/:id/rotate', { schema: rotateToken, config }, async (request, reply) => {
    const issued = await tokens.rotate(request.params.id);
    reply.code(201).header('cache-control', 'no-store');
    return issued;
  });

  app.delete('/tokens/:id', { schema: revokeToken, config }, async (request, reply) => {
    await tokens.revoke(request.params.id);
    await reply.code(204).send(null);
  });
}

const tags = ['Tokens'];
const id = '3f9a1c0b7d2e4856';
const example = { name: 'web-shop', agents: [AGENT.name], tenants: [TENANT.slug] };
const params = Type.Object({ id: { ...CallerChosenId, description: "The token's `id`.", examples: [id] } });
const issuing = {
  201: json('The token.', IssuedToken, { id, token: `ar_${id}_<secret>`, expires_at: null }),
  ...errors({ 403: '`forbidden`: the caller is not the admin, or `ADMIN_TOKEN` is not set.' }),
};

const getIdentity = {
  operationId: 'getIdentity',
  tags,
  summary: 'Say who the request is from, and what it may use',
  description: 'Any token may ask. A front end can use it to offer only what would be allowed.',
  response: {
    200: json('The caller and its rights.', Identity, {
      caller: RUN.caller,
      user: null,
      admin: true,
      agents: ['*'],
      tenants: ['*'],
      external_agents: ['*'],
      approve: true,
      act_for_users: true,
    }),
  },
};

const createToken = {
  operationId: 'createToken',
  tags,
  summary: 'Issue a token',
  description: 'The token may use only the agents, tenants and external agents that it lists.',
  body: { ...TokenRequest, examples: [example] },
  response: issuing,
};

const rotateToken = {
  operationId: 'rotateToken',
  tags,
  summary: 'Give a token a new secret',
  description: 'The old secret stops working at once. The token keeps its grants and expiry, and its runs continue.',
  params,
  response: {
    ...issuing,
    ...errors({
      404: '`invalid_request`: the token does not exist, or is revoked.',
      409: '`invalid_request`: the token has expired.',
    }),
  },
};

const listTokens = {
  operationId: 'listTokens',
  tags,
  summary: 'List the tokens that are not revoked',
  description: "Of users' tokens, it lists the 1,000 that expire last.",
  querystring: Type.Object({ user: Type.Optional({ ...CallerChosenId, description: "Only this user's." }) }),
  response: {
    200: json('Oldest first, without their secrets.', Type.Object({ tokens: Type.Array(TokenSummary) }), {
      tokens: [
        {
          id,
          ...example,
          external_agents: [],
          approve: false,
          act_for_users: false,
          user: null,
          rate_limit_per_minute: null,
          max_concurrent_runs: null,
          created_at: RUN.created_at,
          expires_at: null,
        },
      ],
    }),
  },
};

const revokeToken = {
  operationId: 'revokeToken',
  tags,
  summary: 'Revoke a token',
  params,
  response: {
    204: empty('The token was revoked.'),
    ...errors({ 404: '`invalid_request`: the token does not exist, or is already revoked.' }),
  },
};
