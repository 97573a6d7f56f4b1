// `rank` and `eval`, which use the tenants' rankers without a database.
import type { Command } from 'commander';
import { ADMIN_CALLER } from '../../auth/caller.js';
import { ServiceError } from '../../errors.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ProductDetails, Ranking } from '../../schemas/sales.js';
import { type Context, jsonObject, positiveInteger, readText, validate } from '../command.js';
import { count, table } from '../output.js';

interface RankOptions {
  limit?: number;
  filters?: JsonObject;
  exclude?: string[];
  details?: boolean;
}

export function rankCommand(program: Command, context: Context): void {
  program
    .command('rank')
    .description("rank a tenant's products for a brief")
    .argument('<tenant>')
    .argument('<brief...>', 'what the buyer wants, or - to read it from stdin')
    .option('--limit <number>', 'the most products to list (default: 50)', positiveInteger)
    .option('--filters <json>', "AdCP's product filters", jsonObject)
    .option('--exclude <subject>', 'leave out products about a subject (repeatable)', append)
    .option('--details', 'also show each product, and how the brief was read')
    .action(async (tenant: string, words: string[], { exclude, ...options }: RankOptions) => {
      const { RankRequest } = await import('../../schemas/sales.js');
      if (exclude) options.filters = { ...options.filters, exclude: [options.filters?.exclude ?? [], exclude].flat() };
      const request = await validate(RankRequest, { brief: await readText(words), ...options });
      const { sales } = await context.openRuntime('error');
      const { items, interpretation, ranker, ignoredFilters } = await sales.rank(
        ADMIN_CALLER,
        tenant,
        request,
        context.watchSignals(),
      );
      const rows = items.flatMap(({ product_id, score, reason, product }) => [
        [score?.toFixed(2) ?? '', product_id, reason],
        ...(product ? [['', '', describeProduct(product)]] : []),
      ]);
      context.out.result({ items, interpretation, ranker, ignored_filters: ignoredFilters }, [
        ...(interpretation ? [...describeInterpretation(interpretation), ''] : []),
        ...table(rows),
      ]);
      context.out.note(items.length > 0 ? `Ranked by ${ranker}.` : `No product fits. Ranked by ${ranker}.`);
      if (ignoredFilters.length > 0) context.out.note(`Filters not applied: ${ignoredFilters.join(', ')}`);
    });
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function describeProduct({ name, prices, formats, channels, countries }: ProductDetails): string {
  const costs = prices.flatMap(({ amount, currency, model, fixed }) =>
    amount === undefined ? [] : `${fixed ? '' : 'from '}${amount} ${currency} ${model}`,
  );
  return [[name], costs, formats, channels, countries].flatMap((list) => list.join(', ') || []).join(' | ');
}

function describeInterpretation({ empty_reason, ...lists }: NonNullable<Ranking['interpretation']>): string[] {
  const rows = Object.entries(lists).map(([name, phrases]) => [`${name}:`, phrases.join('; ') || 'none']);
  return [...table(rows), ...(empty_reason ? [empty_reason] : [])];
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
