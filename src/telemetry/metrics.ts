import { ServiceError } from '../errors.js';
import type { Spend, Usage } from '../models/messages.js';
import type { ErrorType } from '../schemas/error.js';
import type { ServerStatus } from '../schemas/agent.js';
import type { Instruments } from './instruments.js';
import type { Secrets } from './secrets.js';

/** How long a scrape waits for the database. Prometheus's default time-out is 10 s. */
const DATABASE_WAIT_MS = 2000;
const UNKNOWN_TOOL = { server: '(unknown)', tool: '(unknown)' };
const MAX_LABEL_NAMES = 200;
const MAX_LABEL_CHARS = 128;

type Waiting = Record<'queued' | 'awaiting_approval' | 'awaiting_input', number>;

/** The sources of the values that are read at each scrape. */
export interface Gauges {
  build: { version: string; commit: string };
  slots: number;
  servers(): ServerStatus[];
  /** Returns the names of the open circuit breakers. */
  breakers(): Record<'model' | 'sales', string[]>;
  /** Returns undefined, or rejects, while the database is unavailable. */
  waiting(): Promise<Waiting | undefined>;
}

/** Records metrics. Names become labels, so they must come from a file or a tool server, never a model or a caller. */
export class Metrics {
  /** Root runs that this process is working on. */
  activeRuns = 0;
  readonly #names: Record<'agent' | 'server' | 'tool' | 'model' | 'tenant' | 'breaker', LabelNames>;
  #instruments: Promise<Instruments> | undefined;
  #waiting: Promise<Waiting | undefined> | undefined;

  constructor(secrets: Secrets) {
    const names = (): LabelNames => new LabelNames(secrets);
    this.#names = { agent: names(), server: names(), tool: names(), model: names(), tenant: names(), breaker: names() };
  }

  runStarted(agent: string): void {
    this.#record(({ runsStarted }) => runsStarted.inc({ agent: this.#names.agent.of(agent) }));
  }

