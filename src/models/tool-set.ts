import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type JsonObject, nestsWithin } from '../schemas/json.js';
import { LIMITS } from '../schemas/limits.js';
import type { Tool } from '../tools/tool.js';
import { toolAliases } from './aliases.js';
import { endOfSpan, parseJson } from './json-answer.js';
import type { SchemaProfile } from './json-schema/profiles.js';
import { UnusableSchema } from './json-schema/shape.js';
import { ToolParameters } from './json-schema/tool-parameters.js';
import type { AssistantMessage, ToolCallPart } from './messages.js';
import { type DraftCall, type ReplyDraft, stringOf } from './providers/adapter.js';

export interface ModelTool {
  tool: Tool;
  alias: string;
  /** Never blank, because Bedrock refuses that, and some gateways send a blank in place of a missing one. */
  description: string;
  parameters: ToolParameters;
}

/** An agent's tools as a model sees them. Calls are routed by these tables, never by splitting a name. */
export interface ToolSet {
  byAlias: ReadonlyMap<string, ModelTool>;
  /** Keyed by `server/tool`. */
  byPath: ReadonlyMap<string, ModelTool>;
  /** One warning for each tool that is left out. */
  warnings: readonly string[];
}

const CUT_OFF =
  'This call was not run: your reply was cut off, so its arguments may be incomplete. Make it again, shorter.';
const NOT_FIRST = 'This call was not run: only one tool call is allowed in a turn. Make it again if you still need it.';
const MAX_NAMES_LISTED = 40;
const MAX_QUOTED_CHARS = 200;

const sets = new WeakMap<readonly Tool[], Map<SchemaProfile, ToolSet>>();
/** Conversions are cached by schema, because agents share most of their tools and a changed list keeps most of them. */
const conversions = new WeakMap<JsonObject, Map<SchemaProfile, ToolParameters | UnusableSchema>>();

export function toolSet(tools: readonly Tool[], profile: SchemaProfile): ToolSet {
  return memoize(sets, tools, profile, () => {
    const distinct = [...new Map(tools.map((tool) => [`${tool.server}/${tool.name}`, tool]))];
    // Providers cache a prompt by its first bytes, which must not depend on the order in which a server lists its tools.
    distinct.sort(([a], [b]) => (a < b ? -1 : 1));
    const aliases = toolAliases(distinct.map(([, tool]) => tool));
    const byAlias = new Map<string, ModelTool>();
    const byPath = new Map<string, ModelTool>();
    const warnings: string[] = [];
    for (const [index, [path, tool]] of distinct.entries()) {
      const parameters = memoize(conversions, tool.inputSchema, profile, () => convert(tool, profile));
      if (parameters instanceof UnusableSchema) {
        warnings.push(`Tool '${path}' was left out: ${parameters.message}.`);
        continue;
      }
      const alias = aliases[index] ?? path;
      const modelTool = { tool, alias, description: tool.description.trim() ? tool.description : alias, parameters };
      byAlias.set(alias, modelTool);
      byPath.set(path, modelTool);
    }
    return { byAlias, byPath, warnings };
  });
}

function convert(tool: Tool, profile: SchemaProfile): ToolParameters | UnusableSchema {
  try {
    return new ToolParameters(tool.inputSchema, profile);
  } catch (error) {
    if (error instanceof UnusableSchema) return error;
    throw error;
  }
}

function memoize<K extends object, V>(
  cache: WeakMap<K, Map<SchemaProfile, V>>,
  key: K,
  profile: SchemaProfile,
  make: () => V,
): V {
  const known = cache.get(key)?.get(profile);
  if (known) return known;
  const made = make();
  cache.set(key, (cache.get(key) ?? new Map<SchemaProfile, V>()).set(profile, made));
  return made;
}

