import type { AddCommand } from './command.js';
import { table } from './output.js';

export const copyToPostgres: AddCommand = (program, context) => {
  program
    .command('copy-to-postgres')
    .description('copy the database in DATA_DIR, whole, into the empty one at DATABASE_URL; stop the service first')
    .action(async () => {
      const copied = await context.copyToPostgres();
      context.out.result(
        { copied },
        table([['TABLE', 'ROWS'], ...Object.entries(copied).map(([name, rows]) => [name, String(rows)])]),
      );
      context.out.note(
        'Copied. From now on start the service with DATABASE_URL only: two copies would each resume the same runs.',
      );
    });
};
