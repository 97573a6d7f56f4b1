// Turns a stored run into a test file.
import { Document, isMap, type ScalarTag, visit } from 'yaml';
import { ServiceError } from '../errors.js';
import { ExactNumber, isContainer } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Run, RunPage, RunsQuery } from '../schemas/run.js';
import { traceCalls, type TracedCall } from './expectations.js';
import type { Expectation, MockResult, TestCase, TestFile } from './schema.js';

interface RunSource {
  getRun(runId: string): Promise<Run>;
  listRuns(query: RunsQuery): Promise<RunPage>;
}

const HISTORY_RUNS = 20;

/** `notes` say what the test does not carry over. */
export async function testFromRun(source: RunSource, runId: string): Promise<{ file: TestFile; notes: string[] }> {
  const run = await source.getRun(runId);
  if (run.parent_run_id) {
    const message = `${runId} is a subagent's run. Make the test from the run that started it, ${run.parent_run_id}.`;
    throw new ServiceError('invalid_request', message);
  }
  if (['queued', 'running', 'cancelled'].includes(run.status))
    throw new ServiceError(
      'invalid_request',
      `${runId} is ${run.status}. A test needs a run that has finished or waits.`,
    );

  const calls = await traceCalls(run, (id) => source.getRun(id));
  const testCase: TestCase = {
    name: run.input
      .trim()
      .replace(/\s+/g, ' ')
      .replace(/^(.{60}).+/u, '$1…'),
    message: run.input,
    context: run.context ?? undefined,
    caller: run.caller,
    user: run.user ?? undefined,
    history: unlessEmpty(await historyOf(source, run)),
    tool_results: resultsOf(calls),
    decisions: unlessEmpty(decisionsOf(calls)),
    expect: expectationOf(run, calls),
  };
  const notes = [
    !isScripted(run) && 'A model words things anew each time, so no prose is expected. Add message_contains.',
    run.attachments.length > 0 && 'The message had attachments, which the test leaves out.',
    run.input_requests.some(({ kind }) => kind !== 'question') && 'A tool server asked for input. In a test none does.',
    run.status === 'failed' && 'The run failed, so the test expects that. Change it to what should have happened.',
    calls.some(({ call }) => call.status === 'unknown') && 'A call had an unknown outcome. In the test it is an error.',
  ];
  return { file: { agent: run.agent, cases: [testCase] }, notes: notes.filter((note) => note !== false) };
}

async function historyOf(source: RunSource, run: Run): Promise<NonNullable<TestCase['history']>> {
  const { thread_id, caller, run_id: cursor } = run;
  const { runs } = await source.listRuns({
    thread_id,
    caller,
    user: run.user ?? undefined,
    cursor,
    limit: HISTORY_RUNS,
  });
  return runs
    .filter((earlier) => earlier.user === run.user && earlier.message !== '')
    .reverse()
    .flatMap(({ input, message }) => [
      { role: 'user' as const, content: input },
      { role: 'assistant' as const, content: message },
    ]);
}

/** Uses the short form if each tool gave one result. Otherwise the arguments tell its calls apart, or their order. */
function resultsOf(calls: readonly TracedCall[]): TestCase['tool_results'] {
  const answered = calls.filter(({ tool, call: { server, status, result, duration_ms } }) => {
    if (server === 'subagent' || tool === 'skills/load_skill' || result === null || status === 'denied') return false;
    // The engine will refuse bad arguments again by itself.
    return duration_ms !== null || result.startsWith('This call was not sent');
  });
  const entries = answered.map(({ tool, call, run }): MockResult => {
    const differs = answered.some((other) => other.tool === tool && other.call.result !== call.result);
    const outcome = call.status === 'ok' ? { result: call.result } : { error: call.result ?? '' };
    return { tool, ...(differs && { arguments: repeatable(run, call.arguments) }), ...outcome };
  });
  if (entries.some((entry) => entry.arguments || entry.error !== undefined)) return entries;
  return entries.length > 0 ? Object.fromEntries(entries.map(({ tool, result }) => [tool, result])) : undefined;
}

function decisionsOf(calls: readonly TracedCall[]): NonNullable<TestCase['decisions']> {
  return calls.flatMap(({ tool, arguments: asked, call, run }) => {
    const { decision, reason, original_arguments } = call.approval ?? {};
    if (!decision) return [];
    const edited_arguments = original_arguments && call.arguments;
    return { tool, arguments: repeatable(run, asked), decision, reason, edited_arguments };
  });
}

function expectationOf(run: Run, calls: readonly TracedCall[]): Expectation {
  const isExact = isScripted(run) && calls.every((call) => isScripted(call.run));
  return {
    status: run.status,
    stop_reason: run.stop_reason === 'answer' ? undefined : (run.stop_reason ?? undefined),
    calls: unlessEmpty(
      calls.map(({ tool, arguments: args, call, run: maker }) => ({
        tool,
        arguments: repeatable(maker, args),
        status: call.status === 'unknown' ? 'error' : call.status,
      })),
    ),
    other_calls: isExact || calls.length === 0 ? false : undefined,
    message: isExact && run.output === undefined ? run.message : undefined,
    output: isExact ? run.output : withoutProse(run.output),
  };
}

function isScripted(run: Run): boolean {
  return run.metadata.model.startsWith('script:');
}

function repeatable(run: Run, args: JsonObject): JsonObject {
  return isScripted(run) ? args : (withoutProse(args) as JsonObject);
}

/** Keeps ids, numbers and single words, which a model is likely to write again. */
function withoutProse(value: unknown): unknown {
  if (!isJsonObject(value)) return hasProse(value) ? undefined : value;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutProse(item)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

function hasProse(value: unknown): boolean {
  return isContainer(value) ? Object.values(value).some(hasProse) : typeof value === 'string' && /\s/.test(value);
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => text,
  stringify: ({ value }) => String(value),
};

/** What a terminal would act on, what a file reader takes for a wrong encoding, and what a YAML block does not keep. */
const NEEDS_ESCAPE = /(?![\n\t])[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufeff\ufffd]/gu;

export function toYaml(file: TestFile): string {
  const document = new Document(file, { customTags: (tags) => [EXACT_NUMBER, ...tags], aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (String(key).endsWith('arguments') && isMap(value)) value.flow = true;
    },
    Scalar(_, node) {
      const text = node.value;
      if (typeof text !== 'string') return;
      const isOdd = text.search(NEEDS_ESCAPE) >= 0 || /^\s|\n\s*\n$| $|\t|^(?:true|false|<<)$/i.test(text);
      if (isOdd) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, blockQuote: 'literal' })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
