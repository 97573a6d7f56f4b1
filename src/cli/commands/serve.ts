import { once } from 'node:events';
import type { Command } from 'commander';
import type { Context } from '../command.js';
import { table } from '../output.js';
import type { TerminalLog } from '../terminal-log.js';

export function serveCommand(program: Command, context: Context): void {
  program
    .command('serve', { isDefault: true })
    .description('start the service (the default)')
    .option('--host <address>', 'override HOST')
    .option('--port <number>', 'override PORT')
    .allowExcessArguments()
    .action(async ({ host, port }: { host?: string; port?: string }, { args: [stray] }: Command) => {
      // This is the default command, so a misspelt command name arrives here as an argument.
      if (stray !== undefined) {
        const { suggestion } = await import('../../lib/text.js');
        const names = program.commands.map((command) => command.name());
        program.error(`error: unknown command '${stray}'.${suggestion(stray, names)}`);
      }
      await serve(context, { HOST: host, PORT: port });
    });
}

async function serve(context: Context, overrides: Record<string, string | undefined>): Promise<void> {
  const { createServer } = await import('../../app/server.js');
  let terminal: TerminalLog | undefined;
  if (process.stdout.isTTY) terminal = new (await import('../terminal-log.js')).TerminalLog(process.stdout);
  let stop: AbortSignal;
  try {
    const server = context.closeOnExit(await createServer({ overrides, logTo: terminal, logSummary: !!terminal }));
    stop = context.watchSignals();
    await server.listen();
  } finally {
    terminal?.endStartup();
  }
  if (!stop.aborted) await once(stop, 'abort');
}

export function copyToPostgresCommand(program: Command, context: Context): void {
  program
    .command('copy-to-postgres')
    .description('copy the whole database in DATA_DIR into the empty one at DATABASE_URL; stop the service first')
    .action(async () => {
      const { copyDatabase } = await import('../../app/service.js');
      const copied = await copyDatabase();
      context.out.result(
        { copied },
        table([['TABLE', 'ROWS'], ...Object.entries(copied).map(([name, rows]) => [name, String(rows)])]),
      );
      context.out.note(
        'Copied. From now on start the service only with DATABASE_URL, or both copies would resume the same runs.',
      );
    });
}
