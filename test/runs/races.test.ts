// Races whose timing cannot be arranged from outside the process. Two journals on one real store act as two replicas.
import { expect, onTestFinished, test, vi } from 'vitest';
import { OPEN_CALLER } from '../../src/auth/caller.js';
import { endRun } from '../../src/runs/engine/results.js';
import { Feeds } from '../../src/runs/journal/feed.js';
import { Journals } from '../../src/runs/journal/journal.js';
import { Subscribers } from '../../src/runs/journal/subscribers.js';
import { endWait, startWaits } from '../../src/runs/waits/waits.js';
import { transcriptOf } from '../../src/runs/journal/transcript.js';
import { StorageError, WriteConflict } from '../../src/store/backend.js';
import { RunStore } from '../../src/store/runs.js';
import { openStore } from '../../src/store/store.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { workspace } from '../support/workspace.js';
import { openBank, openStream } from './bank.js';

async function storedRun() {
  const secrets = new Secrets();
  const log = createLogger('silent', secrets, 'stderr');
  const store = await openStore({ dataDir: workspace() }, log);
  onTestFinished(() => store.close());
  const replica = (subscribers: Subscribers) =>
    new Journals({ store, log, metrics: new Metrics(secrets), subscribers, hasWebhook: false });
  const subscribers = new Subscribers();
  const journals = replica(subscribers);
  const delivery = { background: true, has_key: false, stream: false };
  const accepted = { caller: OPEN_CALLER, thread_id: 't', turn: 1, ...delivery };
  const start = { agent: 'teller', definition: '', model: '', targets: [], message: 'hi' };
  const journal = journals.create('run', { type: 'run.started', at: Date.now(), ...start, accepted });
  await journal.write({
    accept: { caller: OPEN_CALLER.name, user_id: null, agent: 'teller', thread_key: 't', turn: 1, title: '' },
  });

  async function cancelElsewhere() {
    const other = (await replica(new Subscribers()).load('run'))!;
    endRun(other, other.tree.root, { status: 'cancelled' });
    await other.flush();
  }

  const read = vi.fn((id: string, afterSeq: number) => journals.read(id, afterSeq));
  const feeds = new Feeds(subscribers, read);
  const follow = (afterId = 0) =>
    feeds.follow('run', 0, { afterId, wholeMessages: false, signal: AbortSignal.timeout(30_000) });
  return { store, journal, subscribers, cancelElsewhere, follow, read };
}

test('a write whose reply was lost counts as stored, unless another replica has written since', async () => {
  const { store, journal, cancelElsewhere } = await storedRun();
  journal.autoFlush(() => {});
  const append = store.journals.append.bind(store.journals);
  function writeAndLoseReply(meanwhile?: () => Promise<void>) {
    vi.spyOn(store.journals, 'append').mockImplementationOnce(async (write) => {
      await append(write);
      await meanwhile?.();
      throw new StorageError('The database cannot be reached.', undefined);
    });
    journal.record(journal.tree.root, { type: 'run.warned', text: 'A warning.' });
    return journal.flush();
  }

  await writeAndLoseReply();
  expect(await store.journals.read('run')).toHaveLength(2);
  await expect(writeAndLoseReply(cancelElsewhere)).rejects.toThrow(WriteConflict);
});

test('a stream ends when its run is deleted before the reader has read the end', async () => {
  const { store, subscribers, cancelElsewhere, follow } = await storedRun();
  const frames = follow();
  expect((await frames.next()).value).toMatchObject({ event: { type: 'run.started' } });
  await cancelElsewhere();
  await store.erase.threads(['t']);
  subscribers.publishLocally('run', { kind: 'stored' });
  expect((await frames.next()).value).toMatchObject({ event: { type: 'run.interrupted' } });
  expect(await frames.next()).toMatchObject({ done: true, value: { status: 404 } });
});

test('a worker waits for the database when it loads an image for the model', async () => {
  const { store, journal } = await storedRun();
  const { root } = journal.tree;
  const call = { type: 'tool_call', id: 'c', server: 'bank', tool_name: 'scan', arguments: {} } as const;
  const reply = { finish: 'stop', usage: { input_tokens: 0, output_tokens: 0 }, duration_ms: 0 } as const;
  const image = { type: 'image', mime_type: 'image/png', data: 'AAEC' } as const;
  journal.record(root, { type: 'message.completed', message: { role: 'assistant', parts: [call] }, ...reply });
  journal.record(root, { type: 'tool.completed', call_id: 'c', status: 'ok', parts: [image] });
  const read = vi
    .spyOn(store.blobs, 'read')
    .mockRejectedValueOnce(new StorageError('The database is down.', undefined));
  expect((await journal.loadMedia(transcriptOf(root))).at(-1)?.parts).toEqual([image]);
  expect(read).toHaveBeenCalledTimes(2);
});

