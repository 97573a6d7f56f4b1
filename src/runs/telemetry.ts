// Reports runs to metrics and traces.
import { versionOf } from '../agents/version.js';
import type { Ending, JournalEvent } from './journal/events.js';
import type { RunState } from './journal/state.js';
import type { RunTree } from './journal/tree.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { RunFacts, RunSpan } from '../telemetry/tracing.js';
import { runIdOf } from './ids.js';

/** Counts events once they are stored, so that the events of a writer that lost a race are never counted. */
export function countEvents(metrics: Metrics, tree: RunTree, events: readonly JournalEvent[]): void {
  for (const event of events) {
    // A child's start is recorded on its parent.
    if (event.type === 'run.started') metrics.runStarted(event.agent);
    const run = tree.runs[event.run ?? 0] ?? tree.root;
    const { agent } = run.start;
    if (event.type === 'message.completed' || event.type === 'thread.summarised' || event.type === 'model.discarded') {
      metrics.agentBilled(agent, event);
    } else if (event.type === 'tool.completed') {
      const { request, sent } = tree.call(event.call_id);
      metrics.toolCalled(request.server, request.tool_name, event.status, sent && Math.max(0, event.at - sent.at));
    } else if (event.type === 'wait.ended' && tree.callOf(event)) {
      metrics.decided(agent, event.answer && 'decision' in event.answer ? event.answer.decision : 'expired');
    } else if (event.type === 'run.ended') {
      metrics.runEnded(agent, event.status, reasonOf(event), run.workedMs);
    }
  }
}

export function spanAttributes(rootId: string, tree: RunTree, run: RunState): RunFacts {
  const { agent, model, definition } = run.start;
  return {
    runId: runIdOf(rootId, run.index),
    threadId: tree.accepted.thread_id,
    agent,
    version: versionOf(definition),
    model,
  };
}

/** A child that has not ended has no status of its own yet. */
export function endRunSpan(span: RunSpan, tree: RunTree, { ending, parent, total }: RunState): void {
  const status = parent ? ending?.status : tree.status;
  span.end(status, total.cost_usd, ending?.status === 'failed' ? ending.error.type : undefined);
}

function reasonOf(ending: Ending): string {
  if (ending.status === 'completed') return ending.stop_reason;
  return ending.status === 'failed' ? ending.error.type : 'cancelled';
}
