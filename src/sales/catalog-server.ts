import { type Static, Type } from '@sinclair/typebox';
import { ServiceError } from '../errors.js';
import { Brief, ProductFilters, RankRequest } from '../schemas/sales.js';
import type { LocalServer } from '../tools/tool.js';
import type { Sales } from './sales.js';

const DEFAULT_LIMIT = 10;
const TENANTS_NAMED = 50;

const Arguments = Type.Object({
  tenant: Type.String({ description: "The publisher's slug. A wrong one is answered with the valid ones." }),
  brief: Brief,
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 50, description: `${DEFAULT_LIMIT} unless given.` })),
  filters: Type.Optional(ProductFilters),
  details: RankRequest.properties.details,
});

/** The built-in `catalog` tool server, which ranks the products of the tenants that a run's caller may use. */
export function catalogServer(sales: Sales): LocalServer {
  return {
    name: 'catalog',
    tools: [
      {
        name: 'rank_products',
        description: "Ranks a publisher's advertising products for a campaign brief, best first, each with a reason.",
        inputSchema: Arguments,
        repeatable: true,
        readOnly: true,
        async run(args, { caller, signal }) {
          const { tenant, limit = DEFAULT_LIMIT, ...request } = args as Static<typeof Arguments>;
          const slugs = sales.slugs(caller);
          if (!slugs.includes(tenant)) {
            const valid = slugs.slice(0, TENANTS_NAMED).join(', ') || 'none';
            throw new ServiceError('invalid_request', `Tenant '${tenant}' not found. Valid tenants: ${valid}.`);
          }
          const { items, interpretation, products, ignoredFilters } = await sales.rank(
            caller,
            tenant,
            { ...request, limit },
            signal,
          );
          return JSON.stringify({
            // The model needs more than a product id to advise a buyer.
            items: items.map((item, index) => {
              const { name, description, deliveryType, prices } = products[index]!;
              return { ...item, name, description, delivery_type: deliveryType, prices };
            }),
            interpretation,
            ignored_filters: ignoredFilters.length > 0 ? ignoredFilters : undefined,
          });
        },
      },
    ],
  };
}
