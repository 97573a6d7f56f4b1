import type { AddressInfo } from 'node:net';
import { announceAddress } from '../config/server-address.js';
import { messageOf } from '../errors.js';
import { createApp } from '../api/http/app.js';
import { ADMIN_CALLER } from '../auth/caller.js';
import { openService, type Service, type ServiceOptions } from './service.js';

export interface Server {
  /** Binds `HOST` and `PORT`, starts to recover stored runs, and gives the address. */
  listen(): Promise<string>;
  /** Lets calls in flight finish within the grace period, and leaves no child process behind. */
  close(): Promise<void>;
}

/** The whole service with its HTTP door, not yet listening. */
export async function createServer(options: ServiceOptions = {}): Promise<Server> {
  const service = await openService(options, 'server');
  const { settings, runs, log } = service;
  const app = await createApp(service).catch(async (error: unknown) => {
    await service.close();
    throw error;
  });
  let closing: Promise<void> | undefined;
  let withdrawAddress: (() => void) | undefined;

  async function close(): Promise<void> {
    await runs.stop();
    withdrawAddress?.();
    await app.close();
    await service.close();
  }

  return {
    async listen() {
      const { host, port } = settings;
      await app.listen({ host, port }).catch((error: unknown) => {
        throw new Error(`Cannot listen on ${host}:${port}. Check HOST and PORT. ${messageOf(error)}`, { cause: error });
      });
      await runs.start();
      const url = `http://${host.includes(':') ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
      withdrawAddress = announceAddress(settings.dataDir, url);
      logAgents(service);
      log.info({ docs: `${url}/docs` }, `Listening on ${url} (console at ${url}/, API docs at ${url}/docs)`);
      return url;
    },
    close: () => (closing ??= close()),
  };
}

function logAgents({ readiness, settings, log }: Service): void {
  const agents = readiness.list(ADMIN_CALLER);
  // One missing key stops most agents, so each fault of a model is spelt out once, after the list.
  const modelFaults = new Set<string>();
  for (const { name, ready, scripted, messages } of agents) {
    const causes = messages.map((message) => {
      const [, whose = '', fault] = /^((?:subagent [\w-]+: )*)model: (.*)$/s.exec(message) ?? [];
      if (fault === undefined) return message.replace(/\.$/, '');
      modelFaults.add(fault);
      return `${whose}no usable model`;
    });
    const state = ready ? `ready${scripted ? ' (scripted)' : ''}` : 'not ready';
    log.info({ agent: name, ready }, `Agent ${name} is ${state}${causes.length > 0 ? `: ${causes.join('; ')}` : ''}`);
  }
  for (const fault of modelFaults) log.info(fault);
  const gated = agents.filter((agent) => agent.approval.length > 0).map((agent) => agent.name);
  if (gated.length > 0 && settings.adminToken === undefined) {
    log.warn(
      `ADMIN_TOKEN is not set, so any local program, a tool included, could decide the approvals of: ${gated.join(', ')}`,
    );
  }
}
