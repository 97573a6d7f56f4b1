import { ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { parseJsonAnswer } from '../../models/json-answer.js';
import { assistantText, toolCallsOf } from '../../models/messages.js';
import type { JsonObject } from '../../schemas/json.js';
import type { RunState } from '../journal/state.js';
import { fitMessages } from './context-window.js';
import { type RunContext, throwIfStopping } from './context.js';

/** Calls the model once and records its reply. An answer that does not meet `output_schema` is sent back once. */
export async function callModel(context: RunContext): Promise<void> {
  throwIfStopping(context);
  const { run, agent, journal } = context;
  const { stream, background } = journal.tree;
  reportLostConnections(context);
  const tools = context.toolbox.tools();
  const system = run.start.instructions ? `${agent.system_prompt}\n\n${run.start.instructions}` : agent.system_prompt;
  const messages = await journal.loadMedia(await fitMessages(context, system, tools));

  const began = performance.now();
  const { message, finish, model, usage, cost_usd, warnings } = await context.model.complete({
    system,
    messages,
    tools,
    outputSchema: agent.output_schema,
    toolsOptional: run.start.skip_unavailable ?? agent.skip_unavailable,
    signal: context.signal,
    onText: stream || background ? deltaPublisher(context) : undefined,
    // Subscribers of a background run only watch, so a dropped provider stream can start over without failing the run.
    mayRestart: !stream,
    onDiscarded: (spend) => journal.record(run, { type: 'model.discarded', ...spend }),
  });
  for (const text of warnings) journal.warn(run, text);
  const duration_ms = Math.round(performance.now() - began);
  journal.record(run, { type: 'message.completed', message, finish, model, usage, cost_usd, duration_ms });

  const isAnswer = finish === 'stop' && toolCallsOf(message).length === 0;
  if (!isAnswer || !agent.output_schema || run.turns.some((turn) => turn.rejection !== undefined)) return;
  const answer = parseAnswer(run, agent.output_schema);
  if (answer.ok) return;
  const text = `That answer cannot be used: ${answer.problem}\nAnswer again, with only JSON that meets this schema:\n${JSON.stringify(agent.output_schema)}`;
  journal.record(run, { type: 'answer.rejected', text });
  await journal.flush();
}

/** Returns the final answer as JSON if the agent has an `output_schema`. Throws if the answer does not meet it. */
export function outputOf({ run, agent }: RunContext): { output?: unknown } {
  if (!agent.output_schema) return {};
  const answer = parseAnswer(run, agent.output_schema);
  if (answer.ok) return { output: answer.value };
  const message = `The model's answer does not meet output_schema, even after a correction: ${answer.problem}`;
  throw new ServiceError('ai_request_error', message, { code: 'invalid_output' });
}

function parseAnswer(run: RunState, schema: JsonObject): ReturnType<typeof parseJsonAnswer> {
  const last = run.turns.at(-1);
  return parseJsonAnswer(last ? assistantText(last.message) : '', compileSchema(schema));
}

/** Tells the model, once each time, that a connection which the run had used was replaced by a new one. */
export function reportLostConnections({ run, toolbox, journal }: RunContext): void {
  const used = new Map<string, Set<string>>();
  for (const { request, sent } of run.turns.flatMap((turn) => turn.calls)) {
    if (!sent?.connection) continue;
    used.set(request.server, (used.get(request.server) ?? new Set<string>()).add(sent.connection));
  }
  for (const [server, connections] of used) {
    const current = toolbox.lease(server)?.connectionId();
    if (current) connections.add(current);
    if (connections.size === 1) continue;
    // Stored notes are counted by their text, so rewording this would repeat it in runs that are in progress.
    const text = `The connection to '${server}' was opened anew. State that the server kept from earlier calls may be gone.`;
    const reported = run.turns.flatMap((turn) => turn.notes).filter((note) => note === text).length;
    if (reported < connections.size - 1) journal.record(run, { type: 'model.notified', text });
  }
}

function deltaPublisher({ journal, run }: RunContext): (text: string) => void {
  let count = 0;
  return (text) => journal.publish(run, { type: 'message.delta', text, first: count++ === 0 });
}
