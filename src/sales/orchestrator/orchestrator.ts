import { randomUUID } from 'node:crypto';
import { type Caller, mayUse } from '../../auth/caller.js';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { ExternalAgent } from '../../config/files/external-agents.js';
import { notFound, ServiceError } from '../../errors.js';
import type { OrchestrateRequest, Orchestration, RankedItem } from '../../schemas/sales.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { quote } from '../quote.js';
import { AgentFailure } from './agent-failure.js';
import { HttpClient } from './http-client.js';
import { type AgentCall, callRank } from './rank-call.js';

type Result = Orchestration['results'][number];

/** How the orchestrator reaches this service's own rank route, with its caller's rights and no more. */
export interface Loopback {
  baseUrl: string;
  headers: Record<string, string>;
}

interface Route {
  /** The agent's entry in the configuration. It keys the breaker, so mending the agent's file closes it. */
  entry: object;
  protocol: ExternalAgent['protocol'];
  url: string;
  headers: Record<string, string>;
}

interface Target {
  agent: Result['agent'];
  /** Or why the agent cannot be called. */
  route: Route | ServiceError;
}

interface Question {
  brief: string;
  contextId: string;
  timeoutMs: number;
  signal: AbortSignal;
}

const ERROR_TYPE_CHARS = 64;
const ERROR_MESSAGE_CHARS = 1000;

/** Puts one brief to many sales agents, side by side. */
export class Orchestrator {
  readonly #http = new HttpClient();
  readonly #breakers = new WeakMap<object, Breaker>();

  constructor(
    private readonly config: Config,
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly log: Logger,
  ) {}

  async run(
    caller: Caller,
    request: OrchestrateRequest,
    loopback: Loopback,
    signal: AbortSignal,
  ): Promise<Orchestration> {
    const { timeoutMs, concurrency } = this.settings.orchestrator;
    const warnings: string[] = [];
    const targets = [
      ...this.#internalTargets(caller, request.internal_tenant_slugs, loopback),
      ...this.#externalAgents(caller, request.external_urls, warnings).map((agent) => this.#externalTarget(agent)),
    ];
    const question = {
      brief: request.brief,
      contextId: randomUUID(),
      timeoutMs: request.timeout_ms ?? timeoutMs,
      signal,
    };

    const results: Result[] = [];
    const queue = targets.entries();
    const work = async (): Promise<void> => {
      for (const [index, target] of queue) results[index] = await this.#resultOf(target, question);
    };
    await Promise.all(Array.from({ length: Math.min(concurrency, targets.length) }, work));
    return {
      results,
      context_id: question.contextId,
      total_agents: targets.length,
      timeout_ms: question.timeoutMs,
      ...(warnings.length > 0 && { warnings }),
    };
  }

  openBreakers(): string[] {
    const { tenants, externalAgents } = this.config.current();
    const isOpen = (entry: object): boolean =>
      Boolean(this.#breakers.get(entry)?.openForMs(this.settings.orchestrator.timeoutMs));
    return [
      ...[...tenants].filter(([, entry]) => isOpen(entry)).map(([slug]) => `internal:${slug}`),
      ...(externalAgents.ok ? externalAgents.value : []).filter(isOpen).map(({ name }) => `external:${name}`),
    ];
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  #internalTargets(caller: Caller, slugs: string[] | null | undefined, { baseUrl, headers }: Loopback): Target[] {
    const { tenants } = this.config.current();
    const allowed = (slug: string): boolean => mayUse(caller, 'tenants', slug);
    return [...new Set(slugs ?? [...tenants.keys()].filter(allowed))].map((slug) => {
      const agent = { type: 'internal' as const, slug };
      const entry = tenants.get(slug);
      // Answered here, or an open breaker would betray a tenant that the caller may not know of.
      if (!entry || !allowed(slug)) return { agent, route: notFound('Tenant', slug) };
      const url = `${baseUrl}/mcp/agents/${encodeURIComponent(slug)}/rank`;
      return { agent, route: { entry, protocol: 'rank', url, headers } };
    });
  }

  #externalAgents(caller: Caller, urls: string[] | null | undefined, warnings: string[]): ExternalAgent[] {
    const file = this.config.current().externalAgents;
    if (!file.ok && caller.external_agents.length > 0 && urls?.length !== 0) {
      if (urls) throw new ServiceError('agent_config_error', file.problem);
      warnings.push(`No external agent was asked. ${file.problem}`);
    }
    const usable = (file.ok ? file.value : []).filter(
      ({ enabled, name }) => enabled && mayUse(caller, 'external_agents', name),
    );
    if (!urls) return usable;
    const chosen = urls.flatMap((url) => {
      const agents = usable.filter((known) => sameUrl(known.url, url) || this.secrets.redact(known.url) === url);
      if (agents.length > 0) return agents;
      const message = `${quote(url)} is not an external agent that you may use. Only those enabled in external_agents.yaml are called.`;
      throw new ServiceError('invalid_request', message);
    });
    return [...new Set(chosen)];
  }

