// `check` and `mcp`: the commands that find problems in the configuration, and sign in to its servers.
import type { Command } from 'commander';
import { ADMIN_CALLER } from '../../auth/caller.js';
import { actFor } from '../../auth/users.js';
import type { Config } from '../../config/config.js';
import { errorBody, messageOf, toServiceError } from '../../errors.js';
import type { AgentSummary } from '../../schemas/agent.js';
import type { ErrorBody } from '../../schemas/error.js';
import type { JsonObject } from '../../schemas/json.js';
import type { TenantSummary } from '../../schemas/sales.js';
import { type Context, EXIT, URL_OPTION } from '../command.js';
import { count, table } from '../output.js';

const USER_HELP = 'connect as this user, for a server that acts for one';

type CheckOptions = { connect?: boolean; strict?: boolean; user?: string };
type AgentReport = Pick<AgentSummary, 'name' | 'ready' | 'messages'>;

export function checkCommand(program: Command, context: Context): void {
  program
    .command('check')
    .description('check the environment and every file; exit 1 on an error')
    .option(
      '--connect',
      'also connect to each server that has its credentials, and check the agents against the live tools',
    )
    .option('--user <id>', USER_HELP)
    .option('--strict', 'also fail on a warning, or if anything is not ready')
    .action(async ({ connect = false, strict = false, user }: CheckOptions) => {
      const caller = actFor(ADMIN_CALLER, user);
      const { environment, config, readiness, sales } = await context.openRuntime('silent');
      const { problems, warnings, tenants: tenantFiles } = config.current();
      const variables = await checkVariables();
      const { loadTests } = await import('../../testing/files.js');
      const tests = loadTests(config);
      const errors = [...variables.errors, ...problems, ...(await priceErrors(config))];
      errors.push(...tests.broken.map(({ problem }) => problem));
      const notes = [...variables.warnings, ...warnings, ...tests.warnings];
      if (environment.settings.servingSamples) notes.push('There is no ./agents, so these are the packaged samples.');

      const { NOT_CHECKED, WARNING } = await import('../../agents/readiness.js');
      const agents: AgentReport[] = [];
      const signal = context.watchSignals();
      for (const { name, ready, messages } of readiness.list(ADMIN_CALLER)) {
        const live = await readiness.validate(caller, name, { connect, signal });
        const isWarning = (message: string): boolean => message.startsWith(WARNING);
        const added = live.messages.filter((message) => !messages.includes(message) && !message.includes(NOT_CHECKED));
        const found = added.filter((message) => !isWarning(message));
        notes.push(...added.filter(isWarning).map((message) => `${name}.json: ${message.slice(WARNING.length)}`));
        errors.push(...found.map((message) => `${name}.json: ${message}`));
        agents.push({
          name,
          ready: ready && found.length === 0,
          messages: live.messages.filter((it) => !isWarning(it)),
        });
      }

      const tenants = await sales.tenants(ADMIN_CALLER);
      for (const tenant of tenants) {
        const file = tenantFiles.get(tenant.slug);
        if (file?.ok) errors.push(...catalogueErrors(tenant, file.value.catalogue?.label));
      }

      const allReady =
        notes.length === 0 && [...agents, ...tenants].every(({ ready, messages }) => ready && messages.length === 0);
      const ok = errors.length === 0 && (allReady || !strict);
      const state = (ready: boolean): string => (ready ? 'ready' : 'not ready');
      const rows = (head: string[], messages: readonly string[]): string[][] => {
        // Errors are left out here, because they are listed at the end.
        const [first = '', ...rest] = messages.filter((message) => !errors.some((error) => error.endsWith(message)));
        return [[...head, first], ...rest.map((message) => [...head.map(() => ''), message])];
      };
      context.out.result({ ok, problems: errors, warnings: notes, agents, tenants }, [
        count(agents.length, 'agent'),
        ...table(
          agents.flatMap(({ name, ready, messages }) => rows([name, state(ready)], messages)),
          '  ',
        ),
        count(tenants.length, 'tenant'),
        ...table(
          tenants.flatMap((it) => rows([it.slug, state(it.ready), count(it.product_count, 'product')], it.messages)),
          '  ',
        ),
        '',
        ...signInNotes(config),
        ...notes.map((note) => `warning: ${note}`),
        ...errors.map((error) => `error: ${error}`),
        `${count(errors.length, 'error')}, ${count(notes.length, 'warning')}.${ok || errors.length > 0 ? '' : ' Fails --strict.'}`,
      ]);
      if (!ok) process.exitCode = EXIT.failed;
    });
}

