// Interleavings too narrow to arrange from outside the process. Two journals on one real store stand for two replicas.
import { expect, onTestFinished, test, vi } from 'vitest';
import { endRun } from '../../src/runs/engine/results.js';
import { follow } from '../../src/runs/journal/feed.js';
import { Followers } from '../../src/runs/journal/subscribers.js';
import { Journal, parseEvents } from '../../src/runs/journal/journal.js';
import type { Parts } from '../../src/runs/parts.js';
import { OPEN_CALLER } from '../../src/auth/caller.js';
import { WriteConflict } from '../../src/store/journals.js';
import { StorageError } from '../../src/store/storage-error.js';
import { openStore } from '../../src/store/store.js';
import { createLogger } from '../../src/telemetry/logger.js';
import { Metrics } from '../../src/telemetry/metrics.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { workspace } from '../support/workspace.js';

async function storedRun() {
  const secrets = new Secrets();
  const log = createLogger('silent', secrets, 'stderr');
  const store = await openStore({ dataDir: workspace() }, log);
  onTestFinished(() => store.close());
  const parts = { store, log, settings: {}, metrics: new Metrics(secrets), followers: new Followers() } as Parts;
  const delivery = { background: true, has_key: false, stream: false };
  const accepted = { caller: OPEN_CALLER, thread_id: 't', turn: 1, doubts: [], ...delivery };
  const start = { agent: 'teller', definition: '', model: '', targets: [], message: 'hi' };
  const journal = new Journal(parts, 'run', [{ type: 'run.started', at: Date.now(), ...start, accepted }], 0);
  await journal.write({ accept: { caller: OPEN_CALLER.name, agent: 'teller', thread_key: 't', turn: 1 } });

  async function cancelElsewhere() {
    const other = (await Journal.load({ ...parts, followers: new Followers() }, 'run'))!;
    endRun(other, other.tree.root, { status: 'cancelled' });
    await other.flush();
  }
  return { parts, store, journal, cancelElsewhere };
}

test('a write whose reply was lost counts as stored, unless another replica has written since', async () => {
  const { store, journal, cancelElsewhere } = await storedRun();
  journal.keep(() => {});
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

test('a follower is let go when its run is deleted before it has read the end', async () => {
  const { parts, store, cancelElsewhere } = await storedRun();
  const frames = follow(parts.followers, {
    rootId: 'run',
    index: 0,
    afterId: 0,
    wholeMessages: false,
    gone: AbortSignal.timeout(5000),
    read: async (afterSeq) => parseEvents(await store.journals.read('run', afterSeq)),
  });
  expect((await frames.next()).value).toMatchObject({ event: { type: 'run.started' } });
  await cancelElsewhere();
  await store.erase.thread('t');
  parts.followers.tellHere('run', { kind: 'stored' });
  expect(await frames.next()).toMatchObject({ done: true, value: { status: 404 } });
});