  #externalTarget(entry: ExternalAgent): Target {
    const { name, url, protocol, headers, missingVars } = entry;
    const agent = { type: 'external' as const, url: this.secrets.redact(url) };
    if (missingVars.length === 0) return { agent, route: { entry, protocol, url, headers } };
    const message = `External agent '${name}' needs ${missingVars.join(', ')}. Set it in the environment, then restart.`;
    return { agent, route: new ServiceError('agent_config_error', message) };
  }

  async #resultOf({ agent, route }: Target, question: Question): Promise<Result> {
    question.signal.throwIfAborted();
    const outcome = route instanceof ServiceError ? route : await this.#guarded(route, question);
    if (Array.isArray(outcome)) {
      return {
        agent,
        items: outcome.map((item) => ({ ...item, reason: this.secrets.redact(item.reason) })),
        error: null,
      };
    }
    // An agent's own error may quote the credentials that it was sent.
    const error = {
      type: this.secrets.redact(outcome.type).slice(0, ERROR_TYPE_CHARS),
      message: this.secrets.redact(outcome.message).slice(0, ERROR_MESSAGE_CHARS),
      status: outcome.status,
    };
    if (outcome instanceof AgentFailure)
      this.log.warn({ agent, error, context_id: question.contextId }, 'A sales agent gave no ranking');
    return { agent, items: [], error };
  }

  async #guarded(
    route: Route,
    { brief, contextId, timeoutMs, signal }: Question,
  ): Promise<RankedItem[] | AgentFailure> {
    const { breakerThreshold, breakerSeconds, timeoutMs: usualMs } = this.settings.orchestrator;
    const breaker = this.#breakers.get(route.entry) ?? new Breaker(breakerThreshold, breakerSeconds * 1000);
    this.#breakers.set(route.entry, breaker);
    if (!breaker.admit(timeoutMs)) {
      const seconds = Math.ceil(breaker.openForMs(timeoutMs) / 1000);
      return new AgentFailure('breaker', `The agent keeps failing, so it was not asked. Try again in ${seconds} s.`);
    }

    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), timeoutMs).unref();
    try {
      const { url, headers } = route;
      const call = { url, headers, brief, contextId, signal: AbortSignal.any([signal, late.signal]) };
      const items = await this.#ask(route.protocol, call);
      breaker.answered();
      return items;
    } catch (error) {
      signal.throwIfAborted();
      if (late.signal.aborted) {
        breaker.failed(timeoutMs < usualMs ? timeoutMs : Infinity);
        return new AgentFailure('timeout', `The agent did not answer within ${timeoutMs} ms. Raise timeout_ms.`, 408);
      }
      if (!(error instanceof AgentFailure)) throw error;
      if (error.isRefusal) breaker.answered();
      else breaker.failed();
      return error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #ask(protocol: Route['protocol'], call: AgentCall): Promise<RankedItem[]> {
    if (protocol === 'rank') return callRank(this.#http, call);
    const { callAdcp } = await import('./adcp-call.js');
    return callAdcp(this.#http, call, this.settings.version);
  }
}

function sameUrl(a: string, b: string): boolean {
  return a === b || (URL.canParse(a) && URL.canParse(b) && new URL(a).href === new URL(b).href);
}

interface Failure {
  at: number;
  /** The longest time-out that this failure says anything about. */
  withinMs: number;
}

const SPARE_FAILURES = 32;

/**
 * One agent's circuit breaker. Callers choose their own time-out, so missing one counts only against calls that would
 * wait no longer: a caller who asks for 1 ms cannot shut the agent off for the others.
 */
export class Breaker {
  /** Since the agent last answered, oldest first. */
  #failures: Failure[] = [];

  constructor(
    private readonly threshold: number,
    private readonly openMs: number,
  ) {}

  /** How much longer a call with this time-out is refused. */
  openForMs(timeoutMs: number): number {
    const last = this.#tripping(timeoutMs);
    return last ? Math.max(0, last.at + this.openMs - Date.now()) : 0;
  }

  /** After the open period one call is let through as a trial, and the rest are refused until it has an answer. */
  admit(timeoutMs: number): boolean {
    if (this.openForMs(timeoutMs) > 0) return false;
    // The trial counts as failed until it answers, which holds back only the calls that it can speak for.
    if (this.#tripping(timeoutMs)) this.failed(timeoutMs);
    return true;
  }

  answered(): void {
    this.#failures = [];
  }

  failed(withinMs = Infinity): void {
    this.#failures = [...this.#failures, { at: Date.now(), withinMs }].slice(-this.threshold - SPARE_FAILURES);
  }

  #tripping(timeoutMs: number): Failure | undefined {
    const relevant = this.#failures.filter((failure) => failure.withinMs >= timeoutMs);
    return relevant.length >= this.threshold ? relevant.at(-1) : undefined;
  }
}
