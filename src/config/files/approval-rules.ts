// The entries of an agent's `approval`, and their conditions, which are written in CEL.
import { createRequire } from 'node:module';
import type * as Cel from '@marcbachmann/cel-js';
import { messageOf } from '../../errors.js';
import { ExactNumber } from '../../lib/json.js';
import { suggestion, truncate } from '../../lib/text.js';
import { TIMED_OUT, watchedFairly } from '../../lib/time-limit.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { ApprovalRule } from './schemas.js';

/** What a condition may read. `context` is undefined if its sender is not trusted. */
export interface RuleInput {
  args: JsonObject;
  context: JsonObject | undefined;
  user: string | null;
  caller: string;
}

/** A condition's value, or the reason why it has none. */
export type RuleResult = boolean | { failure: string };

const VARIABLES: Record<keyof RuleInput, string> = { args: 'map', context: 'map', user: 'dyn', caller: 'string' };
/** For all the conditions of one call together. */
const EVALUATION_MS = 100;
const MAX_INTEGER_DIGITS = 300;

let environment: Cel.Environment | undefined;

export function ruleOf(entry: string | ApprovalRule): ApprovalRule {
  return typeof entry === 'string' ? { tool: entry } : entry;
}

/** Returns the tool patterns of the entries, whatever their conditions. */
export function approvalPatterns({ approval }: { approval: readonly (string | ApprovalRule)[] }): string[] {
  return [...new Set(approval.map((entry) => ruleOf(entry).tool))];
}

/** Returns why a condition does not parse, if it does not. */
export function syntaxProblem(when: string): string | undefined {
  try {
    cel().parse(when);
    return undefined;
  } catch (error) {
    const start = (error as Cel.ParseError).range?.start;
    const place = start === undefined ? '' : start < when.length ? ` at character ${start + 1}` : ' at its end';
    const words = /\s(?:and|or)\s/i.test(when) ? " CEL writes 'and' as &&, and 'or' as ||." : '';
    const hint = /[“”‘’]/.test(when) ? ' Text needs straight quotes.' : words;
    return `does not parse${place}: ${summaryOf(error)}.${hint}`;
  }
}

/** Returns a warning for a condition that parses but will fail, as far as that shows without the tool's schema. */
export function ruleWarning({ tool, when }: ApprovalRule): string | undefined {
  if (when === undefined) return undefined;
  const program = cel().parse(when);
  const { error, type } = program.check();
  const subject = `the approval rule for '${tool}'`;
  const always = 'Every call to it will wait.';
  if (error?.code === 'unknown_variable') {
    const name = when.slice(error.range?.start, error.range?.end);
    const known = Object.keys(VARIABLES);
    return `${subject} names the unknown variable '${name}'. ${always}${suggestion(name, known) || ` The variables are ${known.join(', ')}.`}`;
  }
  if (error) return `${subject} cannot be evaluated: ${summaryOf(error)}. ${always}`;
  if (type !== 'bool' && type !== 'dyn') return `${subject} gives a ${type}, not true or false. ${always}`;
  const isInteger = (node: Cel.ASTNode): boolean => node.op === 'value' && typeof node.args === 'bigint';
  const isField = (node: Cel.ASTNode): boolean => node.op === '.' || node.op === '[]';
  const mixes = nodesOf(program.ast).some((node) => {
    const operands = /^[-+*/%]$/.test(node.op) ? (node.args as Cel.ASTNode[]) : [];
    return operands.some(isInteger) && operands.some(isField);
  });
  if (!mixes) return undefined;
  return `${subject} does arithmetic on a JSON number and an integer, which fails. Write 2.0 for 2, or use int().`;
}

/** Returns the arguments that a condition reads by name. */
export function argumentsNamed(when: string): string[] {
  const names = nodesOf(cel().parse(when).ast).flatMap((node) => {
    if (node.op === 'in' && isVariable(node.args[1], 'args'))
      return node.args[0].op === 'value' ? node.args[0].args : [];
    if (node.op === '.' && isVariable(node.args[0], 'args')) return node.args[1];
    return node.op === '[]' && isVariable(node.args[0], 'args') && node.args[1].op === 'value' ? node.args[1].args : [];
  });
  return [...new Set(names.filter((name) => typeof name === 'string'))];
}

/** Evaluates the conditions for one call. It never throws. */
export function evaluateConditions(conditions: readonly string[], input: RuleInput): RuleResult[] {
  const failAll = (failure: string): RuleResult[] => conditions.map(() => ({ failure }));
  try {
    // Loading the package must not be cut short by the time limit.
    cel();
  } catch (error) {
    return failAll(summaryOf(error));
  }
  const results = watchedFairly(EVALUATION_MS, () => {
    const variables = new Map<string, unknown>();
    return conditions.map((when) => evaluate(when, input, variables));
  });
  if (results !== TIMED_OUT) return results;
  // Its caches may be half written.
  environment = undefined;
  return failAll(`the rules took longer than ${EVALUATION_MS} ms`);
}

/** `variables` collects the parts of `input` that have been converted so far. */
function evaluate(when: string, input: RuleInput, variables: Map<string, unknown>): RuleResult {
  try {
    const program = cel().parse(when);
    const nodes = nodesOf(program.ast);
    for (const [name, value] of Object.entries(input)) {
      if (variables.has(name) || !nodes.some((node) => isVariable(node, name))) continue;
      if (value === undefined) return { failure: "it names `context`, which is not trusted from this run's sender" };
      variables.set(name, toCel(value));
    }
    const result: unknown = program(Object.fromEntries(variables));
    return typeof result === 'boolean' ? result : { failure: 'it gave neither true nor false' };
  } catch (error) {
    return { failure: summaryOf(error) };
  }
}

/**
 * Objects become maps, so that a key such as `constructor` is only a key. No number is rounded: an integer that a double
 * cannot hold becomes a CEL `int`, and any other such number is refused.
 */
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (value instanceof ExactNumber || (Number.isInteger(value) && !Number.isSafeInteger(value))) {
    const text = String(value);
    if (/^-?\d+$/.test(text) && text.length <= MAX_INTEGER_DIGITS) return BigInt(text);
    if (value instanceof ExactNumber) throw new Error(`${truncate(text, 40)} cannot be compared exactly`);
  }
  return isJsonObject(value) ? new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)])) : value;
}

/** Returns a node and all that are below it. */
function nodesOf(root: Cel.ASTNode): Cel.ASTNode[] {
  const nodes = [root];
  for (const { op, args } of nodes) {
    if (op !== 'value') nodes.push(...([args].flat(2).filter((each) => typeof each === 'object') as Cel.ASTNode[]));
  }
  return nodes;
}

function isVariable(node: Cel.ASTNode, name: string): boolean {
  return node.op === 'id' && node.args === name;
}

function summaryOf(error: unknown): string {
  return truncate((error as Partial<Cel.ParseError>).summary ?? messageOf(error), 200).replace(/\.$/, '');
}

function cel(): Cel.Environment {
  if (environment) return environment;
  const { Environment } = createRequire(import.meta.url)('@marcbachmann/cel-js') as typeof Cel;
  const created = new Environment({ homogeneousAggregateLiterals: false });
  for (const [name, type] of Object.entries(VARIABLES)) created.registerVariable(name, type);
  return (environment = created);
}
