// The Prometheus metrics. Users' dashboards and alerts depend on these names and labels, so never change one.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

const PREFIX = 'agent_runner_';
const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];

interface Options<L> {
  name: string;
  help: string;
  labelNames: L[];
  registers: Registry[];
}

export class Instruments {
  readonly #registry = new Registry();
  #watchesProcess = false;

  readonly runsStarted = this.#counter('runs_started', 'Runs accepted, and child runs started.', 'agent');
  readonly runsEnded = this.#counter('runs_ended', 'Runs ended, and why.', 'agent', 'status', 'reason');
  readonly runDuration = this.#duration('run', 'Time of a run, without queueing and approval waits.', 'agent');
  readonly agentTokens = this.#counter('agent_tokens', "Tokens of an agent's own model calls.", 'agent', 'type');
  readonly agentTokenParts = this.#counter('agent_token_details', 'Cached and reasoning tokens.', 'agent', 'type');
  readonly agentCost = this.#counter('agent_cost_usd', "Known cost of an agent's own model calls.", 'agent');
  readonly decisions = this.#counter('decisions', 'Decisions on tool calls that needed approval.', 'agent', 'decision');
  readonly toolCalls = this.#counter('tool_calls', 'Tool calls that have a result.', 'server', 'tool', 'status');
  readonly toolDuration = this.#duration('tool_call', 'Time from sending a tool call to its result.', 'server');
  readonly modelCalls = this.#counter('model_calls', 'Model calls, not retries.', 'model', 'operation', 'outcome');
  readonly modelDuration = this.#duration('model_call', 'Model call time, with retries.', 'model', 'operation');
  readonly modelTokens = this.#counter('model_tokens', 'Chat tokens, for runs and ranking.', 'model', 'type');
  readonly modelTokenParts = this.#counter('model_token_details', 'Cached and reasoning tokens.', 'model', 'type');
  readonly modelCost = this.#counter('model_cost_usd', 'Known cost of chat calls, for runs and ranking.', 'model');
  readonly salesRequests = this.#counter('sales_requests', 'Rankings and AdCP tasks.', 'tenant', 'task', 'outcome');
  readonly salesDuration = this.#duration('sales_request', 'Time of a ranking or an AdCP task.', 'task');

  readonly build = this.#gauge('build_info', 'Always 1.', 'version', 'commit');
  readonly slots = this.#gauge('run_slots', 'MAX_CONCURRENT_RUNS.');
  readonly runsActive = this.#gauge('runs_active', 'Root runs that this process is working on.');
  readonly runsWaiting = this.#gauge('runs_waiting', 'Waiting root runs, in the whole database.', 'status');
  readonly databaseUp = this.#gauge('database_up', '1 if the database answered this scrape and can be written.');
  readonly servers = this.#gauge('mcp_servers', 'Tool servers in each state.', 'state');
  readonly connections = this.#gauge('mcp_connections', 'Open connections to a tool server.', 'server');
  readonly callsInFlight = this.#gauge('mcp_calls_in_flight', 'Tool calls that await a result.', 'server');
  readonly breakers = this.#gauge('breaker_open', '1 for each circuit breaker that is not closed.', 'kind', 'name');

  text(): Promise<string> {
    // The event loop monitor wakes the process 100 times a second, so it is started by the first scrape.
    if (!this.#watchesProcess) collectDefaultMetrics({ register: this.#registry });
    this.#watchesProcess = true;
    return this.#registry.metrics();
  }

  #counter<L extends string>(name: string, help: string, ...labels: L[]): Counter<L> {
    return new Counter(this.#options(`${name}_total`, help, labels));
  }

  #gauge<L extends string>(name: string, help: string, ...labels: L[]): Gauge<L> {
    return new Gauge(this.#options(name, help, labels));
  }

  #duration<L extends string>(name: string, help: string, ...labels: L[]): Histogram<L> {
    return new Histogram({ ...this.#options(`${name}_duration_seconds`, help, labels), buckets: SECONDS });
  }

  #options<L extends string>(name: string, help: string, labelNames: L[]): Options<L> {
    return { name: PREFIX + name, help, labelNames, registers: [this.#registry] };
  }
}
