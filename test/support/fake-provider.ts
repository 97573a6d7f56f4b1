import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { onTestFinished } from 'vitest';

export interface Turn {
  text?: string;
  /** `args` as a string is sent as it is, well-formed or not. */
  calls?: { name: string; args?: object | string; id?: string }[];
  /** `length` and `content_filter` are translated into each provider's own term. Any other is sent as it is. */
  finish?: string;
  /** Sent and signed in the way that the provider sends its reasoning. */
  thinking?: string;
  usage?: { prompt_tokens: number; completion_tokens: number };
  /** Answers with this HTTP error. `body` replaces the provider's own form of it. */
  fail?: { status: number; message?: string; body?: object; headers?: Record<string, string> };
  /** Replaces `text` in a stream. If it throws, the socket is dropped. */
  pieces?: AsyncIterable<string> | Iterable<string>;
  /** A stream stops before the event that says why it ended. */
  unfinished?: boolean;
  /** Answers 200 with exactly these chunks. */
  raw?: { type: string; chunks: (string | Uint8Array)[] };
}

/** `closed` aborts when the client hangs up. */
export type Responder = (body: any, closed: AbortSignal) => Turn | Promise<Turn>;

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

export type FullTurn = Turn & Required<Pick<Turn, 'usage' | 'pieces'>>;

/** One provider's API. */
export interface Wire {
  /** The path at the end of the base URL. */
  base: string;
  /** Calls `need` for each rule that the real API enforces. */
  check(request: Received): void;
  error(status: number, message: string): object;
  answer(turn: FullTurn, request: Received): object | { type: string; stream: AsyncIterable<string> };
}

class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export function need(condition: unknown, message: string, status = 400): asserts condition {
  if (!condition) throw new Refusal(message, status);
}

export function needOnlyKeys(object: object, keys: string, where: string) {
  for (const key of Object.keys(object)) need(keys.split(' ').includes(key), `Unknown field '${key}' at ${where}`);
}

const FILE_STARTS: Record<string, RegExp> = {
  'image/png': /^iVBORw0KGg/,
  'image/jpeg': /^\/9j\//,
  'image/gif': /^R0lGOD/,
  'image/webp': /^UklGR/,
  'application/pdf': /^JVBERi0/,
};

/** Whether this is plain base64 of a file of one of these types. */
export function isFile(data: string, ...types: string[]) {
  return /^[A-Za-z\d+/]+=*$/.test(data) && types.some((type) => FILE_STARTS[type]?.test(data));
}

let ajv: Ajv2020 | undefined;

export function needDraft2020(schema: object, where: string) {
  ajv ??= new Ajv2020();
  need(ajv.validateSchema(schema), `${where}: JSON schema is invalid. It must match JSON Schema draft 2020-12`);
}

/** A schema and all the schemas within it. */
export function* schemasIn(schema: any): Generator<any> {
  if (typeof schema !== 'object' || schema === null) return;
  yield schema;
  const lists = [schema.anyOf, schema.oneOf, schema.allOf, Object.values(schema.properties ?? {})];
  for (const inner of [...lists.flat(), schema.items, schema.additionalProperties]) yield* schemasIn(inner);
}

export function argumentsText(args: object | string = {}) {
  return typeof args === 'string' ? args : JSON.stringify(args);
}

/** Splits arguments in two, as a stream does. */
export function halves(text: string) {
  const middle = Math.floor(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)];
}

/** Returns the fakes' embedding, from which a test can identify the text. */
export function vectorOf(text: string) {
  return [text.length, Number.parseInt(text) || 0];
}

/** A provider's API on loopback, closed when the test ends. `refusals` lists the requests that broke its rules. */
export async function fakeProvider(wire: Wire, respond: Responder) {
  const requests: any[] = [];
  const received: Received[] = [];
  const refusals: string[] = [];

  async function turnFor(request: Received, closed: AbortSignal): Promise<Turn> {
    try {
      const unpaired = /(?<!\\)(?:\\\\)*\\ud[89a-f]/.test(JSON.stringify(request.body));
      need(!unpaired, 'The request body is not valid JSON: no low surrogate in string');
      wire.check(request);
    } catch (error) {
      refusals.push(String(error));
      return { fail: { status: error instanceof Refusal ? error.status : 400, message: String(error) } };
    }
    return respond(request.body, closed);
  }

  const server = createServer(async (incoming, response) => {
    const closed = new AbortController();
    response.on('close', () => response.writableFinished || closed.abort());
    try {
      const request = { path: incoming.url!, headers: incoming.headers, body: await json(incoming) };
      requests.push(request.body);
      received.push(request);
      const turn = await turnFor(request, closed.signal);
      if (turn.fail) {
        response.writeHead(turn.fail.status, { 'content-type': 'application/json', ...turn.fail.headers });
        response.end(JSON.stringify(turn.fail.body ?? wire.error(turn.fail.status, turn.fail.message ?? 'failed')));
        return;
      }
      const usage = turn.usage ?? { prompt_tokens: 10, completion_tokens: 5 };
      const pieces = turn.pieces ?? (turn.text ? turn.text.split(/(?<= )/) : []);
      const answer: any = turn.raw
        ? { type: turn.raw.type, stream: turn.raw.chunks }
        : wire.answer({ ...turn, usage, pieces }, request);
      response.writeHead(200, { 'content-type': answer.stream ? answer.type : 'application/json' });
      // Each chunk is flushed before the next is produced, so that a socket is dropped only after what was sent.
      for await (const chunk of answer.stream ?? []) await new Promise((sent) => response.write(chunk, sent));
      response.end(answer.stream ? undefined : JSON.stringify(answer));
    } catch {
      response.destroy();
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${wire.base}`,
    requests,
    received,
    refusals,
  };
}

/** Server-sent events, each named by its `type` if it has one. */
export function eventStream(events: AsyncIterable<any>) {
  async function* frames() {
    for await (const event of events) {
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      yield `${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`;
    }
  }
  return { type: 'text/event-stream', stream: frames() };
}
