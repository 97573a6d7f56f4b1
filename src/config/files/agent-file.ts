import { Type } from '@sinclair/typebox';
import { messageOf } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { type ModelChoice, modelHeaderIssues } from '../env/models.js';
import { Script } from '../../schemas/script.js';
import { TOP_KEYS } from '../servers/files.js';
import { ruleOf, ruleWarning, syntaxProblem } from './approval-rules.js';
import { timingIssue } from './cron.js';
import { type Document, invalid, type Issue, type Loaded, parseDocument } from './document.js';
import type { SkillSummary } from './instructions.js';
import { AgentFile, type ApprovalRule, type Schedule } from './schemas.js';
import { coerce, schemaIssues } from './validate.js';

/** An agent file with its defaults filled in. Each run stores the definition that it started with. */
export interface AgentDefinition extends ModelChoice {
  name: string;
  description: string;
  /** As written, or the text of `system_prompt_file`. */
  system_prompt: string;
  skills?: SkillSummary[];
  /** Each with its own options, as written. */
  fallback_models?: ModelChoice[];
  tools: string[];
  approval: (string | ApprovalRule)[];
  approval_timeout_seconds: number;
  subagents: string[];
  output_schema?: JsonObject;
  max_turns: number;
  max_total_tokens?: number;
  max_cost_usd?: number;
  retry_for_seconds?: number;
  timeout_seconds: number;
  skip_unavailable: boolean;
  schedules?: Schedule[];
  hook?: AgentFile['hook'];
  stratum: string | null;
  /** `metadata`, `$schema` and the keys that start with `_`, as written. */
  extras: JsonObject;
}

/** An agent as parsed from its own file, before it is checked against the other files. */
export interface ParsedAgent {
  definition: AgentDefinition;
  promptFile?: string;
  skillFolders: string[];
  document: Document;
  warnings: string[];
}

export function parseAgentFile(label: string, text: string): Loaded<ParsedAgent> {
  const document = parseDocument(label, text);
  if (!document.ok) return document;
  const { value } = document.value;
  // Other clients call their servers file mcp.json or claude_desktop_config.json.
  if (
    isJsonObject(value) &&
    !('system_prompt' in value || 'system_prompt_file' in value) &&
    TOP_KEYS.some((key) => key in value)
  ) {
    return { ok: false, problem: `${label} holds tool servers, not an agent. Rename it to mcp_servers.json.` };
  }
  return defineAgent(label.replace(/\.json$/, ''), document.value);
}

export function defineAgent(name: string, document: Document): Loaded<ParsedAgent> {
  const file = coerce(AgentFile, document.value) as AgentFile;
  const issues: Issue[] = [...promptIssues(file), ...schemaIssues(AgentFile, file)];
  if (issues.length > 0) return invalid(document, issues);
  const fallbacks = (file.fallback_models ?? []).map((entry): ModelChoice => {
    const { model, model_options = {} } = typeof entry === 'string' ? { model: entry } : entry;
    return { model: model.trim(), model_options };
  });
  const schedules = (file.schedules ?? []).map((each) => ({ ...each, cron: each.cron.trim().replace(/\s+/g, ' ') }));
  const approval = (file.approval ?? []).map((entry) =>
    typeof entry === 'string' ? entry.trim() : { ...entry, tool: entry.tool.trim() },
  );
  const rules = approval.map(ruleOf);
  issues.push(
    ...rules.flatMap(conditionIssues),
    ...outputSchemaIssues(file),
    ...schedules.flatMap(scheduleIssues),
    ...modelHeaderIssues(file.model_options?.headers),
    ...fallbacks.flatMap(({ model_options }, index) =>
      modelHeaderIssues(model_options.headers, ['fallback_models', index]),
    ),
  );
  if (issues.length > 0) return invalid(document, issues);

  const isExtra = (key: string): boolean => key === 'metadata' || key === '$schema' || key.startsWith('_');
  // Runs store a hash of this object as JSON, so its keys must keep their order.
  const definition: AgentDefinition = {
    name,
    description: file.description ?? '',
    system_prompt: file.system_prompt ?? '',
    model: file.model?.trim() || undefined,
    model_options: file.model_options ?? {},
    ...(fallbacks.length > 0 && { fallback_models: fallbacks }),
    tools: distinct(file.tools),
    approval: [...new Set(approval)],
    approval_timeout_seconds: file.approval_timeout_seconds ?? 86_400,
    subagents: distinct(file.subagents),
    ...(file.output_schema && { output_schema: file.output_schema }),
    max_turns: file.max_turns ?? 10,
    ...(file.max_total_tokens !== undefined && { max_total_tokens: file.max_total_tokens }),
    ...(file.max_cost_usd !== undefined && { max_cost_usd: file.max_cost_usd }),
    ...(file.retry_for_seconds !== undefined && { retry_for_seconds: file.retry_for_seconds }),
    timeout_seconds: file.timeout_seconds ?? 300,
    skip_unavailable: file.skip_unavailable ?? false,
    ...(schedules.length > 0 && { schedules }),
    ...(file.hook && { hook: file.hook }),
    stratum: file.stratum ?? null,
    extras: Object.fromEntries(Object.entries(file).filter(([key]) => isExtra(key))),
  };
  const misnamed = {
    path: ['name'],
    message: `'name' differs from the file's name. The agent is served as '${name}'.`,
  };
  const warnings = (file.name ?? name) === name ? [] : [document.describe(misnamed)];
  for (const [index, message] of rules.map(ruleWarning).entries())
    if (message) warnings.push(document.describe({ path: ['approval', index, 'when'], message }));
  const paths = { promptFile: file.system_prompt_file, skillFolders: file.skills ?? [] };
  return { ok: true, value: { definition, ...paths, document, warnings } };
}

