import { pino } from 'pino';
import { Agent, EnvHttpProxyAgent } from 'undici';
import { onTestFinished, vi } from 'vitest';
import type { ModelReply, ModelRequest, ModelTarget } from '../../src/models/chat-model.js';
import { createModels } from '../../src/models/models.js';
import type { ModelOptions } from '../../src/schemas/model.js';
import type { Tool } from '../../src/tools/tool.js';
import { assistantText, type ContentPart, type Message, toolCallsOf, userMessage } from '../../src/models/messages.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { fakeAnthropic } from '../support/fake-anthropic.js';
import { fakeGemini } from '../support/fake-gemini.js';
import { fakeOllama } from '../support/fake-ollama.js';
import { fakeOpenAIResponses } from '../support/fake-openai-responses.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import type { Responder, Turn } from '../support/fake-provider.js';
import type { CompatibleServer } from '../support/fake-servers.js';

const loopback = new Agent();
let officialOrigin = 'http://127.0.0.1:1';

/**
 * Only its address distinguishes OpenAI from a compatible server. To let a fake act as OpenAI, every request to a
 * non-loopback address goes to the fake until the test ends, and nothing leaves this machine.
 */
function redirectOutsideRequests() {
  vi.spyOn(EnvHttpProxyAgent.prototype, 'dispatch').mockImplementation((options, handler) =>
    loopback.dispatch({ ...options, origin: officialOrigin }, handler),
  );
}

export const KEY = 'sk-test-0123456789';

const APIS = {
  openai: { fake: fakeOpenAI, provider: 'openai', name: 'local-model' },
  responses: { fake: fakeOpenAIResponses, provider: 'openai', name: 'gpt-5.5', isOfficial: true },
  anthropic: { fake: fakeAnthropic, provider: 'anthropic', name: 'claude-haiku-4-5' },
  gemini: { fake: fakeGemini, provider: 'gemini', name: 'gemini-3-flash-preview' },
  ollama: { fake: fakeOllama, provider: 'ollama', name: 'qwen3:8b' },
};
export type Api = keyof typeof APIS;
export const ALL = Object.keys(APIS) as Api[];

/** Each API, plain and streamed. */
export const MODES = ALL.flatMap((api) => [false, true].map((stream) => ({ api, stream })));

export function newModels() {
  redirectOutsideRequests();
  const lines: string[] = [];
  const models = createModels({ secrets: new Secrets(), log: pino({}, { write: (line) => lines.push(line) }) });
  onTestFinished(() => models.close());
  return { models, log: () => lines.join('') };
}

interface Setup {
  options?: ModelOptions;
  stream?: boolean;
  name?: string;
  apiKey?: string;
  isOfficial?: boolean;
  /** For `openai`: the compatible server that the fake acts as. */
  server?: CompatibleServer;
}

/** A model behind a fake API. A list of turns is played in order, and the last one repeats. */
export async function setUp(api: Api, turns: Turn[] | Responder, setup: Setup = {}) {
  const {
    fake: start,
    provider,
    name,
    isOfficial,
    apiKey,
    options = {},
    stream,
  } = { apiKey: KEY, ...APIS[api], ...setup };
  let played = 0;
  const respond = Array.isArray(turns) ? () => turns[Math.min(played++, turns.length - 1)]! : turns;
  const fake = await (setup.server ? fakeOpenAI(respond, setup.server) : start(respond));
  if (isOfficial) officialOrigin = new URL(fake.url).origin;
  const baseUrl = isOfficial ? undefined : fake.url;
  const target = { id: `${provider}:${name}`, provider, name, options, apiKey, baseUrl } as ModelTarget;
  const { models, log } = newModels();
  const pieces: string[] = [];
  const ask = (request: Partial<ModelRequest> = {}, to = target) =>
    models
      .chat(to)
      .complete({
        system: 'Be brief.',
        messages: [user('Hello')],
        tools: [],
        signal: new AbortController().signal,
        onText: stream ? (piece) => pieces.push(piece) : undefined,
        ...request,
      })
      .then(withTextAndCalls);
  return { ...fake, models, target, log, pieces, ask, lastSent: () => JSON.stringify(fake.requests.at(-1)) };
}

export function tool(
  path: string,
  inputSchema: object = { type: 'object', properties: { q: { type: 'string' } } },
): Tool {
  const [server = '', ...name] = path.split('/');
  return { server, name: name.join('/'), description: 'A tool.', inputSchema: { ...inputSchema }, repeatable: false };
}

export const user = userMessage;

/** Adds a reply's text and calls as fields, which keeps assertions short. */
export function withTextAndCalls(reply: ModelReply) {
  return { ...reply, text: assistantText(reply.message), calls: toolCallsOf(reply.message) };
}

/** A thread in which the reply's calls have been answered, as it comes back from the journal. */
export function answered(
  { message }: Pick<ModelReply, 'message'>,
  parts: ContentPart[] = [{ type: 'text', text: 'done' }],
) {
  const results = toolCallsOf(message).map(({ id, problem }) => ({
    role: 'tool',
    call_id: id,
    parts,
    is_error: !!problem,
  }));
  return JSON.parse(JSON.stringify([user('Hello'), message, ...results])) as Message[];
}

/** The tools of a request, whichever API it went to. */
export function declared(body: any): { name: string; schema: any }[] {
  const tools = body.tools?.[0].functionDeclarations ?? body.tools ?? [];
  return tools
    .map((entry: any) => entry.function ?? entry)
    .map(({ name, parameters, input_schema }: any) => ({ name, schema: parameters ?? input_schema }));
}

/** Returns the error with which a call rejects. */
export function failureOf(call: Promise<unknown>): Promise<any> {
  return call.then(
    () => Promise.reject(new Error('The call did not fail')),
    (error) => error,
  );
}
