import {
  checkOpenAIFile,
  checkOpenAIFormat,
  checkOpenAIImage,
  checkOpenAITools,
  OPENAI_NAME,
  openAIError,
} from './fake-openai.js';
import {
  argumentsText,
  eventStream,
  fakeProvider,
  type FullTurn,
  halves,
  need,
  needOnlyKeys,
  type Received,
  type Responder,
} from './fake-provider.js';

const PARAMETERS =
  'model input instructions tools parallel_tool_calls temperature top_p max_output_tokens text stream store include reasoning metadata service_tier';

/** OpenAI's Responses API on loopback. */
export function fakeOpenAIResponses(respond: Responder) {
  let ids = 0;
  return fakeProvider(
    { base: '/v1', check, error: openAIError, answer: (turn, { body }) => answer(turn, body, () => ++ids) },
    respond,
  );
}

function check({ path, headers, body }: Received) {
  need(path.split('?')[0] === '/v1/responses', `Invalid URL (POST ${path})`, 404);
  need(headers.authorization, 'Missing bearer authentication in header', 401);
  needOnlyKeys(body, PARAMETERS, 'the request');
  if (body.tools) checkOpenAITools(body.tools);
  if (body.text?.format) checkOpenAIFormat(body.text.format);

  const unanswered = new Set<string>();
  const seen = new Set<string>();
  for (const [index, item] of body.input.entries()) {
    if (item.type === 'function_call') {
      need(OPENAI_NAME.test(item.name), `Invalid 'input[${index}].name': string does not match pattern`);
      need(item.call_id && item.call_id.length <= 64 && !seen.has(item.call_id), `Invalid 'input[${index}].call_id'`);
      seen.add(item.call_id);
      unanswered.add(item.call_id);
    } else if (item.type === 'function_call_output') {
      need(unanswered.delete(item.call_id), `No tool call found for function call output with call_id ${item.call_id}`);
    } else if (item.type === 'reasoning') {
      need(Array.isArray(item.summary), `Missing required parameter: 'input[${index}].summary'`);
      need(item.encrypted_content, 'Item not found. Items are not persisted when `store` is set to false', 404);
      need(item.encrypted_content.startsWith('openai:'), 'The encrypted content could not be verified');
      const next = body.input[index + 1];
      need(next && next.role !== 'user', "Item of type 'reasoning' was provided without its required following item");
    } else {
      needOnlyKeys(item, 'role content phase', `input[${index}]`);
      if (Array.isArray(item.content)) item.content.forEach(checkContent);
    }
  }
  need(unanswered.size === 0, `No tool output found for function call ${[...unanswered].join(', ')}`);
}

function checkContent(part: any) {
  if (part.type === 'input_image') checkOpenAIImage(part.image_url);
  else if (part.type === 'input_file') checkOpenAIFile(part);
  else need(part.type === 'input_text', `Invalid value: '${part.type}'`);
}

function answer(turn: FullTurn, body: any, nextId: () => number) {
  const encrypted_content = body.include?.includes('reasoning.encrypted_content') ? `openai:${turn.thinking}` : null;
  const reasoning =
    turn.thinking === undefined ? [] : [{ type: 'reasoning', id: `rs_${nextId()}`, summary: [], encrypted_content }];
  const messageItem = { type: 'message', id: `msg_${nextId()}`, role: 'assistant' };
  const part = (text: string) => ({ type: 'output_text', text, annotations: [] });
  const message = (text = '') => (text ? [{ ...messageItem, status: 'completed', content: [part(text)] }] : []);
  const head = { id: `resp_${nextId()}`, object: 'response', model: body.model, error: null };
  const calls = (turn.calls ?? []).map(({ name, args, id }) => ({
    type: 'function_call',
    id: `fc_${nextId()}`,
    call_id: id ?? `call_${nextId()}`,
    name,
    arguments: argumentsText(args),
  }));
  const response = (text?: string) => ({
    ...head,
    status: turn.finish ? 'incomplete' : 'completed',
    incomplete_details: turn.finish ? { reason: turn.finish === 'length' ? 'max_output_tokens' : turn.finish } : null,
    output: [...reasoning, ...message(text), ...calls],
    usage: { input_tokens: turn.usage.prompt_tokens, output_tokens: turn.usage.completion_tokens },
  });
  if (!body.stream) return response(turn.text);

  async function* events() {
    let output_index = -1;
    const event = (type: string, rest: object) => ({ type: `response.${type}`, output_index, ...rest });
    function open(item: object) {
      output_index++;
      return event('output_item.added', { item });
    }
    const close = (item: object) => event('output_item.done', { item });
    yield { type: 'response.created', response: { ...head, status: 'in_progress', output: [], usage: null } };
    for (const item of reasoning) yield* [open({ ...item, encrypted_content: null }), close(item)];
    let text = '';
    for await (const delta of turn.pieces) {
      if (!text)
        yield* [
          open({ ...messageItem, content: [] }),
          event('content_part.added', { item_id: messageItem.id, content_index: 0, part: part('') }),
        ];
      text += delta;
      yield event('output_text.delta', { item_id: messageItem.id, content_index: 0, delta });
    }
    yield* message(text).map(close);
    for (const call of calls) {
      yield open({ ...call, arguments: '' });
      yield* halves(call.arguments).map((delta) => event('function_call_arguments.delta', { item_id: call.id, delta }));
      yield close(call);
    }
    if (!turn.unfinished) yield { type: `response.${response().status}`, response: response(text) };
  }
  return eventStream(events());
}
