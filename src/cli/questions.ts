// Shows a run's input requests, and asks for the answers on a terminal.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError } from '../errors.js';
import { numberFromText, stringifyJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { InputRequest, InputResponse, Run } from '../schemas/run.js';
import type { Client } from './client.js';
import type { Context } from './command.js';
import type { Output } from './output.js';

/** Shows a prompt, and returns the line that was typed. Returns undefined at the end of the input. */
type Ask = (prompt: string) => Promise<string | undefined>;

interface Field {
  name: string;
  schema: JsonObject;
  required: boolean;
}

const POLL_MS = 500;
const NOT_TAKEN = new Set<unknown>(['invalid_content', 'already_answered', 'request_expired', 'not_pending']);
const DECLINED =
  'warning: The request is declined, because its call would end with this command. Answer it on a terminal, or start `agent-runner serve` first.';

/** A tool server chose the text, so the first line names that server. */
export function describeRequest(request: InputRequest): string[] {
  const { id, kind, server, message, choices, url } = request;
  const fields = kind === 'form' ? fieldsOf(request).map(describeField) : [];
  const lines = [...message.split('\n'), choices && `Choices: ${choices.join(' | ')}`, url, ...fields];
  return [`  ${id}  ${kind} from ${server}`, ...lines.flatMap((line) => (line ? `    ${line}` : []))];
}

/**
 * On a terminal, asks for each answer that the run needs. Returns the run once it needs none, or one is put off. A request
 * that cannot be put off is declined instead, so that its call ends with a result and not as `unknown`.
 */
export async function answerRequests(context: Context, client: Client, waiting: Run): Promise<Run> {
  const { out } = context;
  const { run_id } = waiting;
  if (waiting.input_requests.length === 0) return waiting;
  const signal = context.watchSignals();
  const terminal = out.isInteractive ? openTerminal(out, signal) : undefined;
  let run = waiting;
  try {
    for (let request; (request = run.input_requests[0]);) {
      const canWait = !client.mustAnswerNow(run_id);
      if (!terminal && canWait) break;
      out.note(...describeRequest(request));
      const given = terminal && (await askFor(request, terminal.ask, canWait));
      if (!given && canWait) break;
      if (!given) out.note(DECLINED);
      const response = { id: request.id, ...(given ?? { action: 'decline' }) } as const;
      // After a sign-in the server continues the run, and no request of ours waits for it.
      const isSignedIn = request.kind === 'sign_in' && response.action === 'accept';
      const next = isSignedIn ? undefined : await send(out, client, run_id, response);
      run = next ?? (await untilAtRest(client, run_id, signal));
    }
    return run;
  } finally {
    terminal?.close();
  }
}

function openTerminal(out: Output, signal: AbortSignal): { ask: Ask; close(): void } {
  // The terminal stays in its line mode, where Ctrl-C is a signal like at any other time.
  const reader = createInterface({ input: process.stdin, terminal: false, signal });
  const lines = reader[Symbol.asyncIterator]();
  return {
    async ask(prompt) {
      out.prompt(prompt);
      const line = await lines.next();
      signal.throwIfAborted();
      if (line.done) out.note('');
      return line.done ? undefined : line.value.trim();
    },
    close: () => reader.close(),
  };
}

/** Returns undefined if the person leaves the request for later. */
async function askFor(
  request: InputRequest,
  ask: Ask,
  canWait: boolean,
): Promise<Omit<InputResponse, 'id'> | undefined> {
  if (request.kind === 'question') {
    const answer = await ask('Your answer (Enter to answer later): ');
    return answer ? { action: 'accept', content: { answer } } : undefined;
  }
  const step = request.kind === 'form' ? 'Type y to fill it in' : 'Open the address, and type y when you are done';
  const others = canWait ? 'n to decline, or Enter to answer later' : 'or n to decline';
  let choice;
  do choice = await ask(`${step}, ${others}: `);
  while (choice !== undefined && !/^(?:y|yes|n|no)$/i.test(choice) && (choice !== '' || !canWait));
  if (!choice) return undefined;
  if (/^n/i.test(choice)) return { action: 'decline' };
  const entries: [string, unknown][] = [];
  for (const { name, schema } of fieldsOf(request)) {
    const text = await ask(`${name}: `);
    if (text === undefined) return undefined;
    if (text !== '') entries.push([name, valueOf(text, schema)]);
  }
  return { action: 'accept', content: request.kind === 'form' ? Object.fromEntries(entries) : undefined };
}

/** Returns undefined if the response was wrong or came too late, and says so. */
async function send(out: Output, client: Client, runId: string, response: InputResponse): Promise<Run | undefined> {
  try {
    return await client.answer(runId, { responses: [response] });
  } catch (error) {
    if (!(error instanceof ServiceError && NOT_TAKEN.has(error.details.code))) throw error;
    out.note(`error: ${error.message}`);
    return undefined;
  }
}

async function untilAtRest(client: Client, runId: string, signal: AbortSignal): Promise<Run> {
  for (;;) {
    const run = await client.getRun(runId);
    if (run.retry || (run.status !== 'queued' && run.status !== 'running')) return run;
    await sleep(POLL_MS, undefined, { signal });
  }
}

function fieldsOf({ schema: { properties, required } = {} }: InputRequest): Field[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([name, schema]) => ({
    name,
    schema: isJsonObject(schema) ? schema : {},
    required: Array.isArray(required) && required.includes(name),
  }));
}

function describeField({ name, schema, required }: Field): string {
  const { type = 'string', format = type, items, title, description = title } = schema;
  const { enum: listed, enumNames, oneOf, anyOf } = isJsonObject(items) ? items : schema;
  const options = [listed ?? oneOf ?? anyOf ?? []].flat().map((each, index) => {
    const option = isJsonObject(each) ? each : { const: each, title: [enumNames].flat()[index] };
    return [option.const, option.title]
      .filter((it) => it !== undefined)
      .map(String)
      .join(' = ');
  });
  const facts = [
    type === 'array' ? 'a list' : format,
    options.join(' | '),
    required && 'required',
    schema.default !== undefined && `default ${stringifyJson(schema.default)}`,
  ];
  return `- ${name} (${facts.filter(Boolean).join(', ')})${typeof description === 'string' ? `: ${description}` : ''}`;
}

/** Text that is not of the field's type stays text, for the service to refuse. */
function valueOf(text: string, { type }: JsonObject): unknown {
  if (type === 'array') return text.split(',').flatMap((item) => item.trim() || []);
  if (type === 'boolean' && /^(?:y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  const isNumber = (type === 'number' || type === 'integer') && /^[+-]?(?:\d+\.?\d*|\.\d+)$/.test(text);
  return isNumber ? numberFromText(text) : text;
}