function promptIssues(file: unknown): Issue[] {
  if (!isJsonObject(file)) return [];
  const given = [file.system_prompt, file.system_prompt_file].filter((each) => each !== undefined).length;
  if (given === 0) return [{ path: [], message: "'system_prompt' is required. Set it, or 'system_prompt_file'." }];
  const message = "there is both 'system_prompt' and 'system_prompt_file'. Keep one.";
  return given > 1 ? [{ path: ['system_prompt_file'], message }] : [];
}

function outputSchemaIssues({ output_schema }: AgentFile): Issue[] {
  try {
    if (output_schema) compileSchema(output_schema);
    return [];
  } catch (error) {
    return [{ path: ['output_schema'], message: `'output_schema' is not a usable JSON Schema: ${messageOf(error)}` }];
  }
}

function conditionIssues({ tool, when }: ApprovalRule, index: number): Issue[] {
  const problem = when && syntaxProblem(when);
  return problem ? [{ path: ['approval', index, 'when'], message: `the approval rule for '${tool}' ${problem}` }] : [];
}

function scheduleIssues(schedule: Schedule, index: number): Issue[] {
  const issue = timingIssue(schedule);
  return issue ? [{ ...issue, path: ['schedules', index, ...issue.path] }] : [];
}

function distinct(names: readonly string[] = []): string[] {
  return [...new Set(names.map((name) => name.trim()))];
}

type Rule = Script['rules'][number];

// A union reports the errors of all its branches, so `call` is checked separately against the branch for its type.
const RuleSchema = Script.properties.rules.items;
const [OneCall, SeveralCalls] = RuleSchema.properties.call.anyOf;
const closed = { additionalProperties: false };
const WithAnyCall = Type.Object({ ...RuleSchema.properties, call: Type.Optional(Type.Unknown()) }, closed);
const Outline = Type.Object({ ...Script.properties, rules: Type.Array(WithAnyCall, { minItems: 1 }) }, closed);
const WithOneCall = Type.Object({ call: Type.Optional(OneCall) });
const WithSeveralCalls = Type.Object({ call: SeveralCalls });

export function parseScript(label: string, text: string): Loaded<Script> {
  const document = parseDocument(label, text);
  if (!document.ok) return document;
  const script = document.value.value as Script;
  const issues: Issue[] = schemaIssues(Outline, script);
  if (issues.length === 0) {
    for (const [index, rule] of script.rules.entries()) {
      for (const { path, message } of ruleIssues(rule)) {
        issues.push({ path: ['rules', index, ...path], message: `rule ${index + 1}: ${message}` });
      }
    }
  }
  return issues.length > 0 ? invalid(document.value, issues) : { ok: true, value: script };
}

function ruleIssues(rule: Rule): Issue[] {
  if (rule.call === undefined && rule.reply === undefined)
    return [{ path: [], message: "it needs a 'call' or a 'reply'." }];
  try {
    new RegExp(rule.match ?? '', 'i');
  } catch (error) {
    return [{ path: ['match'], message: `${messageOf(error)}.` }];
  }
  return schemaIssues(isJsonObject(rule.call ?? {}) ? WithOneCall : WithSeveralCalls, rule);
}
