import { createHash } from 'node:crypto';
import { type InputUsage, prefixCache, promptBlocks, withoutMark } from './anthropic-cache.js';
import {
  argumentsText,
  eventStream,
  fakeProvider,
  type FullTurn,
  halves,
  isFile,
  need,
  needDraft2020,
  needOnlyKeys,
  type Received,
  type Responder,
  schemasIn,
} from './fake-provider.js';

const PARAMETERS =
  'model max_tokens system messages tools tool_choice temperature top_p output_config thinking stream metadata';
const NAME = /^[\w-]{1,64}$/;
const STOP_REASONS: Record<string, string> = { length: 'max_tokens', content_filter: 'refusal' };
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
/** The values of `thinking.type` that models accept. The first match counts. */
const THINKING_TYPES: [RegExp, string[]][] = [
  [/claude-3-(?!7)/, []],
  [/sonnet-5-5/, ['adaptive', 'between_tools']],
  [/fable|mythos|opus-5-[56]|sonnet-5-6/, ['adaptive']],
  [/-4-6/, ['adaptive', 'enabled', 'disabled']],
  [/opus-4-[78]|(opus|sonnet|haiku)-5/, ['adaptive', 'disabled']],
  [/./, ['enabled', 'disabled']],
];
const OUTPUT_LIMITS: [RegExp, number][] = [
  [/claude-3-5/, 8192],
  [/claude-3-(?!7)/, 4096],
  [/opus-4(-1|-2025|@|$)/, 32_000],
  [/claude-3-7|sonnet-4(-2025|@|$)|-4-5/, 64_000],
  [/./, 128_000],
];
/** These models bind each thinking block to everything that came before it. */
const BINDS_THINKING = /(fable|mythos)-5-[12]|-5-[56]/;
const IMAGE_STARTS = { 'image/png': 'iVBORw0KGg', 'image/jpeg': '/9j/', 'image/gif': 'R0lGOD' };

/**
 * Anthropic's Messages API on loopback. Use `url` as `ANTHROPIC_BASE_URL`. With `bills`, it counts the input as the
 * prompt cache would, and lists the counts in `bills`.
 */
export async function fakeAnthropic(respond: Responder, options: { bills?: boolean } = {}) {
  let ids = 0;
  const bill = prefixCache();
  const bills: InputUsage[] = [];
  const fake = await fakeProvider(
    {
      base: '',
      check,
      error: (status, message) => ({
        type: 'error',
        error: { type: ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message },
      }),
      answer(turn, { body }) {
        if (options.bills) bills.push(bill(body));
        return answer(turn, body, () => ++ids, bills.at(-1));
      },
    },
    respond,
  );
  return { ...fake, bills };
}

function check({ path, headers, body }: Received) {
  need(path === '/v1/messages', 'Not found', 404);
  need(headers['x-api-key'] ?? headers.authorization, 'x-api-key header is required', 401);
  need(headers['anthropic-version'], 'anthropic-version: header is required');
  needOnlyKeys(body, PARAMETERS, 'the request');
  need(body.max_tokens > 0, 'max_tokens: Field required');
  const limit = OUTPUT_LIMITS.find(([name]) => name.test(body.model))![1];
  need(body.max_tokens <= limit, `max_tokens: ${body.max_tokens} > ${limit}, which is the maximum allowed`);
  need(Number(headers['content-length']) <= 32_000_000, 'Request exceeds the maximum size', 413);
  need(
    !('temperature' in body && 'top_p' in body),
    '`temperature` and `top_p` cannot both be specified for this model',
  );
  need(body.tools || !body.tool_choice, 'tool_choice may only be specified while providing tools');
  checkTools(body.tools ?? []);
  for (const schema of schemasIn(body.output_config?.format?.schema)) {
    needOnlyKeys(schema, 'type description properties required additionalProperties items enum anyOf', 'output_config');
    need(schema.type || schema.anyOf, 'output_config.format.schema: a schema must have a type');
    need(schema.type !== 'object' || schema.additionalProperties === false, 'output_config: objects must be closed');
  }
  checkMessages(body);
  checkThinking(body);
  checkBlocks(body);
}

