// Finds, reads and checks test files. The service never reads them, so a bad one stops no agent.
import { existsSync } from 'node:fs';
import { join, normalize, resolve } from 'node:path';
import { parseDocument as parseYaml, visit } from 'yaml';
import { serversOf } from '../agents/toolbox.js';
import type { Config, Snapshot } from '../config/config.js';
import { parseModel } from '../config/env/models.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { type Document, invalid, type Issue, type Loaded, parseDocument } from '../config/files/document.js';
import { Folder } from '../config/files/folder.js';
import { coerce, schemaIssues } from '../config/files/validate.js';
import { matchesGlob } from '../lib/glob.js';
import { isContainer, numberFrom } from '../lib/json.js';
import { suggestion } from '../lib/text.js';
import { isJsonObject } from '../schemas/json.js';
import { SUBAGENT_SERVER } from '../tools/tool.js';
import { type MockResult, type TestCase, TestFile } from './schema.js';

export interface Suite extends TestFile {
  label: string;
}

export interface TestFiles {
  suites: Suite[];
  /** One for each file that cannot be run. */
  broken: { label: string; problem: string }[];
  warnings: string[];
}

const YAML_FILE = /\.ya?ml$/i;
/** A folder named tests may be older than this feature, and hold other YAML. */
const LOOKS_LIKE_A_TEST = /(?:^|[{,])\s*["']?(?:agent|cases)["']?\s*:/m;

/**
 * Reads the files at `paths`, or with none, those in the `tests` folder. A path starts at the working directory, or
 * else at the agents folder, like those in a report.
 */
export function loadTests(config: Config, paths: readonly string[] = []): TestFiles {
  const snapshot = config.current();
  const isGiven = paths.length > 0;
  const folder = new Folder(config.root());
  const { names, problem } = isGiven ? { names: [], problem: undefined } : folder.list('tests');
  const found: TestFiles = { suites: [], broken: [], warnings: problem ? [problem] : [] };
  const scripts = scriptsOf(snapshot);
  const listed = names
    .filter((name) => YAML_FILE.test(name) && !scripts.has(join('tests', name)))
    .map((name) => `tests/${name}`)
    .filter((label) => folder.ref(label));

  for (const label of new Set([...paths, ...listed])) {
    const from = isGiven && existsSync(label) ? new Folder(resolve()) : folder;
    const text = from.read(label, (_, value) => ({ ok: true, value }));
    if (!isGiven && text.ok && !LOOKS_LIKE_A_TEST.test(text.value)) {
      found.warnings.push(`${label} is not run as a test, because it has no 'agent' and no 'cases'.`);
      continue;
    }
    const file = text.ok ? parseTestFile(label, text.value) : text;
    const suite = file.ok ? checkAgainstAgents(file.value, snapshot, found.warnings) : file;
    if (suite.ok) found.suites.push({ ...suite.value, label });
    else found.broken.push({ label, problem: suite.problem });
  }
  return found;
}

function scriptsOf({ agents }: Snapshot): Set<string> {
  const choices = [...agents.values()].flatMap((it) => (it.ok ? [it.value, ...(it.value.fallback_models ?? [])] : []));
  const models = choices.map(({ model = '' }) => parseModel(model));
  return new Set(
    models.flatMap((it) => (typeof it !== 'string' && it.provider === 'script' ? normalize(it.name) : [])),
  );
}

interface ParsedTestFile {
  file: TestFile;
  document: Document;
}

export function parseTestFile(label: string, text: string): Loaded<ParsedTestFile> {
  if (!YAML_FILE.test(label)) return { ok: false, problem: `${label} is not a test file, whose name ends in .yaml.` };
  const parsed = parseDocument(label, text);
  if (!parsed.ok) return parsed;
  const document = parsed.value;
  const file = withData(coerce(TestFile, document.value), typedValue(text)) as TestFile;
  const issues: Issue[] = schemaIssues(TestFile, file);
  if (issues.length === 0) {
    for (const [index, each] of file.cases.entries()) {
      const isRepeat = file.cases.findIndex(({ name }) => name === each.name) < index;
      const own = [
        ...(isRepeat ? [{ path: ['name'], message: 'another case has this name.' }] : []),
        ...caseIssues(each),
      ];
      issues.push(...own.map(({ path, message }) => ({ path: ['cases', index, ...path], message })));
    }
  }
  return issues.length > 0 ? invalid(document, issues) : { ok: true, value: { file, document } };
}

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

/** Reads unquoted scalars as JSON would, so that `007` and `+15550100` stay text, and a long number stays exact. */
function typedValue(text: string): unknown {
  const options = { schema: 'failsafe', customTags: ['null' as const], merge: true, logLevel: 'silent' as const };
  const document = parseYaml(text.replace(/\r(?!\n)/g, '\n'), options);
  visit(document, {
    Scalar(key, node) {
      if (key === 'key' || node.type !== 'PLAIN' || node.tag?.endsWith(':str') || typeof node.value !== 'string')
        return;
      if (JSON_NUMBER.test(node.value)) node.value = numberFrom(node.value);
      else if (/^(?:true|false)$/i.test(node.value)) node.value = node.value.toLowerCase() === 'true';
    },
  });
  return document.toJS();
}

const DATA_KEYS = new Set(['context', 'arguments', 'edited_arguments', 'output', 'input_schema']);

/** Takes the parts of a file that are JSON data from `typed`. Everywhere else a scalar is text, as it was written. */
function withData(value: unknown, typed: unknown, key = '', parentKey = ''): unknown {
  const isResult = key === 'result' || parentKey === 'tool_results';
  if (DATA_KEYS.has(key) || (isResult && isContainer(value))) return typed;
  if (Array.isArray(value)) return value.map((item, index) => withData(item, (typed as unknown[])[index]));
  if (!isJsonObject(value) || !isJsonObject(typed)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, withData(item, typed[name], name, key)]),
  );
}

