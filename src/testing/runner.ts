// Runs test cases through the service's own engine, with mock servers in place of the pool.
import { blockingProblem, resolveAgent } from '../agents/resolve.js';
import { type Caller, OPEN_CALLER } from '../auth/caller.js';
import { actFor } from '../auth/users.js';
import type { Config, Snapshot } from '../config/config.js';
import { type ModelChoice, parseModel, withInheritedOptions } from '../config/env/models.js';
import { type AgentDefinition, parseScript } from '../config/files/agent-file.js';
import { Folder } from '../config/files/folder.js';
import type { ServerDefinition } from '../config/servers/definition.js';
import { messageOf, ServiceError } from '../errors.js';
import type { RunHandle } from '../runs/handle.js';
import type { Runs } from '../runs/service.js';
import type { Decision, Run } from '../schemas/run.js';
import type { ToolPool } from '../tools/pool/pool.js';
import type { Redact } from '../tools/result.js';
import { askedFor, inTurn, traceCalls, type TracedCall, unmet } from './expectations.js';
import { agentsUnderTest, type Suite } from './files.js';
import { mockServers, ToolLists } from './mock-servers.js';
import type { TestCase } from './schema.js';

/** One run of a case. */
export interface Attempt {
  /** What was expected and did not happen. It is empty if the attempt passed. */
  unmet: string[];
  /** Undefined if no run could start. */
  run?: Run;
  calls: TracedCall[];
  error?: string;
  /** Set if no run could start because a model, or its key, is not set. */
  lacksModel?: boolean;
  duration_ms: number;
}

export interface CaseResult {
  file: string;
  agent: string;
  name: string;
  /** The value of `--model`. */
  model?: string;
  attempts: Attempt[];
}

interface RunnerDependencies {
  config: Config;
  pool: ToolPool;
  redact: Redact;
  /** Returns runs that are kept only in memory. */
  openRuns(config: Config, pool: ToolPool): Runs;
}

export class TestRunner {
  readonly warnings = new Set<string>();
  readonly #lists: ToolLists;

  constructor(private readonly dependencies: RunnerDependencies) {
    this.#lists = new ToolLists(dependencies.pool);
  }

  /** Runs the cases one after another, each `repeat` times. */
  async *run(suite: Suite, model: string | undefined, repeat: number, signal: AbortSignal): AsyncGenerator<CaseResult> {
    const { config, pool, redact } = this.dependencies;
    const snapshot = this.#snapshotFor(suite, model);
    const agents = agentsUnderTest(snapshot, suite.agent);
    const fixed = { ...config, current: () => snapshot, onChange: () => () => {} };
    for (const testCase of suite.cases) {
      // Servers start before the run does, so that this counts against neither its time nor its time limit.
      const scope = { caller: callersOf(testCase).requester, threadKey: 'test', runId: 'test' };
      const runnable = agents.map((agent) => resolveAgent(fixed, agent)).filter((agent) => !blockingProblem(agent));
      const servers = runnable.flatMap((agent) => agent.servers.filter((server) => typeof server !== 'string'));
      await Promise.all(servers.map((server) => this.#lists.get(server, scope, signal)));

      const attempts: Attempt[] = [];
      while (attempts.length < repeat) {
        const acquire = mockServers({
          pool,
          redact,
          suite,
          agents,
          testCase,
          lists: this.#lists,
          warnings: this.warnings,
        });
        const runs = this.dependencies.openRuns(fixed, { ...pool, acquire });
        attempts.push(await attempt(runs, suite.agent, testCase, signal).finally(() => runs.stop()));
        signal.throwIfAborted();
      }
      yield { file: suite.label, agent: suite.agent, name: testCase.name, model, attempts };
    }
  }

  /** Here no run waits out an outage, and a server that is off or lacks credentials does not stop its agents. */
  #snapshotFor(suite: Suite, model: string | undefined): Snapshot {
    const real = this.dependencies.config.current();
    const agents = new Map(real.agents);
    for (const agent of agentsUnderTest(real, suite.agent)) {
      const choice = model !== undefined && agent.name === suite.agent && this.#choose(model, agent);
      agents.set(agent.name, { ok: true, value: { ...agent, ...choice, retry_for_seconds: 0 } });
    }
    const server = (name: string): ServerDefinition => {
      try {
        return real.server(name);
      } catch (error) {
        const { state } = real.servers.get(name) ?? {};
        if (state !== 'missing_credentials' && state !== 'disabled') throw error;
        this.#lists.markUnavailable(name, messageOf(error));
        return { name, target: '' } as ServerDefinition;
      }
    };
    return { ...real, agents, server };
  }

  /** The model runs without fallbacks, whose answers would be put down to it. */
  #choose(model: string, agent: AgentDefinition): ModelChoice & Pick<AgentDefinition, 'fallback_models'> {
    const [parsed, own] = [parseModel(model), parseModel(agent.model ?? '')];
    if (typeof parsed === 'string') throw new ServiceError('invalid_request', parsed);
    const script =
      parsed.provider === 'script' && new Folder(this.dependencies.config.root()).read(parsed.name, parseScript);
    if (script && !script.ok) throw new ServiceError('invalid_request', script.problem);
    const { price: _price, context_tokens: _window, ...ofProvider } = agent.model_options;
    const isSameProvider = typeof own !== 'string' && own.provider === parsed.provider;
    const kept = isSameProvider && own.name === parsed.name ? agent.model_options : ofProvider;
    const choice = withInheritedOptions({ model, model_options: isSameProvider ? kept : {} }, agent);
    return { ...choice, script: script ? script.value : undefined, fallback_models: undefined };
  }
}

