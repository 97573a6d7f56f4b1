import { textOf } from '../../models/messages.js';
import { RedactionGuard, writesMarker } from '../../tools/redaction-guard.js';
import { SUBAGENT_SERVER, type Tool } from '../../tools/tool.js';
import { type CallState, lineage } from '../journal/state.js';
import type { RunContext } from './context.js';

/**
 * Returns why a call must not be sent, if it would write the redaction marker over a secret. It reads only stored
 * results, so it holds after a restart, in later runs of the thread and among subagents.
 */
export function secretOverwrite(context: RunContext, call: CallState, tool: Tool): string | undefined {
  if (tool.server === SUBAGENT_SERVER || call.decided || !writesMarker(tool, call.arguments)) return undefined;
  const { tree } = context.journal;
  const guard = new RedactionGuard();
  // A summary does not say where its markers came from.
  guard.addText(tree.summary?.text ?? '', false);
  const past = lineage(context).flatMap((each) => each.past.flatMap((turn) => turn.messages));
  for (const message of [...past, ...(tree.root.start.history ?? [])]) {
    if (message.role === 'tool') guard.addResult(message.parts);
    else if (message.role === 'user') guard.addText(textOf(message.parts), true);
  }
  guard.addText(tree.root.start.message, true);
  // A subagent's answer is left out, because the results that it is based on are here too.
  for (const { result, child, sent } of tree.calls.values())
    if (result && sent && !child) guard.addResult(result.parts);
  return guard.refusal(call.arguments);
}
