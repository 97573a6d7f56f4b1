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

const ROUTE = /^\/v1(?:beta)?\/models\/[\w.-]+:(generateContent|streamGenerateContent\?alt=sse|batchEmbedContents)$/;
const SCHEMA_FIELDS =
  'type format title description nullable enum default properties required items anyOf pattern minimum maximum minItems maxItems minLength maxLength';
const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};
/** The thinking levels that models accept. The first match counts. */
const LEVELS: [RegExp, string][] = [
  [/gemini-[12]/, ''],
  [/gemini-3-pro/, 'LOW HIGH'],
  [/gemini-3(\.[15])?-flash/, 'MINIMAL LOW MEDIUM HIGH'],
  [/./, 'LOW MEDIUM HIGH XHIGH'],
];
const FINISH_REASONS: Record<string, string> = { length: 'MAX_TOKENS', content_filter: 'SAFETY' };

/** The Gemini API on loopback. Use `url` as `GEMINI_BASE_URL`. */
export function fakeGemini(respond: Responder) {
  return fakeProvider(
    {
      base: '',
      check,
      error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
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
  needOnlyKeys(
    body,
    'contents systemInstruction tools generationConfig safetySettings continuationToken',
    'the request',
  );
  need(
    Number(headers['content-length']) <= 20 * 1024 * 1024,
    'Request payload size exceeds the limit: 20971520 bytes.',
  );
  const { responseMimeType, thinkingConfig } = body.generationConfig ?? {};
  if (thinkingConfig) checkThinking(path, thinkingConfig);
  need(
    !(body.tools && responseMimeType),
    "Function calling with a response mime type: 'application/json' is unsupported",
  );
  checkDeclarations(body.tools?.[0].functionDeclarations ?? []);
  checkContents(body.contents);
}

function checkThinking(path: string, { thinkingBudget: budget, thinkingLevel: level }: any) {
  need(!/gemini-(1|2\.0)/.test(path), 'Thinking is not supported by this model');
  need(budget === undefined || level === undefined, 'You can only set only one of thinking budget and thinking level');
  const levels = LEVELS.find(([name]) => name.test(path))![1].split(' ');
  need(!level || levels.includes(level.toUpperCase()), `Thinking level ${level} is not supported for this model`);
  const [least, most] = path.includes('pro') ? [128, 32_768] : [0, 24_576];
  need(budget === undefined || (budget >= least && budget <= most), `The thinking budget ${budget} is invalid`);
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
      const { mimeType = 'image/png' } = part.inlineData ?? {};
      need(
        /^(image\/(png|jpeg|webp|hei[cf])|audio\/.+|application\/pdf)$/.test(mimeType),
        `Unsupported MIME type: ${mimeType}`,
      );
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
  const thoughtsTokenCount = turn.thinking === undefined ? 0 : 1;
  const last = (parts: object[]) => ({
    ...candidate(parts, FINISH_REASONS[turn.finish ?? ''] ?? turn.finish ?? 'STOP'),
    usageMetadata: {
      promptTokenCount: turn.usage.prompt_tokens,
      candidatesTokenCount: turn.usage.completion_tokens - thoughtsTokenCount,
      thoughtsTokenCount,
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
