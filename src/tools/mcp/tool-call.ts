// The protocol of one `tools/call`: its progress and its further rounds.
import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestOptions } from '@modelcontextprotocol/client';
import { ANY_USER_MARK, type ServerDefinition } from '../../config/servers/definition.js';
import { cutText } from '../../lib/text.js';
import { LONGEST_TIMER_MS, timerMs } from '../../lib/timers.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Redact } from '../result.js';
import { type CallOptions, IDEMPOTENCY_KEY, type RunScope } from '../tool.js';
import { InputRequired, resumeParams } from './elicitation.js';
import type { OpenCall } from './open-calls.js';
import type { Send } from './resource-and-prompt-tools.js';

const PROGRESS_CHARS = 1000;
/** After its first reports, a call's progress is passed on only at intervals. */
const PROGRESS_BURST = 100;
const PROGRESS_INTERVAL_MS = 100;
const MAX_ROUNDS = 10;
const ROUND_PAUSE_MS = 250;

/**
 * A 2026 server may ask for a request to be sent again with a state that it supplies, or with a person's input, in which
 * case this throws `InputRequired`. The first round may already have had its effect, so a second needs `mayRepeat`.
 */
export function inRounds(send: Send, mayRepeat: boolean, { resume, signal }: CallOptions): Send {
  return async (method, params, headers) => {
    let reply = await send(method, resume ? { ...params, ...resumeParams(resume) } : params, headers);
    for (let round = 1; reply.resultType === 'input_required'; round += 1) {
      const { inputRequests, requestState } = reply as { inputRequests?: JsonObject; requestState?: string };
      if (inputRequests && Object.keys(inputRequests).length > 0) throw new InputRequired(inputRequests, requestState);
      if (!mayRepeat) throw new Error('it asked for the call to be sent again, which its retry setting forbids.');
      if (round === MAX_ROUNDS) throw new Error(`it had no result after ${MAX_ROUNDS} rounds.`);
      await sleep(ROUND_PAUSE_MS, undefined, { signal });
      reply = await send(method, { ...params, requestState }, headers);
    }
    return reply;
  };
}

/** Tells the server whom a call is for. None of it comes from the model. What is undefined is not sent. */
export function metaOf({ caller, threadId, threadKey, runId }: RunScope, options: CallOptions): JsonObject {
  return {
    [IDEMPOTENCY_KEY]: options.idempotencyKey,
    'agent-runner/caller': caller.name,
    'agent-runner/user': caller.user,
    'agent-runner/thread-id': threadId ?? threadKey,
    'agent-runner/run-id': runId,
    traceparent: options.traceparent,
  };
}

/** Some headers mirror the model's arguments. None of those may replace a header that names the user. */
export function withoutUserHeaders(
  mirrored: Record<string, string>,
  { launch, namesUser }: ServerDefinition,
): Record<string, string> {
  if (!namesUser || launch.transport === 'stdio') return mirrored;
  const taken = Object.entries(launch.headers).flatMap(([name, value]) =>
    ANY_USER_MARK.test(value) ? name.toLowerCase() : [],
  );
  return Object.fromEntries(Object.entries(mirrored).filter(([name]) => !taken.includes(name.toLowerCase())));
}

export function requestOptionsFor(
  { signal, onProgress }: CallOptions,
  timeoutSeconds: number,
  redact: Redact,
  open?: OpenCall,
): RequestOptions {
  let reports = 0;
  let reportedAt = 0;
  return {
    signal: open?.signal ?? signal,
    timeout: open ? LONGEST_TIMER_MS : timerMs(timeoutSeconds),
    resetTimeoutOnProgress: true,
    allowInputRequired: true,
    // Always set, because progress extends the timeout and a server reports it only when asked.
    onprogress({ progress, total, message }) {
      open?.timer.restart();
      if (++reports > PROGRESS_BURST && Date.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
      reportedAt = Date.now();
      onProgress?.({
        progress,
        ...(total !== undefined && { total }),
        ...(message !== undefined && { message: cutText(redact(message), PROGRESS_CHARS) }),
      });
    },
  };
}
