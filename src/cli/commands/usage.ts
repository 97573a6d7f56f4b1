import { type Command, Option } from 'commander';
import type { UsageQuery } from '../../schemas/usage.js';
import { type Context, URL_OPTION } from '../command.js';
import { dollars, table } from '../output.js';

interface UsageOptions extends Pick<UsageQuery, 'since' | 'until'> {
  groupBy: NonNullable<UsageQuery['group_by']>;
  url?: string;
}

export function usageCommand(program: Command, context: Context): void {
  const groups = ['agent', 'model', 'caller', 'user', 'day'];
  program
    .command('usage')
    .description('total the tokens and cost of runs')
    .option('--since <time>', 'runs accepted at or after this date or time, such as 2027-01-01')
    .option('--until <time>', 'runs accepted before this date or time')
    .addOption(new Option('--group-by <key>', 'what each row is for').choices(groups).default('agent'))
    .option(...URL_OPTION)
    .action(async ({ url, groupBy, ...period }: UsageOptions) => {
      const { openClient } = await import('../client.js');
      const report = await (await openClient(context, url)).usage({ ...period, group_by: groupBy });
      const rows = report.rows.map(({ key, caller, runs, input_tokens, output_tokens, cost_usd }) => [
        caller === undefined ? (key ?? '-') : `${key} (${caller})`,
        ...[runs, input_tokens, output_tokens].map(String),
        dollars(cost_usd),
      ]);
      context.out.result(report, table([[groupBy.toUpperCase(), 'RUNS', 'INPUT', 'OUTPUT', 'COST'], ...rows]));
    });
}
