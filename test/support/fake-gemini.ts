import {
  eventStream,
  fakeProvider,
  type FullTurn,
  need,
  needOnlyKeys,
  type Received,
  type Responder,
  schemasIn,
  vectorOf,
} from './fake-provider.js';

const ROUTE = /^\/v1beta\/models\/[\w.-]+:(generateContent|streamGenerateContent\?alt=sse|batchEmbedContents)$/;
const SCHEMA_FIELDS =
  'type format title description nullable enum default properties required items anyOf pattern minimum maximum minItems maxItems minLength maxLength';
const FINISH_REASONS: Record<string, string> = { length: 'MAX_TOKENS', content_filter: 'SAFETY' };

/** The Gemini API on loopback. Use `url` as `GEMINI_BASE_URL`. */
export function fakeGemini(respond: Responder) {
  return fakeProvider(
    {
      base: '',
      check,
      error: (code, message) => ({ error: { code, message, status: code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL' } }),
      answer,
    },
    respond,
  );
}

function check({ path, headers, body }: Received) {
  need(ROUTE.test(path), 'Not found', 404);
  need(headers['x-goog-api-key'], "Method doesn't allow unregistered callers", 403);
  if (path.endsWith('EmbedContents')) {
    need(body.requests.length <= 100, 'at most 100 requests can be in one batch');
    for (const { model, content } of body.requests) need(path.includes(model) && content.parts[0].text, 'Bad request');
    return;
  }
  needOnlyKeys(body, 'contents systemInstruction tools generationConfig', 'the request');
  const { responseMimeType } = body.generationConfig ?? {};
  need(
    !(body.tools && responseMimeType),
    "Function calling with a response mime type: 'application/json' is unsupported",
  );
  checkDeclarations(body.tools?.[0].functionDeclarations ?? []);
  checkContents(body.contents);
}

function checkDeclarations(declarations: any[]) {
  need(declarations.length <= 512, 'At most 512 function declarations can be specified');
  need(new Set(declarations.map(({ name }) => name)).size === declarations.length, 'Duplicate function declaration');
  for (const { name, parameters } of declarations) {
    need(/^[A-Za-z_][\w.:-]{0,63}$/.test(name), `Invalid function name '${name}'`);
    need(!parameters || parameters.type === 'object', 'parameters schema should be of type OBJECT');
    for (const schema of schemasIn(parameters)) checkSchema(schema);
  }
}

function checkSchema(schema: any) {
  const { type, anyOf, format, items, properties = {}, required = [] } = schema;
  needOnlyKeys(schema, SCHEMA_FIELDS, 'parameters');
  if (anyOf) return need(Object.keys(schema).length === 1, 'When using any_of, it must be the only field set');
  need(['string', 'number', 'integer', 'boolean', 'array', 'object'].includes(type), `Invalid schema type '${type}'`);
  need(type !== 'string' || [undefined, 'enum', 'date-time'].includes(format), 'format: not supported for STRING type');
  need(type !== 'array' || items, 'items: missing field');
  need(type !== 'object' || Object.keys(properties).length > 0, 'properties: should be non-empty for OBJECT type');
  for (const value of schema.enum ?? []) need(type === 'string' && typeof value === 'string' && value, 'enum: invalid');
  for (const key of required) need(Object.hasOwn(properties, key), 'required: property is not defined');
  for (const key of Object.keys(properties)) need(/^[A-Za-z_]\w{0,63}$/.test(key), `Invalid parameter name '${key}'`);
}

function checkContents(contents: any[]) {
  need(contents[0]?.role === 'user' && contents.at(-1).role === 'user', 'contents must start and end with a user turn');
  const namesOf = (content: any, kind: string) => content?.parts.flatMap((part: any) => part[kind]?.name ?? []) ?? [];
  for (const [index, content] of contents.entries()) {
    need(content.parts.length > 0, 'contents.parts must not be empty');
    const asked = namesOf(contents[index - 1], 'functionCall');
    const answered = namesOf(content, 'functionResponse');
    const isPaired =
      String(asked) === String(answered) && (asked.length === 0 || content.parts.length === asked.length);
    need(isPaired, 'The function response parts must be equal to the function call parts of the turn before');

    const firstCall = content.parts.find((part: any) => part.functionCall);
    need(!firstCall || contents[index - 1].role === 'user', 'A function call turn must come after a user turn');
    need(
      !firstCall || firstCall.thoughtSignature,
      'Function call is missing a thought_signature in functionCall parts',
    );
    for (const part of content.parts) {
      needOnlyKeys(part, 'text thought thoughtSignature functionCall functionResponse inlineData', 'parts');
      const { thoughtSignature: signature, functionResponse } = part;
      need(!signature || /^(gemini:|skip_thought_signature_validator$)/.test(signature), 'Corrupted thought signature');
      need(part.text || signature || part.functionCall || functionResponse || part.inlineData, 'A part must have data');
      need(!functionResponse || typeof functionResponse.response === 'object', 'response must be an object');
    }
  }
}

function answer(turn: FullTurn, { path, body }: Received) {
  if (path.endsWith('EmbedContents')) {
    return { embeddings: body.requests.map(({ content }: any) => ({ values: vectorOf(content.parts[0].text) })) };
  }
  const signature = turn.thinking === undefined ? {} : { thoughtSignature: `gemini:${turn.thinking}` };
  // The signature is on the first call, or else on the last part, which in a stream has no text.
  const calls = (turn.calls ?? []).map(({ name, args = {}, id }, index) => ({
    functionCall: { id, name, args },
    ...(index === 0 && signature),
  }));
  const textSignature = calls.length === 0 && signature;
  const candidate = (parts: object[], finishReason?: string) => ({
    candidates: [{ content: { role: 'model', ...(parts.length > 0 && { parts }) }, finishReason }],
  });
  const last = (parts: object[]) => ({
    ...candidate(parts, FINISH_REASONS[turn.finish ?? ''] ?? turn.finish ?? 'STOP'),
    usageMetadata: {
      promptTokenCount: turn.usage.prompt_tokens,
      candidatesTokenCount: turn.usage.completion_tokens - 1,
      thoughtsTokenCount: 1,
    },
  });
  if (!path.includes('stream')) return last([...(turn.text ? [{ text: turn.text, ...textSignature }] : []), ...calls]);

  async function* events() {
    for await (const text of turn.pieces) yield candidate([{ text }]);
    if (calls.length > 0) yield candidate(calls);
    if (!turn.unfinished) yield last([{ text: '', ...textSignature }]);
  }
  return eventStream(events());
}
