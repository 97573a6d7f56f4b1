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
  type Responder,
  schemasIn,
  vectorOf,
} from './fake-provider.js';

import type { CompatibleServer } from './fake-servers.js';

export type { Responder, Turn } from './fake-provider.js';

export const OPENAI_NAME = /^[\w-]{1,64}$/;
const PARAMETERS =
  'model messages tools tool_choice parallel_tool_calls temperature top_p max_tokens max_completion_tokens response_format stream stream_options reasoning_effort seed stop user metadata service_tier';

/**
 * Chat Completions and embeddings on loopback, closed when the test ends. Use `url` as `OPENAI_BASE_URL`. With `server`,
 * it has that server's rules and replies.
 */
export function fakeOpenAI(respond: Responder, server: CompatibleServer = {}) {
  let ids = 0;
  return fakeProvider(
    {
      base: '/v1',
      check: ({ path, body }) => (path.includes('/embeddings') ? checkEmbeddings(body) : checkChat(path, body, server)),
      error: server.error ?? openAIError,
      answer: (turn, { path, body }) =>
        path.includes('/embeddings') ? embeddings(body) : chat(turn, body, server, () => ++ids),
    },
    respond,
  );
}

export function openAIError(status: number, message: string) {
  return { error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error' } };
}

export function checkOpenAITools(tools: { name: string; parameters: any }[]) {
  need(tools.length > 0, "Invalid 'tools': empty array");
  need(tools.length <= 128, `Invalid 'tools': array too long. Expected at most 128, but got ${tools.length}`);
  need(new Set(tools.map(({ name }) => name)).size === tools.length, 'Function names must be unique');
  for (const { name, parameters } of tools) {
    need(OPENAI_NAME.test(name), `Invalid function name '${name}': string does not match pattern`);
    checkSchema(parameters, `Invalid schema for function '${name}'`);
  }
}

export function checkOpenAIFormat({ name, schema, strict }: any) {
  need(OPENAI_NAME.test(name), 'Invalid response_format name');
  checkSchema(schema, 'Invalid schema for response_format');
  for (const { type, properties, required, additionalProperties, anyOf } of strict ? schemasIn(schema) : []) {
    need(type || anyOf, "Invalid schema for response_format: schema must have a 'type' key");
    if (type !== 'object') continue;
    need(additionalProperties === false, "Invalid schema for response_format: 'additionalProperties' must be false");
    const allRequired = Object.keys(properties).every((key) => required?.includes(key));
    need(allRequired, "Invalid schema for response_format: 'required' must include every key in properties");
  }
}

export function checkOpenAIImage(url: string) {
  need(/^data:image\/(png|jpeg|gif|webp);base64,/.test(url), 'You uploaded an unsupported image');
}

export function checkOpenAIFile({ filename, file_data }: any) {
  need(filename, "Missing required parameter: 'file.filename'");
  const [prefix, data] = file_data.split(',');
  need(prefix === 'data:application/pdf;base64', 'Invalid file data: expected a data URL with a PDF MIME type');
  need(isFile(data, 'application/pdf'), 'The file you uploaded is badly formatted or corrupted');
}

function checkSchema(schema: any, where: string) {
  need(schema.type === 'object', `${where}: schema must have type 'object'`);
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'enum', 'not']) {
    need(!(keyword in schema), `${where}: schema must not have '${keyword}' at the top level`);
  }
  need(schema.properties, `${where}: object schema missing properties`);
  for (const { type, items } of schemasIn(schema))
    need(type !== 'array' || items, `${where}: array schema missing items`);
  needDraft2020(schema, where);
}