function caseIssues(testCase: TestCase): Issue[] {
  const issues: Issue[] = [];
  for (const [index, entry] of mockResultsOf(testCase).entries()) {
    const path = ['tool_results', Array.isArray(testCase.tool_results) ? index : entry.tool];
    if ('result' in entry === 'error' in entry) issues.push({ path, message: "give either 'result' or 'error'." });
    if (entry.tool.split('/')[0] === SUBAGENT_SERVER)
      issues.push({ path, message: 'a subagent really runs. Give the results of its tools instead.' });
  }
  for (const [index, { decision, edited_arguments }] of (testCase.decisions ?? []).entries()) {
    if (decision === 'deny' && edited_arguments)
      issues.push({ path: ['decisions', index], message: "'edited_arguments' goes only with approve." });
  }
  return issues;
}

export function mockResultsOf({ tool_results: results = [] }: TestCase): MockResult[] {
  return Array.isArray(results) ? results : Object.entries(results).map(([tool, result]) => ({ tool, result }));
}

/** A misspelt pattern in `no_calls` would pass for ever, so it gets a warning. */
function checkAgainstAgents(
  { file, document }: ParsedTestFile,
  snapshot: Snapshot,
  warnings: string[],
): Loaded<TestFile> {
  if (!snapshot.agents.has(file.agent)) {
    const message = `there is no agent '${file.agent}'.${suggestion(file.agent, [...snapshot.agents.keys()])}`;
    return invalid(document, [{ path: ['agent'], message }]);
  }
  const agents = agentsUnderTest(snapshot, file.agent);
  const servers = [SUBAGENT_SERVER, ...snapshot.inProcess, ...agents.flatMap(serversOf)];
  for (const [index, { expect }] of agents.length > 0 ? file.cases.entries() : []) {
    for (const [at, pattern] of (expect?.no_calls ?? []).entries()) {
      if (servers.some((server) => matchesGlob(pattern.split('/')[0] ?? '', server))) continue;
      const message = `'${pattern}' names none of the agent's servers, so it forbids nothing. Write "server/tool".`;
      warnings.push(document.describe({ path: ['cases', index, 'expect', 'no_calls', at], message }));
    }
  }
  return { ok: true, value: file };
}

/** Returns an agent and all that it can delegate to, except those whose files are broken. */
export function agentsUnderTest({ agents }: Snapshot, name: string): AgentDefinition[] {
  const names = new Set([name]);
  const found: AgentDefinition[] = [];
  for (const each of names) {
    const agent = agents.get(each);
    if (!agent?.ok) continue;
    found.push(agent.value);
    for (const child of agent.value.subagents) names.add(child);
  }
  return found;
}
