import type { Caller } from '../../auth/caller.js';
import type { Offer, OfferedTool } from './offer.js';
import type { OfferSources } from './service-offer.js';

/** One tenant's AdCP tasks as tools. */
export function tenantOffer({ sales, settings }: OfferSources, caller: Caller, slug: string, baseUrl: string): Offer {
  const tools = sales.adcpTools(caller, slug, baseUrl).map((task): OfferedTool => ({
    name: task.name,
    description: task.description,
    inputSchema: task.inputSchema,
    annotations: { readOnlyHint: true },
    async call(args, { signal }) {
      const { isError, text, structuredContent } = await task.call(args, signal);
      return { isError, content: [{ type: 'text', text }], structuredContent };
    },
  }));
  return {
    serverInfo: { name: slug, version: settings.version },
    instructions: "A publisher's sales agent, for AdCP product discovery. Call get_products with a campaign brief.",
    tools: () => tools,
  };
}
