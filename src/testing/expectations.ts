// Compares what a run did with what a case expects.
import { matchesTool } from '../agents/toolbox.js';
import { compareNumbers, ExactNumber, stringifyJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Run, ToolCall } from '../schemas/run.js';
import type { CallSelector, Expectation } from './schema.js';

/** A call as the model asked for it. `tool` is `server/tool`, or the model's own word if it named no known tool. */
export interface MadeCall {
  tool: string;
  arguments: JsonObject;
}

export interface TracedCall extends MadeCall {
  /** The run that made it, and how many subagents deep that is. */
  run: Run;
  depth: number;
  call: ToolCall;
}

/** Lists a run's calls in order. A subagent's calls follow the call that started it. */
export async function traceCalls(run: Run, getRun: (id: string) => Promise<Run>, depth = 0): Promise<TracedCall[]> {
  const traced: TracedCall[] = [];
  for (const call of run.tool_calls.filter(({ run_id }) => run_id === undefined)) {
    traced.push({ ...askedFor(call), run, depth, call });
    if (call.child_run_id) traced.push(...(await traceCalls(await getRun(call.child_run_id), getRun, depth + 1)));
  }
  return traced;
}

export function askedFor({ server, tool_name, arguments: args, approval }: ToolCall): MadeCall {
  return { tool: server ? `${server}/${tool_name}` : tool_name, arguments: approval?.original_arguments ?? args };
}

function selects(selector: CallSelector, call: MadeCall): boolean {
  const [server = '', ...name] = call.tool.split('/');
  return matchesTool(selector.tool, server, name.join('/')) && isSubset(selector.arguments ?? {}, call.arguments);
}

/** Returns a function that gives each call the first unused entry that selects it. */
export function inTurn<T extends CallSelector>(
  entries: readonly T[],
  { repeatLast = false } = {},
): (call: MadeCall) => T | undefined {
  const used = new Set<number>();
  return (call) => {
    const index = entries.findIndex((entry, at) => !used.has(at) && selects(entry, call));
    used.add(index);
    return entries[index] ?? (repeatLast ? entries.findLast((entry) => selects(entry, call)) : undefined);
  };
}

/** An object may have more keys than are expected, at any depth. A list must have the same length and order. */
function isSubset(expected: unknown, actual: unknown): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return expected.every((item, index) => isSubset(item, actual[index]));
  }
  if (isJsonObject(expected)) {
    if (!isJsonObject(actual)) return false;
    return Object.entries(expected).every(([key, item]) => Object.hasOwn(actual, key) && isSubset(item, actual[key]));
  }
  return isNumber(expected) && isNumber(actual)
    ? compareNumbers(expected.toString(), actual.toString()) === 0
    : expected === actual;
}

function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === 'number' || value instanceof ExactNumber;
}

/** Describes each expectation that the run does not meet. */
export function unmet(expect: Expectation, run: Run, calls: readonly TracedCall[]): string[] {
  const { status, stop_reason, message, message_contains = [], no_calls = [], output } = expect;
  const missed: string[] = [];
  // Otherwise a case that only forbids calls would pass while the model is down.
  if (status === undefined && run.status === 'failed') missed.push('a run that does not fail');
  if (status !== undefined && status !== run.status) missed.push(`status ${status}`);
  if (stop_reason !== undefined && stop_reason !== run.stop_reason) missed.push(`stop_reason ${stop_reason}`);
  missed.push(...unmetCalls(expect, calls));
  for (const tool of no_calls) if (calls.some((call) => selects({ tool }, call))) missed.push(`no call to ${tool}`);
  if (message !== undefined && message.trim() !== run.message.trim())
    missed.push(`the message ${stringifyJson(message)}`);
  for (const piece of message_contains)
    if (!run.message.includes(piece)) missed.push(`a message that contains ${stringifyJson(piece)}`);
  if (output !== undefined && !isSubset(output, run.output)) missed.push(`an output with ${stringifyJson(output)}`);
  return missed;
}

function unmetCalls({ calls: wanted = [], other_calls = true }: Expectation, calls: readonly TracedCall[]): string[] {
  const missed: string[] = [];
  const others = new Set(calls);
  let previous = -1;
  for (const each of wanted) {
    const fits = (made: TracedCall): boolean =>
      selects(each, made) &&
      made.call.status === (each.status ?? made.call.status) &&
      (each.decider === undefined || each.decider === made.call.approval?.decider);
    const index = calls.findIndex((made, at) => at > previous && fits(made));
    const found = calls[index];
    if (found) {
      others.delete(found);
      previous = index;
      continue;
    }
    const args = each.arguments && `with ${stringifyJson(each.arguments)}`;
    const decider = each.decider && `that is held for the ${each.decider}`;
    const order = calls.some(fits) && `after the call to ${calls[previous]?.tool}`;
    missed.push(
      [`a call to ${each.tool}`, args, each.status && `(${each.status})`, decider, order].filter(Boolean).join(' '),
    );
  }
  if (other_calls || missed.length > 0) return missed;
  return [...others].map((made) => `no other call, such as ${made.tool} with ${stringifyJson(made.arguments)}`);
}
