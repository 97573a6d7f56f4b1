import { errorBody, toServiceError } from '../errors.js';
import { ADMIN_CALLER } from '../auth/caller.js';
import type { ErrorBody } from '../schemas/error.js';
import type { JsonObject } from '../schemas/json.js';
import { IN_PROCESS_SERVERS } from '../tools/tool.js';
import { type AddCommand, EXIT } from './command.js';
import { count, table } from './output.js';

const DESCRIPTION_CHARS = 90;

type Trial = { name: string } & (
  | {
      ok: true;
      transport: string | null;
      protocol_version: string | null;
      duration_ms: number;
      tools: { name: string; description: string; input_schema: JsonObject }[];
    }
  | { ok: false; error: ErrorBody }
);

export const mcpTest: AddCommand = (program, context) => {
  program
    .command('mcp')
    .description('work with tool servers: mcp test <server...>')
    .command('test')
    .description('connect to each server and list its tools; no tool is called')
    .argument('<server...>', 'names from mcp_servers.yaml, or built-in ones')
    .action(async (names: string[]) => {
      const { config, pool } = context.closing(await context.openRuntime('silent'));
      const signal = context.interruption();

      async function attempt(name: string): Promise<Trial> {
        const began = performance.now();
        try {
          const server = IN_PROCESS_SERVERS.find((local) => local === name) ?? config.current().server(name);
          const lease = await pool.acquire(server, { caller: ADMIN_CALLER, threadKey: 'test', runId: 'test' }, signal);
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
            duration_ms: Math.round(performance.now() - began),
            tools,
          };
        } catch (error) {
          signal.throwIfAborted();
          return { name, ok: false, error: errorBody(toServiceError(error)) };
        }
      }

      const servers = await Promise.all([...new Set(names)].map(attempt));
      const ok = servers.every((server) => server.ok);
      context.out.result({ ok, servers }, servers.flatMap(describe));
      if (!ok) process.exitCode = EXIT.failed;
    });
};

function describe(trial: Trial): string[] {
  if (!trial.ok) return [`${trial.name}: failed. ${trial.error.message}`];
  const facts = [trial.transport, trial.protocol_version, `${trial.duration_ms} ms`].filter(Boolean).join(', ');
  const rows = trial.tools.map(({ name, description }) => {
    const line = description.trim().replace(/\s+/g, ' ');
    return [
      name,
      line.length > DESCRIPTION_CHARS ? `${line.slice(0, DESCRIPTION_CHARS).replace(/ \S*$/, '')} ...` : line,
    ];
  });
  return [`${trial.name}: ${count(rows.length, 'tool')} (${facts})`, ...table(rows, '  ')];
}
