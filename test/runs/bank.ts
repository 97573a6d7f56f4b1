import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { fakeOpenAI, type Responder, type Turn } from '../support/fake-openai.js';
import { queryDatabase } from '../support/database.js';
import { createDatabase } from '../support/postgres.js';
import { type Service, type ServiceOptions, spawnService, startService } from '../support/service.js';
import { toolServer } from '../support/bundles.js';
import { workspace, writeFiles } from '../support/workspace.js';

export const FOREVER = 600_000;

export const agent = (more: object = {}) => ({
  system_prompt: 'Be a teller.',
  model: 'openai:fake',
  tools: ['bank'],
  ...more,
});

/** Returns a message that makes `obey` request these tool calls in one turn. */
export const calls = (...list: [name: string, args?: object][]) => JSON.stringify(list);
export const charge = (amount: number, more: object = {}) => calls(['bank_charge', { amount, ...more }]);

/** A fake model that makes the calls listed in the message, then repeats their results. It echoes other messages. */
export function obey(body: any): Turn {
  const last = body.messages.at(-1);
  if (last.role === 'tool') {
    const results = body.messages.slice(body.messages.findLastIndex((each: any) => each.role !== 'tool') + 1);
    return { text: `Results: ${results.map((each: any) => each.content).join(' | ')}` };
  }
  if (!last.content.startsWith('[')) return { text: `You said: ${last.content}` };
  return { calls: JSON.parse(last.content.split('\n')[0]).map(([name, args]: [string, object]) => ({ name, args })) };
}

/** Like `obey`, but never answers the message `hang`. */
export const obeyOrHang: Responder = async (body, closed) => {
  if (body.messages.at(-1).content === 'hang') await once(closed, 'abort');
  return obey(body);
};

interface BankOptions {
  agents?: Record<string, object>;
  server?: object;
  model?: Responder;
  env?: Record<string, string>;
  /** How many services to start at once on the same database. */
  replicas?: number;
}

/** Starts the service in this process, with a fake model and a real MCP server that records its effects on disk. */
export const openBank = (options: BankOptions = {}) => createBank(startService, options);

/** Like `openBank`, but the service is a process of its own, which a test can kill. */
export const spawnBank = (options: BankOptions = {}) => createBank(spawnService, options);

async function createBank<S extends Service>(
  launch: (options: ServiceOptions) => Promise<S>,
  { agents = { teller: agent() }, server, model = obeyOrHang, env, replicas = 1 }: BankOptions,
) {
  const provider = await fakeOpenAI(model);
  const dir = workspace(
    Object.fromEntries(Object.entries(agents).map(([name, file]) => [`agents/${name}.json`, file])),
  );
  const ledger = join(dir, 'ledger');
  const block = { ...toolServer('bank'), env: { LEDGER: ledger }, ...server };
  writeFiles(dir, { 'agents/mcp_servers.yaml': { servers: { bank: block } } });
  const postgres = process.env.TEST_POSTGRES_URL;
  const DATABASE_URL = postgres ? await createDatabase(postgres) : '';
  const options = () => ({ dir, env: { OPENAI_BASE_URL: provider.url, DATABASE_URL, ...env } });
  const started = await Promise.all(Array.from({ length: replicas }, () => launch(options())));

  const bank = {
    dir,
    block,
    databaseUrl: DATABASE_URL,
    /** Runs SQL on the service's database, whichever kind it is. */
    sql: (text: string) => queryDatabase({ dir, url: DATABASE_URL }, text),
    requests: provider.requests,
    modelUrl: provider.url,
    replicas: started,
    service: started[0]!,
    /** Stops the service with this signal, if it is still running, and starts another on the same data. */
    async restart(signal: NodeJS.Signals = 'SIGKILL', meanwhile?: () => void) {
      await bank.service.stop(signal);
      meanwhile?.();
      bank.service = await launch(options());
    },
    /** Like `restart`, but the next service runs in this process, which is much faster. It cannot be killed again. */
    async recover(signal: NodeJS.Signals = 'SIGKILL', meanwhile?: () => void) {
      await bank.service.stop(signal);
      meanwhile?.();
      bank.service = (await startService(options())) as S;
    },
    run: (body: object, headers?: Record<string, string>, name = Object.keys(agents)[0]) =>
      bank.service.post(`/agents/${name}/run`, body, headers),
    get: async (id: string) => (await bank.service.get(`/runs/${id}`)).body,
    /** Sends the same decision for every pending call of the run. */
    decide(run: any, decision: object = { decision: 'approve' }, delivery: object = {}) {
      const pending = run.tool_calls.filter((call: any) => call.status === 'pending');
      const decisions = pending.map((call: any) => ({ call_id: call.id, ...decision }));
      return bank.service.post(`/runs/${run.run_id}/approvals`, { decisions, ...delivery });
    },
    async reaches(id: string, status: string) {
      await expect.poll(async () => (await bank.get(id)).status, { timeout: 45_000 }).toBe(status);
      return bank.get(id);
    },
    effects(tool = 'charge'): any[] {
      const lines = existsSync(ledger) ? readFileSync(ledger, 'utf8').split('\n').filter(Boolean) : [];
      return lines.map((line) => JSON.parse(line)).filter((entry) => entry.tool === tool);
    },
    resolve: (run: any, outcome: string, more: object = {}, headers?: Record<string, string>) => {
      const call_id = run.tool_calls.find((call: any) => call.status === 'unknown').id;
      return bank.service.post(
        `/runs/${run.run_id}/resolutions`,
        { resolutions: [{ call_id, outcome, ...more }] },
        headers,
      );
    },
    retry: (id: string, body?: object) => bank.service.post(`/runs/${id}/retry`, body),
    serverPid: () => Number(readFileSync(`${ledger}.pid`, 'utf8')),
  };
  return bank;
}

/** Opens an event stream: a POST when there is a body. */
export async function openStream(service: Service, path: string, body?: object, headers: Record<string, string> = {}) {
  const leaving = new AbortController();
  const response = await fetch(service.url + path, {
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
    headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
    signal: leaving.signal,
  });
  const events: any[] = [];
  const parser = createParser({
    onEvent: ({ id, data }) => events.push({ id: id && Number(id), ...JSON.parse(data) }),
  });
  const read = async () => {
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
  };
  const ended = read()
    .catch(() => {})
    .then(() => events);
  const until = async (type: string) => {
    await expect.poll(() => events.map((event) => event.type)).toContain(type);
    return events.find((event) => event.type === type);
  };
  return { events, ended, until, leave: () => leaving.abort() };
}

export const statuses = (run: any) => run.tool_calls.map((call: any) => call.status);
