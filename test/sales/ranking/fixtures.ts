import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { TenantDefinition } from '../../../src/config/files/tenants.js';
import { ServiceError } from '../../../src/errors.js';
import { createModels } from '../../../src/models/models.js';
import type { Product } from '../../../src/sales/product.js';
import type { RankQuery } from '../../../src/sales/ranking/tenant-ranker.js';
import { createRankers } from '../../../src/sales/ranking/rankers.js';
import { Secrets } from '../../../src/telemetry/secrets.js';
import { workspace } from '../../support/workspace.js';

export function product(id: string, description: string, rest: Partial<Product> & { cpm?: number } = {}): Product {
  const prices = rest.cpm === undefined ? [] : [{ model: 'cpm', currency: 'USD', fixed: true, amount: rest.cpm }];
  return { id, name: 'Package', description, prices, formats: [], channels: [], countries: [], ...rest };
}

export function tenant(settings: Partial<TenantDefinition> = {}): TenantDefinition {
  const defaults = { model: 'builtin', model_options: {}, timeout_ms: 30_000, fallback: false, public: false };
  return { slug: 'shop', name: 'Shop', currency: 'USD', default_formats: [], ...defaults, ...settings };
}

/** Rankers over the real model client. With no `url`, the provider lacks its key. */
export function testRankers({ url, dataDir = workspace() }: { url?: string; dataDir?: string } = {}) {
  const log = pino({ level: 'silent' });
  const models = createModels({ secrets: new Secrets(), log });
  const rankers = createRankers({
    config: {
      resolveModel({ model = '', model_options }) {
        if (!url) throw new ServiceError('ai_config_error', 'Set OPENAI_API_KEY.');
        return { id: model, name: model.slice(7), provider: 'openai', baseUrl: url, options: model_options };
      },
    },
    models,
    dataDir,
    log,
  });
  onTestFinished(async () => {
    await rankers.close();
    await models.close();
  });
  return rankers;
}

export async function testRanker(
  products: Product[],
  settings: Partial<TenantDefinition> = {},
  rankers = testRankers(),
) {
  const ranker = await rankers.build(tenant(settings), products);
  const rank = (brief: string, query: Partial<RankQuery> = {}) =>
    ranker.rank({
      brief,
      limit: 50,
      accept: () => true,
      filterKey: '',
      signal: new AbortController().signal,
      ...query,
    });
  const ids = async (brief: string, query?: Partial<RankQuery>) =>
    (await rank(brief, query)).ranked.map((item) => item.product.id);
  return { rank, ids };
}