  runEnded(name: string, status: string, reason: string, workedMs: number): void {
    const agent = this.#names.agent.of(name);
    this.#record(({ runsEnded, runDuration }) => {
      runsEnded.inc({ agent, status, reason });
      runDuration.observe({ agent }, workedMs / 1000);
    });
  }

  agentBilled(name: string, { usage, cost_usd }: { usage: Usage; cost_usd?: number | null }): void {
    const agent = this.#names.agent.of(name);
    this.#record(({ agentTokens, agentTokenParts, agentCost }) => {
      for (const [type, count] of totalsOf(usage)) agentTokens.inc({ agent, type }, count);
      for (const [type, count] of partsOf(usage)) if (count) agentTokenParts.inc({ agent, type }, count);
      if (typeof cost_usd === 'number') agentCost.inc({ agent }, cost_usd);
    });
  }

  decided(agent: string, decision: 'approve' | 'deny' | 'expired'): void {
    this.#record(({ decisions }) => decisions.inc({ agent: this.#names.agent.of(agent), decision }));
  }

  /** `server` is empty for a tool that the model made up. `ms` is undefined for a call that was never sent. */
  toolCalled(server: string, tool: string, status: string, ms: number | undefined): void {
    const names = this.#names;
    const labels = server === '' ? UNKNOWN_TOOL : { server: names.server.of(server), tool: names.tool.of(tool) };
    this.#record(({ toolCalls, toolDuration }) => {
      toolCalls.inc({ ...labels, status });
      if (ms !== undefined) toolDuration.observe({ server: labels.server }, ms / 1000);
    });
  }

  modelCalled(id: string, operation: 'chat' | 'embeddings', outcome: string, ms: number): void {
    const model = this.#names.model.of(id);
    this.#record(({ modelCalls, modelDuration }) => {
      modelCalls.inc({ model, operation, outcome });
      modelDuration.observe({ model, operation }, ms / 1000);
    });
  }

  modelBilled({ model: id, usage, cost_usd }: Spend): void {
    const model = this.#names.model.of(id);
    this.#record(({ modelTokens, modelTokenParts, modelCost }) => {
      for (const [type, count] of totalsOf(usage)) modelTokens.inc({ model, type }, count);
      for (const [type, count] of partsOf(usage)) if (count) modelTokenParts.inc({ model, type }, count);
      if (cost_usd !== null) modelCost.inc({ model }, cost_usd);
    });
  }

  salesAnswered(tenant: string, task: string, outcome: string, ms: number): void {
    this.#record(({ salesRequests, salesDuration }) => {
      salesRequests.inc({ tenant: this.#names.tenant.of(tenant), task, outcome });
      salesDuration.observe({ task }, ms / 1000);
    });
  }

  /** Returns the metrics in Prometheus's text format. */
  async scrape(gauges: Gauges): Promise<string> {
    const [instruments, waiting] = await Promise.all([this.#load(), this.#readWaiting(gauges)]);
    const { build, slots, runsActive, runsWaiting, databaseUp, servers, connections, callsInFlight, breakers } =
      instruments;
    for (const gauge of [runsWaiting, servers, connections, callsInFlight, breakers]) gauge.reset();
    build.set(gauges.build, 1);
    slots.set(gauges.slots);
    runsActive.set(this.activeRuns);
    databaseUp.set(waiting ? 1 : 0);
    for (const [status, count] of Object.entries(waiting ?? {})) runsWaiting.set({ status }, count);

    const statuses = gauges.servers();
    for (const status of statuses) {
      const server = this.#names.server.of(status.name);
      servers.inc({ state: status.state });
      connections.inc({ server }, status.connections);
      callsInFlight.inc({ server }, status.calls_in_flight);
    }
    const mcp = statuses.filter((status) => status.breaker !== 'closed').map((status) => status.name);
    for (const [kind, names] of Object.entries({ mcp, ...gauges.breakers() }))
      for (const name of names) breakers.set({ kind, name: this.#names.breaker.of(name) }, 1);
    return instruments.text();
  }

  /** Scrapes share one query, so that they do not pile up on a database that hangs. */
  #readWaiting(gauges: Gauges): Promise<Waiting | undefined> {
    const query = (this.#waiting ??= gauges
      .waiting()
      .catch(() => undefined)
      .finally(() => (this.#waiting = undefined)));
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, DATABASE_WAIT_MS, undefined).unref();
      void query.then(resolve).finally(() => clearTimeout(timer));
    });
  }

  /** Drops a value that prom-client rejects, such as a negative token count, so that it cannot fail a run. */
  #record(change: (instruments: Instruments) => void): void {
    this.#load()
      .then(change)
      .catch(() => {});
  }

  /** Loads prom-client on first use, to keep it out of the start-up time. */
  #load(): Promise<Instruments> {
    return (this.#instruments ??= import('./instruments.js').then((module) => new module.Instruments()));
  }
}

function totalsOf(usage: Usage): [type: string, count: number][] {
  return [
    ['input', usage.input_tokens],
    ['output', usage.output_tokens],
  ];
}

/** These have counters of their own, because a sum over the types of the totals would otherwise count them twice. */
function partsOf(usage: Usage): [type: string, count: number | undefined][] {
  return [
    ['cached_input', usage.cached_input_tokens],
    ['cache_write', usage.cache_write_tokens],
    ['reasoning', usage.reasoning_tokens],
  ];
}

/** The label values for one kind of name. They are capped, and never evicted, because each one is a lasting series. */
class LabelNames {
  readonly #labels = new Map<string, string>();

  constructor(private readonly secrets: Secrets) {}

  of(name: string): string {
    let label = this.#labels.get(name);
    if (label === undefined && this.#labels.size < MAX_LABEL_NAMES) {
      label = this.secrets.redact(name).slice(0, MAX_LABEL_CHARS);
      this.#labels.set(name, label);
    }
    return label ?? '(other)';
  }
}

/** Classifies an error for a label or a span. Its message may quote a user, so telemetry never includes that. */
export function failureOutcome(error: unknown, signal: AbortSignal): ErrorType | 'cancelled' {
  if (error instanceof ServiceError) return error.type;
  return signal.aborted ? 'cancelled' : 'internal';
}
