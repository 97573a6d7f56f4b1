// The results of `agent-runner test`: for a person, as JSON, and as JUnit XML.
import { stringifyJson } from '../lib/json.js';
import { truncate } from '../lib/text.js';
import type { TestFiles } from '../testing/files.js';
import type { Attempt, CaseResult } from '../testing/runner.js';
import { count, dollars } from './output.js';

const SHOWN_CHARS = 500;

export function hasPassed({ attempts }: CaseResult): boolean {
  return failuresOf(attempts).length === 0;
}

function failuresOf(attempts: readonly Attempt[]): Attempt[] {
  return attempts.filter(({ unmet }) => unmet.length > 0);
}

/** Null if the price of any attempt is unknown. */
export function costOf(results: readonly CaseResult[]): number | null {
  const costs = results.flatMap(({ attempts }) => attempts.map(({ run }) => (run ? run.metadata.cost_usd : 0)));
  return costs.includes(null)
    ? null
    : Number(costs.reduce((sum: number, cost) => sum + (cost ?? 0), 0).toPrecision(12));
}

function secondsOf(results: readonly CaseResult[]): number {
  return results.flatMap(({ attempts }) => attempts).reduce((sum, { duration_ms }) => sum + duration_ms, 0) / 1000;
}

export function describeCase(result: CaseResult): string[] {
  const { name, attempts } = result;
  const passes = `${attempts.length - failuresOf(attempts).length} of ${attempts.length} passed`;
  const facts = [...(attempts.length > 1 ? [passes] : []), `${secondsOf([result]).toFixed(1)} s`];
  const head = `  ${hasPassed(result) ? 'pass' : 'FAIL'}  ${name} (${facts.join(', ')}, cost ${dollars(costOf([result]))})`;
  return [head, ...describeFailures(result).map((line) => `        ${line}`)];
}

/** Attempts that missed the same expectations are shown once. */
function describeFailures({ attempts }: CaseResult): string[] {
  const failures = failuresOf(attempts);
  return failures.flatMap((attempt) => {
    const alike = failures.filter(({ unmet }) => String(unmet) === String(attempt.unmet));
    if (alike[0] !== attempt) return [];
    return [
      ...(attempts.length > 1 ? [`In ${count(alike.length, 'run')}:`] : []),
      ...labelled('expected', attempt.unmet),
      ...labelled('got', describeAttempt(attempt)),
    ];
  });
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => (index === 0 ? label : '').padEnd(10) + line);
}

function describeAttempt({ run, calls, error }: Attempt): string[] {
  const errors = error === undefined ? [] : [`error: ${error}`];
  if (!run) return errors;
  const stop = run.stop_reason && run.stop_reason !== 'answer' ? ` (${run.stop_reason})` : '';
  const answer =
    run.output === undefined ? `message ${stringifyJson(run.message)}` : `output ${stringifyJson(run.output)}`;
  return [
    ...calls.map(({ tool, arguments: args, depth, call: { status, result, approval } }) => {
      const held = approval ? `, held for the ${approval.decider}` : '';
      const cause = status === 'error' ? `: ${truncate(result ?? '', SHOWN_CHARS).replace(/\s+/g, ' ')}` : '';
      return `${'  '.repeat(depth)}call ${tool} ${truncate(stringifyJson(args), SHOWN_CHARS)} (${status}${held}${cause})`;
    }),
    ...(calls.length === 0 ? ['no calls'] : []),
    `status ${run.status}${stop}`,
    ...(run.message === '' ? [] : [truncate(answer, 4 * SHOWN_CHARS)]),
    ...errors,
    ...run.metadata.warnings.map((warning) => `warning: ${warning}`),
  ];
}

/** Returns one line, or one for each value of `--model`. */
export function summarise(results: readonly CaseResult[]): string[] {
  return [...groupBy(results, ({ model }) => model ?? '')].map(([model, own]) => {
    const passed = own.filter(hasPassed).length;
    return `${model && `${model}: `}${passed} passed, ${own.length - passed} failed, cost ${dollars(costOf(own))}.`;
  });
}

