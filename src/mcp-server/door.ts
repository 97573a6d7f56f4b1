import { isLegacyRequest } from '@modelcontextprotocol/server';
import type { Caller } from '../schemas/caller.js';
import { isJsonObject } from '../schemas/json.js';
import type { Logger } from '../telemetry/logger.js';
import type { Exchange } from './exchange.js';
import { refusal, RPC, RpcError } from './json-rpc.js';
import { LegacyServer } from './legacy.js';
import { ModernServer } from './modern.js';
import type { Offer } from './offer.js';
import { type OfferSources, serviceOffer } from './service-offer.js';
import { tenantOffer } from './tenant-offer.js';

/** An HTTP request that has passed the access guard and the body limits. */
export interface McpRequest extends Pick<Exchange, 'body' | 'gone' | 'ended'> {
  method: string;
  headers: NodeJS.Dict<string | string[]>;
  caller: Caller;
}

/** The MCP endpoints. Loading this module loads both MCP server packages, so import it on first use. */
export class McpDoor {
  readonly #legacy = new LegacyServer();
  readonly #modern = new ModernServer();

  constructor(private readonly sources: OfferSources & { log: Logger }) {}

  /** The service's own endpoint: agents, ranking and runs. */
  serve(incoming: McpRequest): Promise<Response> {
    const streams = String(incoming.headers.accept).includes('text/event-stream');
    const exchange = this.#exchange(incoming, serviceOffer(this.sources, incoming.caller), streams);
    return this.#route(exchange, () => this.#legacy.serve(exchange));
  }

  /** One tenant as an AdCP seller. Anyone may reach a public one, so it keeps nothing between requests. */
  serveTenant(slug: string, incoming: McpRequest): Promise<Response> {
    const exchange = this.#exchange(incoming, tenantOffer(this.sources, incoming.caller, slug), false);
    return this.#route(exchange, () => this.#legacy.serveAlone(exchange));
  }

  /** Ends the streams that would otherwise stay open. Calls in progress still get their answers. */
  async close(): Promise<void> {
    this.#legacy.close();
    await this.#modern.close();
  }

  async #route(exchange: Exchange, serveLegacy: () => Promise<Response> | Response): Promise<Response> {
    const { request, body } = exchange;
    if (request.method !== 'POST') return serveLegacy();
    // MCP dropped batches in June 2025, and one would pass many calls through a rate limit as a single request.
    if (!isJsonObject(body)) {
      const message = 'The body must be one JSON-RPC message. Send a batch as separate requests.';
      return refusal(400, new RpcError(RPC.invalidRequest, message), body);
    }
    return (await isLegacyRequest(request, body)) ? serveLegacy() : this.#modern.serve(exchange);
  }

  #exchange({ method, headers, caller, body, gone, ended }: McpRequest, offer: Offer, streams: boolean): Exchange {
    const passed = new Headers({ accept: 'application/json, text/event-stream', 'content-type': 'application/json' });
    for (const [name, value] of Object.entries(headers)) {
      if (name.startsWith('mcp-') || name === 'traceparent') passed.set(name, String(value));
    }
    const request = new Request('http://localhost/', { method, headers: passed, signal: gone });
    return { request, body, streams, owner: caller.name, offer, gone, ended, log: this.sources.log };
  }
}
