import {
  argumentsText,
  eventStream,
  fakeProvider,
  type FullTurn,
  halves,
  need,
  needDraft2020,
  needOnlyKeys,
  type Received,
  type Responder,
  schemasIn,
} from './fake-provider.js';

const PARAMETERS = 'model max_tokens system messages tools tool_choice temperature top_p output_config stream';
const NAME = /^[\w-]{1,64}$/;
const STOP_REASONS: Record<string, string> = { length: 'max_tokens', content_filter: 'refusal' };

/** Anthropic's Messages API on loopback. Use `url` as `ANTHROPIC_BASE_URL`. */
export function fakeAnthropic(respond: Responder) {
  let ids = 0;
  return fakeProvider(
    {
      base: '',
      check,
      error: (status, message) => ({
        type: 'error',
        error: { type: status < 500 ? 'invalid_request_error' : 'api_error', message },
      }),
      answer: (turn, { body }) => answer(turn, body, () => ++ids),
    },
    respond,
  );
}

function check({ path, headers, body }: Received) {
  need(path === '/v1/messages', 'Not found', 404);
  need(headers['x-api-key'], 'x-api-key header is required', 401);
  need(headers['anthropic-version'], 'anthropic-version: header is required');
  needOnlyKeys(body, PARAMETERS, 'the request');
  need(body.max_tokens > 0, 'max_tokens: Field required');
  need(
    !('temperature' in body && 'top_p' in body),
    '`temperature` and `top_p` cannot both be specified for this model',
  );
  need(body.tools || !body.tool_choice, 'tool_choice may only be specified while providing tools');
  checkTools(body.tools ?? []);
  for (const schema of schemasIn(body.output_config?.format.schema)) {
    needOnlyKeys(schema, 'type description properties required additionalProperties items enum anyOf', 'output_config');
    need(schema.type || schema.anyOf, 'output_config.format.schema: a schema must have a type');
    need(schema.type !== 'object' || schema.additionalProperties === false, 'output_config: objects must be closed');
  }
  checkMessages(body);
}

function checkTools(tools: any[]) {
  need(new Set(tools.map(({ name }) => name)).size === tools.length, 'tools: Tool names must be unique');
  for (const { name, input_schema: schema } of tools) {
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
  need(messages.at(-1).role === 'user', 'The conversation must end with a user message');
  const seen = new Set<string>();
  let unanswered = new Set<string>();
  for (const { content } of messages) {
    need(content.length > 0, 'messages: all messages must have non-empty content');
    const asked = new Set<string>();
    for (const block of content) {
      if (block.type === 'tool_result') {
        need(unanswered.delete(block.tool_use_id), 'unexpected `tool_use_id` found in `tool_result` blocks');
        checkResult(block);
        continue;
      }
      need(unanswered.size === 0, '`tool_use` ids were found without `tool_result` blocks immediately after');
      if (block.type === 'text') need(block.text.trim(), 'text content blocks must contain non-whitespace text');
      else if (block.type === 'thinking') {
        need(block.signature === sign(block.thinking), 'Invalid `signature` in `thinking` block');
      } else {
        need(block.type === 'tool_use', `Input tag '${block.type}' does not match any of the expected tags`);
        needOnlyKeys(block, 'type id name input', 'tool_use');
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

function checkResult({ content, is_error }: any) {
  need(!is_error || content.length > 0, 'tool_result: content cannot be empty if `is_error` is true');
  for (const part of Array.isArray(content) ? content : []) {
    if (part.type === 'text') continue;
    need(!is_error, 'tool_result: all content must be type `text` if `is_error` is true');
    need(
      /^image\/(png|jpeg|gif|webp)$/.test(part.source.media_type),
      'image.source.media_type: Input is not supported',
    );
  }
}

function sign(thinking: string) {
  return `anthropic:${thinking}`;
}

function answer(turn: FullTurn, body: any, nextId: () => number) {
  const { thinking, text } = turn;
  const calls = (turn.calls ?? []).map(({ name, args = {}, id }) => ({
    type: 'tool_use',
    id: id ?? `toolu_${nextId()}`,
    name,
    input: args,
  }));
  const stop_reason = STOP_REASONS[turn.finish ?? ''] ?? turn.finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
  // Some of the input is counted separately, as cached input is.
  const usage = { input_tokens: turn.usage.prompt_tokens - 1, cache_read_input_tokens: 1, output_tokens: 1 };
  const { completion_tokens: output_tokens } = turn.usage;
  const head = { id: `msg_${nextId()}`, type: 'message', role: 'assistant', model: body.model };
  if (!body.stream) {
    const thought = thinking === undefined ? [] : [{ type: 'thinking', thinking, signature: sign(thinking) }];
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
        { type: 'signature_delta', signature: sign(thinking) },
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
    yield { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: null, output_tokens } };
    yield { type: 'message_stop' };
  }
  return eventStream(events());
}
