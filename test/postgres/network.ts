// What can stand between the service and PostgreSQL.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort, query } from '../support/postgres.js';
import { workspace } from '../support/workspace.js';

const withPort = (url: string, port: number) => Object.assign(new URL(url), { port }).href;

/** Starts a TCP relay that can stop forwarding, with no reset or close to either side. */
export async function startRelay(databaseUrl: string) {
  const links: { near: Socket; far: Socket; sent: string }[] = [];
  let isDown = false;
  let trigger: string | undefined;
  const silence = ({ near, far }: (typeof links)[number]) => [near, far].forEach((socket) => socket.unpipe().resume());
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect({ port: Number(new URL(databaseUrl).port), host: '127.0.0.1', noDelay: true });
    const link = { near, far, sent: '' };
    links.push(link);
    for (const socket of [near, far]) socket.on('error', () => {});
    if (isDown) return;
    near.pipe(far).pipe(near);
    near.on('data', (data) => {
      link.sent += data;
      if (trigger === undefined || !data.includes(trigger)) return;
      trigger = undefined;
      silence(link);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const { near, far } of links) for (const socket of [near, far]) socket.destroy();
  });
  return {
    url: withPort(databaseUrl, (server.address() as AddressInfo).port),
    /** Drops the open connections that have ever sent this text. New ones work. */
    drop: (text = '') => links.filter((link) => link.sent.includes(text)).forEach(silence),
    /** Drops the next connection that sends this text, once the server has it. */
    dropAfter: (text: string) => (trigger = text),
    /** While it is down, new connections get no answer either. */
    setDown(down: boolean) {
      isDown = down;
      if (down) links.forEach(silence);
    },
  };
}

/** Starts PgBouncer with its default settings, apart from the mode, and returns the URL through it. */
export async function startPgBouncer(databaseUrl: string, mode: string) {
  const port = await freePort();
  const dir = workspace({
    'users.txt': '"postgres" ""\n',
    'pgbouncer.ini': [
      '[databases]',
      `* = host=127.0.0.1 port=${new URL(databaseUrl).port}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = trust',
      'auth_file = users.txt',
      `pool_mode = ${mode}`,
    ].join('\n'),
  });
  chmodSync(dir, 0o755);
  const program = existsSync('/usr/sbin/pgbouncer') ? '/usr/sbin/pgbouncer' : 'pgbouncer';
  // PgBouncer refuses to run as root.
  const user = process.getuid?.() === 0 ? ['--user=nobody'] : [];
  const child = spawn(program, [...user, join(dir, 'pgbouncer.ini')], { cwd: dir, stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = withPort(databaseUrl, port);
  await expect.poll(() => query(url, 'select 1')).toHaveLength(1);
  return url;
}
