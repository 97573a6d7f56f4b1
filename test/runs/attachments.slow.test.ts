import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { agentFile } from '../support/chat-service.js';
import { fakeOpenAI } from '../support/fake-openai.js';
import { pdf } from '../support/files.js';
import { spawnService } from '../support/service.js';

const RUN = '/agents/reader/run';
const MIB = 2 ** 20;

test('20 MiB is accepted and survives a kill, more is refused, and an abandoned upload gives its room back', async () => {
  const model = await fakeOpenAI(async (_, closed) => {
    if (model.requests.length === 1) await once(closed, 'abort');
    return { text: 'Seen.' };
  });
  const env = { OPENAI_BASE_URL: model.url };
  const first = await spawnService({ files: { 'agents/reader.json': agentFile() }, env });
  const send = (...attachments: object[]) => first.post(RUN, { message: 'Read', attachments, background: true });

  expect((await send(pdf('a', 20 * MIB), pdf())).body.error).toMatchObject({
    status: 413,
    code: 'attachments_too_large',
  });
  expect((await send(pdf('a', 25 * MIB))).body.error.message).toContain('32 MiB');
  for (let count = 0; count < 6; count++) {
    const upload = request(first.url + RUN, { method: 'POST', headers: { 'content-type': 'application/json' } });
    upload.on('error', () => {});
    await new Promise((sent) => upload.write(`{"attachments":[{"data":"${'A'.repeat(12 * MIB)}`, sent));
    upload.destroy();
  }

  const file = pdf('a', 20 * MIB);
  const { run_id } = (await send(file)).body;
  await expect.poll(() => model.requests.length).toBe(1);
  await first.stop('SIGKILL');

  const second = await spawnService({ dir: first.dir, env });
  await expect.poll(async () => (await second.get(`/runs/${run_id}`)).body.status).toBe('completed');
  expect(JSON.stringify(model.requests[1]).includes(file.data)).toBe(true);
  const download = await fetch(`${second.url}/runs/${run_id}/attachments/att_1`);
  expect(Buffer.from(await download.arrayBuffer()).equals(Buffer.from(file.data, 'base64'))).toBe(true);
});
