import { messageOf, ServiceError } from '../errors.js';
import { matchesGlob } from '../lib/glob.js';
import { numberFromText } from '../lib/json.js';
import { matchingLimit, Pattern } from '../lib/pattern.js';
import { paced, TIMED_OUT } from '../lib/time-limit.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { Script } from '../schemas/script.js';
import type { ChatModel, ModelReply, ModelRequest, ModelTarget } from './chat-model.js';
import { parseJson } from './json-answer.js';
import { JSON_SCHEMA } from './json-schema/profiles.js';
import { optionsOf, type SchemaShape } from './json-schema/shape.js';
import { fieldShapes, itemShapes } from './json-schema/tool-parameters.js';
import { type AssistantMessage, type Message, textOf, type ToolCallPart, toolCallsOf } from './messages.js';
import { allowOnlyFirstCall, newCallId, type ToolSet, toolSet, unknownToolProblem } from './tool-set.js';

type ScriptTarget = Extract<ModelTarget, { provider: 'script' }>;
type Rule = Script['rules'][number];
/** The values of `$0` to `$9`. */
type Groups = readonly (string | undefined)[];
/** A user's message, or the result of the tool at `path`. `typed` is the message without its attachments. */
type RuleInput = { path?: string; text: string; typed?: string };

const NO_RULE: Rule = { reply: 'This model is scripted, and its script has no rule for this message.' };
/** However long the reply, it is streamed in no more pieces than this. */
const MAX_PIECES = 200;

const patterns = new WeakMap<Rule, Pattern>();

/** A fake model that answers by rules. docs/models.md describes them. */
export function scriptModel(target: ScriptTarget): ChatModel {
  return {
    id: target.id,
    contextTokens: target.options.context_tokens ?? 128_000,
    checkTools: (tools) => toolSet(tools, JSON_SCHEMA).warnings,
    complete: (request) => paced(() => answer(target, request)),
  };
}

function answer(target: ScriptTarget, { messages, tools, signal, onText }: ModelRequest): ModelReply {
  signal.throwIfAborted();
  const { rule, groups } = chooseRule(target, lastInputs(messages));
  const text = substitute(rule.reply ?? '', groups);
  const calls = [rule.call ?? []].flat().map((call) => callOf(call, groups, toolSet(tools, JSON_SCHEMA)));
  if (onText && text !== '') {
    const words = text.split(/(?<= )/, MAX_PIECES - 1);
    for (const piece of [...words, text.slice(words.join('').length)]) if (piece !== '') onText(piece);
  }
  const parts: AssistantMessage['parts'] = text ? [{ type: 'text', text }, ...calls] : calls;
  return {
    message: {
      role: 'assistant',
      parts: target.options.parallel_tool_calls === false ? allowOnlyFirstCall(parts) : parts,
    },
    finish: 'stop',
    model: target.id,
    usage: { input_tokens: 0, output_tokens: 0 },
    cost_usd: 0,
    warnings: [],
  };
}

function lastInputs(messages: readonly Message[]): RuleInput[] {
  const last = messages.at(-1);
  if (last?.role === 'user') return [{ text: textOf(last.parts), typed: textOf(last.parts.slice(-1)) }];
  const at = messages.findLastIndex(({ role }) => role !== 'tool');
  const asked = messages[at];
  const calls = asked?.role === 'assistant' ? toolCallsOf(asked) : [];
  const paths = new Map(calls.map(({ id, server, tool_name }) => [id, server ? `${server}/${tool_name}` : tool_name]));
  const results = messages.slice(at + 1).filter((message) => message.role === 'tool');
  return results.map(({ call_id, parts }) => ({ path: paths.get(call_id) ?? '', text: textOf(parts) }));
}

function chooseRule({ id, script }: ScriptTarget, inputs: RuleInput[]): { rule: Rule; groups: Groups } {
  const limited = matchingLimit();
  for (const [index, rule] of script.rules.entries()) {
    const { after, match } = rule;
    const matching = inputs.filter(({ path }) =>
      after === undefined || path === undefined ? after === path : matchesGlob(after, path),
    );
    if (matching.length === 0) continue;
    const text = matching.map((input) => input.text).join('\n');
    if (match === undefined) return { rule, groups: [text] };
    const where = `Rule ${index + 1} of '${id}'`;
    const pattern = patterns.get(rule) ?? compile(match, where);
    patterns.set(rule, pattern);
    const message = withoutContext(matching[0]?.typed ?? text);
    const groups = limited(() => pattern.exec(message) ?? (message === text ? null : pattern.exec(text)));
    if (groups === TIMED_OUT) {
      throw new ServiceError(
        'agent_config_error',
        `${where} has a "match" that is too slow on this text. Simplify it.`,
      );
    }
    if (groups) return { rule, groups };
  }
  return { rule: NO_RULE, groups: [] };
}

/** A request's `context` follows its message, where it would defeat a `$` anchor or end up in a group. */
function withoutContext(text: string): string {
  const start = text.endsWith('</context>') ? text.lastIndexOf('\n\n<context>') : -1;
  return start < 0 ? text : text.slice(0, start);
}

function compile(pattern: string, where: string): Pattern {
  try {
    return new Pattern(pattern, 'is');
  } catch (error) {
    throw new ServiceError('agent_config_error', `${where} has an invalid "match": ${messageOf(error)}`);
  }
}

function callOf(call: { tool: string; arguments?: JsonObject }, groups: Groups, tools: ToolSet): ToolCallPart {
  const known = tools.byPath.get(call.tool);
  const args = fillFields(call.arguments ?? {}, groups, known ? [known.parameters.shape] : []);
  const part = { type: 'tool_call', id: newCallId(), arguments: args } as const;
  if (known) return { ...part, server: known.tool.server, tool_name: known.tool.name };
  return { ...part, server: '', tool_name: call.tool, problem: unknownToolProblem(call.tool, tools.byPath.keys()) };
}

function fillFields(template: JsonObject, groups: Groups, shapes: SchemaShape[]): JsonObject {
  return Object.fromEntries(
    Object.entries(template).map(([key, value]) => [key, fill(value, groups, fieldShapes(shapes, key))]),
  );
}

function fill(template: unknown, groups: Groups, shapes: SchemaShape[]): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, groups, itemShapes(shapes)));
  if (isJsonObject(template)) return fillFields(template, groups, shapes);
  if (typeof template !== 'string') return template;
  const text = substitute(template, groups);
  return /^\$\d$/.test(template) ? convert(text, shapes) : text;
}

/** Converts text to the number or boolean that the schema expects. Other text is kept, for validation to report. */
function convert(text: string, shapes: SchemaShape[]): unknown {
  const types = new Set(shapes.flatMap(optionsOf).map(({ type }) => type));
  if (types.has('string')) return text;
  const isNumeric = text.trim() !== '' && Number.isFinite(Number(text));
  if (isNumeric && (types.has('number') || types.has('integer'))) return numberFromText(text);
  const flag = parseJson(text.toLowerCase());
  return types.has('boolean') && typeof flag === 'boolean' ? flag : text;
}

/** Substitutes in one pass, so a `$1` in a user's message is kept. So is one that names no group, such as a price. */
function substitute(template: string, groups: Groups): string {
  return template.replace(/\$(\d)/g, (literal, digit) =>
    Number(digit) < groups.length ? (groups[Number(digit)] ?? '') : literal,
  );
}
