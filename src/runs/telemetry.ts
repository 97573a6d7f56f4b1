// What metrics and traces are told about runs.
import type { Ending, JournalEvent } from './journal/events.js';
import type { RunState, RunTree } from './journal/state.js';
import type { ChatModel } from '../models/chat-model.js';
import type { ModelTarget } from '../schemas/model.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { RunFacts, RunSpan } from '../telemetry/tracing.js';
import { runIdOf } from './ids.js';

/** Takes events once they are stored, so that the work of a writer who lost a race is counted at no replica. */
export function countEvents(metrics: Metrics, tree: RunTree, events: readonly JournalEvent[]): void {
  for (const event of events) {
    // A child's start is recorded on its parent.
    if (event.type === 'run.started') metrics.runStarted(event.agent);
    const run = tree.runs[event.run ?? 0] ?? tree.root;
    const { agent } = run.start;
    if (event.type === 'message.completed' || event.type === 'thread.summarised') {
      metrics.tokensSpent(agent, event.usage);
    } else if (event.type === 'tool.completed') {
      const { request, sent } = tree.call(event.call_id);
      metrics.toolCalled(request.server, request.tool_name, event.status, sent && Math.max(0, event.at - sent.at));
    } else if (event.type === 'approval.decided') {
      metrics.decided(agent, event.by === null ? 'expired' : event.decision);
    } else if (event.type === 'run.ended') {
      metrics.runEnded(agent, event.status, reasonOf(event), run.workedMs);
    }
  }
}

export function factsOf(rootId: string, tree: RunTree, run: RunState): RunFacts {
  const { agent, model } = run.start;
  return { runId: runIdOf(rootId, run.index), threadId: tree.accepted.thread_id, agent, model };
}

/** Whether a worker had the run before the one that holds it now. */
export function isResumed(events: readonly JournalEvent[]): boolean {
  return events.filter((event) => event.type === 'run.claimed').length > 1;
}

/** The model, with a span for each call. */
export function tracedModel(model: ChatModel, target: ModelTarget, span: RunSpan): ChatModel {
  return {
    id: model.id,
    contextTokens: model.contextTokens,
    checkTools: (tools) => model.checkTools(tools),
    complete: (request) => span.chat(target, request.signal, () => model.complete(request)),
  };
}

/** A child that has not ended has no status of its own yet. */
export function endRunSpan(span: RunSpan, tree: RunTree, { ending, parent }: RunState): void {
  const status = parent ? ending?.status : tree.status;
  span.end(status, ending?.status === 'failed' ? ending.error.type : undefined);
}

function reasonOf(ending: Ending): string {
  if (ending.status === 'completed') return ending.stop_reason;
  return ending.status === 'failed' ? ending.error.type : 'cancelled';
}
