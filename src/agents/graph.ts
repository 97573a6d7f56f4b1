import { ServiceError } from '../errors.js';
import type { StopReason } from '../schemas/run.js';
import type { Ending } from './journal-event.js';
import { callModel, readAnswer } from './model-turn.js';
import type { RunContext } from './run-context.js';
import { lineage, openCalls } from './run-tree.js';
import { runTools } from './tool-calls.js';

/** The journal is the state, so the graph's own is only the way to it. A function is never copied or serialised. */
interface Graph {
  invoke(state: { context: () => RunContext }, config: { recursionLimit: number }): Promise<unknown>;
}

let compiled: Promise<Graph> | undefined;

/** Compiles the graph, once. */
export function loadGraph(): Promise<Graph> {
  return (compiled ??= compile());
}

async function compile(): Promise<Graph> {
  // The `web` entry leaves out AsyncLocalStorage, which nothing here needs and which slows every promise in the process.
  const { Annotation, END, START, StateGraph } = await import('@langchain/langgraph/web');
  return new StateGraph(Annotation.Root({ context: Annotation<() => RunContext>() }))
    .addNode('model', ({ context }) => callModel(context()))
    .addNode('tools', ({ context }) => runTools(context()))
    .addConditionalEdges(START, ({ context }) => nextNode(context()) ?? END)
    .addConditionalEdges('model', ({ context }) => nextNode(context()) ?? END)
    .addConditionalEdges('tools', ({ context }) =>
      openCalls(context().run).length > 0 ? END : (nextNode(context()) ?? END),
    )
    .compile();
}

/** Works on a run from wherever its journal stands. Gives how it ends, or undefined when it needs a decision. */
export async function advance(context: RunContext): Promise<Ending | undefined> {
  const graph = await loadGraph();
  // The run's signal is not passed: the graph would reject at once, before its calls had recorded how they ended.
  await graph.invoke({ context: () => context }, { recursionLimit: 2 * context.agent.max_turns + 2 });
  const stop_reason = stopReason(context);
  if (stop_reason === undefined) return undefined;
  const schema = context.agent.output_schema;
  if (stop_reason !== 'answer' || !schema) return { status: 'completed', stop_reason };
  const answer = readAnswer(context.run.turns.at(-1)?.message.text ?? '', schema);
  if (answer.ok) return { status: 'completed', stop_reason, output: answer.value };
  const message = `The model's answer does not meet output_schema, even after a correction: ${answer.problem}`;
  throw new ServiceError('ai_request_error', message, { code: 'invalid_output' });
}

function nextNode(context: RunContext): 'model' | 'tools' | undefined {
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
