import { randomUUID } from 'node:crypto';
import { isJsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { AssistantMessage, ToolCallPart } from '../messages.js';
import type { Draft, DraftCall } from '../dialects/dialect.js';
import { parseJson } from '../json-answer.js';
import type { ToolSet } from './tool-set.js';

const CUT_OFF =
  'This call was not run: your reply was cut off, so its arguments may be incomplete. Make it again, shorter.';
const NOT_FIRST = 'This call was not run: only one tool call is allowed in a turn. Make it again if you still need it.';
const MAX_NAMES_LISTED = 40;
const MAX_QUOTED_CHARS = 200;

type Parts = AssistantMessage['parts'];

/** Returns a reply's parts, with its calls under the servers' own names. A call that must not be sent has a `problem`. */
export function readParts({ parts, calls, finish }: Draft, tools: ToolSet): Parts {
  return parts.map((part) => {
    if (part.type !== 'tool_call') return part;
    const requested = readCall(part, tools);
    if (part !== calls.at(-1) || finish === 'stop') return requested;
    // A server that names no reason has still ended in good order, so an object that closes is whole.
    if (finish === 'unstated' && isJsonObject(parseArguments(part))) return requested;
    return { ...requested, problem: CUT_OFF };
  });
}

/** Enforces `parallel_tool_calls: false`, which only some providers take, and compatible servers may ignore. */
export function allowOnlyFirstCall(parts: Parts): Parts {
  const first = parts.find((part) => part.type === 'tool_call');
  return parts.map((part) =>
    part.type !== 'tool_call' || part === first || part.problem ? part : { ...part, problem: NOT_FIRST },
  );
}

/** Within the 40 characters that OpenAI allows, since it stands in for a provider's id that is missing or repeated. */
export function newCallId(): string {
  return `call_${randomUUID().replaceAll('-', '')}`;
}

export function unknownTool(name: string, known: Iterable<string>): string {
  const names = [...known];
  const listed = names.slice(0, MAX_NAMES_LISTED).join(', ') + (names.length > MAX_NAMES_LISTED ? ', and more' : '');
  return `There is no tool named '${name}'. ${names.length > 0 ? `The tools are: ${listed}.` : 'No tools are available.'}`;
}

function readCall(call: DraftCall, tools: ToolSet): ToolCallPart {
  const offered = tools.byAlias.get(call.name);
  const parsed = parseArguments(call);
  const isBlank = parsed === null || (parsed === undefined && textOfArguments(call).trim() === '');
  const args = isBlank ? {} : parsed;
  const isUsable = isJsonObject(args) && isShallow(args, LIMITS.jsonDepth);
  const requested: ToolCallPart = {
    type: 'tool_call',
    id: newCallId(),
    ...(call.id && { provider_id: call.id }),
    server: offered?.tool.server ?? '',
    tool_name: offered?.tool.name ?? call.name.slice(0, MAX_QUOTED_CHARS),
    arguments: isUsable ? (offered?.parameters.fromModel(args) ?? args) : {},
    ...(call.provider_data && { provider_data: call.provider_data }),
  };
  if (!offered) requested.problem = unknownTool(requested.tool_name, tools.byAlias.keys());
  else if (!isUsable) {
    const quoted = textOfArguments(call).slice(0, MAX_QUOTED_CHARS);
    requested.problem = `This call was not run: its arguments must be one valid JSON object, nested at most ${LIMITS.jsonDepth} deep.${quoted && ` You sent: ${quoted}`}`;
  }
  return requested;
}

/** Strictly: a parser that repairs would turn half a call into a whole one. */
function parseArguments({ arguments: args }: DraftCall): unknown {
  return typeof args === 'string' ? parseJson(args) : args;
}

function textOfArguments({ arguments: args }: DraftCall): string {
  return typeof args === 'string' ? args : '';
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}
