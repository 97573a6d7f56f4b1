// What a model call costs, from `model_options.price` or from the price list that @pydantic/genai-prices packages.
import { createRequire } from 'node:module';
import type * as PriceList from '@pydantic/genai-prices';
import type { ModelTarget } from './chat-model.js';
import type { Usage } from './messages.js';
import type { ProviderTarget } from './providers/endpoint.js';

/** USD for a million tokens, which may depend on the length of the prompt. */
type Rate = number | PriceList.TieredPrices;

interface Rates {
  input: Rate;
  output: Rate;
  cached_input?: Rate;
  cache_write?: Rate;
  reasoning?: Rate;
  /** USD for a thousand requests. */
  requests?: Rate;
}

/** Some prices depend on the date or the time of day. A look-up costs far more CPU than the sum, so it is reused. */
const LOOK_UP_EVERY_MS = 60_000;

/** Anyone can host these, so their name does not say who bills for them. */
const OPEN_WEIGHTS = /gpt-oss|gemma/;
/** These cost their maker's price through nearly every gateway, whatever it puts before the name. */
const PROPRIETARY = /(?:^|[/.])((?:claude|gpt|gemini|grok)-[^/]*|o\d[^/]*)$/;
const BEDROCK_ID = /^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|deepseek|qwen|openai|cohere)\.[^/]+$/;

export function hasPrice(target: ModelTarget): boolean {
  return target.provider === 'script' || ratesOf(target) !== undefined;
}

/** Returns a function that gives the cost of a call in USD, or null if the model's price is unknown. */
export function pricing(target: ProviderTarget): (usage: Usage) => number | null {
  let rates: Rates | undefined;
  let expiresAt = 0;
  return (usage) => {
    if (Date.now() >= expiresAt) {
      rates = ratesOf(target);
      expiresAt = Date.now() + LOOK_UP_EVERY_MS;
    }
    return rates ? costOf(usage, rates) : null;
  };
}

function costOf(usage: Usage, rates: Rates): number {
  const { input_tokens, output_tokens, cached_input_tokens = 0, cache_write_tokens = 0, reasoning_tokens = 0 } = usage;
  // A prompt that reaches a tier puts the whole call in that tier.
  const at = (rate: Rate): number =>
    typeof rate === 'number' ? rate : (rate.tiers.findLast(({ start }) => input_tokens > start)?.price ?? rate.base);
  const millionths =
    Math.max(0, input_tokens - cached_input_tokens - cache_write_tokens) * at(rates.input) +
    cached_input_tokens * at(rates.cached_input ?? rates.input) +
    cache_write_tokens * at(rates.cache_write ?? rates.input) +
    Math.max(0, output_tokens - reasoning_tokens) * at(rates.output) +
    reasoning_tokens * at(rates.reasoning ?? rates.output) +
    1000 * at(rates.requests ?? 0);
  return millionths / 1e6;
}

function ratesOf(target: ProviderTarget): Rates | undefined {
  if (target.options.price) return target.options.price;
  if (target.provider === 'ollama') return undefined;
  // `require`, because agents are resolved synchronously.
  const list = createRequire(import.meta.url)('@pydantic/genai-prices') as typeof PriceList;
  const tier = target.options.extra_body?.service_tier;
  const priceContext = typeof tier === 'string' ? { service_tier: tier } : undefined;
  for (const [providerId, name] of listings(target, list)) {
    const price = list.calcPrice({}, name, { providerId, priceContext })?.model_price;
    if (price && providerId === 'openrouter' && name.endsWith(':free')) return { input: 0, output: 0 };
    // The list also has entries with no price for tokens, such as models that come with a subscription.
    if (price?.input_mtok === undefined || price.output_mtok === undefined) continue;
    return {
      input: price.input_mtok,
      output: price.output_mtok,
      cached_input: price.cache_read_mtok,
      cache_write: price.cache_write_mtok,
      reasoning: price.output_reasoning_mtok,
      requests: price.requests_kcount,
    };
  }
  return undefined;
}

type Listing = [providerId: string | undefined, name: string];

/** Returns where the list may have the model, best first. With no provider, the list infers the maker from the name. */
function listings({ provider, name: written, baseUrl }: ProviderTarget, list: typeof PriceList): Listing[] {
  // Gemini's API puts `models/` before a name, and these suffixes only tell OpenRouter which host to prefer.
  const name = written.toLowerCase().replace(/^models\/|:(?:nitro|floor|exacto)$/g, '');
  const proprietary = OPEN_WEIGHTS.test(name) ? undefined : PROPRIETARY.exec(name)?.[1];
  const maker: Listing[] = proprietary ? [[undefined, proprietary]] : [];

  const host = baseUrl === undefined ? provider : list.findProvider({ providerApiUrl: baseUrl })?.id;
  if (host === 'openrouter') return [[host, name], ...maker];
  if (host !== undefined) return [[host, name]];

  // Any other address is a gateway or the user's own server. LiteLLM and others write `<host>/<name>`.
  const [, prefix, rest = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (BEDROCK_ID.test(name)) return [['aws', name], ...maker];
  if (OPEN_WEIGHTS.test(name) && [undefined, 'openai', 'google'].includes(prefix)) return [];
  return prefix === undefined ? [[undefined, name], [provider, name], ...maker] : [[prefix, rest], ...maker];
}
