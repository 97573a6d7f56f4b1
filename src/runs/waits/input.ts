// Input: the waits that ask a run's owner for something, and the responses that answer them.
import { conflict, ServiceError } from '../../errors.js';
import { isContainer } from '../../lib/json.js';
import { truncate } from '../../lib/text.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { InputResponse } from '../../schemas/run.js';
import { checkArguments, withDefaults } from '../../tools/arguments.js';
import type { CallOptions } from '../../tools/tool.js';
import type { StoredJournal } from '../journal/journal.js';
import { type CallState, type InputWait, openCalls, type RunState } from '../journal/state.js';
import { endWait, isDue, type NewWait } from './waits.js';

/** Returns a wait for each request of the run's paused calls that has no answer yet. */
export function inputWaits(run: RunState, seconds: number): NewWait[] {
  return openCalls(run).flatMap(({ request: { id: call_id, server }, paused }) =>
    (paused?.requests ?? []).flatMap((request, index): NewWait[] =>
      paused?.answers[index]
        ? []
        : [{ run, seconds, request: { kind: 'input', server, request, part_of: { call_id, index } } }],
    ),
  );
}

/** Whether the call has paused, and cannot continue yet. */
export function lacksInput({ paused }: CallState): boolean {
  return paused !== undefined && paused.requests.some((_, index) => !paused.answers[index]);
}

/** Returns what a paused call is sent again with. */
export function resumptionOf({ paused }: CallState): CallOptions['resume'] {
  if (!paused) return undefined;
  const answers = paused.requests.map(({ key, message }, index) => {
    const { action = 'cancel', content } = paused.answers[index] ?? {};
    return { key, message, action, content };
  });
  return { state: paused.state, round: paused.round, answers };
}

/** Records one response. Throws if its request is not open, or its content is not what was asked for. */
export function recordResponse(
  journal: StoredJournal,
  response: InputResponse,
  sender: { by: string; message_id?: string },
): void {
  const { tree, id: runId } = journal;
  const { id, action } = response;
  const wait = tree.waits.get(id);
  if (wait?.kind !== 'input') {
    const open = [...tree.openWaits].flatMap((each) => (each.kind === 'input' ? [each.wait_id] : []));
    const message = `This run has no input request '${id}'. Its open requests: ${open.join(', ') || 'none'}.`;
    throw new ServiceError('invalid_request', message, { code: 'unknown_request', runId });
  }
  if (wait.answer && wait.answer.action !== 'cancel') {
    const verb = wait.answer.action === 'accept' ? 'answered' : 'declined';
    throw conflict('already_answered', `Request '${id}' was already ${verb}.`, runId);
  }
  const isOpen = tree.openWaits.has(wait);
  if (isOpen ? isDue(wait) : wait.answer && tree.status !== 'cancelled') {
    const cause = isDue(wait) ? 'nobody answered in time' : 'its server withdrew it, or its call ended';
    throw conflict('request_expired', `Request '${id}' has expired: ${cause}.`, runId);
  }
  if (!isOpen) throw conflict('not_pending', `Request '${id}' is no longer open: the run is ${tree.status}.`, runId);
  endWait(journal, wait, { action, content: checkedContent(wait, response, runId), ...sender });
}

function checkedContent({ request }: InputWait, response: InputResponse, runId: string): JsonObject | undefined {
  const { id, action, content = {} } = response;
  const refuse = (problem: string): never => {
    const message = `Request '${id}' is still open. ${problem}`;
    throw new ServiceError('invalid_request', message, { code: 'invalid_content', runId });
  };
  if (action === 'accept' && request.kind === 'sign_in') refuse('Open its `url`: the run then continues by itself.');
  if (action === 'accept' && request.schema) {
    const checked = checkArguments({ inputSchema: request.schema }, withDefaults(request.schema, content));
    if (!checked.ok) return refuse(`In its content, ${checked.problem}.`);
    const stray = strayField(request.schema, checked.arguments);
    return stray === undefined
      ? checked.arguments
      : refuse(`In its content, '${truncate(stray, 100)}' is not a known field.`);
  }
  if (Object.keys(content).length === 0) return undefined;
  return refuse(action === 'accept' ? 'It takes no `content`.' : '`content` goes only with `accept`.');
}

/** Finds a field that the form does not name and MCP cannot carry. Its server would reject the whole answer for it. */
function strayField({ properties, additionalProperties }: JsonObject, content: JsonObject): string | undefined {
  if (additionalProperties || !isJsonObject(properties)) return undefined;
  const isFlat = (value: unknown): boolean =>
    Array.isArray(value) ? value.every((item) => typeof item === 'string') : value !== null && !isContainer(value);
  return Object.keys(content).find((name) => !Object.hasOwn(properties, name) && !isFlat(content[name]));
}
