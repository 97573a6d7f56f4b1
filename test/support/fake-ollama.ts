import {
  fakeProvider,
  type FullTurn,
  isFile,
  need,
  needOnlyKeys,
  type Received,
  type Responder,
  schemasIn,
  vectorOf,
} from './fake-provider.js';

/** Ollama's own API on loopback. Use `url` as `OLLAMA_BASE_URL`. */
export function fakeOllama(respond: Responder) {
  return fakeProvider({ base: '', check, error: (_, error) => ({ error }), answer }, respond);
}

/** Ollama refuses little except what does not fit the Go structures that it decodes into. */
function check({ path, body }: Received) {
  need(path === '/api/chat' || path === '/api/embed', '404 page not found', 404);
  need(body.model, 'model is required');
  if (path === '/api/embed') return;
  needOnlyKeys(body, 'model messages tools format options stream think keep_alive', 'the request');
  const levels = [undefined, true, false, 'low', 'medium', 'high', 'max'];
  need(levels.includes(body.think), `invalid think value: "${body.think}"`);
  for (const { function: declared } of body.tools ?? []) {
    need(declared.parameters.type === 'object', 'json: cannot unmarshal into Go struct field parameters.type');
    for (const { properties = {}, required = [] } of schemasIn(declared.parameters)) {
      const fits = Array.isArray(required) && Object.values(properties).every((field) => typeof field === 'object');
      need(fits, 'json: cannot unmarshal into Go struct field parameters.properties');
    }
  }
  for (const { content, images = [], tool_calls: calls = [] } of body.messages) {
    need(typeof content === 'string', 'json: cannot unmarshal into Go struct field messages.content of type string');
    for (const image of images) need(/^[A-Za-z\d+/]+=*$/.test(image), 'illegal base64 data');
    for (const image of images) need(!isFile(image, 'application/pdf', 'image/gif'), 'image: unknown format', 500);
    for (const call of calls) need(typeof call.function.arguments === 'object', 'json: cannot unmarshal arguments');
  }
}

function answer(turn: FullTurn, { path, body }: Received) {
  if (path === '/api/embed') return { model: body.model, embeddings: body.input.map(vectorOf) };
  const tool_calls = turn.calls?.map(({ name, args = {}, id }) => ({ id, function: { name, arguments: args } }));
  const part = (message: object) => ({ model: body.model, message: { role: 'assistant', content: '', ...message } });
  const end = {
    done: true,
    done_reason: turn.finish ?? 'stop',
    prompt_eval_count: turn.usage.prompt_tokens,
    eval_count: turn.usage.completion_tokens,
  };
  // Unlike the others, Ollama streams unless it is told not to.
  if (body.stream === false)
    return { ...part({ content: turn.text ?? '', thinking: turn.thinking, tool_calls }), ...end };

  async function* lines() {
    const line = (message: object, rest: object = { done: false }) =>
      `${JSON.stringify({ ...part(message), ...rest })}\n`;
    if (turn.thinking) yield line({ thinking: turn.thinking });
    for await (const content of turn.pieces) yield line({ content });
    if (tool_calls) yield line({ tool_calls });
    if (!turn.unfinished) yield line({}, end);
  }
  return { type: 'application/x-ndjson', stream: lines() };
}
