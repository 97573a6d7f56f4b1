// The `web` entry leaves out AsyncLocalStorage, which nothing here needs and which slows every promise in the process.
import { Annotation, END, START, StateGraph } from '@langchain/langgraph/web';
import { ServiceError } from '../errors.js';
import type { StopReason } from '../schemas/run.js';
import type { Ending } from './journal-event.js';
import { callModel, readAnswer } from './model-turn.js';
import type { RunContext } from './run-context.js';
import { lineage, openCalls } from './run-tree.js';
import { runTools } from './tool-calls.js';

/** The journal is the state, so the graph's own is only the way to it. A function is never copied or serialised. */
const State = Annotation.Root({ context: Annotation<() => RunContext>() });

const graph = new StateGraph(State)
  .addNode('model', ({ context }) => callModel(context()))
  .addNode('tools', ({ context }) => runTools(context()))
  .addConditionalEdges(START, ({ context }) => nextNode(context()))
  .addConditionalEdges('model', ({ context }) => nextNode(context()))
  .addConditionalEdges('tools', ({ context }) => (openCalls(context().run).length > 0 ? END : nextNode(context())))
  .compile();

/** Works on a run from wherever its journal stands. Gives how it ends, or undefined when it needs a decision. */
export async function advance(context: RunContext): Promise<Ending | undefined> {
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

function nextNode(context: RunContext): 'model' | 'tools' | typeof END {
  if (stopReason(context)) return END;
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
