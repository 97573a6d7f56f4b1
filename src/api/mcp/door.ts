import { isLegacyRequest } from '@modelcontextprotocol/server';
import { isJsonObject } from '../../schemas/json.js';
import { acceptsEventStream, type Exchange, type McpRequest } from './exchange.js';
import { refusal, RPC, RpcError } from './json-rpc.js';
import { LegacyServer } from './legacy.js';
import { ModernServer } from './modern.js';
import type { Offer } from './offer.js';
import { type OfferSources, serviceOffer } from './service-offer.js';
import { tenantOffer } from './tenant-offer.js';

/** The MCP endpoints. Loading this module loads both MCP server packages, so import it on first use. */
export class McpDoor {
  readonly #legacy = new LegacyServer();
  readonly #modern = new ModernServer();

  constructor(private readonly sources: OfferSources & Pick<Exchange, 'log' | 'secrets'>) {}

  /** The service's own endpoint: agents, ranking and runs. */
  serve(incoming: McpRequest): Promise<Response> {
    const streams = acceptsEventStream(incoming.headers.accept);
    const exchange = this.#exchange(incoming, serviceOffer(this.sources, incoming.caller), streams);
    return this.#route(exchange, () => this.#legacy.serve(exchange));
  }

  /** One tenant as an AdCP seller. Anyone may reach a public one, so it keeps nothing between requests. */
  serveTenant(slug: string, baseUrl: string, incoming: McpRequest): Promise<Response> {
    const exchange = this.#exchange(incoming, tenantOffer(this.sources, incoming.caller, slug, baseUrl), false);
    return this.#route(exchange, () => this.#legacy.serveAlone(exchange));
  }

  /** Ends the streams that would otherwise stay open. Calls in progress still get their answers. */
  async close(): Promise<void> {
    this.#legacy.close();
    await this.#modern.close();
  }

  async #route(exchange: Exchange, serveLegacy: () => Promise<Response> | Response): Promise<Response> {
    const { request, method, body } = exchange;
    if (method !== 'POST') return serveLegacy();
    // MCP dropped batches in June 2025, and one would pass many calls through a rate limit as a single request.
    if (!isJsonObject(body)) {
      const message = 'The body must be one JSON-RPC message. Send a batch as separate requests.';
      return refusal(400, new RpcError(RPC.invalidRequest, message), body);
    }
    return (await isLegacyRequest(request, body)) ? serveLegacy() : this.#modern.serve(exchange);
  }

  #exchange(incoming: McpRequest, offer: Offer, streams: boolean): Exchange {
    const { method, headers, gone } = incoming;
    const { log, secrets } = this.sources;
    const passed = new Headers({ accept: 'application/json, text/event-stream', 'content-type': 'application/json' });
    for (const [name, value] of Object.entries(headers)) {
      if (name.startsWith('mcp-')) passed.set(name, String(value));
    }
    const request = new Request('http://localhost/', { method, headers: passed, signal: gone });
    return { ...incoming, request, streams, offer, log, secrets };
  }
}
