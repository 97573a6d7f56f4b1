import { once } from 'node:events';
import type { Command } from 'commander';
import type { AddCommand } from './command.js';

export const serve: AddCommand = (program, context) => {
  program
    .command('serve', { isDefault: true })
    .description('start the service (the default)')
    .option('--host <address>', 'in place of HOST')
    .option('--port <number>', 'in place of PORT')
    .allowExcessArguments()
    .action(async ({ host, port }: { host?: string; port?: string }, { args: [stray] }: Command) => {
      // As the default command, this one is handed every misspelt name.
      if (stray !== undefined) {
        const { suggestion } = await import('../lib/text.js');
        const names = program.commands.map((command) => command.name());
        program.error(`error: unknown command '${stray}'.${suggestion(stray, names)}`);
      }
      const server = context.closing(await context.createServer({ overrides: { HOST: host, PORT: port } }));
      const stop = context.interruption();
      await server.listen();
      if (!stop.aborted) await once(stop, 'abort');
    });
};
