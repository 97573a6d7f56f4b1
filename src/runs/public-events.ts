import type { JournalEvent } from './journal/events.js';
import type { LiveEvent } from './engine/context.js';
import type { RunState, RunTree } from './journal/state.js';
import type { RunEvent } from '../schemas/run.js';
import { runIdOf } from './ids.js';
import { isShownOn, viewCall, viewRun } from './journal/views.js';

/** What followers of `run` are told of an event that was just applied to `tree`, if anything. */
export function publicEvent(rootId: string, tree: RunTree, run: RunState, event: JournalEvent): RunEvent | undefined {
  const head = { run_id: runIdOf(rootId, run.index), at: new Date(event.at).toISOString() };
  const isOwn = (event.run ?? 0) === run.index;
  switch (event.type) {
    case 'run.started': {
      const started = tree.runs.at(-1) === run;
      return started
        ? { type: event.type, ...head, agent: event.agent, thread_id: tree.accepted.thread_id }
        : undefined;
    }
    case 'message.completed': {
      const { message, usage, duration_ms } = event;
      const call_ids = message.calls.map((call) => call.id);
      return isOwn ? { type: event.type, ...head, text: message.text, call_ids, usage, duration_ms } : undefined;
    }
    case 'tool.started':
    case 'tool.completed':
    case 'approval.requested': {
      const call = tree.call(event.call_id);
      return isShownOn(run, call) ? { type: event.type, ...head, call: viewCall(rootId, call, run) } : undefined;
    }
    case 'approval.decided': {
      const { call_id, decision, by, reason } = event;
      const call = tree.call(call_id);
      if (!isShownOn(run, call)) return undefined;
      return { type: event.type, ...head, call_id, decision, by, arguments: call.arguments, reason };
    }
    case 'run.waiting':
      return run.ending ? undefined : { type: 'run.awaiting_approval', ...head, run: viewRun(rootId, tree, run) };
    case 'run.ended':
      return isOwn ? { type: `run.${event.status}`, ...head, run: viewRun(rootId, tree, run) } : undefined;
    default:
      return undefined;
  }
}

export function publicLiveEvent(run_id: string, event: LiveEvent): RunEvent {
  const at = new Date().toISOString();
  return event.type === 'message.delta' ? { type: event.type, run_id, at, text: event.text } : { ...event, run_id, at };
}
