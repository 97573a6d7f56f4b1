import { ADMIN_CALLER } from '../auth/caller.js';
import type { JsonObject } from '../schemas/json.js';
import { type AddCommand, jsonObject, positiveInteger } from './command.js';
import { table } from './output.js';

export const rank: AddCommand = (program, context) => {
  program
    .command('rank')
    .description("rank a tenant's products for a brief")
    .argument('<tenant>')
    .argument('<brief...>', 'what the buyer wants, or - to read it from stdin')
    .option('--limit <number>', 'the most products to list (default: 50)', positiveInteger)
    .option('--filters <json>', "AdCP's product filters", jsonObject)
    .action(async (tenant: string, words: string[], options: { limit?: number; filters?: JsonObject }) => {
      const { checked, textOf } = await import('./input.js');
      const { RankRequest } = await import('../schemas/sales.js');
      const request = checked(RankRequest, { brief: await textOf(words), ...options });
      const { sales } = context.closing(await context.openRuntime('error'));
      const { items, ranker, ignoredFilters } = await sales.rank(ADMIN_CALLER, tenant, request, context.interruption());
      const rows = items.map(({ product_id, score, reason }) => [score?.toFixed(2) ?? '', product_id, reason]);
      context.out.result({ items, ranker, ignored_filters: ignoredFilters }, table(rows));
      context.out.note(items.length > 0 ? `Ranked by ${ranker}.` : `No product fits, says ${ranker}.`);
      if (ignoredFilters.length > 0) context.out.note(`Filters not applied: ${ignoredFilters.join(', ')}`);
    });
};
