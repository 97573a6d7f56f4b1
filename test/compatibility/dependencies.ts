// What the service talks to in these tests: the fake models, a real MCP server and a webhook receiver.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { fakeAnthropic } from '../support/fake-anthropic.js';
import { fakeGemini } from '../support/fake-gemini.js';
import { fakeOllama } from '../support/fake-ollama.js';
import { fakeOpenAI, type Responder, type Turn } from '../support/fake-openai.js';
import { workspace } from '../support/workspace.js';
import type { LedgerEntry } from './fixtures.js';

export const ADMIN_TOKEN = 'admin-secret';
export const WEBHOOK_SECRET = `whsec_${Buffer.from('webhook-secret').toString('base64')}`;

/** Runs store a digest of the command and its arguments, so this checkout's path is passed in a variable. */
export const BANK_SERVER = {
  command: 'node',
  args: ['--input-type=module', '--eval', 'await import(process.env.PROGRAM)'],
  env: { PROGRAM: '${BANK_PROGRAM}', LEDGER: '${BANK_LEDGER}', RECORDING: '${RECORDING:-}' },
  scope: 'shared',
  call_timeout_seconds: 600,
};

type Call = [name: string, args?: object];

/**
 * A message that tells the chat model what to do in each of its turns: make calls, `fail`, `hang`, or `hold` until it is
 * released and then make a charge. After the last step the model repeats the latest results.
 */
export const steps = (...list: (Call[] | 'fail' | 'hang' | 'hold')[]) => JSON.stringify(list);

/** Starts them all. Steps and calls hang only when `recording`. */
export async function startDependencies({ recording = false } = {}) {
  const gate = new EventTarget();
  let blocked = 0;

  const obey: Responder = async ({ model, messages }, closed) => {
    if (model === 'thinker') return think({ messages }, closed);
    if (messages[0].content.startsWith('Summarise')) return { text: 'The customer told several long stories.' };
    const asked = messages.findLastIndex((each: any) => each.role === 'user' && typeof each.content === 'string');
    // After a run that the model never answered, that run's message comes first in the same turn.
    const script = messages[asked].content.split('\n').findLast((line: string) => /^\[[["]/.test(line));
    if (!script) return { text: model === 'json' ? '{"total": 7}' : `You said: ${messages[asked].content}` };

    const todo = JSON.parse(script).filter((each: unknown) => recording || each !== 'hang');
    const step = todo[messages.slice(asked).filter((each: any) => each.role === 'assistant').length];
    if (step === 'fail') return { fail: { status: 400, message: 'out of ideas' } };
    if (recording && (step === 'hang' || step === 'hold')) {
      blocked++;
      await Promise.race([once(closed, 'abort'), once(gate, step)]);
      blocked--;
    }
    const calls: unknown = step === 'hold' ? [['bank_charge', { amount: 99 }]] : step;
    if (Array.isArray(calls)) {
      return { calls: calls.map(([name, args], index) => ({ name, args, id: `call_${messages.length}_${index}` })) };
    }
    const results = messages.slice(asked).filter((each: any) => each.role === 'tool');
    return { text: `Results: ${results.map((each: any) => each.content).join(' | ')}` };
  };

  const models = await Promise.all([fakeOpenAI(obey), fakeAnthropic(think), fakeGemini(think), fakeOllama(think)]);
  const [chat, anthropic, gemini, ollama] = models;
  const receiver = await startReceiver();
  const ledger = join(workspace(), 'ledger');
  return {
    chatUrl: chat.url,
    receiver,
    env: {
      ADMIN_TOKEN,
      OPENAI_BASE_URL: chat.url,
      ANTHROPIC_BASE_URL: anthropic.url,
      ANTHROPIC_API_KEY: 'anthropic-key',
      GEMINI_BASE_URL: gemini.url,
      GEMINI_API_KEY: 'gemini-key',
      OLLAMA_BASE_URL: ollama.url,
      WEBHOOK_URL: receiver.url,
      WEBHOOK_SECRET,
      BANK_PROGRAM: fileURLToPath(new URL('ledger-server.mjs', import.meta.url)),
      BANK_LEDGER: ledger,
      RECORDING: recording ? '1' : '',
    },
    /** Returns the requests that the models got since the last call. */
    takeModelRequests: (): any[] => models.flatMap(({ requests }) => requests.splice(0)),
    refusals: () => models.flatMap(({ refusals }) => refusals),
    blockedModelCalls: () => blocked,
    releaseHeldModelCalls: () => gate.dispatchEvent(new Event('hold')),
    ledger(): LedgerEntry[] {
      const lines = existsSync(ledger) ? readFileSync(ledger, 'utf8').split('\n').filter(Boolean) : [];
      return lines.map((line) => JSON.parse(line));
    },
  };
}

/** A reasoning model in any provider's API. It obeys `Please <tool>`, and reasons before each call and answer. */
const think: Responder = ({ messages, contents }): Turn => {
  const turns = messages ?? contents;
  const tool = /Please (\w+)/.exec(JSON.stringify(turns.at(-1)))?.[1];
  const thinking = `Thought ${turns.length}`;
  if (!tool) return { thinking, text: 'That is done.' };
  const calls = [{ name: `bank_${tool}`, args: { amount: 70 } }, { name: 'bank_balance' }];
  return { thinking, text: 'One moment.', calls };
};

async function startReceiver() {
  const deliveries: { id: string; headers: Record<string, string>; body: string; accepted: boolean }[] = [];
  const receiver = { url: '', accepting: true, deliveries };
  const server = createServer(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const body = await text(request).catch(() => '');
    deliveries.push({ id: headers['webhook-id']!, headers, body, accepted: receiver.accepting });
    response.writeHead(receiver.accepting ? 204 : 503).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return receiver;
}
