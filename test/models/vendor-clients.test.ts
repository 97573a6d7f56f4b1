// The vendors' own clients read the fakes, so that a fake and an adapter cannot agree on a wrong format.
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { fakeOllama } from '../support/fake-ollama.js';
import { fakeOpenAIResponses } from '../support/fake-openai-responses.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import type { Turn } from '../support/fake-provider.js';

const TURN = {
  text: 'One moment, please.',
  thinking: 'hm',
  calls: [{ name: 'find', args: { q: 'bolt' }, id: 'call_a' }],
};
const LIMITED = { fail: { status: 429, message: 'Slow down' } };
const messages = [{ role: 'user' as const, content: 'Hello' }];
const model = 'test-model';

async function openAI(start: typeof fakeOpenAIResponses, turn: Turn) {
  const { url } = await start(() => turn);
  return new OpenAI({ baseURL: url, apiKey: 'key', maxRetries: 0 });
}

describe("OpenAI's client", () => {
  test('reads a chat completion, whole and streamed', async () => {
    const { completions } = (await openAI(fakeOpenAI, TURN)).chat;
    const stream = completions.stream({ model, messages, stream_options: { include_usage: true } });
    const tool_calls = [{ id: 'call_a', type: 'function', function: { name: 'find', arguments: '{"q":"bolt"}' } }];
    for (const reply of [await stream.finalChatCompletion(), await completions.create({ model, messages })]) {
      expect(reply).toMatchObject({
        choices: [{ finish_reason: 'tool_calls', message: { role: 'assistant', content: TURN.text, tool_calls } }],
        usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
      });
    }
  });

  test('reads a response, whole and streamed', async () => {
    const { responses } = await openAI(fakeOpenAIResponses, TURN);
    const stream = responses.stream({ model, input: messages });
    const snapshots: string[] = [];
    stream.on('response.output_text.delta', ({ snapshot }) => snapshots.push(snapshot));
    stream.on('response.function_call_arguments.delta', ({ snapshot }) => snapshots.push(snapshot));
    for (const reply of [await stream.finalResponse(), await responses.create({ model, input: messages })]) {
      expect(reply).toMatchObject({
        status: 'completed',
        output_text: TURN.text,
        output: [{ type: 'reasoning' }, { type: 'message' }, { call_id: 'call_a', arguments: '{"q":"bolt"}' }],
      });
    }
    expect(snapshots).toEqual(expect.arrayContaining([TURN.text, '{"q":"bolt"}']));
  });

  test('reads embeddings', async () => {
    const { embeddings } = await openAI(fakeOpenAI, {});
    const { data } = await embeddings.create({ model, input: ['7 up'], encoding_format: 'float' });
    expect(data).toMatchObject([{ embedding: [4, 7] }]);
  });

  test('reads errors', async () => {
    const error = { status: 429, message: '429 Slow down' };
    const chat = await openAI(fakeOpenAI, LIMITED);
    await expect(chat.chat.completions.create({ model, messages })).rejects.toMatchObject(error);
    const { responses } = await openAI(fakeOpenAIResponses, LIMITED);
    await expect(responses.create({ model, input: messages })).rejects.toMatchObject(error);
  });
});

describe("Ollama's client", () => {
  const connect = async (turn: Turn) => new Ollama({ host: (await fakeOllama(() => turn)).url });

  test('reads a reply, whole and streamed, and embeddings', async () => {
    const client = await connect(TURN);
    const tool_calls = [{ function: { name: 'find', arguments: { q: 'bolt' } } }];
    const end = { done: true, done_reason: 'stop', prompt_eval_count: 10, eval_count: 5 };
    const message = { content: TURN.text, thinking: 'hm', tool_calls };
    expect(await client.chat({ model, messages })).toMatchObject({ message, ...end });

    const parts = [];
    for await (const part of await client.chat({ model, messages, stream: true })) parts.push(part);
    expect(parts.map((part) => part.message.content).join('')).toBe(TURN.text);
    expect(parts.slice(-2)).toMatchObject([{ message: { tool_calls } }, end]);
    expect((await client.embed({ model, input: ['7 up'] })).embeddings).toEqual([[4, 7]]);
  });

  test('reads errors', async () => {
    const client = await connect(LIMITED);
    await expect(client.chat({ model, messages })).rejects.toMatchObject({ status_code: 429, error: 'Slow down' });
  });
});
