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

/** The graph's state: the messages that the run has added. They are projected from the journal, which is the record. */
interface GraphState<M> {
  messages: M[];
}

interface GraphOptions<M> {
  /** Converts the messages of a step to the form that the state holds. */
  convert(messages: JournalMessage[]): Promise<M[]>;
  /** The config of the parent graph's node, when this graph runs as its subgraph. */
  parentConfig?: RunnableConfig;
}

/** Passed to the nodes in `configurable`. It is a function because LangGraph never copies or serialises one. */
type GetInvocation = () => { context: RunContext } & GraphOptions<unknown>;

/**
 * Continues a run from its journal's current state until it ends, which is recorded, or until a call needs approval.
 * Returns the messages that the run has added.
 */
export async function runGraph<M = JournalMessage>(context: RunContext, options?: GraphOptions<M>): Promise<M[]> {
  const { invoke } = await loadGraph();
  const entry = route(context);
  if (!entry) return [];
  const invocation: GetInvocation = () => ({ context, convert: async (messages) => messages, ...options });
  const state = await invoke(entry, {
    ...options?.parentConfig,
    configurable: { ...options?.parentConfig?.configurable, invocation },
    // With a signal the graph would reject at once on abort, before the calls in flight had recorded how they ended.
    signal: undefined,
    recursionLimit: 2 * context.agent.max_turns + 2,
  });
  return (state as GraphState<M>).messages;
}

async function modelStep(context: RunContext): Promise<NodeName | undefined> {
  await callModel(context);
  return route(context);
}

async function toolsStep(context: RunContext): Promise<NodeName | undefined> {
  await callTools(context);
  if (openCalls(context.run).length === 0) reportLostConnections(context);
  const next = route(context);
  // A call that is still open needs approval.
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
  if (lineage(context).some(isOverBudget)) return 'max_total_tokens';
  return run.turns.length >= agent.max_turns ? 'max_turns' : undefined;
}

function isOverBudget({ agent, run }: RunContext): boolean {
  return run.usage.input_tokens + run.usage.output_tokens >= (agent.max_total_tokens ?? Infinity);
}

interface CompiledGraph {
  graph: Pregel<never, never>;
  invoke: (entry: NodeName, config: RunnableConfig) => Promise<GraphState<unknown>>;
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

  // LangGraph prepares a trace for each plain function and conditional edge that it calls, even with tracing off. Nodes
  // that are runnables and name their own successor take half the CPU.
  class StepNode extends Runnable<GraphState<unknown>> {
    lc_namespace = ['agent_runner'];

    constructor(private readonly step: (context: RunContext) => Promise<NodeName | undefined>) {
      super();
    }

    async invoke(state: GraphState<unknown>, config: RunnableConfig): Promise<unknown> {
      const invocation = (config.configurable as { invocation: GetInvocation }).invocation();
      const next = await this.step(invocation.context);
      // The transcript starts with the user's message, which the run did not add.
      const added = transcriptOf(invocation.context.run).slice(1 + state.messages.length);
      return new Command({ update: { messages: await invocation.convert(added) }, goto: next ?? END });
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
    invoke: (entry, config) => graph.invoke(new Command({ goto: entry }), { ...config, streamMode: 'values' }),
  };
}