/** Explains the failures that say nothing about the agent, as on a machine with no key. */
export function adviceOn(results: readonly CaseResult[]): string[] {
  const unstarted = results.filter(({ attempts }) => attempts.some(({ lacksModel }) => lacksModel));
  if (unstarted.length === 0) return [];
  const others = [...new Set(results.map(({ file }) => file))]
    .filter((file) => !unstarted.some((result) => result.file === file))
    .map((file) => (/^[\w./-]+$/.test(file) ? file : `"${file}"`));
  const cause = `${count(unstarted.length, 'case')} failed without running, because a model or its key is not set. Set it in .env`;
  return others.length === 0
    ? [`${cause}.`]
    : [`${cause}, or run only the other files:`, `  agent-runner test ${others.join(' ')}`];
}

export function headingOf({ file, agent, model }: CaseResult): string {
  return `${file} (${[agent, ...(model === undefined ? [] : [model])].join(', ')})`;
}

export function caseAsJson(result: CaseResult): object {
  const attempts = result.attempts.map(({ unmet, run, calls, error, duration_ms }) => ({
    passed: unmet.length === 0,
    unmet,
    error,
    status: run?.status,
    stop_reason: run?.stop_reason,
    message: run?.message,
    output: run?.output,
    calls: calls.map(({ tool, arguments: args, call }) => ({
      tool,
      arguments: args,
      status: call.status,
      result: call.result,
    })),
    usage: run?.metadata.usage,
    duration_ms,
  }));
  return { ...result, passed: hasPassed(result), cost_usd: costOf([result]), attempts };
}

/** A file that cannot be run is a suite with one error, so that a CI page shows it. */
export function junitXml(results: readonly CaseResult[], broken: TestFiles['broken']): string {
  const totals = (own: readonly CaseResult[], errors = 0): Attributes => ({
    tests: own.length + errors,
    failures: own.filter((result) => !hasPassed(result)).length,
    errors,
    time: secondsOf(own).toFixed(3),
  });
  const suites = [
    ...[...groupBy(results, headingOf)].map(([name, own]) =>
      element('testsuite', { name, ...totals(own) }, own.map(testCaseXml)),
    ),
    ...broken.map(({ label, problem }) =>
      element('testsuite', { name: label, ...totals([], 1) }, [
        element('testcase', { name: label, classname: label }, [element('error', { message: problem }, problem)]),
      ]),
    ),
  ];
  const root = element('testsuites', { name: 'agent-runner', ...totals(results, broken.length) }, suites);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
}

function testCaseXml(result: CaseResult): string {
  const [failure] = failuresOf(result.attempts);
  const attributes = { name: result.name, classname: headingOf(result), time: secondsOf([result]).toFixed(3) };
  return element('testcase', attributes, [
    ...(failure
      ? [element('failure', { message: `Expected ${failure.unmet[0]}` }, describeFailures(result).join('\n'))]
      : []),
    element('system-out', {}, `Cost: ${dollars(costOf([result]))}`),
  ]);
}

type Attributes = Record<string, string | number>;

/** `content` is text, or a list of elements. */
function element(name: string, attributes: Attributes, content: string | string[]): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${escapeXml(String(value), /[&<>"\n\r\t]/g)}"`,
  );
  const inner = typeof content === 'string' ? escapeXml(content, /[&<>\r]/g) : ['', ...content, ''].join('\n');
  return `<${name}${pairs.join('')}>${inner}</${name}>`;
}

/** XML 1.0 cannot hold these characters, even as references. */
const NOT_XML = /(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

function escapeXml(text: string, markup: RegExp): string {
  return text
    .replace(NOT_XML, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(markup, (character) => `&#${character.charCodeAt(0)};`);
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
