// Drives a service that was started on a release's database. The recorder does this with the release and the tests
// with today's code, so both see the same things in the same way.
import { join } from 'node:path';
import { expect } from 'vitest';
import { createDatabase } from '../support/postgres.js';
import { workspace } from '../support/workspace.js';
import { type Contents, type LedgerEntry, type Request, restorePostgres, restoreSqlite } from './fixtures.js';
import { startDependencies } from './dependencies.js';

/** `startService`, or its equivalent for a release. */
export type Start = (options: { dir: string; env: Record<string, string> }) => Promise<{ url: string }>;

export function clientOf(url: string, tokens: Record<string, string>) {
  return async ({ as, path, body, headers }: Request, method = body ? 'POST' : 'GET') => {
    const response = await fetch(url + path, {
      method,
      headers: {
        authorization: `Bearer ${tokens[as]}`,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
}

/** Restores the dump, on the PostgreSQL server if one is given, and starts a service on it. */
export async function startRestored(start: Start, format: number, contents: Contents, postgresUrl?: string) {
  const dependencies = await startDependencies();
  const dir = workspace(contents.files);
  const options = { format, chatUrl: dependencies.chatUrl };
  const DATABASE_URL = postgresUrl ? await createDatabase(postgresUrl) : '';
  if (postgresUrl) await restorePostgres(DATABASE_URL, options);
  else restoreSqlite(join(dir, 'data'), options);
  const { url } = await start({ dir, env: { ...dependencies.env, DATABASE_URL } });
  const send = clientOf(url, contents.tokens);
  const getRun = async (id: string) => (await send({ as: 'admin', path: `/runs/${id}` })).body;

  return {
    ...dependencies,
    send,
    getRun,

    /** Waits for the unfinished runs to end, and returns how they did. */
    async recovery() {
      const outcomes: Record<string, object> = {};
      for (const name of contents.unfinished) {
        const status = async () => (await getRun(contents.runs[name]!)).status;
        await expect.poll(status, { timeout: 50_000, message: name }).toMatch(/completed|failed|cancelled/);
        outcomes[name] = outcomeOf(await getRun(contents.runs[name]!));
      }
      return { outcomes, ledger: sorted(dependencies.ledger()) };
    },

    /** Waits for the undelivered webhooks, and returns their bodies by id. */
    async webhooks(timeout = 15_000) {
      const { deliveries } = dependencies.receiver;
      const { undelivered } = contents.webhooks;
      await expect.poll(() => deliveries.map(({ id }) => id), { timeout }).toEqual(expect.arrayContaining(undelivered));
      const bodyOf = (id: string) => JSON.parse(deliveries.find((each) => each.id === id)!.body);
      return Object.fromEntries(undelivered.map((id) => [id, bodyOf(id)]));
    },

    async events(runId: string, afterId?: number) {
      const headers = afterId === undefined ? undefined : { 'last-event-id': String(afterId) };
      const { text } = await send({ as: 'admin', path: `/runs/${runId}/events`, headers });
      const frames = [...text.matchAll(/^id: (\d+)\nevent: (.+)\ndata: (.+)$/gm)];
      return frames.map(([, id, event, data]) => ({ id: Number(id), event, data: JSON.parse(data!) }));
    },

    /** Returns the reply, the conversation in the first request to the model, and the calls that were sent. */
    async followUp(request: Request) {
      dependencies.takeModelRequests();
      const before = dependencies.ledger().length;
      const { status, body } = await send(request);
      const [first] = dependencies.takeModelRequests();
      const { system, systemInstruction, messages, contents: turns } = withoutCacheMarks(first ?? {});
      const isStored = Object.values(contents.runs).includes(body.run_id);
      return {
        outcome: { http_status: status, ...(isStored && { run_id: body.run_id }), ...outcomeOf(body) },
        history: first ? [system ?? systemInstruction ?? [], messages ?? turns].flat() : [],
        ledger: sorted(dependencies.ledger().slice(before)),
      };
    },
  };
}

export type Restored = Awaited<ReturnType<typeof startRestored>>;

/** The facts of a run or an error that do not depend on new ids, the time, or the wording of a message. */
export function outcomeOf({ status, stop_reason, error, tool_calls, choices }: any) {
  const calls = tool_calls?.map((call: any) => ({
    tool: `${call.server}/${call.tool_name}`,
    arguments: call.arguments,
    status: call.status,
    result: call.status === 'ok' && call.server !== 'subagent' ? call.result : undefined,
    approval: call.approval && { ...call.approval, expires_at: undefined, reason: undefined },
  }));
  const outcome = { status, stop_reason, calls, choices, error: error && { type: error.type, code: error.code } };
  return JSON.parse(JSON.stringify(outcome));
}

/** Runs work side by side, so their calls arrive in any order. */
function sorted(ledger: LedgerEntry[]) {
  return ledger.toSorted((a, b) => `${a.tool} ${a.amount}`.localeCompare(`${b.tool} ${b.amount}`));
}

/** Cache marks change what a prompt costs, and not what the model reads. A marked system prompt has to be a block. */
function withoutCacheMarks(body: any) {
  const unmarked = JSON.parse(JSON.stringify(body, (key, value) => (key === 'cache_control' ? undefined : value)));
  return Array.isArray(body.system) ? { ...unmarked, system: body.system.map(({ text }: any) => text) } : unmarked;
}
