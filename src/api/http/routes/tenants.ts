// Tenants and their catalogues.
import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import type { Settings } from '../../../config/env/environment.js';
import { ServiceError } from '../../../errors.js';
import type { Sales } from '../../../sales/sales.js';
import { AnyObject } from '../../../schemas/json.js';
import { ProductPage, ProductQuery, TenantSummary } from '../../../schemas/sales.js';
import { errors, json, TENANT } from '../openapi/responses.js';
import { type App, disconnectSignal } from '../route.js';

export function tenantRoutes(app: App, sales: Sales, settings: Settings): void {
  app.get('/tenants', { schema: listTenants, config: { quiet: true } }, async ({ caller }) => {
    const warnings = sales.skippedFolders(caller);
    return { tenants: await sales.tenants(caller), ...(warnings.length > 0 && { warnings }) };
  });

  app.get('/tenants/:slug', { schema: getTenant }, ({ caller, params }) => sales.tenant(caller, params.slug));

  app.get('/tenants/:slug/products', { schema: listProducts }, ({ caller, params, query }, reply) =>
    sales.products(caller, params.slug, query, disconnectSignal(reply)),
  );

  app.get(
    '/tenants/:slug/adagents.json',
    { schema: getAdagents, config: { access: 'tenant' } },
    ({ caller, params, socket }) =>
      sales.adagents(caller, params.slug, settings.serviceBaseUrl ?? `http://localhost:${socket.localPort}`),
  );

  // In this scope no parser reads the body, so that the handler can stream it to a file.
  void app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null, null));
    scope.put(
      '/tenants/:slug/products',
      { schema: replaceProducts, config: { access: 'admin' } },
      async (request, reply) => {
        const { caller, params, query, headers, mediaType = '', raw } = request;
        checkIsPlainFile(request);
        const upload = {
          body: raw.iterator({ destroyOnReturn: false }),
          size: Number(headers['content-length'] ?? 0),
          isJson: mediaType.endsWith('json'),
          dryRun: query.dry_run === true,
        };
        try {
          return await sales.replaceProducts(caller, params.slug, upload, disconnectSignal(reply));
        } finally {
          // The rest of a refused body is discarded, so that a client that is still sending sees the reply.
          raw.resume();
        }
      },
    );
  });
}

function checkIsPlainFile({ mediaType, headers }: FastifyRequest): void {
  if (!mediaType?.startsWith('multipart/') && (headers['content-encoding'] ?? 'identity') === 'identity') return;
  const message = 'Send the file itself as the body, with no form and no compression: curl -T products.csv <URL>.';
  throw new ServiceError('invalid_request', message, { status: 415 });
}

export const tags = ['Sales'];
export const Slug = Type.String({ description: "The name of the tenant's folder.", examples: [TENANT.slug] });
export const unknownTenant = errors({
  404: '`invalid_request`: the tenant does not exist, or the caller may not use it.',
});

const listTenants = {
  operationId: 'listTenants',
  tags,
  summary: 'List the tenants, and whether each is ready',
  response: {
    200: json(
      'The tenants.',
      Type.Object({
        tenants: Type.Array(TenantSummary),
        warnings: Type.Optional(
          Type.Array(Type.String(), { description: 'For the admin: what in `tenants/` is not a tenant, and why.' }),
        ),
      }),
      { tenants: [TENANT] },
    ),
  },
};

const getTenant = {
  operationId: 'getTenant',
  tags,
  summary: 'Get one tenant',
  params: Type.Object({ slug: Slug }),
  response: { 200: json('The tenant.', TenantSummary, TENANT), ...unknownTenant },
};

const listProducts = {
  operationId: 'listProducts',
  tags,
  summary: "List a tenant's products, as they were read",
  params: Type.Object({ slug: Slug }),
  querystring: ProductQuery,
  response: { 200: json('One page of products.', ProductPage), ...unknownTenant },
};

const getAdagents = {
  operationId: 'getAdagents',
  tags,
  summary: 'Get the adagents.json that authorises this agent',
  description: 'The publisher hosts it at `/.well-known/adagents.json`. A `public` tenant needs no token.',
  params: Type.Object({ slug: Slug }),
  response: { 200: json("AdCP's adagents.json.", AnyObject()), ...unknownTenant },
};

const file = { schema: Type.Unknown({ description: 'A catalogue.' }) };

const replaceProducts = {
  operationId: 'replaceProducts',
  tags,
  summary: "Replace a tenant's catalogue",
  description: 'The body is a CSV, JSON or xlsx file, which is recognised by its content. An error changes nothing.',
  params: Type.Object({ slug: Slug }),
  querystring: Type.Object({
    dry_run: Type.Optional(
      Type.Boolean({ description: 'Answers as an upload would, and changes nothing.', examples: [true] }),
    ),
  }),
  body: {
    content: {
      'application/json': { schema: { ...file.schema, examples: [[{ name: 'Homepage banner', cpm: 4.5 }]] } },
      'text/csv': file,
      'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet': file,
    },
  },
  response: {
    200: json('The tenant, with the new catalogue.', TenantSummary, { ...TENANT, product_count: 1 }),
    ...unknownTenant,
    ...errors({
      400: '`invalid_request`: the file cannot be read, or gives no product.',
      409: "`read_only`: the service may not write to the tenant's folder.",
      413: '`invalid_request`: the file has over 200 MB, packed or unpacked, or over 200,000 products.',
      415: '`invalid_request`: the body is a form, or is compressed.',
    }),
  },
};
