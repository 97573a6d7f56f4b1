import type { JsonObject } from '../schemas/json.js';
import { type AddCommand, jsonObject, URL_OPTION } from './command.js';
import { reportRun } from './run-report.js';

interface Options {
  thread?: string;
  context?: JsonObject;
  skipUnavailable?: boolean;
  idempotencyKey?: string;
  url?: string;
}

export const run: AddCommand = (program, context) => {
  program
    .command('run')
    .description('run an agent and print its answer; exit 3 when it awaits approval')
    .argument('<agent>')
    .argument('<message...>', 'the message, or - to read it from stdin')
    .option('--thread <id>', 'start or continue this conversation')
    .option('--context <json>', 'an object that the model sees as data', jsonObject)
    .option('--skip-unavailable', 'run without the servers that fail')
    .option('--idempotency-key <key>', 'the same key gives the same run, and never a second one')
    .option(...URL_OPTION)
    .action(async (agent: string, words: string[], options: Options) => {
      const { checked, textOf } = await import('./input.js');
      const { CallerChosenId, RunRequest } = await import('../schemas/run.js');
      const { openDesk } = await import('./desk.js');
      const { thread: thread_id, skipUnavailable: skip_unavailable, idempotencyKey: key, url } = options;
      const request = checked(RunRequest, {
        message: await textOf(words),
        context: options.context,
        thread_id,
        skip_unavailable,
      });
      if (key !== undefined) checked(CallerChosenId, key);
      const desk = await openDesk(context, url);
      reportRun(context.out, await desk.run(agent, request, key), url);
    });
};
