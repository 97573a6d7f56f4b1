import type { AddressInfo } from 'node:net';
import { createApp } from '../api/http/app.js';
import { bracketed } from '../api/http/origins.js';
import { ADMIN_CALLER } from '../auth/caller.js';
import { announceAddress, reachable } from '../config/server-address.js';
import { messageOf } from '../errors.js';
import type { AgentSummary } from '../schemas/agent.js';
import type { Logger } from '../telemetry/logger.js';
import { openService, type ServiceOptions } from './service.js';

export interface Server {
  /** Binds `HOST` and `PORT`, starts to recover stored runs, and returns the address. */
  listen(): Promise<string>;
  /** Lets calls in flight finish within the grace period, and leaves no child process behind. */
  close(): Promise<void>;
}

interface CreateServerOptions extends ServiceOptions {
  /** Logs the state at start-up as one entry, with a `startup` field, instead of one entry for each agent. */
  logSummary?: boolean;
}

export interface StartupSummary {
  url: string;
  agents: { name: string; ready: boolean; scripted: boolean; problems: string[] }[];
  /** One missing key stops most agents, so each model error is listed once here, and not under every agent. */
  modelErrors: string[];
}

/** Returns the whole service with its HTTP APIs, not yet listening. */
export async function createServer({ logSummary, ...options }: CreateServerOptions = {}): Promise<Server> {
  const service = await openService(options, 'server');
  const { settings, runs, readiness, log } = service;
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
      const url = `http://${bracketed(host)}:${(app.server.address() as AddressInfo).port}`;
      service.signIns.localUrl = reachable(url);
      // Before the recovery of stored runs, so that commands find the server as soon as /ready answers.
      withdrawAddress = announceAddress(settings.dataDir, url);
      await runs.start();
      const agents = readiness.list(ADMIN_CALLER);
      if (settings.adminToken === undefined) warnAboutOpenApprovals(agents, log);
      const startup = summarize(url, agents);
      if (logSummary) log.info({ startup });
      else logStartup(startup, log);
      return url;
    },
    close: () => (closing ??= close()),
  };
}

function summarize(url: string, summaries: AgentSummary[]): StartupSummary {
  const modelErrors = new Set<string>();
  const agents = summaries.map(({ name, ready, scripted, messages }) => {
    const problems = messages.map((message) => {
      const [, subagents = '', error] = /^((?:subagent [\w-]+: )*)model: (.*)$/s.exec(message) ?? [];
      if (error === undefined) return message.replace(/\.$/, '');
      modelErrors.add(error);
      return `${subagents}no usable model`;
    });
    return { name, ready, scripted, problems };
  });
  return { url, agents, modelErrors: [...modelErrors] };
}

function logStartup({ url, agents, modelErrors }: StartupSummary, log: Logger): void {
  for (const { name, ready, scripted, problems } of agents) {
    const state = ready ? `ready${scripted ? ' (scripted)' : ''}` : 'not ready';
    log.info(
      { agent: name, ready },
      `Agent ${name} is ${state}${problems.length > 0 ? `: ${problems.join('; ')}` : ''}`,
    );
  }
  for (const error of modelErrors) log.info(error);
  log.info({ docs: `${url}/docs` }, `Listening on ${url} (console at ${url}/, API docs at ${url}/docs)`);
}

function warnAboutOpenApprovals(agents: AgentSummary[], log: Logger): void {
  const names = agents
    .filter((agent) => agent.approval.length > 0)
    .map((agent) => agent.name)
    .join(', ');
  if (!names) return;
  log.warn(`ADMIN_TOKEN is not set, so any local program, a tool included, could decide the approvals of: ${names}`);
}
