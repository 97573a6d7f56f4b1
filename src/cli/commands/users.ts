// `threads` and `erase-user`.
import type { Command } from 'commander';
import type { ThreadsQuery } from '../../schemas/thread.js';
import { USER_ID, USER_ID_RULE } from '../../schemas/user.js';
import { ServiceError } from '../../errors.js';
import { type Context, positiveInteger, URL_OPTION, validate } from '../command.js';
import { table } from '../output.js';

export function threadsCommand(program: Command, context: Context): void {
  const { out } = context;
  program
    .command('threads')
    .description('list conversations, the most recently updated first')
    .option('--caller <name>', "this caller's (default: the command's own)")
    .option('--user <id>', "only this end user's")
    .option('--agent <name>', "only this agent's")
    .option('--limit <number>', 'how many to list, up to 100 (default: 50)', positiveInteger)
    .option('--cursor <cursor>', 'continue an earlier list')
    .option(...URL_OPTION)
    .action(async ({ url, ...given }: ThreadsQuery & { url?: string }) => {
      const query = await validate((await import('../../schemas/thread.js')).ThreadsQuery, given);
      const page = await (await (await import('../client.js')).openClient(context, url)).listThreads(query);
      const rows = page.threads.map(({ thread_id, updated_at, agent, user, status, title }) => [
        thread_id,
        `${updated_at.slice(0, 19)}Z`,
        agent,
        user ?? '-',
        status,
        title,
      ]);
      const head = ['THREAD', 'UPDATED', 'AGENT', 'USER', 'STATUS', 'TITLE'];
      out.result(page, rows.length > 0 ? table([head, ...rows]) : []);
      if (rows.length === 0) out.note('No thread matches.');
      if (page.next_cursor) out.note(`For more, add --cursor ${page.next_cursor}`);
    });
}

export function eraseUserCommand(program: Command, context: Context): void {
  program
    .command('erase-user')
    .description("erase an end user's threads, files, memories, sign-ins and tokens")
    .argument('<id>', "the user's id")
    .option('--caller <name>', "whose user it is (default: the command's own)")
    .option(...URL_OPTION)
    .action(async (user: string, { caller, url }: { caller?: string; url?: string }) => {
      if (!USER_ID.test(user)) throw new ServiceError('invalid_request', USER_ID_RULE);
      await (await (await import('../client.js')).openClient(context, url)).eraseUser(user, caller);
      const whose = caller === undefined ? ". For an application's user, add --caller" : ` of caller '${caller}'`;
      context.out.result({ user, erased: true }, [`Erased user '${user}'${whose}.`]);
    });
}
