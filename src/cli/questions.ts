// Shows a run's input requests, and asks for the answers on a terminal.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError } from '../errors.js';
import { numberFromText, stringifyJson } from '../lib/json.js';
import { isJsonObject, type JsonObject } from '../schemas/json.js';
import type { InputRequest, InputResponse, Run } from '../schemas/run.js';
import type { Client } from './client.js';
import type { Context } from './command.js';

/** Shows a prompt, and returns the line that was typed. Returns undefined at the end of the input. */
type Ask = (prompt: string) => Promise<string | undefined>;

interface Field {
  name: string;
  schema: JsonObject;
  required: boolean;
}

const POLL_MS = 500;

/** A tool server chose the text, so the first line names that server. */
export function describeRequest(request: InputRequest): string[] {
  const { id, kind, server, message, choices, url } = request;
  const fields = kind === 'form' ? fieldsOf(request).map(describeField) : [];
  const lines = [...message.split('\n'), choices && `Choices: ${choices.join(' | ')}`, url, ...fields];
  return [`  ${id}  ${kind} from ${server}`, ...lines.flatMap((line) => (line ? `    ${line}` : []))];
}

/** On a terminal, asks for each answer that the run needs. Returns the run once it needs none, or one is put off. */
export async function answerOnTerminal(context: Context, client: Client, waiting: Run): Promise<Run> {
  const { out } = context;
  if (waiting.input_requests.length === 0 || !out.isInteractive) return waiting;
  const signal = context.watchSignals();
  // The terminal stays in its line mode, where Ctrl-C is a signal like at any other time.
  const reader = createInterface({ input: process.stdin, terminal: false, signal });
  const lines = reader[Symbol.asyncIterator]();
  const ask: Ask = async (prompt) => {
    out.prompt(prompt);
    const line = await lines.next();
    signal.throwIfAborted();
    if (line.done) out.note('');
    return line.done ? undefined : line.value.trim();
  };
  let run = waiting;
  try {
    for (let request; (request = run.input_requests[0]);) {
      out.note(...describeRequest(request));
      const response = await askFor(request, ask);
      if (!response) break;
      if (request.kind === 'sign_in' && response.action === 'accept') {
        run = await untilAtRest(client, run.run_id, signal);
        continue;
      }
      run = await client
        .answer(run.run_id, { responses: [{ id: request.id, ...response }] })
        .catch((error: unknown) => {
          if (!(error instanceof ServiceError) || error.details.code !== 'invalid_content') throw error;
          out.note(`error: ${error.message}`);
          return client.getRun(waiting.run_id);
        });
    }
    return run;
  } finally {
    reader.close();
  }
}

/** Returns undefined if the person leaves the request for later. */
async function askFor(request: InputRequest, ask: Ask): Promise<Omit<InputResponse, 'id'> | undefined> {
  if (request.kind === 'question') {
    const answer = await ask('Your answer (Enter to answer later): ');
    return answer ? { action: 'accept', content: { answer } } : undefined;
  }
  const step = request.kind === 'form' ? 'Type y to fill it in' : 'Open the address, and type y when you are done';
  const choice = (await ask(`${step}, n to decline, or Enter to answer later: `)) ?? '';
  if (/^no?$/i.test(choice)) return { action: 'decline' };
  if (!/^y(es)?$/i.test(choice)) return undefined;
  const entries: [string, unknown][] = [];
  for (const { name, schema } of fieldsOf(request)) {
    const text = await ask(`${name}: `);
    if (text === undefined) return undefined;
    const value = text === '' ? schema.default : valueOf(text, schema);
    if (value !== undefined) entries.push([name, value]);
  }
  return { action: 'accept', content: request.kind === 'form' ? Object.fromEntries(entries) : undefined };
}

/** After a sign-in the server continues the run, and no request of ours waits for it. */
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
  const { type = 'string', items, title, description = title } = schema;
  const { enum: listed, oneOf, anyOf } = isJsonObject(items) ? items : schema;
  const options = [listed ?? oneOf ?? anyOf ?? []].flat().map((each) => (isJsonObject(each) ? each.const : each));
  const facts = [
    type === 'array' ? 'a list' : type,
    options.join(' | '),
    required && 'required',
    schema.default !== undefined && `default ${stringifyJson(schema.default)}`,
  ];
  return `- ${name} (${facts.filter(Boolean).join(', ')})${typeof description === 'string' ? `: ${description}` : ''}`;
}

/** Text that is not of the field's type stays text, for the service to refuse. */
function valueOf(text: string, { type }: JsonObject): unknown {
  if (type === 'array') return text.split(',').map((item) => item.trim());
  if (type === 'boolean' && /^(?:y|yes|true|n|no|false)$/i.test(text)) return /^[yt]/i.test(text);
  const isNumber = (type === 'number' || type === 'integer') && /^[+-]?(?:\d+\.?\d*|\.\d+)$/.test(text);
  return isNumber ? numberFromText(text) : text;
}
