// The agent loop, as the one LangGraph graph that both the service and the library run: model, tools, model, and so on.
import type { RunnableConfig } from '@langchain/core/runnables';
import type { Pregel } from '@langchain/langgraph/web';
import type { StopReason } from '../../schemas/run.js';
import { lineage, openCalls } from '../journal/state.js';
import { type JournalMessage, transcriptOf } from '../journal/transcript.js';
import type { RunContext } from './context.js';
import { callModel, outputOf, reportLostConnections } from './model-step.js';
import { endRun } from './results.js';
import { callTools } from './tool-step.js';

type NodeName = 'model' | 'tools';
type GraphConfig = RunnableConfig & { streamMode: 'custom' | 'values' };

/** The graph's state: the messages that the run has added. They are projected from the journal, which is the record. */
interface GraphState<M> {
  messages: M[];
}

/** Converts the messages of a step to the form that the state holds. */
type Convert<M> = (messages: JournalMessage[]) => Promise<M[]>;

/** Passed to the nodes in `configurable`. It is a function because LangGraph never copies or serialises one. */
type GetInvocation = () => { context: RunContext; convert?: Convert<unknown> };

/** Takes a run from wherever its journal stands to its end, which it records, or to a call that waits for a person. */
export async function runGraph(context: RunContext): Promise<void> {
  const { noCallbacks } = await loadGraph();
  // The service's readers follow the journal. In this mode the graph spends no CPU on a stream of its own.
  await invoke(() => ({ context }), { streamMode: 'custom', callbacks: noCallbacks() });
}

/** Like `runGraph`, as a subgraph of the node that has this config. Returns the messages that the run has added. */
export async function runSubgraph<M>(context: RunContext, config: RunnableConfig, convert: Convert<M>): Promise<M[]> {
  const state = await invoke(() => ({ context, convert }), { ...config, streamMode: 'values' });
  return (state as GraphState<M> | undefined)?.messages ?? [];
}

async function invoke(invocation: GetInvocation, config: GraphConfig): Promise<unknown> {
  const { enter } = await loadGraph();
  const { context } = invocation();
  const entry = route(context);
  if (!entry) return undefined;
  return enter(entry, {
    ...config,
    configurable: { ...config.configurable, invocation },
    // With a signal the graph would reject at once on abort, before the calls in flight had recorded how they ended.
    signal: undefined,
    recursionLimit: 2 * context.agent.max_turns + 2,
  });
}

async function modelStep(context: RunContext): Promise<NodeName | undefined> {
  await callModel(context);
  return route(context);
}

async function toolsStep(context: RunContext): Promise<NodeName | undefined> {
  await callTools(context);
  // The model step does this too, but by then this step's messages would be in the state without the note.
  if (openCalls(context.run).length === 0) reportLostConnections(context);
  const next = route(context);
  // A call that is still open waits for a person.
  return next === 'tools' ? undefined : next;
}

/** Returns the next node, according to the journal. If the run is over, ends it and returns undefined. */
function route(context: RunContext): NodeName | undefined {
  const { run, journal } = context;
  const stop_reason = stopReason(context);
  if (!stop_reason) return openCalls(run).length > 0 ? 'tools' : 'model';
  endRun(journal, run, { status: 'completed', stop_reason, ...(stop_reason === 'answer' && outputOf(context)) });
  return undefined;
}

/** At a limit the last turn's calls are not sent, because no model would read their results. */
function stopReason(context: RunContext): StopReason | undefined {
  const { run, agent } = context;
  const last = run.turns.at(-1);
  if (last?.finish === 'refusal') return 'refusal';
  if (last?.calls.length === 0 && last.rejection === undefined) return last.finish === 'length' ? 'length' : 'answer';
  if (lineage(context).some(isOverTokens)) return 'max_total_tokens';
  if (lineage(context).some(isOverCost)) return 'max_cost';
  return run.turns.length >= agent.max_turns ? 'max_turns' : undefined;
}

function isOverTokens({ agent, run }: RunContext): boolean {
  const { input_tokens, output_tokens } = run.total.usage;
  return input_tokens + output_tokens >= (agent.max_total_tokens ?? Infinity);
}

/** A cost that has become unknown cannot be shown to be within the limit. */
function isOverCost({ agent, run }: RunContext): boolean {
  return agent.max_cost_usd !== undefined && (run.total.cost_usd ?? Infinity) >= agent.max_cost_usd;
}

interface CompiledGraph {
  graph: Pregel<never, never>;
  noCallbacks: () => RunnableConfig['callbacks'];
  enter: (entry: NodeName, config: GraphConfig) => Promise<unknown>;
}

let compiled: Promise<CompiledGraph> | undefined;

/** Loads LangGraph and compiles the graph, once. */
export function loadGraph(): Promise<CompiledGraph> {
  return (compiled ??= compile());
}

async function compile(): Promise<CompiledGraph> {
  // The `web` entry leaves out AsyncLocalStorage, which nothing here needs and which slows every promise in the process.
  const { Annotation, Command, END, START, StateGraph } = await import('@langchain/langgraph/web');
  const { Runnable } = await import('@langchain/core/runnables');
  const { CallbackManager } = await import('@langchain/core/callbacks/manager');

  // LangChain adds a handler that posts to LangSmith, or prints, whenever a variable such as LANGSMITH_TRACING is set.
  // That may be meant for another program, or for the one that embeds the service, so the service's runs take none.
  class NoCallbacks extends CallbackManager {
    override addHandler(): void {}

    override copy(): this {
      return this;
    }

    override async handleChainStart(): Promise<never> {
      return undefined as never;
    }
  }

  // LangGraph prepares a trace for each plain function and conditional edge that it calls, even with tracing off. Nodes
  // that are runnables and name their own successor take half the CPU.
  class StepNode extends Runnable<GraphState<unknown>> {
    lc_namespace = ['agent_runner'];

    constructor(private readonly step: (context: RunContext) => Promise<NodeName | undefined>) {
      super();
    }

    async invoke(state: GraphState<unknown>, config: RunnableConfig): Promise<unknown> {
      const { context, convert } = (config.configurable as { invocation: GetInvocation }).invocation();
      const next = await this.step(context);
      // The transcript starts with the user's message, which the run did not add.
      const added = transcriptOf(context.run).slice(1 + state.messages.length);
      return new Command({ update: { messages: convert ? await convert(added) : added }, goto: next ?? END });
    }
  }

  const messages = Annotation<unknown[]>({ reducer: (earlier, added) => earlier.concat(added), default: () => [] });
  const graph = new StateGraph(Annotation.Root({ messages }))
    .addNode('model', new StepNode(modelStep), { ends: ['model', 'tools', END] })
    .addNode('tools', new StepNode(toolsStep), { ends: ['model', END] })
    .addEdge(START, 'model')
    // Replaying a checkpoint would repeat tool calls. Without `false`, a subgraph uses its parent's checkpointer.
    .compile({ checkpointer: false, name: 'run' });
  return {
    graph: graph as never,
    // Any manager makes LangGraph serialise the graph for it, so one is passed only if LangChain would add a handler.
    noCallbacks: () => CallbackManager.configure() && new NoCallbacks(),
    enter: (entry, config) => graph.invoke(new Command({ goto: entry }), config),
  };
}
