import { parseJsonAnswer } from '../../models/json-answer.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { JsonObject } from '../../schemas/json.js';
import { fitMessages } from './context-window.js';
import { type RunContext, warn } from './context.js';

/** One model call, recorded. An answer that misses `output_schema` is sent back once. */
export async function callModel(context: RunContext): Promise<void> {
  context.checkpoint();
  const { run, agent, journal } = context;
  const { stream, background } = journal.tree;
  tellOfLostState(context);
  const tools = context.toolbox.tools();
  const system = run.start.instructions ? `${agent.system_prompt}\n\n${run.start.instructions}` : agent.system_prompt;
  const messages = await fitMessages(context, system, tools);

  const began = performance.now();
  const { message, finish, usage, warnings } = await context.model.complete({
    system,
    messages,
    tools,
    outputSchema: agent.output_schema,
    toolsOptional: run.start.skip_unavailable ?? agent.skip_unavailable,
    signal: context.signal,
    onText: stream || background ? showDeltas(context) : undefined,
    // Followers of a background run only look on, which is no reason to fail it for a dropped stream.
    mayRestart: !stream,
  });
  for (const text of warnings) warn(journal, run, text);
  const duration_ms = Math.round(performance.now() - began);
  journal.record(run, { type: 'message.completed', message, finish, usage, duration_ms });

  const isAnswer = finish === 'stop' && message.calls.length === 0;
  if (!isAnswer || !agent.output_schema || run.turns.some((turn) => turn.rejection !== undefined)) return;
  const answer = readAnswer(message.text, agent.output_schema);
  if (answer.ok) return;
  const text = `That answer cannot be used: ${answer.problem}\nAnswer again, with only JSON that meets this schema:\n${JSON.stringify(agent.output_schema)}`;
  journal.record(run, { type: 'answer.rejected', text });
  await journal.flush();
}

export function readAnswer(text: string, schema: JsonObject): ReturnType<typeof parseJsonAnswer> {
  return parseJsonAnswer(text, compileSchema(schema));
}

/** Once for each time that a server's connection was replaced after the run had used it: in a wait, a restart or a crash. */
function tellOfLostState({ run, toolbox, journal }: RunContext): void {
  const used = new Map<string, Set<string>>();
  for (const { request, sent } of run.turns.flatMap((turn) => turn.calls)) {
    if (sent?.connection)
      used.set(request.server, (used.get(request.server) ?? new Set<string>()).add(sent.connection));
  }
  for (const [server, connections] of used) {
    const current = toolbox.lease(server)?.connectionId();
    if (current) connections.add(current);
    if (connections.size === 1) continue;
    const text = `The connection to '${server}' was opened anew. State that the server kept from earlier calls may be gone.`;
    const told = run.turns.flatMap((turn) => turn.notices).filter((notice) => notice === text).length;
    if (told < connections.size - 1) journal.record(run, { type: 'model.notified', text });
  }
}

function showDeltas({ journal, run }: RunContext): (text: string) => void {
  let pieces = 0;
  return (text) => journal.show(run, { type: 'message.delta', text, first: pieces++ === 0 });
}
