// `rank` and `eval`, which use the tenants' rankers without a database.
import type { Command } from 'commander';
import { ADMIN_CALLER } from '../../auth/caller.js';
import { ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import { type Context, jsonObject, positiveInteger, readText, validate } from '../command.js';
import { count, table } from '../output.js';

export function rankCommand(program: Command, context: Context): void {
  program
    .command('rank')
    .description("rank a tenant's products for a brief")
    .argument('<tenant>')
    .argument('<brief...>', 'what the buyer wants, or - to read it from stdin')
    .option('--limit <number>', 'the most products to list (default: 50)', positiveInteger)
    .option('--filters <json>', "AdCP's product filters", jsonObject)
    .action(async (tenant: string, words: string[], options: { limit?: number; filters?: JsonObject }) => {
      const { RankRequest } = await import('../../schemas/sales.js');
      const request = await validate(RankRequest, { brief: await readText(words), ...options });
      const { sales } = await context.openRuntime('error');
      const { items, ranker, ignoredFilters } = await sales.rank(ADMIN_CALLER, tenant, request, context.watchSignals());
      const rows = items.map(({ product_id, score, reason }) => [score?.toFixed(2) ?? '', product_id, reason]);
      context.out.result({ items, ranker, ignored_filters: ignoredFilters }, table(rows));
      context.out.note(items.length > 0 ? `Ranked by ${ranker}.` : `No product fits. Ranked by ${ranker}.`);
      if (ignoredFilters.length > 0) context.out.note(`Filters not applied: ${ignoredFilters.join(', ')}`);
    });
}

export function evalCommand(program: Command, context: Context): void {
  program
    .command('eval')
    .description("score the tenants' rankers on labelled briefs, by nDCG@10")
    .argument('<file>', 'JSON: [{"tenant": "<slug>", "brief": "<text>", "grades": {"<product_id>": 3}}]')
    .option('--each', 'also print the scores of each brief')
    .action(async (file: string, { each = false }: { each?: boolean }) => {
      const { labelledBriefs } = await import('../../sales/ranking/evaluate.js');
      const labelled = labelledBriefs(await readJson(file));
      const { sales } = await context.openRuntime('error');
      const evaluation = await sales.evaluate(labelled, context.watchSignals());

      const names = evaluation.rankers.map(({ ranker }) => ranker);
      const briefRows = evaluation.briefs.map(({ tenant, brief, ndcg_at_10 }) => [
        ...names.map((name) => ndcg_at_10[name]?.toFixed(3) ?? ''),
        `${tenant}: ${brief.replace(/\s+/g, ' ')}`,
      ]);
      const meanRows = evaluation.rankers.map(({ ranker, briefs, ndcg_at_10 }) => [
        ranker,
        ndcg_at_10.toFixed(3),
        count(briefs, 'brief'),
      ]);
      context.out.result(evaluation, [
        ...(each ? [...table([names, ...briefRows]), ''] : []),
        ...table([['ranker', 'nDCG@10'], ...meanRows]),
      ]);
      context.out.note(...evaluation.warnings.map((warning) => `warning: ${warning}`));
    });
}

async function readJson(file: string): Promise<unknown> {
  const { parseDocument, readTextFile } = await import('../../config/files/document.js');
  const text = readTextFile(file, file);
  const document = text.ok ? parseDocument(file, text.value) : text;
  if (!document.ok) throw new ServiceError('invalid_request', document.problem);
  return document.value.value;
}
