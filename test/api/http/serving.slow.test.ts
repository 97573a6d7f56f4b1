import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeOpenAI } from '../../support/fake-openai.js';
import { MAIN, spawnService } from '../../support/service.js';
import { EVERYTHING, ROOT, workspace } from '../../support/workspace.js';
import { agent, ECHO, MEMORY, obedient, openStream } from './fixtures.js';

function processes() {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' });
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command: command!,
  }));
}

test('100 runs, 20 at a time, get their own answers and share one process per server, which SIGTERM stops', async () => {
  const numbers = Array.from({ length: 100 }, (_, n) => n);
  const folder = workspace(Object.fromEntries(numbers.map((n) => [`${n}.txt`, `note ${n}.`])));
  const model = await fakeOpenAI(({ messages }) => {
    const results = messages.filter(({ role }: any) => role === 'tool');
    if (results.length > 0) return { text: JSON.stringify(results.map(({ content }: any) => content)) };
    const n = Number(messages.at(-1).content);
    return {
      calls: [
        { name: 'everything_get-sum', args: { a: n, b: 1000 } },
        { name: 'files_read_text_file', args: { path: join(folder, `${n}.txt`) } },
      ],
    };
  });
  const filesystem = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const service = await spawnService({
    env: { OPENAI_BASE_URL: model.url },
    files: {
      'agents/a.json': agent({ tools: ['everything/get-sum', 'files/read_text_file'] }),
      'agents/mcp_servers.yaml': {
        servers: { everything: EVERYTHING, files: { command: process.execPath, args: [filesystem, folder] } },
      },
    },
  });
  const servers = () =>
    processes().filter(({ parent, command }) => parent === service.child.pid && /server-(every|files)/.test(command));

  let afterFirstRun: ReturnType<typeof servers> | undefined;
  const queue = [...numbers];
  const work = async () => {
    for (let n = queue.pop(); n !== undefined; n = queue.pop()) {
      const { status, body, headers } = await service.post('/agents/a/run', { message: String(n) });
      expect({ status, run: body.status, id: headers.get('x-run-id') }).toEqual({
        status: 200,
        run: 'completed',
        id: body.run_id,
      });
      expect(body.message).toContain(`is ${n + 1000}.`);
      expect(body.message).toContain(`note ${n}.`);
      afterFirstRun ??= servers();
    }
  };
  await Promise.all(Array.from({ length: 20 }, work));

  const children = servers();
  expect(children).toHaveLength(2);
  expect(afterFirstRun).toEqual(expect.arrayContaining(children));
  const { servers: states } = (await service.get('/mcp/status')).body;
  for (const name of ['everything', 'files']) {
    expect(states).toContainEqual(expect.objectContaining({ name, state: 'connected', connections: 1 }));
  }

  expect(await service.stop()).toBe(0);
  expect(processes().filter(({ pid }) => children.some((child) => child.pid === pid))).toEqual([]);
});

test('open streams, waiting callers and half-sent requests do not hold up a shutdown', async () => {
  const model = await fakeOpenAI(obedient);
  const service = await spawnService({ env: { OPENAI_BASE_URL: model.url }, files: { 'agents/a.json': agent() } });
  const halfSent = connect(Number(new URL(service.url).port), '127.0.0.1').on('error', () => {});
  halfSent.resume().write('POST /agents/a/run HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{');
  const dropped = once(halfSent, 'close');
  const stream = await openStream(`${service.url}/agents/a/run`, {}, { message: 'hang', stream: true });
  const waiting = service.post('/agents/a/run', { message: 'hang' });
  await expect.poll(() => model.requests.length).toBe(2);

  expect(await service.stop()).toBe(0);
  expect(await stream.ended).toBe('ended');
  expect((await waiting).body.error).toMatchObject({ type: 'overloaded', status: 503 });
  await dropped;
});

test('the service logs its address, what each agent lacks and one line per request, and serves its own details', async () => {
  const model = await fakeOpenAI(obedient);
  const service = await spawnService(
    {
      env: { OPENAI_BASE_URL: model.url, SERVICE_NAME: 'Ad desk' },
      files: {
        ...ECHO,
        'agents/diary.json': agent({ tools: ['calendar'], stratum: 'RTI' }),
        'agents/traced.json': agent({ tools: ['memory'] }),
        'agents/mcp_servers.yaml': { servers: { memory: MEMORY } },
      },
    },
    MAIN,
  );
  await expect.poll(service.log).toContain(`${service.url}/docs`);
  await expect.poll(service.log).toMatch(/diary.*GOOGLE_OAUTH_CREDENTIALS/);
  await expect.poll(service.log).toMatch(/echo.*ready|ready.*echo/i);

  for (const path of ['/mcp', '/mcp/']) {
    expect((await service.get(path)).body).toEqual({
      service: 'Ad desk',
      adcp_version: 'adcp-demo-0.1',
      commit_hash: expect.stringMatching(/^([0-9a-f]{7,40}|unknown)$/),
      capabilities: ['ranking'],
    });
  }
  for (const path of ['/health', '/status', '/ready', '/metrics']) expect((await service.get(path)).status).toBe(200);
  expect((await service.get('/agents?stratum=RTI')).body.agents).toMatchObject([{ name: 'diary', ready: false }]);
  expect((await service.post('/agents/diary/validate')).body).toEqual({
    valid: false,
    available_tools: [],
    missing_tools: ['calendar'],
    messages: ['calendar: Missing GOOGLE_OAUTH_CREDENTIALS environment variable'],
  });

  const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
  const run = await service.post(
    '/agents/traced/run?note=private',
    { message: 'call memory_meta' },
    { traceparent: `00-${trace}-00f067aa0ba902b7-01`, 'x-request-id': 'req-7' },
  );
  expect(JSON.parse(run.body.message).traceparent).toContain(trace);
  const logged = () => (service.log().match(/^.*req-7.*$/gm) ?? []).map((line) => JSON.parse(line));
  await expect.poll(logged).toMatchObject([{ path: '/agents/traced/run', status: 200, run_id: run.body.run_id }]);
});
