// A run as an A2A task, and its reply as a task's updates.
import { describeRequest, describeRun } from '../../runs/journal/views.js';
import { type InputRequest, isAwaiting, type Run, type RunStatus, type ToolCall } from '../../schemas/run.js';
import { noticeOf, type ReplyEvent, stepId } from '../conversation/replies.js';
import type { Message, Part, StreamResponse, Task, TaskState } from './schemas.js';

export const STATES: Record<RunStatus, TaskState> = {
  queued: 'TASK_STATE_SUBMITTED',
  running: 'TASK_STATE_WORKING',
  awaiting_approval: 'TASK_STATE_INPUT_REQUIRED',
  awaiting_input: 'TASK_STATE_INPUT_REQUIRED',
  completed: 'TASK_STATE_COMPLETED',
  failed: 'TASK_STATE_FAILED',
  cancelled: 'TASK_STATE_CANCELED',
};

const ARTIFACT_ID = 'answer';
/** With results at their longest, this many fit in the 4 MiB that the SDK's client allows an event. */
const DEFAULT_HISTORY = 20;

export function toTask(run: Run, historyLength = DEFAULT_HISTORY): Task {
  return {
    id: run.run_id,
    contextId: run.thread_id,
    status: statusOf(run),
    artifacts: run.status === 'completed' ? [{ artifactId: ARTIFACT_ID, parts: [answerOf(run)] }] : [],
    history: historyLength > 0 ? historyOf(run).slice(-historyLength) : undefined,
    metadata: metadataOf(run),
  };
}

/** Returns the request that the task's next message answers. A sign-in needs no message. */
export function openRequest({ input_requests }: Run): InputRequest | undefined {
  return (
    input_requests.find(({ kind }) => kind === 'question') ?? input_requests.find(({ kind }) => kind !== 'sign_in')
  );
}

/**
 * Yields the task as `start` shows it, and then what has changed since. The one artifact holds the model's latest text.
 * Without `streamsText` it is sent only at the end.
 */
export async function* toUpdates(
  start: Run,
  events: AsyncIterable<ReplyEvent>,
  { historyLength, streamsText }: { historyLength?: number; streamsText: boolean },
): AsyncGenerator<StreamResponse> {
  const ids = { taskId: start.run_id, contextId: start.thread_id };
  const pastSteps = new Set(Array.from({ length: start.metadata.turns }, (_, at) => stepId(start.run_id, at + 1)));
  const pastCalls = new Map(start.tool_calls.map((call) => [call.id, call]));
  const isNews = ({ id, status }: ToolCall): boolean =>
    status !== 'pending' && status !== pastCalls.get(id)?.status && (pastCalls.get(id)?.result ?? null) === null;
  let state = STATES[start.status];
  let streamed = { step: '', text: '' };
  let thoughts = 0;

  const status = (next: Task['status'], metadata?: Task['metadata']): StreamResponse => {
    state = next.state;
    return { statusUpdate: { ...ids, status: { ...next, timestamp: new Date().toISOString() }, metadata } };
  };
  const working = (message?: Message): StreamResponse => status({ state: STATES.running, message });
  const artifact = (part: Part, append: boolean, lastChunk = false): StreamResponse => ({
    artifactUpdate: { ...ids, artifact: { artifactId: ARTIFACT_ID, parts: [part] }, append, lastChunk },
  });

  yield { task: toTask(start, historyLength) };
  for await (const event of events) {
    if (event.type === 'end') {
      const { run } = event;
      if (run.status === 'completed' && start.status !== 'completed') {
        const isStreamed = streamed.step !== '' && streamed.text === run.message && run.output === undefined;
        yield artifact(isStreamed ? { text: '' } : answerOf(run), isStreamed, true);
      }
      yield status(statusOf(run), metadataOf(run));
    } else if (event.type === 'call') {
      if (isNews(event.call)) yield working(callMessage(start, event.call));
    } else if (!('step' in event) || pastSteps.has(event.step)) {
      continue;
    } else if (event.type === 'discard') {
      streamed = { step: '', text: '' };
    } else if (event.type === 'reasoning') {
      yield working(message(start, `${event.step}-reasoning_${++thoughts}`, [{ data: { reasoning: event.text } }]));
    } else {
      if (state !== STATES.running) yield working();
      if (!streamsText) continue;
      const append = streamed.step === event.step;
      streamed = { step: event.step, text: append ? streamed.text + event.text : event.text };
      yield artifact({ text: event.text }, append);
    }
  }
}

function answerOf({ output, message: text }: Run): Part {
  return output === undefined ? { text } : { data: output, mediaType: 'application/json' };
}

function statusOf(run: Run): Task['status'] {
  const request = openRequest(run);
  const parts = statusParts(run, request);
  const id = `${run.run_id}-${request?.id ?? `${run.status}_${run.metadata.turns}`}`;
  return { state: STATES[run.status], message: parts.length > 0 ? message(run, id, parts) : undefined };
}

function statusParts(run: Run, request: InputRequest | undefined): Part[] {
  if (request) return [{ text: describeRequest(request) }, { data: { input_request: request } }];
  if (isAwaiting(run.status) || run.retry) {
    const pending = run.tool_calls.filter(({ status }) => status === 'pending');
    return [{ text: noticeOf(run, pending) ?? describeRun(run) }];
  }
  const needsWords =
    run.status === 'failed' || run.status === 'cancelled' || (run.stop_reason ?? 'answer') !== 'answer';
  return needsWords ? [{ text: describeRun(run) }] : [];
}

function historyOf(run: Run): Message[] {
  const parts = [{ text: run.input }, ...run.attachments.map((attachment) => ({ data: { attachment } }))];
  const asked: Message = { ...message(run, `${run.run_id}-user`, parts), role: 'ROLE_USER' };
  return [asked, ...run.tool_calls.map((call) => callMessage(run, call))];
}

function callMessage(run: Run, call: ToolCall): Message {
  return message(run, `${call.id}-${call.status}`, [{ data: { tool_call: call } }]);
}

function message({ run_id, thread_id }: Run, messageId: string, parts: Part[]): Message {
  return { messageId, taskId: run_id, contextId: thread_id, role: 'ROLE_AGENT', parts };
}

function metadataOf({ metadata: { usage, cost_usd }, stop_reason, error }: Run): Task['metadata'] {
  return { usage, cost_usd, stop_reason, error };
}
