// A fake Chat Completions endpoint, whose argument is its delay in ms. The user's message is a command:
//
//   say <text>           answers with the text
//   stream <n>           answers with n deltas, 1 ms apart
//   call <tool> <json>   calls the tool, and then answers "<number of tools offered> tools. <start of the result>"
//   hang                 never answers
//
// A result with images is answered with "<n> images." A second line after `call` is the command for that result.
import { randomUUID } from 'node:crypto';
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
  // Chat Completions has no images in tool messages, so clients send them in a user message after the result.
  const images = imageCount(last);
  if (last.role !== 'tool' && images === 0) return follow(textOf(last).split('\n')[0], tools);
  const asked = messages.findLastIndex((message) => message.role === 'user' && imageCount(message) === 0);
  const callsMade = messages.slice(asked).filter(({ role }) => role === 'assistant').length;
  const next = asked >= 0 && textOf(messages[asked]).match(/^call .*\n(.+)$/)?.[1];
  if (next && callsMade === 1) return follow(next, tools);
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
  if (verb !== 'call') return { deltas: ['A summary of the conversation.'] };
  // Some clients put the server's name before the tool's.
  const name = tools.find((tool) => tool.function.name.endsWith(subject))?.function.name;
  const id = `call_${randomUUID().slice(-12)}`;
  return { calls: [{ id, type: 'function', function: { name, arguments: rest.join(' ') } }] };
}

async function stream(response, head, { deltas = [], calls }) {
  const send = (fields) =>
    response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`);
  const sendDelta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  sendDelta({ role: 'assistant', tool_calls: calls?.map((call, index) => ({ index, ...call })) });
  for (const content of deltas) {
    sendDelta({ content });
    await sleep(1);
  }
  sendDelta({}, calls ? 'tool_calls' : 'stop');
  send({ choices: [], usage });
  response.end('data: [DONE]\n\n');
}
