// A fake Chat Completions endpoint, whose argument is its delay in ms. The user's message is a command:
//
//   say <text>               answers with the text
//   stream <n>               answers with n deltas, 1 ms apart
//   call <tool> <json>       calls the tool, and then answers "<number of tools offered> tools. <start of the result>"
//   calls <n> <tool> <json>  makes n such calls in one turn. In the JSON, "x*<n>" stands for a string of n letters
//   count                    answers with the number of images in the whole request
//   flood <n>                answers with n deltas, as fast as they are read
//   wait <ms>                answers after that time
//   fail                     answers 500, as Ollama does when it cannot parse a tool call
//   flag                     ends a stream with a content policy's error
//   hang                     never answers
//
// A result with images is answered with "<n> images." Each line after `call` is the command for the result before it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const delayMs = Number(process.argv[2]);
const usage = { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 };

const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
  const body = await json(request).catch(() => undefined);
  if (!body) return;
  if (delayMs > 0) await sleep(delayMs);
  const reply = replyTo(body);
  if (!reply) return;
  if (reply.waitMs) await sleep(reply.waitMs);
  if (reply.status) return response.writeHead(reply.status).end(JSON.stringify({ error: reply.error }));
  const head = { id: `chatcmpl-${randomUUID()}`, created: 1, model: body.model };
  if (body.stream) return stream(response, head, reply);
  const message = { role: 'assistant', content: reply.deltas?.join('') ?? null, tool_calls: reply.calls };
  const choices = [{ index: 0, message, finish_reason: reply.calls ? 'tool_calls' : 'stop' }];
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ ...head, object: 'chat.completion', choices, usage }));
});
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port}`),
);

function replyTo({ messages, tools = [] }) {
  const last = messages.at(-1);
  if (last.content === 'count')
    return { deltas: [`${messages.reduce((sum, each) => sum + imageCount(each), 0)} images.`] };
  // Chat Completions has no images in tool messages, so clients send them in a user message after the result.
  const images = imageCount(last);
  if (last.role !== 'tool' && images === 0) return follow(textOf(last).split('\n')[0], tools);
  const asked = messages.findLastIndex((message) => message.role === 'user' && imageCount(message) === 0);
  const callsMade = messages.slice(asked).filter(({ role }) => role === 'assistant').length;
  const next = asked >= 0 && callsMade > 0 && textOf(messages[asked]).split('\n')[callsMade];
  if (next) return follow(next, tools);
  return { deltas: [images > 0 ? `${images} images.` : `${tools.length} tools. ${textOf(last).slice(0, 200)}`] };
}

function textOf({ content }) {
  return typeof content === 'string' ? content : content.map((part) => part.text).join('');
}

function imageCount({ content }) {
  return Array.isArray(content) ? content.filter(({ type }) => type === 'image_url').length : 0;
}

function follow(text, tools) {
  const [verb, subject, ...rest] = text.split(' ');
  if (verb === 'hang') return undefined;
  if (verb === 'say') return { deltas: [text.slice('say '.length)] };
  if (verb === 'stream') return { deltas: Array.from({ length: Number(subject) }, () => 'token ') };
  if (verb === 'flood') return { deltas: Array(Number(subject)).fill('token '), isFlood: true };
  if (verb === 'wait') return { deltas: ['Waited.'], waitMs: Number(subject) };
  if (verb === 'fail')
    return { status: 500, error: { message: "error parsing tool call: raw='{', err=unexpected end" } };
  if (verb === 'flag') return { deltas: ['Well'], error: { code: 'content_policy_violation', message: 'Flagged.' } };
  if (verb === 'call') return { calls: [callTo(tools, subject, rest.join(' '))] };
  if (verb !== 'calls') return { deltas: ['A summary of the conversation.'] };
  const args = rest
    .slice(1)
    .join(' ')
    .replace(/x\*(\d+)/g, (_, length) => 'x'.repeat(length));
  return { calls: Array.from({ length: Number(subject) }, () => callTo(tools, rest[0], args)) };
}

function callTo(tools, suffix, args) {
  // Some clients put the server's name before the tool's.
  const name = tools.find((tool) => tool.function.name.endsWith(suffix))?.function.name;
  const id = `call_${randomUUID().slice(-12)}`;
  return { id, type: 'function', function: { name, arguments: args } };
}

async function stream(response, head, { deltas = [], calls, isFlood, error }) {
  const send = (fields) =>
    response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`);
  const sendDelta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  sendDelta({ role: 'assistant', tool_calls: calls?.map((call, index) => ({ index, ...call })) });
  for (const content of deltas) {
    const hasRoom = sendDelta({ content });
    if (!isFlood) await sleep(1);
    else if (!hasRoom) await once(response, 'drain');
  }
  if (error) return response.end(`data: ${JSON.stringify({ error })}\n\n`);
  sendDelta({}, calls ? 'tool_calls' : 'stop');
  send({ choices: [], usage });
  response.end('data: [DONE]\n\n');
}