/** Returns a reply's parts, with calls under the servers' own names. A call that must not be sent has a `problem`. */
export function resolveCalls({ parts, calls, finish }: ReplyDraft, tools: ToolSet): AssistantMessage['parts'] {
  return parts.map((part) => {
    if (part.type !== 'tool_call') return part;
    const requested = resolveCall(part, tools);
    if (part !== calls.at(-1) || finish === 'stop') return requested;
    // The reply ended normally although it named no reason, so arguments that parse are complete.
    if (finish === 'unstated' && isJsonObject(parseArguments(part))) return requested;
    return { ...requested, problem: CUT_OFF };
  });
}

/** Enforces `parallel_tool_calls: false`, which only some providers support and compatible servers may ignore. */
export function allowOnlyFirstCall(parts: AssistantMessage['parts']): AssistantMessage['parts'] {
  const first = parts.find((part) => part.type === 'tool_call');
  return parts.map((part) =>
    part.type !== 'tool_call' || part === first || part.problem ? part : { ...part, problem: NOT_FIRST },
  );
}

/** The id fits OpenAI's limit of 40 characters, because it replaces a provider's id that is missing or repeated. */
export function newCallId(): string {
  return `call_${randomUUID().replaceAll('-', '')}`;
}

export function unknownToolProblem(name: string, known: Iterable<string>): string {
  const names = [...known];
  const listed = names.slice(0, MAX_NAMES_LISTED).join(', ') + (names.length > MAX_NAMES_LISTED ? ', and more' : '');
  return `There is no tool named '${name}'. ${names.length > 0 ? `The tools are: ${listed}.` : 'No tools are available.'}`;
}

function resolveCall(call: DraftCall, tools: ToolSet): ToolCallPart {
  const known = tools.byAlias.get(call.name);
  const parsed = parseArguments(call);
  const isBlank = parsed === null || (parsed === undefined && stringOf(call.arguments).trim() === '');
  const args = isBlank ? {} : parsed;
  const isUsable = isJsonObject(args) && nestsWithin(args, LIMITS.jsonDepth);
  const requested: ToolCallPart = {
    type: 'tool_call',
    id: newCallId(),
    ...(call.id && { provider_id: call.id }),
    server: known?.tool.server ?? '',
    tool_name: known?.tool.name ?? call.name.slice(0, MAX_QUOTED_CHARS),
    arguments: isUsable ? (known?.parameters.fromModel(args) ?? args) : {},
    ...(call.provider_data && { provider_data: call.provider_data }),
  };
  if (!known) requested.problem = unknownToolProblem(requested.tool_name, tools.byAlias.keys());
  else if (!isUsable) {
    const quoted = stringOf(call.arguments).slice(0, MAX_QUOTED_CHARS);
    requested.problem = `This call was not run: its arguments must be one valid JSON object, nested at most ${LIMITS.jsonDepth} deep.${quoted && ` You sent: ${quoted}`}`;
  }
  return requested;
}

/** Parses strictly, because a parser that repairs JSON would turn half a call into a whole one. */
function parseArguments({ arguments: args }: DraftCall): unknown {
  if (typeof args !== 'string') return args;
  const parsed = parseJson(args);
  // Some servers encode the arguments twice.
  if (typeof parsed === 'string') return parseJson(parsed) ?? parsed;
  return parsed === undefined ? repeatedObject(args) : parsed;
}

/** Some servers stream `{}` before or after the arguments, or send them twice. Objects that differ are not chosen from. */
function repeatedObject(text: string): unknown {
  let found: unknown;
  for (let rest = text.trim(); rest !== '';) {
    const end = endOfSpan(rest, 0);
    const value = end === undefined ? undefined : parseJson(rest.slice(0, end));
    if (!isJsonObject(value) || !nestsWithin(value, LIMITS.jsonDepth)) return undefined;
    if (found === undefined || isDeepStrictEqual(found, {})) found = value;
    else if (!isDeepStrictEqual(value, {}) && !isDeepStrictEqual(value, found)) return undefined;
    rest = rest.slice(end).trimStart();
  }
  return found;
}
