import type { Answers, Contents, Request } from '../fixtures.js';
import { outcomeOf, type Restored } from '../restored.js';

const STATUSES = ['queued', 'running', 'awaiting_approval', 'completed', 'failed', 'cancelled'];
const FILTERS = ['agent=teller', 'agent=boss&status=completed', ...STATUSES.map((status) => `status=${status}`)];
const READERS = ['admin', 'clerk', 'other', 'approver', 'supervisor'];

/** Asks the release, started on the dump that was taken at `dumpedAt`, about everything in it. */
export async function collectAnswers(release: Restored, contents: Contents, dumpedAt: number): Promise<Answers> {
  const recovery = await release.recovery();
  // A webhook that failed a few times is next tried up to two minutes later.
  const webhooks = await release.webhooks(150_000);
  const answers: Answers = { recovery, webhooks, runs: {}, events: {}, pages: [], reads: [], followUps: {} };
  const threads = new Map<string, Request>();

  async function read(request: Request, pick = (body: any): object => body) {
    const { status, body } = await release.send(request);
    answers.reads.push({ ...request, status, answer: status < 400 ? pick(body) : outcomeOf(body) });
  }

  async function readRun(id: string, isUnfinished: boolean) {
    const run = await release.getRun(id);
    const { run_id, thread_id, agent, status, input, caller, created_at, parent_run_id } = run;
    answers.runs[id] = isUnfinished
      ? { run_id, thread_id, agent, status, input, caller, created_at, parent_run_id }
      : run;
    answers.events[id] = (await release.events(id)).filter(({ data }) => Date.parse(data.at) <= dumpedAt);
    if (!isUnfinished) {
      const as = caller === 'revoked' ? 'clerk' : caller;
      threads.set(`${as} ${thread_id}`, { as, path: `/threads/${thread_id}` });
    }
    if (status === 'completed' && JSON.stringify(run.tool_calls).includes('[image: ')) {
      const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'get_run', arguments: { run_id } } };
      await read({ as: caller, path: '/mcp', body }, ({ result }) => ({ result: { content: result.content } }));
    }
    for (const { child_run_id } of run.tool_calls) if (child_run_id) await readRun(child_run_id, isUnfinished);
  }

  for (const [name, id] of Object.entries(contents.runs)) await readRun(id, contents.unfinished.includes(name));
  for (const request of threads.values()) await read(request);
  await read({ as: 'clerk', path: '/threads/erased' });
  await read({ as: 'admin', path: '/tokens' });
  for (const as of ['expired', 'revoked']) await read({ as, path: '/runs' });
  for (const as of ['other', 'approver', 'supervisor']) {
    for (const name of ['answered', 'waiting', 'edited and denied', "waiting for a child's approval"]) {
      await read({ as, path: `/runs/${contents.runs[name]}` }, ({ run_id }) => ({ run_id }));
    }
  }

  for (const as of READERS) {
    for (const query of ['limit=20', ...FILTERS]) {
      for (let cursor: string | null = ''; cursor !== null;) {
        const path: string = `/runs?${query}${cursor && `&cursor=${cursor}`}`;
        const { runs, next_cursor } = (await release.send({ as, path })).body;
        answers.pages.push({ as, path, ids: runs.map((run: any) => run.run_id), next_cursor });
        cursor = next_cursor;
      }
    }
  }

  for (const [name, request] of Object.entries(contents.followUps)) {
    answers.followUps[name] = await release.followUp(request);
  }
  return answers;
}
