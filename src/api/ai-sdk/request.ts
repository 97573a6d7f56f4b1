// What `useChat` posts, and the little that is taken from it.
import { type Static, Type } from '@sinclair/typebox';
import { ServiceError } from '../../errors.js';
import { compileSchema } from '../../lib/json-schema.js';
import type { InlineAttachment } from '../../runs/attachments/check.js';
import { StringEnum } from '../../schemas/json.js';
import { CallerChosenId, Decision, RunRequest } from '../../schemas/run.js';
import { type NewMessage, statedType } from '../conversation/conversation.js';

const MAX_ID_CHARS = 255;

// These schemas set no limits. A refused message stays in the client's history, and must not fail later requests too.
const Part = Type.Object({
  type: Type.String({ description: "In a user's message, `text` or `file`." }),
  text: Type.Optional(Type.String()),
  url: Type.Optional(Type.String({ description: "A file's bytes, as a data URL." })),
  mediaType: Type.Optional(Type.String()),
  filename: Type.Optional(Type.String()),
  toolCallId: Type.Optional(Type.String()),
  state: Type.Optional(Type.String()),
  approval: Type.Optional(
    Type.Object({
      id: Type.String(),
      approved: Type.Optional(Type.Boolean()),
      reason: Type.Optional(Type.String({ description: Decision.properties.reason.description })),
    }),
  ),
});

export const ChatMessage = Type.Object(
  {
    id: Type.String(),
    role: StringEnum(['system', 'user', 'assistant']),
    metadata: Type.Optional(Type.Unknown()),
    parts: Type.Array(Part),
  },
  { description: "The AI SDK's `UIMessage`." },
);
type ChatMessage = Static<typeof ChatMessage>;

export const ChatRequest = Type.Object({
  id: Type.String({ ...CallerChosenId, description: "The chat's id, which is its `thread_id`." }),
  messages: Type.Array(ChatMessage, {
    minItems: 1,
    description: "Only the last is read: a user's message, or the assistant's with responses to its approval requests.",
  }),
  trigger: Type.Optional(StringEnum(['submit-message', 'regenerate-message'])),
  messageId: Type.Optional(Type.String({ description: "Names the assistant's message, if it is not the last." })),
  context: RunRequest.properties.context,
});
type ChatRequest = Static<typeof ChatRequest>;

/** The state in which the client has each call of the message that it continues. */
export type CallStates = Map<string, string | undefined>;

/**
 * A call that still waits after a question is asked about again in the next reply. The client puts a response on the
 * first part that has its approval's id, so each reply needs an id of its own.
 */
export function approvalIdOf(callId: string, { id, run_id }: { id: string; run_id: string }): string {
  return id === run_id ? callId : `${callId}@${id}`;
}

function callIdOf(approvalId: string): string {
  return approvalId.split('@', 1)[0] ?? '';
}

export function readRequest(
  request: ChatRequest,
): { message: NewMessage } | { decisions: Decision[]; calls: CallStates } {
  const { messages, messageId, context } = request;
  const named = messages.findLastIndex(({ id, role }) => id === messageId && role === 'assistant');
  const index = named < 0 ? messages.length - 1 : named;
  const newest = messages[index];
  if (newest?.role === 'user') return { message: { ...contentOf(newest, `messages[${index}]`), context } };

  const parts = newest?.role === 'assistant' ? newest.parts : [];
  const decisions = parts.flatMap(({ state, approval }): Decision[] => {
    if (state !== 'approval-responded') return [];
    if (approval?.approved === undefined) throw invalid("An approval's response needs `approval.approved`.");
    const { id, approved, reason } = approval;
    const decision: Decision = { call_id: callIdOf(id), decision: approved ? 'approve' : 'deny', reason };
    const problem = compileSchema(Decision)(decision);
    if (problem) throw invalid(`In an approval's response, ${problem}.`);
    return [decision];
  });
  if (decisions.length === 0) {
    const advice = "The agent runs its own tools, so a client's tool results are not used.";
    throw invalid(`The last message must be the user's, or respond to an approval request. ${advice}`);
  }
  return {
    decisions,
    calls: new Map(parts.flatMap(({ toolCallId, state }) => (toolCallId ? [[toolCallId, state]] : []))),
  };
}

function contentOf({ id, parts }: ChatMessage, path: string): NewMessage {
  if (id === '' || id.length > MAX_ID_CHARS) {
    throw invalid(`Field '${path}.id' must have 1 to ${MAX_ID_CHARS} characters. It is what makes a message run once.`);
  }
  const texts: string[] = [];
  const attachments: InlineAttachment[] = [];
  for (const [index, { type, text, url, mediaType, filename }] of parts.entries()) {
    const field = `${path}.parts[${index}]`;
    if (type === 'text' && text !== undefined) texts.push(text);
    else if (type === 'file' && url !== undefined) {
      attachments.push({ name: filename, media_type: statedType(mediaType), data: url, field });
    } else if (!type.startsWith('data-')) {
      throw invalid(
        `The part at ${field} cannot be used. Send 'text' with its 'text', or 'file' with a data URL in 'url'.`,
      );
    }
  }
  return { id, text: texts.join('\n'), attachments };
}

function invalid(message: string): ServiceError {
  return new ServiceError('invalid_request', message);
}