/** The runtime reads only the variables that tools need. This checks the rest, which `serve` also needs. */
async function checkVariables(): Promise<{ errors: string[]; warnings: string[] }> {
  const { readEnvironment } = await import('../../config/env/environment.js');
  const { Secrets } = await import('../../telemetry/secrets.js');
  try {
    return { errors: [], warnings: readEnvironment({ secrets: new Secrets() }).settings.warnings };
  } catch (error) {
    return { errors: [messageOf(error)], warnings: [] };
  }
}

/** Sign-ins are in the database, which `check` does not open. */
function signInNotes(config: Config): string[] {
  return [...config.current().servers.values()].flatMap((entry) =>
    entry.state === 'ready' && entry.definition.signIn?.per === 'service'
      ? `note: Whether the service is signed in to '${entry.name}' is not checked. To sign in, run: agent-runner mcp login ${entry.name}`
      : [],
  );
}

/** Unlike a missing key, an unknown price can be fixed only in a file, so it is an error wherever the check runs. */
async function priceErrors(config: Config): Promise<string[]> {
  const { resolveAgent } = await import('../../agents/resolve.js');
  return [...config.current().agents].flatMap(([name, file]) =>
    (file.ok ? resolveAgent(config, file.value).problems : [])
      .filter(({ error }) => error.details.code === 'unknown_price')
      .flatMap(({ lines }) => lines.map((line) => `${name}.json: ${line}`)),
  );
}

function catalogueErrors(tenant: TenantSummary, label = `tenants/${tenant.slug}`): string[] {
  const rows = tenant.skipped_rows.map(({ row, field, message }) => `${label}: row ${row}, ${field}: ${message}`);
  const unlisted = tenant.skipped_count - rows.length;
  if (unlisted > 0) rows.push(`${label}: ${count(unlisted, 'more row')} skipped.`);
  return tenant.product_count > 0 || rows.length > 0 ? rows : tenant.messages;
}

const DESCRIPTION_CHARS = 90;

type ServerTest = { name: string } & (
  | {
      ok: true;
      transport: string | null;
      protocol_version: string | null;
      duration_ms: number;
      tools: { name: string; description: string; input_schema: JsonObject }[];
    }
  | { ok: false; error: ErrorBody }
);

export function mcpCommand(program: Command, context: Context): void {
  const mcp = program.command('mcp').description('work with tool servers: mcp test <server...>, mcp login <server>');
  mcp
    .command('login')
    .description('print a link that signs the service in to a server')
    .argument('<server>', 'a server whose oauth.flow is authorization_code')
    .option(...URL_OPTION)
    .action(async (server: string, { url }: { url?: string }) => {
      const link = await (await (await import('../client.js')).openClient(context, url)).login(server);
      context.out.note(`To sign in to '${server}', open this link in a browser. It works once, for 10 minutes.`);
      context.out.result(link, [link.url]);
    });
  mcp
    .command('test')
    .description('connect to each server and list its tools; no tool is called')
    .argument('<server...>', 'names from mcp_servers.yaml, or built-in ones')
    .option('--user <id>', USER_HELP)
    .action(async (names: string[], { user }: { user?: string }) => {
      const caller = actFor(ADMIN_CALLER, user);
      const { config, pool } = await context.openRuntime('silent');
      const signal = context.watchSignals();

      async function testServer(name: string): Promise<ServerTest> {
        const started = performance.now();
        try {
          const server = config.current().inProcess.includes(name) ? name : config.current().server(name);
          const lease = await pool.acquire(server, { caller, threadKey: 'test', runId: 'test' }, signal, true);
          const tools = lease
            .tools()
            .map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema }));
          const { transport = null, protocol_version = null } =
            pool.status().find((status) => status.name === name) ?? {};
          lease.release();
          return {
            name,
            ok: true,
            transport,
            protocol_version,
            duration_ms: Math.round(performance.now() - started),
            tools,
          };
        } catch (error) {
          signal.throwIfAborted();
          return { name, ok: false, error: errorBody(toServiceError(error)) };
        }
      }

      const servers = await Promise.all([...new Set(names)].map(testServer));
      const ok = servers.every((server) => server.ok);
      context.out.result({ ok, servers }, servers.flatMap(describeTest));
      if (!ok) process.exitCode = EXIT.failed;
    });
}

function describeTest(test: ServerTest): string[] {
  if (!test.ok) return [`${test.name}: failed. ${test.error.message}`];
  const facts = [test.transport, test.protocol_version, `${test.duration_ms} ms`].filter(Boolean).join(', ');
  const rows = test.tools.map(({ name, description }) => {
    const line = description.trim().replace(/\s+/g, ' ');
    return [
      name,
      line.length > DESCRIPTION_CHARS ? `${line.slice(0, DESCRIPTION_CHARS).replace(/ \S*$/, '')} ...` : line,
    ];
  });
  return [`${test.name}: ${count(rows.length, 'tool')} (${facts})`, ...table(rows, '  ')];
}
