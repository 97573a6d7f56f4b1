// What is stored beside the events: blobs, and the projections that lists read.
import { expect, test } from 'vitest';
import { agent, calls, charge, FOREVER, obey, openBank, openStream, spawnBank } from './bank.js';

const IMAGES: Record<string, string> = {
  red: Buffer.from('\0\xffred'.repeat(1000), 'latin1').toString('base64'),
  blue: Buffer.from('blue').toString('base64'),
};

/** Asks the bank for the image that the message names, and stops once a result has come. */
function imageModel(body: any) {
  const image = IMAGES[body.messages.at(-1).content];
  return image ? { calls: [{ name: 'bank_balance', args: { image } }] } : { text: 'Seen.' };
}

const imagesIn = (request: any) =>
  [...JSON.stringify(request).matchAll(/data:image\/png;base64,([^"]*)/g)].map((m) => m[1]);

test('an image is stored once, outside the events, and deleted with the last run that refers to it', async () => {
  const bank = await spawnBank({ model: imageModel });
  const blobs = async () =>
    (await bank.sql('select data from blobs')).map(({ data }) => Buffer.from(data).toString('base64'));
  const { body } = await bank.run({ message: 'red', thread_id: 'a' });
  await bank.run({ message: 'red', thread_id: 'b' });
  await bank.run({ message: 'blue', thread_id: 'b' });
  expect(body.tool_calls[0].result).toBe('balance done\n[image: image/png]');
  expect(imagesIn(bank.requests[1])).toEqual([IMAGES.red]);
  expect((await blobs()).sort()).toEqual([IMAGES.red, IMAGES.blue].sort());
  const results = await bank.sql(`select data from events where data like '%"tool.completed"%'`);
  expect(results.map(({ data }) => Object.keys(JSON.parse(data).parts[1]))).toEqual(
    Array.from({ length: 3 }, () => ['type', 'mime_type', 'blob', 'size']),
  );

  await bank.recover('SIGKILL');
  await bank.run({ message: 'And now?', thread_id: 'b' });
  expect(imagesIn(bank.requests.at(-1))).toEqual([IMAGES.red, IMAGES.blue]);

  await bank.service.request('DELETE', '/threads/b');
  expect(await blobs()).toEqual([IMAGES.red]);
  await bank.run({ message: 'Still there?', thread_id: 'a' });
  expect(imagesIn(bank.requests.at(-1))).toEqual([IMAGES.red]);
  await bank.service.request('DELETE', '/threads/a');
  for (const table of ['blobs', 'blob_refs', 'calls', 'events', 'runs']) {
    expect(await bank.sql(`select * from ${table}`), table).toEqual([]);
  }
});

test('a thread that stores an image keeps it while other threads that hold the same one are deleted', async () => {
  const bank = await openBank({ model: imageModel });
  async function useAndDelete(thread_id: string) {
    for (let round = 0; round < 8; round++) {
      expect((await bank.run({ message: 'red', thread_id })).status).toBe(200);
      expect(await bank.sql('select * from blob_refs where hash not in (select hash from blobs)')).toEqual([]);
      expect((await bank.service.request('DELETE', `/threads/${thread_id}`)).status).toBe(204);
    }
  }
  await Promise.all(['a', 'b', 'c'].map(useAndDelete));
  expect(bank.requests.flatMap(imagesIn)).toEqual(Array(24).fill(IMAGES.red));
  expect(await bank.sql('select hash from blobs')).toEqual([]);
});

test('a list agrees with the journal at every stage of a run, without reading it', async () => {
  const bank = await openBank({
    agents: { teller: agent({ approval: ['bank/charge'] }), boss: agent({ subagents: ['teller'] }) },
    model: (body) => (body.messages.at(-1).content === 'fail' ? { fail: { status: 400, message: 'No.' } } : obey(body)),
  });
  const delegate = (message: string) =>
    bank.run({ message: calls(['bank_balance'], ['subagent_teller', { message }]) }, {}, 'boss');
  const twoCharges = calls(['bank_charge', { amount: 1 }], ['bank_charge', { amount: 2 }]);

  await bank.run({ message: 'NUL \0 and a lone \ud800' });
  await bank.run({ message: 'fail' });
  await bank.run({ message: calls(['bank_nothing'], ['bank_mail', { after: 'exit' }]) });
  await delegate(calls(['bank_mail', { amount: 1, after: 'exit' }]));
  await bank.decide((await delegate(charge(3))).body, { decision: 'approve', arguments: { amount: 4 } });
  await bank.service.post(`/runs/${(await delegate(charge(5))).body.run_id}/cancel`);
  const { body: half } = await bank.run({ message: twoCharges });
  await bank.decide({ ...half, tool_calls: half.tool_calls.slice(1) }, { decision: 'deny', reason: 'No.' });

  const listed = (await bank.service.get('/runs')).body.runs;
  const folded = [];
  for (const { run_id } of listed)
    folded.push((await (await openStream(bank.service, `/runs/${run_id}/events`)).ended).at(-1).run);
  expect(listed.map((run: any) => run.status).reverse()).toEqual([
    'completed',
    'failed',
    'completed',
    'completed',
    'completed',
    'cancelled',
    'awaiting_approval',
  ]);
  expect(listed).toEqual(folded);

  await bank.run({ message: calls(['bank_balance'], ['bank_mail', { ms: FOREVER }]), background: true });
  const newest = async () => (await bank.service.get('/runs?limit=1')).body.runs[0];
  await expect.poll(newest).toMatchObject({ status: 'running', tool_calls: [{ status: 'ok' }, { status: 'running' }] });
  await bank.service.post(`/runs/${(await newest()).run_id}/cancel`);

  await bank.sql(`update events set data = 'unreadable'`);
  expect((await bank.service.get('/runs')).body.runs.slice(1)).toEqual(listed);
  expect(await bank.get(half.run_id)).toEqual(listed[0]);
});
