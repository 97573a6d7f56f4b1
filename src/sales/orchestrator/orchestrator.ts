import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { type Caller, mayUse } from '../../auth/caller.js';
import type { Config } from '../../config/config.js';
import type { Settings } from '../../config/env/environment.js';
import type { ExternalAgent } from '../../config/files/external-agents.js';
import { notFound, ServiceError } from '../../errors.js';
import type { OrchestrateRequest, Orchestration } from '../../schemas/sales.js';
import type { Logger } from '../../telemetry/logger.js';
import type { Secrets } from '../../telemetry/secrets.js';
import { readFilters } from '../filters.js';
import { detailsOf } from '../product.js';
import type { Rankers } from '../ranking/rankers.js';
import { quote } from '../text.js';
import { type AgentAnswer, type AgentCall, AgentFailure, callRank } from './agent-call.js';
import { Breaker } from './breaker.js';
import { applyFilters } from './external-products.js';

type Result = Orchestration['results'][number];

/** One brief, sent to several agents. */
export interface Round {
  /** Each agent's place in the request and its result, in the order in which they answer. */
  results: AsyncIterable<[index: number, result: Result]>;
  summary: Omit<Orchestration, 'results'>;
}

/** The address and headers for calling this service's own rank route with the original caller's rights. */
export interface Loopback {
  baseUrl: string;
  headers: Record<string, string>;
}

interface Route {
  /** The agent's configuration entry. Breakers are keyed by it, so editing the agent's file resets its breaker. */
  entry: object;
  protocol: ExternalAgent['protocol'];
  url: string;
  headers: Record<string, string>;
  /** Set for calls to this service itself, so that no proxy sees their internal token. */
  bypassProxy?: boolean;
}

interface Target {
  agent: Result['agent'];
  /** How to call the agent, or the reason that it cannot be called. */
  route: Route | ServiceError;
}

interface Question extends Omit<AgentCall, 'url' | 'headers' | 'bypassProxy'> {
  timeoutMs: number;
}

const RANKER_CHARS = 200;
const ERROR_TYPE_CHARS = 64;
const ERROR_MESSAGE_CHARS = 1000;

/** Sends one brief to many sales agents concurrently, and collects their rankings. */
export class Orchestrator {
  readonly #breakers = new WeakMap<object, Breaker>();

  constructor(
    private readonly config: Config,
    private readonly settings: Settings,
    private readonly rankers: Rankers,
    private readonly secrets: Secrets,
    private readonly log: Logger,
  ) {}

  /** Throws for an invalid request, before any agent is asked. */
  run(caller: Caller, request: OrchestrateRequest, loopback: Loopback, signal: AbortSignal): Round {
    const { brief, filters, limit, details, timeout_ms: timeoutMs = this.settings.orchestrator.timeoutMs } = request;
    readFilters(filters);
    const warnings: string[] = [];
    const targets = [
      ...this.#internalTargets(caller, request.internal_tenant_slugs, loopback),
      ...this.#externalAgents(caller, request.external_urls, warnings).map((agent) => this.#externalTarget(agent)),
    ];
    const question = { brief, filters, limit, details, contextId: randomUUID(), timeoutMs, signal };
    return {
      results: this.#results(targets, question),
      summary: {
        context_id: question.contextId,
        total_agents: targets.length,
        timeout_ms: timeoutMs,
        ...(warnings.length > 0 && { warnings }),
      },
    };
  }

