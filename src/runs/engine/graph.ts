import { ServiceError } from '../../errors.js';
import type { StopReason } from '../../schemas/run.js';
import type { Ending } from '../journal/events.js';
import { callModel, readAnswer } from './model-step.js';
import type { RunContext } from './context.js';
import { lineage, openCalls } from '../journal/state.js';
import { runTools } from './tool-step.js';

type NodeName = 'model' | 'tools';

/** The journal is the state, so the graph's own is only the way to it. A function is never copied or serialised. */
interface State {
  context: () => RunContext;
}

/** Enters the graph at a node, and resolves at its end. */
type Graph = (entry: NodeName, context: RunContext) => Promise<unknown>;

let compiled: Promise<Graph> | undefined;

/** Compiles the graph, once. */
export function loadGraph(): Promise<Graph> {
  return (compiled ??= compile());
}

/**
 * LangGraph prepares a trace for each plain function and each conditional edge that it calls, even with tracing off.
 * Nodes that are runnables and name their successor themselves take half the CPU.
 */
async function compile(): Promise<Graph> {
  // The `web` entry leaves out AsyncLocalStorage, which nothing here needs and which slows every promise in the process.
  const { Annotation, Command, END, START, StateGraph } = await import('@langchain/langgraph/web');
  const { Runnable } = await import('@langchain/core/runnables');

  class Node extends Runnable<State> {
    lc_namespace = ['agent_runner'];

    constructor(private readonly step: (context: RunContext) => Promise<NodeName | undefined>) {
      super();
    }

    async invoke({ context }: State): Promise<unknown> {
      return new Command({ goto: (await this.step(context())) ?? END });
    }
  }

  const graph = new StateGraph(Annotation.Root({ context: Annotation<State['context']>() }))
    .addNode('model', new Node(modelStep), { ends: ['model', 'tools', END] })
    .addNode('tools', new Node(toolsStep), { ends: ['model', END] })
    .addEdge(START, 'model')
    .compile();
  // The run's signal is not passed: the graph would reject at once, before its calls had recorded how they ended.
  return (entry, context) =>
    graph.invoke(new Command({ goto: entry, update: { context: () => context } }), {
      recursionLimit: 2 * context.agent.max_turns + 2,
      // Nobody reads the graph's own stream, and in this mode nothing is written to it.
      streamMode: 'custom',
    });
}

async function modelStep(context: RunContext): Promise<NodeName | undefined> {
  await callModel(context);
  return nextNode(context);
}

async function toolsStep(context: RunContext): Promise<NodeName | undefined> {
  await runTools(context);
  // A call that is still open needs a decision.
  return openCalls(context.run).length > 0 ? undefined : nextNode(context);
}

/** Works on a run from wherever its journal stands. Gives how it ends, or undefined when it needs a decision. */
export async function advance(context: RunContext): Promise<Ending | undefined> {
  const graph = await loadGraph();
  const entry = nextNode(context);
  if (entry) await graph(entry, context);
  const stop_reason = stopReason(context);
  if (stop_reason === undefined) return undefined;
  const schema = context.agent.output_schema;
  if (stop_reason !== 'answer' || !schema) return { status: 'completed', stop_reason };
  const answer = readAnswer(context.run.turns.at(-1)?.message.text ?? '', schema);
  if (answer.ok) return { status: 'completed', stop_reason, output: answer.value };
  const message = `The model's answer does not meet output_schema, even after a correction: ${answer.problem}`;
  throw new ServiceError('ai_request_error', message, { code: 'invalid_output' });
}

function nextNode(context: RunContext): NodeName | undefined {
  if (stopReason(context)) return undefined;
  return openCalls(context.run).length > 0 ? 'tools' : 'model';
}

/** At a limit the last turn's calls are not sent, since no model would read their results. */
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