function checkThinking({ model, thinking, output_config, max_tokens, temperature = 1, top_p = 1, messages }: any) {
  const accepted = THINKING_TYPES.find(([name]) => name.test(model))![1];
  const effort = output_config?.effort;
  need(!effort || accepted.includes('adaptive') || model.includes('opus-4-5'), 'This model does not support effort');
  need(!effort || ['low', 'medium', 'high', 'xhigh', 'max'].includes(effort), 'output_config.effort: Input is invalid');
  if (!thinking) return;
  need(accepted.includes(thinking.type), `"thinking.type.${thinking.type}" is not supported for this model`);
  if (thinking.type === 'disabled') return;
  need(temperature === 1 && top_p >= 0.95, '`temperature` may only be set to 1 when thinking is enabled');
  if (thinking.type !== 'enabled') return;
  need(thinking.budget_tokens >= 1024, 'thinking.enabled.budget_tokens: Input should be at least 1024');
  need(thinking.budget_tokens < max_tokens, '`max_tokens` must be greater than `thinking.budget_tokens`');
  const asked = messages.findLastIndex(({ role, content }: any) => role === 'user' && content.at(-1).type === 'text');
  const first = messages[asked + 1]?.content[0].type ?? 'thinking';
  need(first.endsWith('thinking'), `Expected \`thinking\` or \`redacted_thinking\`, but found \`${first}\``);
}