  async *#results(targets: readonly Target[], question: Question): Round['results'] {
    const answered = new PassThrough({ objectMode: true });
    const queue = targets.entries();
    const work = async (): Promise<void> => {
      for (const [index, target] of queue) answered.write([index, await this.#resultOf(target, question)]);
    };
    const workers = Math.min(this.settings.orchestrator.concurrency, targets.length);
    Promise.all(Array.from({ length: workers }, work)).then(
      () => answered.end(),
      (error: Error) => answered.destroy(error),
    );
    yield* answered;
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

  #internalTargets(caller: Caller, slugs: string[] | null | undefined, { baseUrl, headers }: Loopback): Target[] {
    const { tenants } = this.config.current();
    const allowed = (slug: string): boolean => mayUse(caller, 'tenants', slug);
    return [...new Set(slugs ?? [...tenants.keys()].filter(allowed))].map((slug) => {
      const agent = { type: 'internal' as const, slug };
      const entry = tenants.get(slug);
      // This is checked before the breaker, whose state would reveal a tenant that the caller may not see.
      if (!entry || !allowed(slug)) return { agent, route: notFound('Tenant', slug) };
      const url = `${baseUrl}/mcp/agents/${encodeURIComponent(slug)}/rank`;
      return { agent, route: { entry, protocol: 'rank', url, headers, bypassProxy: true } };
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
    const agent = { type: 'external' as const, url: this.secrets.redact(url), name };
    if (missingVars.length === 0) return { agent, route: { entry, protocol, url, headers } };
    const message = `External agent '${name}' needs ${missingVars.join(', ')}. Set it in the environment, then restart.`;
    return { agent, route: new ServiceError('agent_config_error', message) };
  }

  async #resultOf({ agent, route }: Target, question: Question): Promise<Result> {
    question.signal.throwIfAborted();
    const outcome = route instanceof ServiceError ? route : await this.#askWithBreaker(route, question);
    if (!(outcome instanceof Error)) {
      const { filters, limit, details } = question;
      const { items, ranker, interpretation, ignored } =
        agent.type === 'external' && filters ? await applyFilters(outcome, filters, this.rankers) : outcome;
      return {
        agent,
        items: items.slice(0, limit).map(({ product_id, reason, score, product }) => ({
          product_id,
          reason: this.secrets.redact(reason),
          score,
          product: details && product ? this.#redacted(detailsOf(product)) : undefined,
        })),
        ranker: ranker === undefined ? null : this.secrets.redact(ranker).slice(0, RANKER_CHARS),
        interpretation: details && interpretation ? this.#redacted(interpretation) : undefined,
        ignored_filters: ignored.length > 0 ? ignored : undefined,
        error: null,
      };
    }
    // An agent's error may quote the credentials that it was sent.
    const error = {
      type: this.secrets.redact(outcome.type).slice(0, ERROR_TYPE_CHARS),
      message: this.secrets.redact(outcome.message).slice(0, ERROR_MESSAGE_CHARS),
      status: outcome.status,
    };
    if (outcome instanceof AgentFailure)
      this.log.warn({ agent, error, context_id: question.contextId }, 'A sales agent returned no ranking');
    return { agent, items: [], ranker: null, error };
  }

  #redacted<T>(value: T): T {
    const hide = (_key: string, inner: unknown): unknown =>
      typeof inner === 'string' ? this.secrets.redact(inner) : inner;
    return JSON.parse(JSON.stringify(value, hide)) as T;
  }

  async #askWithBreaker(route: Route, { timeoutMs, signal, ...query }: Question): Promise<AgentAnswer | AgentFailure> {
    const { breakerThreshold, breakerSeconds, timeoutMs: defaultMs } = this.settings.orchestrator;
    const breaker = this.#breakers.get(route.entry) ?? new Breaker(breakerThreshold, breakerSeconds * 1000);
    this.#breakers.set(route.entry, breaker);
    if (!breaker.admit(timeoutMs)) {
      const seconds = Math.ceil(breaker.openForMs(timeoutMs) / 1000);
      return new AgentFailure('breaker', `The agent keeps failing, so it was not asked. Try again in ${seconds} s.`);
    }

    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeoutMs).unref();
    try {
      const { url, headers, bypassProxy } = route;
      const call = { ...query, url, headers, bypassProxy, signal: AbortSignal.any([signal, deadline.signal]) };
      const answer = await this.#ask(route.protocol, call);
      breaker.answered();
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      if (deadline.signal.aborted) {
        breaker.failed(timeoutMs < defaultMs ? timeoutMs : Infinity);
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

  async #ask(protocol: Route['protocol'], call: AgentCall): Promise<AgentAnswer> {
    if (protocol === 'rank') return callRank(call);
    const { callAdcp } = await import('./adcp-call.js');
    return callAdcp(call, this.settings.version);
  }
}

function sameUrl(a: string, b: string): boolean {
  return a === b || (URL.canParse(a) && URL.canParse(b) && new URL(a).href === new URL(b).href);
}
