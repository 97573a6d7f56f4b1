import { type Command, InvalidArgumentError } from 'commander';
import type { TokenSummary } from '../../schemas/token.js';
import type { Client } from '../client.js';
import { type Context, positiveInteger, URL_OPTION, validate } from '../command.js';
import { table } from '../output.js';

interface CreateOptions {
  agents?: string[];
  tenants?: string[];
  externalAgents?: string[];
  approve?: boolean;
  actForUsers?: boolean;
  user?: string;
  ttl?: number;
  rateLimit?: number;
  maxConcurrentRuns?: number;
  url?: string;
}

const SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

export function tokenCommand(program: Command, context: Context): void {
  const { out } = context;
  const group = program.command('token').description('manage tokens: token create, list, rotate, revoke');
  const open = async (url: string | undefined): Promise<Client> =>
    (await import('../client.js')).openClient(context, url);

  group
    .command('create')
    .description('create a token and print it; it is shown only once')
    .argument('<name>', 'the caller; tokens with the same name share their runs and threads')
    .option('--agents <globs>', "the agents that it may use, such as 'support,sales-*' (default: none)", globs)
    .option('--tenants <globs>', 'the tenants that it may use (default: none)', globs)
    .option('--external-agents <globs>', 'the external agents that it may orchestrate (default: none)', globs)
    .option('--approve', "let it decide any caller's waiting runs on its agents")
    .option('--act-for-users', 'let its requests name an end user in x-agent-user')
    .option('--user <id>', "make it this one end user's, for their browser")
    .option(
      '--ttl <duration>',
      'its lifetime, in seconds or as 15m, 12h or 30d (default: 1h with --user, or no expiry)',
      duration,
    )
    .option('--rate-limit <number>', 'the most requests a minute', positiveInteger)
    .option('--max-concurrent-runs <number>', 'the most runs at once; the others are queued', positiveInteger)
    .option(...URL_OPTION)
    .action(
      async (
        name: string,
        { url, externalAgents, actForUsers, ttl, rateLimit, maxConcurrentRuns, ...grants }: CreateOptions,
      ) => {
        const { TokenRequest } = await import('../../schemas/token.js');
        const request = await validate(TokenRequest, {
          name,
          ...grants,
          external_agents: externalAgents,
          act_for_users: actForUsers,
          ttl_seconds: ttl,
          rate_limit_per_minute: rateLimit,
          max_concurrent_runs: maxConcurrentRuns,
        });
        const issued = await (await open(url)).issueToken(request);
        out.result(issued, [issued.token]);
        out.note(
          `Token ${issued.id} ${issued.expires_at ? `expires at ${issued.expires_at}` : 'never expires'}. It will not be shown again.`,
        );
        if (!grants.agents && !grants.tenants && !externalAgents)
          out.note('warning: The token has no permissions. Add --agents or --tenants.');
      },
    );

  group
    .command('list')
    .description('list the tokens that are not revoked')
    .option(...URL_OPTION)
    .action(async ({ url }: { url?: string }) => {
      const tokens = await (await open(url)).listTokens();
      const head = ['ID', 'NAME', 'AGENTS', 'TENANTS', 'EXTERNAL', 'APPROVE', 'EXPIRES', 'USERS'];
      out.result({ tokens }, table([head, ...tokens.map(rowOf)]));
    });

  group
    .command('rotate')
    .description('give a token a new secret and print it; the old one stops working, and its runs continue')
    .argument('<id>', "the token's id, as shown by token list")
    .option(...URL_OPTION)
    .action(async (id: string, { url }: { url?: string }) => {
      const issued = await (await open(url)).rotateToken(id);
      out.result(issued, [issued.token]);
      out.note(`Token ${id} has a new secret. It will not be shown again.`);
    });

  group
    .command('revoke')
    .description('revoke a token, with immediate effect')
    .argument('<id>', "the token's id, as shown by token list")
    .option(...URL_OPTION)
    .action(async (id: string, { url }: { url?: string }) => {
      await (await open(url)).revokeToken(id);
      out.result({ id, revoked: true }, [`Revoked ${id}.`]);
    });
}

function rowOf(token: TokenSummary): string[] {
  const { id, name, agents, tenants, external_agents, approve, expires_at, act_for_users, user } = token;
  const lists = [agents, tenants, external_agents].map((list) => list.join(',') || '-');
  return [id, name, ...lists, approve ? 'yes' : 'no', expires_at ?? 'never', act_for_users ? '*' : (user ?? '-')];
}

/** Accepts a comma-separated list, a repeated flag, or both. */
function globs(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((glob) => glob.trim())].filter(Boolean);
}

function duration(text: string): number {
  const [, amount, unit = ''] = /^([1-9]\d*)([smhd]?)$/.exec(text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('It must be seconds, or a number with s, m, h or d.');
  return Number(amount) * (SECONDS[unit] ?? 1);
}