function checkBlocks(body: any) {
  const blocks = promptBlocks(body);
  const marked = blocks.filter((block) => block.cache_control);
  need(marked.length <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${marked.length}.`);
  for (const { type = '', text } of marked) {
    need(!type.endsWith('thinking'), 'thinking.cache_control: Extra inputs are not permitted');
    need(text !== '', 'cache_control cannot be set for empty text blocks');
  }
  const images = blocks
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .concat(blocks)
    .filter((part) => part.source);
  need(images.length <= 100, `too much media: 0 document pages + ${images.length} images > 100`);
  for (const [index, block] of blocks.entries()) {
    if (block.type !== 'thinking') continue;
    const invalid = 'Invalid `signature` in `thinking` block';
    need(block.signature.split('#')[0] === `anthropic:${block.thinking}`, invalid);
    if (!block.signature.includes('#') || !BINDS_THINKING.test(body.model)) continue;
    const earlier = blocks.slice(0, index);
    const [, prefix, previous] = block.signature.split('#');
    const expected = binding(earlier);
    // The oldest blocks may be left out, but not one between two others.
    const isInSequence = expected.previous === '' || expected.previous === previous;
    need(prefix === expected.prefix && isInSequence, `${invalid}. The block is bound to a different conversation.`);
  }
}

function checkTools(tools: any[]) {
  need(new Set(tools.map(({ name }) => name)).size === tools.length, 'tools: Tool names must be unique');
  for (const { name, description, input_schema: schema } of tools) {
    // Anthropic itself accepts this, but Bedrock does not.
    need(description !== '', 'toolSpec.description: Member must have length greater than or equal to 1');
    need(NAME.test(name), `tools.name: String should match pattern, got '${name}'`);
    need(schema.type === 'object', "tools.input_schema.type: Input should be 'object'");
    need(!schema.oneOf && !schema.anyOf && !schema.allOf, 'input_schema does not support unions at the top level');
    needDraft2020(schema, 'tools.input_schema');
    for (const key of Object.keys(schema.properties ?? {})) {
      need(/^[\w.-]{1,64}$/.test(key), `Property keys should match pattern, got '${key}'`);
    }
  }
}

function checkMessages({ messages, tools }: any) {
  need(messages[0]?.role === 'user', 'messages: first message must use the "user" role');
  const isPaused = messages.at(-1).content.at(-1)?.type === 'server_tool_use';
  need(messages.at(-1).role === 'user' || isPaused, 'The conversation must end with a user message');
  const seen = new Set<string>();
  let unanswered = new Set<string>();
  for (const [position, { content }] of messages.entries()) {
    need(content.length > 0, 'messages: all messages must have non-empty content');
    need(!content.at(-1).type.endsWith('thinking'), 'The final block in an assistant message cannot be `thinking`');
    const asked = new Set<string>();
    for (const [index, block] of content.entries()) {
      if (block.type === 'tool_result') {
        need(unanswered.delete(block.tool_use_id), 'unexpected `tool_use_id` found in `tool_result` blocks');
        checkResult(block, `messages.${position}.content.${index}.tool_result`);
        continue;
      }
      need(unanswered.size === 0, '`tool_use` ids were found without `tool_result` blocks immediately after');
      if (block.type === 'text') need(block.text.trim(), 'text content blocks must contain non-whitespace text');
      else if (block.source) checkSource(block, `messages.${position}.content.${index}`);
      else if (!['thinking', 'redacted_thinking', 'server_tool_use'].includes(block.type)) {
        need(block.type === 'tool_use', `Input tag '${block.type}' does not match any of the expected tags`);
        needOnlyKeys(block, 'type id name input cache_control', 'tool_use');
        need(tools, 'Requests which include `tool_use` or `tool_result` blocks must define `tools`');
        need(/^[\w-]+$/.test(block.id) && !seen.has(block.id), '`tool_use` ids must be unique, and match the pattern');
        need(block.name && typeof block.input === 'object', 'tool_use: needs a name, and a dictionary as input');
        seen.add(block.id);
        asked.add(block.id);
      }
    }
    need(unanswered.size === 0, '`tool_use` ids were found without `tool_result` blocks immediately after');
    unanswered = asked;
  }
}

function checkResult({ content, is_error }: any, path: string) {
  need(!is_error || content.length > 0, 'tool_result: content cannot be empty if `is_error` is true');
  for (const [index, part] of (Array.isArray(content) ? content : []).entries()) {
    if (part.type === 'text') continue;
    need(!is_error, 'tool_result: all content must be type `text` if `is_error` is true');
    checkSource(part, `${path}.content.${index}`);
  }
}

function checkSource({ type, source }: any, path: string) {
  needOnlyKeys(source, 'type media_type data', path);
  const { media_type, data } = source;
  const where = `${path}.${type}.source.base64`;
  if (type === 'document') {
    need(media_type === 'application/pdf', `${where}.media_type: Input should be 'application/pdf'`);
    return need(isFile(data, media_type), `${where}.data: The PDF specified was not valid.`);
  }
  need(/^image\/(png|jpeg|gif|webp)$/.test(media_type), `${where}.media_type: Input is not supported`);
  need(data.length <= 5 * 1024 * 1024, `${where}: image exceeds 5 MB maximum`);
  const actual = Object.entries(IMAGE_STARTS).find(([, start]) => data.startsWith(start))?.[0] ?? media_type;
  need(actual === media_type, `${where}: Image does not match the provided media type ${media_type}`);
}

function binding(earlier: any[]) {
  const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 8);
  const previous = earlier.findLast(({ type }) => type === 'thinking');
  const prefix = digest(earlier.filter(({ type }) => type !== 'thinking').map(withoutMark));
  return { prefix, previous: previous ? digest(previous.signature) : '' };
}

function sign(thinking: string, body: any) {
  if (!BINDS_THINKING.test(body.model)) return `anthropic:${thinking}`;
  const { prefix, previous } = binding(promptBlocks(body));
  return `anthropic:${thinking}#${prefix}#${previous}`;
}

function answer(turn: FullTurn, body: any, nextId: () => number, bill?: InputUsage) {
  const { thinking, text } = turn;
  const calls = (turn.calls ?? []).map(({ name, args = {}, id }) => ({
    type: 'tool_use',
    id: id ?? `toolu_${nextId()}`,
    name,
    input: args,
  }));
  const stop_reason = STOP_REASONS[turn.finish ?? ''] ?? turn.finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
  const usage = { input_tokens: turn.usage.prompt_tokens, ...bill, output_tokens: 1 };
  const { completion_tokens: output_tokens } = turn.usage;
  const head = { id: `msg_${nextId()}`, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  if (!body.stream) {
    const thought = thinking === undefined ? [] : [{ type: 'thinking', thinking, signature: sign(thinking, body) }];
    const content = [...thought, ...(text ? [{ type: 'text', text }] : []), ...calls];
    return { ...head, content, stop_reason, usage: { ...usage, output_tokens } };
  }

  let index = 0;
  async function* block(content_block: object, deltas: AsyncIterable<object> | object[]) {
    yield { type: 'content_block_start', index, content_block };
    for await (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index: index++ };
  }
  async function* textDeltas() {
    for await (const piece of turn.pieces) yield { type: 'text_delta', text: piece };
  }
  async function* events() {
    yield { type: 'message_start', message: { ...head, content: [], stop_reason: null, usage } };
    yield { type: 'ping' };
    if (thinking !== undefined) {
      yield* block({ type: 'thinking', thinking: '', signature: '' }, [
        ...halves(thinking).map((half) => ({ type: 'thinking_delta', thinking: half })),
        { type: 'signature_delta', signature: sign(thinking, body) },
      ]);
    }
    yield* block({ type: 'text', text: '' }, textDeltas());
    for (const call of calls) {
      const deltas = halves(argumentsText(call.input)).map((half) => ({
        type: 'input_json_delta',
        partial_json: half,
      }));
      yield* block({ ...call, input: {} }, deltas);
    }
    if (turn.unfinished) return;
    yield {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null },
      usage: { input_tokens: null, output_tokens },
    };
    yield { type: 'message_stop' };
  }
  return eventStream(events());
}