test('readers of one run share one read of its journal, and the same event objects', async () => {
  const { journal, follow, read } = await storedRun();
  const readers = Array.from({ length: 20 }, () => follow());
  const firsts = await Promise.all(readers.map((frames) => frames.next()));
  endRun(journal, journal.tree.root, { status: 'cancelled' });
  await journal.flush();
  const lasts = await Promise.all(readers.map((frames) => frames.next()));
  expect(read).toHaveBeenCalledTimes(1);
  expect(lasts[0]!.value).toMatchObject({ id: 2, event: { type: 'run.cancelled' } });
  expect(new Set([...firsts, ...lasts].map(({ value }) => value)).size).toBe(2);
});

test('a reader that joins later gets the earlier events, and the first reader gets none twice', async () => {
  const { journal, follow, read } = await storedRun();
  const ids = async (frames: AsyncIterable<{ id?: number }>) => {
    const seen = [];
    for await (const { id } of frames) seen.push(id);
    return seen;
  };
  const resumed = ids(follow(1));
  await expect.poll(() => read.mock.settledResults).toMatchObject([{ type: 'fulfilled' }]);
  const fromStart = ids(follow(0));
  endRun(journal, journal.tree.root, { status: 'cancelled' });
  await journal.flush();
  expect([await resumed, await fromStart]).toEqual([[2], [1, 2]]);
});

test('a reader that joins while the database is down gets everything once it is back', async () => {
  const { subscribers, cancelElsewhere, follow, read } = await storedRun();
  read.mockRejectedValueOnce(new StorageError('The database cannot be reached.', undefined));
  const frames = follow();
  const first = frames.next();
  await cancelElsewhere();
  subscribers.publishLocally('run', { kind: 'stored' });
  expect([(await first).value, (await frames.next()).value]).toMatchObject([{ id: 1 }, { id: 2 }]);
});

test('a reader that joins while the shared fold is behind does not stop at a wait that has ended', async () => {
  const { journal, follow, read } = await storedRun();
  const { root } = journal.tree;
  const stale = journal.storedEvents();
  let finishRead = () => {};
  read.mockReturnValueOnce(new Promise((resolve) => (finishRead = () => resolve(stale))));
  const early = follow().next();

  const call = { type: 'tool_call' as const, id: 'c', server: 'bank', tool_name: 'charge', arguments: {} };
  const reply = { finish: 'stop' as const, usage: { input_tokens: 0, output_tokens: 0 }, duration_ms: 0 };
  journal.record(root, { type: 'message.completed', message: { role: 'assistant', parts: [call] }, ...reply });
  const request = { kind: 'approval', call_id: 'c', cause: 'gated', schema: {} } as const;
  startWaits(journal, [{ run: root, request, seconds: 60 }]);
  await journal.flush();
  endWait(journal, [...journal.tree.openWaits][0]!, { decision: 'deny', by: 'ann' });
  endRun(journal, root, { status: 'cancelled' });
  await journal.flush();

  const types: string[] = [];
  const late = (async () => {
    for await (const { event } of follow()) types.push(event.type);
  })();
  finishRead();
  await Promise.all([early, late]);
  expect(types.at(-1)).toBe('run.cancelled');
});

test('a run that is executing here can be read and followed while the database is down', async () => {
  const bank = await openBank();
  const { run_id } = (await bank.run({ message: 'hang', background: true })).body;
  const down = new StorageError('The database cannot be reached.', undefined);
  const read = vi.spyOn(RunStore.prototype, 'read').mockRejectedValue(down);
  expect(await bank.get(run_id)).toMatchObject({ status: 'running' });
  const stream = await openStream(bank.service, `/runs/${run_id}/events`);
  await stream.until('run.started');
  read.mockRestore();
  await bank.service.post(`/runs/${run_id}/cancel`, {});
  expect((await stream.ended).at(-1).type).toBe('run.cancelled');
});
