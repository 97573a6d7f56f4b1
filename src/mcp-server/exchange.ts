import type { Logger } from '../telemetry/logger.js';
import type { Offer } from './offer.js';

/** Comment frames keep a quiet stream open behind a proxy. */
export const KEEP_ALIVE_MS = 1000;

/** One HTTP request to an MCP endpoint, with what its own token may use. */
export interface Exchange {
  /** Has no body. Its `Accept` always names both JSON and event streams, since the SDKs refuse any other. */
  request: Request;
  body: unknown;
  /** Whether the answer may be an event stream. */
  streams: boolean;
  /** The caller's name. */
  owner: string;
  offer: Offer;
  /** Aborts when the client disconnects. */
  gone: AbortSignal;
  /** Settles when the response has ended, for whatever reason. */
  ended: Promise<void>;
  log: Logger;
}