function checkChat(path: string, body: any, server: CompatibleServer) {
  need(path.split('?')[0] === '/v1/chat/completions', `Invalid URL (POST ${path})`, 404);
  server.check?.(body);
  needOnlyKeys(body, `${PARAMETERS} ${server.parameters}`, 'the request');
  need(body.stream || !body.stream_options, "'stream_options' is only allowed when 'stream' is enabled");
  need(
    body.tools || !('parallel_tool_calls' in body),
    "'parallel_tool_calls' is only allowed when 'tools' are specified",
  );
  need(!(body.max_tokens && body.max_completion_tokens), "Both 'max_tokens' and 'max_completion_tokens' are set");
  if (body.tools) checkOpenAITools(body.tools.map((tool: any) => tool.function));
  if (body.response_format?.type === 'json_schema') checkOpenAIFormat(body.response_format.json_schema);
  need(body.messages.length > 0, "Invalid 'messages': empty array");

  const unanswered = new Set<string>();
  const needAnswers = () =>
    need(unanswered.size === 0, `These tool_call_ids did not have response messages: ${[...unanswered].join(', ')}`);
  for (const { role, content, tool_calls: calls, tool_call_id } of body.messages) {
    if (role === 'tool') need(unanswered.delete(tool_call_id), "A 'tool' message must answer a preceding tool call");
    else needAnswers();
    need(
      typeof content === 'string' || Array.isArray(content) || calls,
      "Invalid 'content': expected a string, got null",
    );
    for (const part of Array.isArray(content) ? content : []) {
      if (part.type === 'text' || part.type === server.thinkingPart) continue;
      need(role === 'user', "Image URLs are only allowed for messages with role 'user'");
      if (part.type === 'file') checkOpenAIFile(part.file);
      else checkOpenAIImage(part.image_url.url);
    }
    need(calls?.length !== 0, "Invalid 'tool_calls': empty array");
    for (const { id, function: invoked } of calls ?? []) {
      need(id && (server.callId || id.length <= 40) && !unanswered.has(id), `Invalid tool call id '${id}'`);
      need(OPENAI_NAME.test(invoked.name), `Invalid function name '${invoked.name}': string does not match pattern`);
      need(typeof invoked.arguments === 'string', "Invalid 'arguments': expected a string");
      unanswered.add(id);
    }
  }
  needAnswers();
}

function chat(turn: FullTurn, body: any, server: CompatibleServer, nextId: () => number) {
  const calls = turn.calls?.map(({ name, args, id }) => ({
    id: id ?? server.callId?.(nextId()) ?? `call_${nextId()}`,
    type: 'function',
    function: { name, arguments: argumentsText(args) },
  }));
  const finish_reason = turn.finish ?? (calls ? 'tool_calls' : 'stop');
  const usage = { ...turn.usage, total_tokens: turn.usage.prompt_tokens + turn.usage.completion_tokens };
  const head = { id: `chatcmpl-${nextId()}`, created: 1, model: body.model };
  const think = server.thinking ?? ((reasoning_content: string) => ({ reasoning_content }));
  if (!body.stream) {
    const thinking: any = turn.thinking && think(turn.thinking, turn.thinking);
    const content = thinking?.content ? [...thinking.content, { type: 'text', text: turn.text ?? '' }] : turn.text;
    const message = { role: 'assistant', ...thinking, content: content ?? null, tool_calls: calls };
    return { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage };
  }

  const chunk = (rest: object) => ({ ...head, object: 'chat.completion.chunk', ...rest });
  const delta = (change: object, finish: string | null = null) =>
    chunk({ choices: [{ index: 0, delta: change, finish_reason: finish }] });
  async function* events() {
    yield delta({ role: 'assistant', content: '' });
    for (const half of turn.thinking ? halves(turn.thinking) : []) yield delta(think(half));
    if (turn.thinking) yield delta(think('', turn.thinking));
    for await (const content of turn.pieces) yield delta({ content });
    for (const [index, call] of (calls ?? []).entries()) {
      yield delta({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] });
      for (const half of halves(call.function.arguments)) {
        yield delta({ tool_calls: [{ index, function: { arguments: half } }] });
      }
    }
    if (turn.unfinished) return;
    yield delta({}, finish_reason);
    if (body.stream_options?.include_usage) yield chunk({ choices: [], usage });
    yield '[DONE]';
  }
  return eventStream(events());
}

function checkEmbeddings({ input }: any) {
  need(input.length > 0 && input.length <= 2048 && !input.includes(''), "'$.input' is invalid");
  // At worst, each byte is a token.
  const sizes: number[] = input.map((text: string) => Buffer.byteLength(text));
  need(Math.max(...sizes) <= 8192, "This model's maximum context length is 8192 tokens");
  need(sizes.reduce((sum, size) => sum + size) <= 300_000, 'Max 300000 tokens per request');
}

function embeddings({ input, model }: any) {
  const data = input.map((text: string, index: number) => ({ object: 'embedding', index, embedding: vectorOf(text) }));
  return { object: 'list', model, data };
}
