import type { FastifyRequest } from 'fastify';
import { ServiceError } from '../../errors.js';
import type { App } from './route.js';

interface RateLimits {
  /** Both throw `rate_limited`. */
  countAddress(request: FastifyRequest): Promise<void>;
  countToken(request: FastifyRequest, perMinute: number): Promise<void>;
}

type Count = Awaited<ReturnType<ReturnType<App['createRateLimit']>>>;

/** Counts in this replica's memory, in windows of a minute. The plugin takes an IPv6 /64 for one address. */
export async function createRateLimits(app: App, perAddress: number): Promise<RateLimits> {
  await app.register(import('@fastify/rate-limit'), { global: false, timeWindow: 60_000 });
  const byAddress = app.createRateLimit({ max: perAddress });
  // One counter serves all tokens, and each is held to its own limit below.
  const ceiling = Number.MAX_SAFE_INTEGER;
  const byToken = app.createRateLimit({ max: ceiling, keyGenerator: ({ caller }) => caller.token_id ?? '' });

  function enforce(count: Count, whose: string, limit: number): void {
    if (count.isAllowed || !(count.isExceeded || count.max - count.remaining > limit)) return;
    const message = `This ${whose} may make ${limit} requests a minute. Try again in ${count.ttlInSeconds} s.`;
    throw new ServiceError('rate_limited', message, { retryAfterSeconds: count.ttlInSeconds });
  }

  return {
    countAddress: async (request) => enforce(await byAddress(request), 'address', perAddress),
    countToken: async (request, perMinute) => enforce(await byToken(request), 'token', perMinute),
  };
}
