import { setMaxListeners } from 'node:events';
import type { BaseMessage } from '@langchain/core/messages';
import { endRun, settle, textResult } from '../runs/engine/results.js';
import { advance } from '../runs/engine/graph.js';
import type { Ending, RunInput } from '../runs/journal/events.js';
import type { RunContext, RunJournal } from '../runs/engine/context.js';
import { RunTree } from '../runs/journal/state.js';
import type { Toolbox } from '../agents/toolbox.js';
import { transcriptOf } from '../runs/journal/transcript.js';
import { ServiceError } from '../errors.js';
import type { ChatModel } from '../models/chat-model.js';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { OPEN_CALLER } from '../auth/caller.js';
import { fromTranscript, toInput } from './messages.js';

export interface BareAgent {
  agent: AgentDefinition;
  model: ChatModel;
  /** Takes hold of the agent's servers for one run, and says which were skipped. */
  connect(signal: AbortSignal): Promise<{ toolbox: Toolbox; warnings: string[] }>;
}

const NO_APPROVER =
  'This call was not sent: an earlier call to this tool may have run, and nobody is here to approve another.';

/** One run of the service's own graph, with its journal in memory. Gives the messages that it adds. */
export async function runBare(
  bare: BareAgent,
  messages: readonly BaseMessage[],
  stops: AbortSignal[],
): Promise<BaseMessage[]> {
  const { agent, model } = bare;
  const deadline = new AbortController();
  const late = `The run took longer than ${agent.timeout_seconds} s. Raise timeout_seconds if it needs more.`;
  const timer = setTimeout(() => deadline.abort(new ServiceError('timeout', late)), agent.timeout_seconds * 1000);
  const signal = AbortSignal.any([deadline.signal, ...stops]);
  setMaxListeners(0, signal);
  let held: Toolbox | undefined;
  try {
    const { toolbox, warnings } = await bare.connect(signal);
    held = toolbox;
    const journal = memoryJournal(bare, toInput(messages, toolbox.tools()));
    const run = journal.tree.root;
    const context: RunContext = {
      run,
      agent,
      model,
      toolbox,
      journal,
      signal,
      past: [],
      checkpoint: () => signal.throwIfAborted(),
      currentGates: () => [],
      // A bare agent has no gates, so a call is held only to keep a side effect from being repeated.
      hold: (call) => settle(journal, call, textResult('denied', NO_APPROVER)),
      delegate: () => Promise.reject(new Error('A bare agent has no subagents')),
    };
    let ending: Ending | undefined;
    while (!(ending = await advance(context))) signal.throwIfAborted();
    endRun(journal, run, ending);

    const added = fromTranscript(transcriptOf(run).slice(1), toolbox.tools());
    const { status: _status, ...outcome } = ending;
    const last = added.at(-1);
    if (last)
      last.response_metadata = {
        ...outcome,
        model: model.id,
        usage: run.usage,
        warnings: [...warnings, ...run.warnings],
      };
    return added;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    held?.close();
  }
}

function memoryJournal({ agent, model }: BareAgent, input: RunInput): RunJournal {
  const tree = new RunTree({
    type: 'run.started',
    at: Date.now(),
    agent: agent.name,
    definition: '',
    model: model.id,
    targets: [],
    ...input,
    accepted: {
      caller: OPEN_CALLER,
      thread_id: '',
      turn: 1,
      background: false,
      has_key: false,
      stream: false,
      doubts: [],
    },
  });
  return { tree, record: (_run, event) => tree.apply({ ...event, at: Date.now() }), flush: async () => {}, show() {} };
}
