import type { Logger } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { Models } from './chat-model.js';
import { cannotEmbed, embed } from './embeddings.js';
import { Guard } from './guard.js';
import { ProviderModel } from './provider-model.js';
import { endpointOf, type ProviderTarget } from './providers.js';
import { scriptModel } from './script-model.js';
import type { Transport } from './transport.js';

/** Each edit of a model's options adds an entry, so the oldest are let go. */
const MAX_KEPT = 2000;

export function createModels({ secrets, log }: { secrets: Secrets; log: Logger }): Models {
  const guards = new Map<string, Guard>();
  const models = new Map<string, ProviderModel>();
  let loading: Promise<Transport> | undefined;
  // undici takes a tenth of a second to load, which a service with only scripted models never needs to spend.
  const transport = (): Promise<Transport> => (loading ??= import('./transport.js').then((it) => new it.Transport()));

  function guardOf({ id, baseUrl, apiKey }: ProviderTarget): Guard {
    return kept(guards, [id, baseUrl, apiKey], () => {
      if (apiKey) secrets.add(apiKey);
      return new Guard(id, secrets, log);
    });
  }

  return {
    chat(target) {
      if (target.provider === 'script') return scriptModel(target);
      const { id, baseUrl, apiKey, options } = target;
      return kept(
        models,
        [id, baseUrl, apiKey, options],
        () => new ProviderModel(endpointOf(target), guardOf(target), transport),
      );
    },
    async embed(target, texts, signal) {
      if (target.provider === 'script') throw cannotEmbed(target.id);
      return embed(
        { endpoint: endpointOf(target), guard: guardOf(target), transport: await transport() },
        texts,
        signal,
      );
    },
    openBreakers: () => [...new Set([...guards.values()].filter((guard) => guard.isOpen).map((guard) => guard.id))],
    async close() {
      await (await loading)?.close();
    },
  };
}

function kept<T>(cache: Map<string, T>, identity: unknown[], make: () => T): T {
  const key = JSON.stringify(identity);
  let value = cache.get(key);
  if (value === undefined) {
    value = make();
    cache.set(key, value);
    const [oldest] = cache.keys();
    if (cache.size > MAX_KEPT && oldest !== undefined) cache.delete(oldest);
  }
  return value;
}
