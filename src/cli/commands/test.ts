import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { ServiceError } from '../../errors.js';
import type { CaseResult } from '../../testing/runner.js';
import { type Context, EXIT, positiveInteger, URL_OPTION } from '../command.js';
import { count } from '../output.js';

interface TestOptions {
  model?: string[];
  repeat?: number;
  junit?: string;
  fromRun?: string;
  url?: string;
}

export function testCommand(program: Command, context: Context): void {
  program
    .command('test')
    .description("run test cases against the agents' models, with no tool call sent; exit 1 if one fails")
    .argument('[file...]', 'test files (default: those in agents/tests)')
    .option('--model <provider:name>', "use this in place of the agent's model; repeat it to compare", append)
    .option('--repeat <n>', 'run each case this many times; it passes only if all do', positiveInteger)
    .option('--junit <file>', 'also write the results as JUnit XML')
    .addOption(
      new Option('--from-run <id>', 'run nothing, and print a test made from a stored run').conflicts([
        'model',
        'repeat',
        'junit',
      ]),
    )
    .option(URL_OPTION[0], `with --from-run: ${URL_OPTION[1]}`)
    .action(async (paths: string[], options: TestOptions, command: Command) => {
      const { fromRun, url } = options;
      if (fromRun === undefined && url !== undefined) command.error('error: --url goes only with --from-run');
      if (fromRun !== undefined && paths.length > 0)
        command.error(`error: --from-run takes no file. It prints the test, so add > ${paths[0]}`);
      await (fromRun === undefined ? runTests(context, paths, options) : printTest(context, fromRun, url));
    });
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

async function runTests(context: Context, paths: string[], { model, repeat = 1, junit }: TestOptions): Promise<void> {
  const { out } = context;
  const { openTestRunner } = await import('../../app/test-runner.js');
  const { loadTests } = await import('../../testing/files.js');
  const { adviceOn, caseAsJson, costOf, describeCase, hasPassed, headingOf, junitXml, summarise } =
    await import('../test-report.js');
  const signal = context.watchSignals();
  const { runner, config } = context.closeOnExit(await openTestRunner());
  const { suites, broken, warnings } = loadTests(config, paths);
  if (suites.length + broken.length === 0) {
    const message =
      "There is no test in the agents folder's tests/*.yaml. `agent-runner test --from-run <id>` prints one.";
    throw new ServiceError('invalid_request', [...warnings, message].join(' '));
  }
  // A path that cannot be written must show before the models are paid for.
  if (junit !== undefined) {
    mkdirSync(dirname(junit), { recursive: true });
    writeFileSync(junit, '', { flag: 'a' });
  }

  const results: CaseResult[] = [];
  for (const suite of suites) {
    for (const each of new Set(model ?? [undefined])) {
      const before = results.length;
      for await (const result of runner.run(suite, each, repeat, signal)) {
        out.print(...(results.length === before ? [headingOf(result)] : []), ...describeCase(result));
        results.push(result);
      }
    }
  }

  if (junit !== undefined) writeFileSync(junit, junitXml(results, broken));
  const problems = broken.map(({ problem }) => problem);
  const notes = [...warnings, ...runner.warnings];
  const ok = problems.length === 0 && results.every(hasPassed);
  out.result({ ok, problems, warnings: notes, cost_usd: costOf(results), cases: results.map(caseAsJson) }, [
    ...(results.length > 0 ? [''] : []),
    ...notes.map((note) => `warning: ${note}`),
    ...problems.map((problem) => `error: ${problem}`),
    ...summarise(results),
    ...adviceOn(results),
    ...(problems.length > 0 ? [`${count(problems.length, 'file')} could not be run.`] : []),
  ]);
  if (!ok) process.exitCode = EXIT.failed;
}

async function printTest(context: Context, runId: string, url: string | undefined): Promise<void> {
  const { openClient } = await import('../client.js');
  const { testFromRun, toYaml } = await import('../../testing/from-run.js');
  const { file, notes } = await testFromRun(await openClient(context, url), runId);
  context.out.result(file, ['# yaml-language-server: $schema=../.schemas/test.json', toYaml(file).slice(0, -1)]);
  context.out.note(...notes.map((note) => `note: ${note}`));
}
