import { isDeepStrictEqual } from 'node:util';
import { ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import { stringifyJson } from '../../lib/json.js';
import type { ModelReply } from '../../models/chat-model.js';
import { parseJsonAnswer } from '../../models/json-answer.js';
import { assistantText, toolCallsOf } from '../../models/messages.js';
import type { JsonObject } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import type { RunState } from '../journal/state.js';
import { fitMessages, type Frame, isOverflow, smallerWindow } from './context-window.js';
import { type RunContext, throwIfStopping } from './context.js';
import { withRoomFor } from './request-memory.js';
import { systemPrompt } from './system-prompt.js';

type TimedReply = ModelReply & { duration_ms: number; reasoning?: string };

const MAX_TRIMS = 8;
const OVERFLOWED =
  "A request overflowed the model's context window, and was trimmed. Set model_options.context_tokens lower to avoid that.";

/** The window that worked after an overflow, so that the run's later calls do not overflow too. */
const reducedWindows = new WeakMap<RunState, number>();

/** Calls the model once and records its reply. An answer that does not meet `output_schema` is sent back once. */
export async function callModel(context: RunContext): Promise<void> {
  throwIfStopping(context);
  const { run, agent, journal } = context;
  reportLostConnections(context);
  const memory = run.turns.length === 0 && run.memories === undefined && context.toolbox.lease('memory');
  // They are recorded, so that every turn starts alike, also after a restart. The bound is about a sixth of the window.
  const memories = memory && (await memory.memories?.(context.model.contextTokens / 2));
  if (memories) journal.record(run, { type: 'memories.shown', text: memories });

  const { message, finish, model, usage, cost_usd, warnings, duration_ms, reasoning } = await askWithinWindow(context);
  for (const text of warnings) journal.warn(run, text);
  const calls = toolCallsOf(message).length;
  if (calls > LIMITS.callsPerTurn) {
    journal.record(run, { type: 'model.discarded', model, usage, cost_usd });
    throw tooManyCalls(calls);
  }
  journal.record(run, { type: 'message.completed', message, finish, model, usage, cost_usd, duration_ms, reasoning });

  const isAnswer = finish === 'stop' && calls === 0;
  if (!isAnswer || !agent.output_schema || run.turns.some((turn) => turn.rejection !== undefined)) return;
  const answer = parseAnswer(run, agent.output_schema);
  if (answer.ok) return;
  const text = `That answer cannot be used: ${answer.problem}\nAnswer again, with only JSON that meets this schema:\n${stringifyJson(agent.output_schema)}`;
  journal.record(run, { type: 'answer.rejected', text });
  await journal.flush();
}

/** Asks the model. If the provider finds the request too long, trims it and asks again. */
async function askWithinWindow(context: RunContext): Promise<TimedReply> {
  const { run, agent, journal, model } = context;
  const { stream, background, accepted } = journal.tree;
  const isChat = accepted.message_id !== undefined && !run.parent;
  const tools = context.toolbox.tools();
  const system = systemPrompt(context, tools);
  const frame: Frame = { system, tools, window: reducedWindows.get(run) ?? model.contextTokens };
  let fitted = await fitMessages(context, frame);
  const needsAttachments = run.start.attachments !== undefined && run.turns.length === 0;

  for (let trims = 0; ; trims++) {
    let pieces = 0;
    const draft = isChat ? (journal.draft = { reasoning: '', text: '' }) : undefined;
    const onText = (text: string): void => {
      if (draft) draft.text += text;
      journal.publish(run, { type: 'message.delta', text, first: pieces++ === 0 });
    };
    const ask = async (): Promise<TimedReply> => {
      const messages = await journal.loadMedia(fitted);
      const began = performance.now();
      const reply = await model.complete({
        system,
        messages,
        tools,
        outputSchema: agent.output_schema,
        toolsOptional: run.start.skip_unavailable ?? agent.skip_unavailable,
        needsAttachments,
        signal: context.signal,
        onText: stream || background ? onText : undefined,
        onReasoning:
          draft &&
          ((text, first) => {
            draft.reasoning = first ? text : draft.reasoning + text;
            journal.publish(run, { type: 'reasoning.delta', text, first });
          }),
        // Subscribers of a background run only watch, so a dropped provider stream can start over without failing the run.
        mayRestart: !stream,
        onDiscarded: (spend) => journal.record(run, { type: 'model.discarded', ...spend }),
        fit: async (fallback) => {
          const window = Math.min(frame.window, fallback.contextTokens);
          return journal.loadMedia(await fitMessages({ ...context, model: fallback }, { ...frame, window }));
        },
      });
      return { ...reply, duration_ms: Math.round(performance.now() - began), reasoning: draft?.reasoning || undefined };
    };
    try {
      return await withRoomFor(context, fitted, ask);
    } catch (error) {
      if (!isOverflow(error) || trims === MAX_TRIMS || (stream && pieces > 0)) throw error;
      throwIfStopping(context);
      frame.window = smallerWindow(frame, fitted, error.details.contextTokens);
      const trimmed = await fitMessages(context, frame);
      // What is left cannot be trimmed: the prompt, the tools and the user's message.
      if (isDeepStrictEqual(trimmed, fitted)) throw needsAttachments ? attachmentsOverflow(model.id, error) : error;
      fitted = trimmed;
      reducedWindows.set(run, frame.window);
      journal.warn(run, OVERFLOWED);
    } finally {
      if (draft) journal.draft = undefined;
    }
  }
}

/** An error that is transient has come from a fallback, while the agent's own model was down. */
function attachmentsOverflow(model: string, error: ServiceError): ServiceError {
  const { transient, providerText } = error.details;
  const message = `Model '${model}' cannot take the attachments: they overflow its context window. Send less.`;
  return transient ? error : new ServiceError('invalid_request', message, { code: 'attachment_refused', providerText });
}

function tooManyCalls(count: number): ServiceError {
  const [asked, limit] = [count, LIMITS.callsPerTurn].map((number) => number.toLocaleString('en-US'));
  const message = `The model asked for ${asked} tool calls in one turn, and the limit is ${limit}. None was sent.`;
  return new ServiceError('ai_request_error', message, { code: 'too_many_calls' });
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