function callersOf({ caller: name = 'test', user }: TestCase): { requester: Caller; approver: Caller } {
  const approver = { ...OPEN_CALLER, name };
  return { requester: actFor(approver, user), approver };
}

async function attempt(runs: Runs, agent: string, testCase: TestCase, signal: AbortSignal): Promise<Attempt> {
  const { message, context, decisions = [], expect = {} } = testCase;
  const started = performance.now();
  const elapsed = (): number => Math.round(performance.now() - started);
  const { requester, approver } = callersOf(testCase);
  const getRun = (id: string): Promise<Run> => runs.get(approver, id);
  // A failed run is thrown, but it is an outcome like any other.
  const settle = (handle: RunHandle): Promise<Run> => handle.settled(signal).catch(() => getRun(handle.run.run_id));
  const history = testCase.history?.map(({ role, content: text }) => ({
    role,
    parts: [{ type: 'text' as const, text }],
  }));
  const nextDecision = inTurn(decisions);
  let run: Run | undefined;
  let refusal: ServiceError | undefined;
  try {
    run = await settle(await runs.submit(requester, { agent, message, context, history }));
    while (run.status === 'awaiting_approval') {
      const pending = run.tool_calls.filter(({ status }) => status === 'pending');
      const answers = pending.flatMap((call): Decision[] => {
        const { decision, reason, edited_arguments } = nextDecision(askedFor(call)) ?? {};
        return decision ? [{ call_id: call.id, decision, reason, arguments: edited_arguments }] : [];
      });
      if (answers.length > 0) run = await settle(await runs.decide(approver, run.run_id, { decisions: answers }));
      if (answers.length === 0 || answers.length < pending.length) break;
    }
  } catch (thrown) {
    if (!(thrown instanceof ServiceError)) throw thrown;
    refusal = thrown;
  }
  const error = refusal?.message;
  if (!run) {
    const lacksModel = refusal?.type === 'ai_config_error';
    return { unmet: ['a run that starts'], calls: [], error, lacksModel, duration_ms: elapsed() };
  }
  const calls = await traceCalls(run, getRun);
  const missed = error === undefined ? unmet(expect, run, calls) : ['decisions that can be applied'];
  return { unmet: missed, run, calls, error: error ?? run.error?.message, duration_ms: elapsed() };
}
