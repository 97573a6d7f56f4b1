// Reads stored events of every format as events of the current one. Stored events are never rewritten.
import { parseExactJson } from '../../lib/json.js';
import {
  type AssistantMessage,
  type Message,
  type ToolCallPart,
  type ToolMessage,
  userMessage,
} from '../../models/messages.js';
import type { JsonObject } from '../../schemas/json.js';
import type { Approval } from '../../schemas/run.js';
import type { EventRow } from '../../store/journals.js';
import type { ApprovalAnswer, EventBody, JournalEvent } from './events.js';

/** In format 1 a message was flat text and a list of calls, with the provider's own blocks listed beside them. */
export interface AssistantMessageV1 {
  role: 'assistant';
  text: string;
  calls: Omit<ToolCallPart, 'type'>[];
  /** Each block has the length of its piece of `text`, or the index of its call, or neither. */
  native?: { provider: string; data: { text?: number; call?: number; own?: JsonObject }[] };
}

type MessageV1 = { role: 'user'; text: string } | AssistantMessageV1 | ToolMessage;
type Body<Type> = Extract<EventBody, { type: Type }>;

type EventV1 = { at: number; run?: number } & (
  | Exclude<EventBody, Body<'run.started' | 'message.completed' | 'wait.started' | 'wait.ended'>>
  | (Omit<Body<'run.started'>, 'history'> & { history?: MessageV1[] })
  | (Omit<Body<'message.completed'>, 'message'> & { message: AssistantMessageV1 })
  | { type: 'approval.requested'; call_id: string; cause: Approval['cause']; expires_at: number; schema: JsonObject }
  /** `by` is null if the approval expired. */
  | ({ type: 'approval.decided'; call_id: string; by: string | null } & Omit<ApprovalAnswer, 'by'>)
);

const ENDED_WITH_RUN =
  /^(?:This call was not sent|No result came): the run (?:failed|stopped|was cancelled)|^Agent '[^']+' was cancelled before it had answered/;

export function parseEvents(rows: readonly EventRow[]): JournalEvent[] {
  return rows.map(({ format, data }) =>
    format === 1 ? upcastEvent(parseExactJson(data) as EventV1) : (parseExactJson(data) as JournalEvent),
  );
}

/** One event becomes exactly one, because an event's position is its id in streams and webhooks. */
function upcastEvent(event: EventV1): JournalEvent {
  switch (event.type) {
    case 'run.started':
      return { ...event, history: event.history?.map(upcastMessage) };
    case 'message.completed':
      return { ...event, message: upcastAssistantMessage(event.message) };
    case 'approval.requested': {
      const { expires_at, ...rest } = event;
      return { ...rest, type: 'wait.started', kind: 'approval', wait_id: event.call_id, wake_at: expires_at };
    }
    case 'approval.decided': {
      const { type: _type, at, run, call_id, by, ...answer } = event;
      return {
        type: 'wait.ended',
        at,
        run,
        wait_id: call_id,
        answer: by === null ? undefined : { ...answer, by, format_1: true },
      };
    }
    case 'tool.completed': {
      const [first] = event.parts;
      const abandoned = event.status === 'error' && first?.type === 'text' && ENDED_WITH_RUN.test(first.text);
      return abandoned ? { ...event, abandoned } : event;
    }
    default:
      return event;
  }
}

function upcastMessage(message: MessageV1): Message {
  if (message.role === 'user') return userMessage(message.text);
  return message.role === 'assistant' ? upcastAssistantMessage(message) : message;
}

export function upcastAssistantMessage({ text, calls, native }: AssistantMessageV1): AssistantMessage {
  const blocks: NonNullable<typeof native>['data'] = native?.data ?? [
    ...(text === '' ? [] : [{ text: text.length }]),
    ...calls.map((_, call) => ({ call })),
  ];
  const lastText = blocks.findLast((block) => block.text !== undefined);
  let offset = 0;
  const parts = blocks.flatMap((block): AssistantMessage['parts'] => {
    const extra = native && block.own && { provider_data: { provider: native.provider, data: block.own } };
    if (block.text !== undefined) {
      const start = offset;
      offset += block.text;
      return [{ type: 'text', text: text.slice(start, block === lastText ? undefined : offset), ...extra }];
    }
    if (block.call === undefined) return extra ? [{ type: 'reasoning', ...extra }] : [];
    const call = calls[block.call];
    return call ? [{ type: 'tool_call', ...call, ...extra }] : [];
  });
  return { role: 'assistant', parts };
}
