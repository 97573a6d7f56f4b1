import { Command, CommanderError } from 'commander';
import { VERSION } from '../config/package-info.js';
import { errorBody, messageOf, ServiceError } from '../errors.js';
import { Context, EXIT } from './command.js';
import { answerCommand } from './commands/answer.js';
import { approveCommand, resolveCommand } from './commands/approvals.js';
import { checkCommand, mcpCommand } from './commands/check.js';
import { initCommand } from './commands/init.js';
import { retryCommand, runCommand, runsCommand } from './commands/runs.js';
import { evalCommand, rankCommand } from './commands/sales.js';
import { copyToPostgresCommand, serveCommand } from './commands/serve.js';
import { testCommand } from './commands/test.js';
import { tokenCommand } from './commands/token.js';
import { usageCommand } from './commands/usage.js';
import { eraseUserCommand, threadsCommand } from './commands/users.js';
import { Output } from './output.js';

/** In the order of `--help`. A command's action sets `process.exitCode`, or throws to fail with a message. */
const COMMANDS = [
  serveCommand,
  initCommand,
  checkCommand,
  testCommand,
  mcpCommand,
  runCommand,
  runsCommand,
  threadsCommand,
  approveCommand,
  answerCommand,
  resolveCommand,
  retryCommand,
  usageCommand,
  rankCommand,
  evalCommand,
  tokenCommand,
  eraseUserCommand,
  copyToPostgresCommand,
];

export function createProgram(): { program: Command; context: Context } {
  const program = new Command('agent-runner')
    .description('Serves JSON-defined agents with MCP tools. Settings come from the environment and ./.env.')
    .version(VERSION, '-v, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .helpCommand('help [command]', "print a command's help")
    .option('--json', 'print the result, or the error, as JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  const context = new Context(new Output(() => program.opts().json === true));
  for (const add of COMMANDS) add(program, context);
  return { program, context };
}

/** Runs one command line, closes what it opened, and sets `process.exitCode`. */
export async function runCli(argv: readonly string[]): Promise<void> {
  const { program, context } = createProgram();
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    process.exitCode = context.interrupted ? EXIT.interrupted : report(error, context.out);
  }
  await context.close();
}

function report(error: unknown, out: Output): number {
  if (!(error instanceof CommanderError)) {
    out.failure(errorBody(error instanceof ServiceError ? error : new ServiceError('internal', messageOf(error))));
    return EXIT.failed;
  }
  // Commander has already printed the error to stderr.
  if (error.exitCode === 0) return EXIT.ok;
  out.result({ error: errorBody(new ServiceError('invalid_request', error.message.replace(/^error: /, ''))) }, []);
  return EXIT.usage;
}
