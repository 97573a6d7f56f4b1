import { ServiceError } from '../errors.js';
import type { AddCommand } from './command.js';
import { count, table } from './output.js';

export const evaluate: AddCommand = (program, context) => {
  program
    .command('eval')
    .description("score the tenants' rankers on labelled briefs, by nDCG@10")
    .argument('<file>', 'JSON: [{"tenant": "<slug>", "brief": "<text>", "grades": {"<product_id>": 3}}]')
    .option('--each', 'also print the scores of each brief')
    .action(async (file: string, { each = false }: { each?: boolean }) => {
      const { labelledBriefs } = await import('../sales/ranking/evaluate.js');
      const labelled = labelledBriefs(await readJson(file));
      const { sales } = context.closing(await context.openRuntime('error'));
      const evaluation = await sales.evaluate(labelled, context.interruption());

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
};

async function readJson(file: string): Promise<unknown> {
  const { parseDocument } = await import('../config/files/document.js');
  const { readTextFile } = await import('../config/files/document.js');
  const text = readTextFile(file, file);
  const document = text.ok ? parseDocument(file, text.value) : text;
  if (!document.ok) throw new ServiceError('invalid_request', document.problem);
  return document.value.value;
}
