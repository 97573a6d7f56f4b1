import { Command, CommanderError } from 'commander';
import { VERSION } from '../config/package-info.js';
import { errorBody, messageOf, ServiceError } from '../errors.js';
import { approve } from './approve.js';
import { check } from './check.js';
import { type AddCommand, type Context, EXIT, type Wiring } from './command.js';
import { copyToPostgres } from './copy-to-postgres.js';
import { evaluate } from './eval.js';
import { init } from './init.js';
import { mcpTest } from './mcp-test.js';
import { Output } from './output.js';
import { rank } from './rank.js';
import { run } from './run.js';
import { serve } from './serve.js';
import { token } from './token.js';

/** In the order of `--help`. */
const COMMANDS: AddCommand[] = [serve, init, check, mcpTest, run, approve, rank, evaluate, token, copyToPostgres];

/** One Ctrl-C arrives twice under npm, from the terminal and from npm. Only a later one is meant as "now". */
const SAME_KEYPRESS_MS = 1000;

/** Runs one command line, closes what it opened, and leaves the outcome in `process.exitCode`. */
export async function runCli(argv: readonly string[], wiring: Wiring): Promise<void> {
  const program = new Command('agent-runner')
    .description('Serves JSON-defined agents with MCP tools. Settings come from the environment and ./.env.')
    .version(VERSION, '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .helpCommand('help [command]', "print a command's help")
    .option('--json', 'print the result, or the error, as JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  const out = new Output(() => program.opts().json === true);
  const opened: { close(): Promise<void> }[] = [];
  let interruption: AbortSignal | undefined;
  const context: Context = {
    ...wiring,
    out,
    interruption: () => (interruption ??= watchSignals()),
    closing(resource) {
      opened.unshift(resource);
      return resource;
    },
  };
  for (const add of COMMANDS) add(program, context);

  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    process.exitCode = interruption?.aborted ? EXIT.interrupted : report(error, out);
  }
  for (const resource of opened) await resource.close();
}

function report(error: unknown, out: Output): number {
  if (!(error instanceof CommanderError)) {
    out.failure(errorBody(error instanceof ServiceError ? error : new ServiceError('internal', messageOf(error))));
    return EXIT.failed;
  }
  // Commander has already told stderr.
  if (error.exitCode === 0) return EXIT.ok;
  out.result({ error: errorBody(new ServiceError('invalid_request', error.message.replace(/^error: /, ''))) }, []);
  return EXIT.usage;
}

function watchSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      if (signal === 'SIGINT' && performance.now() - firstAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
