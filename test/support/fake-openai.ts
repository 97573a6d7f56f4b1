import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Turn {
  text?: string;
  /** `args` as a string is sent as it is, well-formed or not. */
  calls?: { name: string; args?: object | string; id?: string }[];
  finish?: string;
  usage?: { prompt_tokens: number; completion_tokens: number };
  /** Answers with this HTTP error. */
  fail?: { status: number; message?: string; headers?: Record<string, string> };
  /** Replaces `text` in a stream. If it throws, the socket is dropped. */
  pieces?: AsyncIterable<string> | Iterable<string>;
}

/** `closed` aborts when the client hangs up. */
export type Responder = (body: any, closed: AbortSignal) => Turn | Promise<Turn>;

/** A Chat Completions endpoint on loopback, closed when the test ends. Use `url` as `OPENAI_BASE_URL`. */
export async function fakeOpenAI(respond: Responder) {
  const requests: any[] = [];
  let ids = 0;
  const server = createServer(async (request, response) => {
    const body: any = await json(request);
    requests.push(body);
    const closed = new AbortController();
    response.on('close', () => response.writableFinished || closed.abort());
    try {
      const turn = await respond(body, closed.signal);
      if (turn.fail) {
        response.writeHead(turn.fail.status, { 'content-type': 'application/json', ...turn.fail.headers });
        response.end(JSON.stringify({ error: { message: turn.fail.message ?? 'failed', type: 'server_error' } }));
        return;
      }
      const calls = turn.calls?.map(({ name, args = {}, id }, index) => ({
        index,
        id: id ?? `call_${++ids}`,
        type: 'function',
        function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
      }));
      const finish_reason = turn.finish ?? (calls ? 'tool_calls' : 'stop');
      const counted = turn.usage ?? { prompt_tokens: 10, completion_tokens: 5 };
      const usage = { ...counted, total_tokens: counted.prompt_tokens + counted.completion_tokens };
      const head = { id: `chatcmpl-${++ids}`, created: 1, model: body.model };
      if (!body.stream) {
        const message = { role: 'assistant', content: turn.text ?? null, tool_calls: calls };
        response.writeHead(200, { 'content-type': 'application/json' });
        response.end(
          JSON.stringify({
            ...head,
            object: 'chat.completion',
            choices: [{ index: 0, message, finish_reason }],
            usage,
          }),
        );
        return;
      }
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      const send = (rest: object) =>
        response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...rest })}\n\n`);
      const delta = (change: object, finish: string | null = null) =>
        send({ choices: [{ index: 0, delta: change, finish_reason: finish }] });
      delta({ role: 'assistant', content: '' });
      for await (const content of turn.pieces ?? turn.text?.split(/(?<= )/) ?? []) delta({ content });
      if (calls) delta({ tool_calls: calls });
      delta({}, finish_reason);
      send({ choices: [], usage });
      response.end('data: [DONE]\n\n');
    } catch {
      response.destroy();
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests };
}
