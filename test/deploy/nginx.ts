import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT, workspace } from '../support/workspace.js';

/** A real nginx on loopback, with the shipped configuration. Only its ports and its DNS server are changed. */
export async function startNginx(replicaUrls: string[]) {
  const port = await freePort();
  const site = readFileSync(join(ROOT, 'deploy/nginx.conf'), 'utf8')
    .replace(/^resolver \S+/m, `resolver 127.0.0.1:${await loopbackDns()}`)
    .replace(/listen \d+/, `listen 127.0.0.1:${port}`)
    .replace(/(replica-(\d)):8000/g, (_, name, n) => `${name}:${new URL(replicaUrls[n - 1]!).port}`);
  const dir = workspace({
    'nginx.conf': `daemon off; pid nginx.pid; error_log stderr crit; events {}
      ${process.getuid?.() === 0 ? 'user nobody nogroup;' : ''}
      http {
        access_log off;
        ${['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map((kind) => `${kind}_temp_path ${kind};`).join('\n')}
        ${site}
      }`,
  });
  // Under root, nginx's workers run as another user.
  chmodSync(dir, 0o755);
  const nginx = spawn('nginx', ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], {
    stdio: 'inherit',
  });
  const exited = once(nginx, 'exit');
  onTestFinished(async () => {
    nginx.kill();
    await exited;
  });
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(async () => (await fetch(`${url}/ready`)).status).toBe(200);
  return url;
}

/** Replaces Docker's DNS, and returns 127.0.0.1 for every name. */
async function loopbackDns() {
  const socket = createSocket('udp4').on('message', (query, from) => {
    const header = Buffer.from('81800001000100000000', 'hex');
    const answer = Buffer.from('c00c000100010000003c00047f000001', 'hex');
    socket.send([query.subarray(0, 2), header, query.subarray(12), answer], from.port, from.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return socket.address().port;
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
