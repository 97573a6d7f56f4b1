import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fakeOpenAI } from '../support/fake-openai.js';
import { spawnService, startService } from '../support/service.js';
import { workspace } from '../support/workspace.js';
import { cli, GATED_SUM, spawnCli, startCli } from './cli.js';

const ADMIN = { ADMIN_TOKEN: 'the-admin-token' };
const SLOW = { 'agents/slow.json': { system_prompt: 'Think.', model: 'openai:m' } };
const silentModel = () => fakeOpenAI(() => new Promise(() => {}));

describe('with no server', () => {
  it("writes the sample's note only after the command that the run suggests", async () => {
    const dir = workspace();
    const note = join(dir, 'data/notes/shopping.md');
    const waiting = await cli(dir, ['run', 'notes', 'write', 'shopping:', 'oat milk']);
    expect(waiting).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('notes/write_file {"path":"shopping.md"'),
    });
    expect([existsSync(join(dir, 'data/notes/welcome.md')), existsSync(note)]).toEqual([true, false]);
    const suggested = /agent-runner (approve .*)/.exec(waiting.stderr)![1]!.split(' ');
    expect((await cli(dir, suggested)).code).toBe(0);
    expect(readFileSync(note, 'utf8')).toBe('oat milk\n');
  });

  it("leaves a killed server's run alone", async () => {
    const model = await silentModel();
    const env = { OPENAI_BASE_URL: model.url };
    const service = await spawnService({ files: { ...GATED_SUM, ...SLOW }, env });
    await service.post('/agents/slow/run', { message: 'hi', background: true });
    await expect.poll(() => model.requests.length).toBe(1);
    await service.stop('SIGKILL');
    const { code, stdout } = await spawnCli(service.dir, ['run', 'sum', 'hello \u001b[2J'], env);
    expect({ code, stdout }).toEqual({ code: 0, stdout: 'Heard: hello \\u001b[2J\n' });
    expect(model.requests).toHaveLength(1);
  });

  it('cancels its run on Ctrl-C, and a later server accepts its token', async () => {
    const model = await silentModel();
    const dir = workspace(SLOW);
    const { child, ended } = startCli(dir, ['run', 'slow', 'hi'], { ...ADMIN, OPENAI_BASE_URL: model.url });
    await expect.poll(() => model.requests.length, { timeout: 40_000 }).toBe(1);
    child.kill('SIGINT');
    expect((await ended).code).toBe(130);
    const token = (await cli(dir, ['token', 'create', 'admin-ui', '--agents', 's*'], ADMIN)).stdout.trim();

    const service = await startService({ dir, env: ADMIN });
    const { runs } = (await service.get('/runs', { authorization: `Bearer ${ADMIN.ADMIN_TOKEN}` })).body;
    expect(runs).toMatchObject([{ status: 'cancelled', caller: 'admin' }]);
    expect((await service.get('/agents/slow', { authorization: `Bearer ${token}` })).status).toBe(200);
  });
});

describe('with a running server', () => {
  it('runs, lists, edits and denies through it', async () => {
    const { dir, get } = await startService({ files: GATED_SUM });
    const start = async () => (await cli(dir, ['run', 'sum', '2 plus 3', '--json'])).json;
    const [first, second] = await Promise.all([start(), start()]);
    expect((await get(`/runs/${first.run_id}`)).body.status).toBe('awaiting_approval');
    expect((await cli(dir, ['approve'])).stdout.match(/math\/add \{"a":2,"b":3\}/g)).toHaveLength(2);

    const [edited, denied] = await Promise.all([
      cli(dir, ['approve', first.run_id, '--arguments', '{"a": 40, "b": 2}']),
      cli(dir, ['approve', second.run_id, '--deny', '--reason', 'Not today', '--json']),
    ]);
    expect(edited).toMatchObject({ code: 0, stdout: expect.stringContaining('Result: 42') });
    expect(denied.json.tool_calls).toMatchObject([{ status: 'denied', approval: { reason: 'Not today' } }]);
    const again = await cli(dir, ['approve', second.run_id, second.tool_calls[0].id, '--json']);
    expect(again).toMatchObject({ code: 1, json: { error: { status: 409, code: 'already_decided' } } });
  });

  it('creates, lists, rotates and revokes tokens, and a token without `approve` cannot decide calls', async () => {
    const { dir, url, get } = await startService({ files: GATED_SUM, env: ADMIN });
    const { json: issued } = await cli(
      dir,
      ['token', 'create', 'shop', '--agents', 'sum,other', '--ttl', '2h', '--json'],
      ADMIN,
    );
    expect((await cli(dir, ['token', 'list', '--json'], ADMIN)).json.tokens).toMatchObject([
      { id: issued.id, name: 'shop', agents: ['sum', 'other'], approve: false, expires_at: expect.any(String) },
    ]);

    const elsewhere = (...args: string[]) =>
      cli(workspace(), [...args, '--url', url, '--json'], { ADMIN_TOKEN: issued.token });
    const waiting = await elsewhere('run', 'sum', '1 plus 1');
    expect(waiting).toMatchObject({ code: 3, json: { caller: 'shop' } });
    expect((await elsewhere('approve', waiting.json.run_id)).json.error.type).toBe('forbidden');

    const rotated = {
      authorization: `Bearer ${(await cli(dir, ['token', 'rotate', issued.id], ADMIN)).stdout.trim()}`,
    };
    expect((await get('/agents', rotated)).status).toBe(200);
    expect((await cli(dir, ['token', 'revoke', issued.id], ADMIN)).code).toBe(0);
    expect((await get('/agents', rotated)).status).toBe(401);
  });

  it('does not fall back on the database when --url does not answer', async () => {
    const { dir, url, stop } = await startService({ files: GATED_SUM });
    await stop();
    expect(existsSync(join(dir, 'data/server.json'))).toBe(false);
    expect(await cli(dir, ['run', 'sum', 'hi', '--url', url])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No answer came from'),
    });
  });
});
