import { describeRun } from '../../runs/describe-run.js';
import type { Runs } from '../../runs/runs.js';
import type { Caller } from '../../auth/caller.js';
import type { Run } from '../../schemas/run.js';
import type { Content, ToolReply } from './offer.js';

/** A run as text for a model, with the images that its tools made, and as the REST API gives it for a program. */
export async function runReply(runs: Runs, caller: Caller, run: Run): Promise<ToolReply> {
  const content: Content[] = [];
  const completed = run.status === 'completed';
  if (completed && run.message) content.push({ type: 'text', text: run.message });
  if (content.length === 0 || run.stop_reason !== 'answer') content.push({ type: 'text', text: describeRun(run) });

  for (const part of run.tool_calls.length > 0 ? await runs.images(caller, run.run_id) : []) {
    if (part.type === 'image') content.push({ type: 'image', data: part.data, mimeType: part.mime_type });
  }
  return { content, structuredContent: run };
}
