// Hashes that say whether two requests, or two calls, are the same. They are stored, so what is hashed must not change.
import { createHash } from 'node:crypto';
import { type Owner, ownerKeyOf } from '../auth/caller.js';
import { stringifyJson } from '../lib/json.js';
import { assistantText, textOf } from '../models/messages.js';
import { isJsonObject } from '../schemas/json.js';
import type { RunInput, StoredAttachment } from './journal/events.js';
import { type CallState, toolPath } from './journal/state.js';
import type { RunTree } from './journal/tree.js';

/** A history is hashed as the flat messages of format 1. */
export function requestDigest(agent: string, threadId: string | undefined, input: RunInput): string {
  const { message, attachments, context, instructions, skip_unavailable } = input;
  const history = input.history?.map((each) =>
    each.role === 'assistant'
      ? { role: each.role, text: assistantText(each), calls: [] }
      : { role: each.role, text: textOf(each.parts), attachments: each.attachments?.map(identityOf) },
  );
  const request = {
    message,
    attachments: attachments?.map(identityOf),
    context,
    history,
    instructions,
    skip_unavailable,
  };
  return digest([agent, threadId, request], () => true);
}

/** The idempotency key of a chat client's message. No caller can send it as a key of its own, since it holds a tab. */
export function messageKey(threadId: string | undefined, messageId: string): string {
  return `message\t${digest([threadId, messageId], () => true)}`;
}

/** A message that is sent again is the same one if its text and files are, whatever context comes with it. */
export function messageIdempotency(
  owner: Owner,
  { agent, thread_id, messageId }: { agent: string; thread_id?: string; messageId: string },
  { message, attachments }: RunInput,
): { caller: string; key: string; digest: string } {
  const sent = requestDigest(agent, thread_id, { message, attachments });
  return { caller: ownerKeyOf(owner), key: messageKey(thread_id, messageId), digest: sent };
}

function identityOf({ name, mime_type, blob }: StoredAttachment): string[] {
  return [name, mime_type, blob];
}

export function callDigest({ accepted }: RunTree, call: CallState, args = call.arguments): string {
  return digest([ownerKeyOf(accepted.caller), toolPath(call.request), args], isGiven);
}

/** Models write a blank for an argument that they leave out, and it may be dropped before the call is sent. */
function isGiven(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() !== '';
  if (Array.isArray(value)) return value.length > 0;
  return isJsonObject(value) ? Object.values(value).some(isGiven) : value !== null;
}

/** The order of an object's keys does not matter. */
function digest(value: unknown, counts: (field: unknown) => boolean): string {
  const text = stringifyJson(value, (_key, each: unknown) => {
    if (!isJsonObject(each)) return each;
    const fields = Object.entries(each).filter(([, field]) => counts(field));
    return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return createHash('sha256').update(text).digest('base64url');
}
