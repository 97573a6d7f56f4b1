// Converts a run to a chat completion, whole or as a stream of chunks.
import { conflict, ServiceError } from '../../errors.js';
import { stringifyJson } from '../../lib/json.js';
import { describeRun } from '../../runs/journal/views.js';
import { interruptedError } from '../../runs/handle.js';
import type { Run, StopReason } from '../../schemas/run.js';
import type { EventFrame } from '../../schemas/run-events.js';
import type { Chunk, Completion, ChatFinishReason, ChatUsage } from './schemas.js';

const FINISH_REASONS: Record<StopReason, ChatFinishReason> = {
  answer: 'stop',
  max_turns: 'length',
  max_total_tokens: 'length',
  max_cost: 'length',
  length: 'length',
  refusal: 'content_filter',
};

/** Separates the texts of two model turns in one stream. */
const BREAK = '\n\n';

export function toCompletion(run: Run): Completion {
  const message = { role: 'assistant', content: answerOf(run), refusal: null } as const;
  return {
    ...headOf(run),
    object: 'chat.completion',
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReasonOf(run) }],
    usage: usageOf(run),
  };
}

/**
 * The streamed text always ends with the answer that `toCompletion` returns. Any text that the model wrote before a
 * tool call comes first, because a turn is streamed before we know whether it is the last. Without `live`, only the
 * answer is sent. Throws if the run fails or is cancelled.
 */
export async function* toChunks(
  accepted: Run,
  frames: AsyncIterable<EventFrame>,
  { live, includeUsage }: { live: boolean; includeUsage: boolean },
): AsyncGenerator<Chunk> {
  const head = { ...headOf(accepted), object: 'chat.completion.chunk', ...(includeUsage && { usage: null }) } as const;
  const chunk = (delta: Chunk['choices'][number]['delta'], finish_reason: ChatFinishReason | null = null): Chunk => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const text = new StreamedText();

  yield chunk({ role: 'assistant', content: '' });
  let run: Run | undefined;
  for await (const { event } of frames) {
    // Only the last event counts, because a replay includes earlier waits that have since been decided.
    run = 'run' in event ? event.run : undefined;
    let content = '';
    if (live && event.type === 'message.delta') content = text.add(event.text);
    if (live && event.type === 'message.completed') content = text.endTurn(event.text);
    if (content) yield chunk({ content });
  }
  if (!run) throw interruptedError(accepted.run_id);

  const rest = text.finish(answerOf(run));
  if (rest) yield chunk({ content: rest });
  yield chunk({}, finishReasonOf(run));
  if (includeUsage) yield { ...head, choices: [], usage: usageOf(run) };
}

/** Tracks the text that the client has received. Each method returns the text to send next. */
class StreamedText {
  /** The text sent so far from the latest turn that had any. */
  #sent = '';
  #turnEnded = false;

  add(delta: string): string {
    if (!delta) return '';
    const opensTurn = this.#turnEnded && this.#sent !== '';
    this.#sent = opensTurn ? delta : this.#sent + delta;
    this.#turnEnded = false;
    return opensTurn ? BREAK + delta : delta;
  }

  /** Returns the part of a turn that no delta carried. Not every model streams, and a replay has no deltas. */
  endTurn(whole: string): string {
    const continues = !this.#turnEnded && whole.startsWith(this.#sent);
    this.#turnEnded = !continues;
    const rest = this.add(continues ? whole.slice(this.#sent.length) : whole);
    this.#turnEnded = true;
    return rest;
  }

  finish(answer: string): string {
    return answer === this.#sent ? '' : this.endTurn(answer);
  }
}

function answerOf(run: Run): string {
  const { status, error, run_id: runId } = run;
  if (error) throw new ServiceError(error.type, error.message, { status: error.status, code: error.code, runId });
  if (status === 'cancelled') throw conflict('run_cancelled', describeRun(run), runId);
  if (status !== 'completed') return describeRun(run);
  // A model may wrap its JSON in a code fence or a sentence, and clients parse the content as it is.
  return run.output === undefined ? run.message : stringifyJson(run.output);
}

function headOf(run: Run): Pick<Completion, 'id' | 'created' | 'model'> {
  return { id: `chatcmpl-${run.run_id}`, created: Math.floor(Date.parse(run.created_at) / 1000), model: run.agent };
}

function finishReasonOf(run: Run): ChatFinishReason {
  return FINISH_REASONS[run.stop_reason ?? 'answer'];
}

function usageOf(run: Run): ChatUsage {
  const { input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, reasoning_tokens } = run.metadata.usage;
  return {
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    total_tokens: input_tokens + output_tokens,
    prompt_tokens_details: { cached_tokens: cached_input_tokens, cache_write_tokens },
    completion_tokens_details: { reasoning_tokens },
  };
}
