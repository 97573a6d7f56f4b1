import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65_534;

/** Starts a new PostgreSQL server on loopback, with Debian's programs or else those on PATH. */
export async function startPostgres() {
  const newest = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a))[0] : undefined;
  const dir = mkdtempSync(join(tmpdir(), 'agent-runner-pg-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(newest ? join(DEBIAN, newest, 'bin', program) : program, ['-D', join(dir, 'data'), ...args], {
      ...user,
      cwd: dir,
      stdio: ['ignore', 'ignore', 'inherit'],
    });

  const port = await freePort();
  run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  const start = () => run('pg_ctl', 'start', '-l', join(dir, 'log'), '-o', `-h 127.0.0.1 -p ${port} -k ${dir} -N 200`);
  const stop = () => run('pg_ctl', 'stop', '-m', 'immediate');
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop,
    remove() {
      if (existsSync(join(dir, 'data/postmaster.pid'))) stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise((closed) => probe.close(closed));
  return port;
}

/** Returns the URL of a new, empty database on that server. */
export async function createDatabase(serverUrl: string) {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `create database ${name}`);
  return new URL(`/${name}`, serverUrl).href;
}

export async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Vitest's global set-up for the PostgreSQL suite. */
export async function setup() {
  const server = await startPostgres();
  process.env.TEST_POSTGRES_URL = server.url;
  return () => server.remove();
}
