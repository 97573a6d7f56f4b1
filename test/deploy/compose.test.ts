import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEnvironment } from '../../src/config/env/environment.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { type Files, ROOT, workspace } from '../support/workspace.js';

/** The file as Compose resolves it. `config` does not contact a Docker engine. */
function servicesOf(profile: string, files: Files = {}): Record<string, any> {
  const cwd = workspace({ 'docker-compose.yml': readFileSync(join(ROOT, 'docker-compose.yml')), ...files });
  const env = { PATH: process.env.PATH, HOME: cwd, COMPOSE_PROFILES: profile };
  return JSON.parse(execFileSync('docker-compose', ['config', '--format=json'], { cwd, env, encoding: 'utf8' }))
    .services;
}

const settingsOf = ({ environment }: any) =>
  readEnvironment({ cwd: workspace(), env: environment, secrets: new Secrets() }).settings;

test.each([
  ['', ['agent-runner']],
  ['ollama', ['agent-runner', 'ollama']],
  ['replicas', ['agent-runner', 'postgres', 'proxy', 'replica-1', 'replica-2']],
])(
  "profile '%s' needs no key, publishes only on loopback, and waits longer than the service's shutdown",
  (profile, names) => {
    const services = servicesOf(profile);
    expect(Object.keys(services)).toEqual(names);
    const ports = Object.values(services).flatMap((service) => service.ports ?? []);
    expect(new Set(ports.map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
    for (const service of Object.values(services).filter((each) => each.build)) {
      const { dataDir, shutdownGraceSeconds } = settingsOf(service);
      expect(service.volumes).toContainEqual(expect.objectContaining({ type: 'volume', target: dataDir }));
      expect(Number(/^(\d+)s$/.exec(service.stop_grace_period)?.[1])).toBeGreaterThan(shutdownGraceSeconds + 10);
    }
  },
);

test("a .env passes its keys to the containers, but not the host's address or folders", () => {
  const services = servicesOf('replicas', { '.env': 'ADMIN_TOKEN=abc\nHOST=127.0.0.1\nPORT=9\nDATA_DIR=./here' });
  const expected = { adminToken: 'abc', host: '0.0.0.0', port: 8000, dataDir: '/srv/data' };
  expect(settingsOf(services['agent-runner'])).toMatchObject({ ...expected, trustProxy: false });
  expect(settingsOf(services['replica-2'])).toMatchObject({ ...expected, trustProxy: 1 });
});
