import type { Caller } from '../../auth/caller.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import type { CallContext, Offer } from './offer.js';

/** An HTTP request that has passed the access guard and the body limits. */
export interface McpRequest extends Pick<CallContext, 'traceparent' | 'onRun'> {
  method: string;
  headers: NodeJS.Dict<string | string[]>;
  body: unknown;
  caller: Caller;
  /** Aborts when the client disconnects. */
  gone: AbortSignal;
  /** Settles when the response has ended, for whatever reason. */
  ended: Promise<void>;
}

/** A request on its way to an SDK, with what its own token may use. */
export interface Exchange extends McpRequest {
  /** Has no body. Its `Accept` always names both JSON and event streams, since the SDKs refuse any other. */
  request: Request;
  /** Whether the answer may be an event stream. */
  streams: boolean;
  offer: Offer;
  log: Logger;
  secrets: Secrets;
}

/** Only when it is named: curl's wildcard gets JSON. */
export function acceptsEventStream(accept: string | string[] | undefined): boolean {
  return /text\/event-stream/i.test(String(accept));
}
