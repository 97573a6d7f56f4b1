// Measures what 10,000 runs that wait for a person add to the heap, and checks that each continues after a kill.
import assert from 'node:assert/strict';
import { request, runBatch, send } from './support/load.js';
import { expectAtMost, printTable } from './support/report.js';
import { AGENT, agentsFolder, type Options, type Server, startModel, startService } from './support/servers.js';

const WARM_UP = 500;
const ASKER = { ...AGENT, tools: ['ask_user', 'math'], approval: [{ tool: 'math/add', when: 'args.a > 100' }] };

export async function waiting({ quick }: Options): Promise<void> {
  const count = quick ? 200 : 10_000;
  const model = await startModel();
  let service = await startService(model, agentsFolder({ 'asker.json': ASKER }));
  await runBatch(service, { count: WARM_UP, atOnce: 16 }, async (i) => finish(service, await start(service, i)));

  const before = await service.usage({ collect: true });
  const runs: any[] = [];
  await runBatch(service, { count, atOnce: 16 }, async (i) => runs.push(await start(service, i)));
  const after = await service.usage({ collect: true });
  process.kill(service.pid, 'SIGKILL');
  await service.stop();
  service = await startService(model, service.dir);
  await runBatch(service, { count, atOnce: 16 }, (i) => finish(service, runs[i]));

  const added = after.heapMb - before.heapMb;
  printTable([{ 'waiting runs': count, 'heap added, MB': added, 'completed after a kill': runs.length }]);
  expectAtMost('heap added, MB', added, 20);
}

/** Half of the runs wait for an answer, and half for an approval. */
async function start(service: Server, index: number): Promise<any> {
  const message = index % 2 === 0 ? `call ask {"question":"Which of ${index}?"}` : `call add {"a":101,"b":${index}}`;
  const response = await send(service, '/agents/asker/run', { message });
  assert.equal(response.statusCode, 202);
  return response.body.json();
}

async function finish(service: Server, { run_id, input_requests: [question], tool_calls: [call] }: any): Promise<void> {
  const run = question
    ? await request(service, `/runs/${run_id}/input`, {
        responses: [{ id: question.id, action: 'accept', content: { answer: 'The first' } }],
      })
    : await request(service, `/runs/${run_id}/approvals`, { decisions: [{ call_id: call.id, decision: 'approve' }] });
  assert.equal(run.tool_calls[0].result, question ? 'The first' : String(101 + call.arguments.b));
}
