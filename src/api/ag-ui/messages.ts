// A stored thread as AG-UI's messages.
import type { ContentPart, Message } from '@ag-ui/core';
import { stringifyJson } from '../../lib/json.js';
import type { Attachment, ToolCall } from '../../schemas/run.js';
import type { AssistantMessage, UserMessage } from '../conversation/replies.js';
import type { Thread } from './input.js';

// A snapshot is one event, and the reference client refuses one of over 10 MB.
const MAX_CHARS = 4 * 1024 * 1024;
const MAX_INLINE_BYTES = 3 * 1024 * 1024;
const MAX_INLINE_IMAGES = 20;

type Stored = UserMessage | AssistantMessage;

/** Returns the thread's messages, without the oldest if they are too many. */
export async function storedMessages(thread: Thread): Promise<Message[]> {
  const kept: { stored: Stored; chars: number }[] = [];
  let total = 0;
  for await (const batch of thread.conversations.history(thread.id)) {
    for (const stored of batch) {
      const chars = JSON.stringify(toMessages(stored)).length;
      kept.push({ stored, chars });
      for (total += chars; total > MAX_CHARS;) total -= kept.shift()?.chars ?? total;
    }
  }
  const all = kept.map(({ stored }) => stored);
  const images = await latestImages(thread, all);
  return all.flatMap((stored) => toMessages(stored, images));
}

/** Returns the newest images in base64. A page cannot show one from its URL, which needs a token. */
async function latestImages({ runs, caller }: Thread, messages: Stored[]): Promise<Map<Attachment, string>> {
  const images = new Map<Attachment, string>();
  let room = MAX_INLINE_BYTES;
  for (const message of messages.toReversed()) {
    for (const file of message.role === 'user' ? message.attachments : []) {
      if (!isImage(file) || file.size > room || images.size === MAX_INLINE_IMAGES) continue;
      room -= file.size;
      const attachment = await runs.attachment(caller, message.run_id, file.id);
      images.set(file, (await attachment.read()).toString('base64'));
    }
  }
  return images;
}

function toMessages(stored: Stored, images?: Map<Attachment, string>): Message[] {
  if (stored.role === 'assistant') return assistantMessages(stored);
  const { id, run_id, text, attachments } = stored;
  const files = attachments.map((file): ContentPart => {
    const { name: filename, media_type: mimeType } = file;
    const data = images?.get(file);
    const source = data
      ? ({ type: 'data', value: data, mimeType } as const)
      : ({ type: 'url', value: `/runs/${run_id}/attachments/${file.id}`, mimeType } as const);
    return { type: isImage(file) ? 'image' : 'document', source, metadata: { filename } };
  });
  return [{ id, role: 'user', content: files.length > 0 ? [{ type: 'text', text }, ...files] : text }];
}

/** Each model call is one message, which holds its tool calls. */
function assistantMessages({ parts }: AssistantMessage): Message[] {
  const messages = new Map<string, Message>();
  for (const part of parts) {
    if (part.type === 'question') messages.set(part.id, { id: part.id, role: 'assistant', content: part.text });
    else if (part.type !== 'call') {
      const id = part.type === 'text' ? part.step : reasoningId(part.step);
      messages.set(id, { id, role: part.type === 'text' ? 'assistant' : 'reasoning', content: part.text });
    } else {
      const { step, call } = part;
      const known = messages.get(step);
      const parent = known?.role === 'assistant' ? known : { id: step, role: 'assistant' as const, toolCalls: [] };
      const invocation = { name: nameOf(call), arguments: stringifyJson(call.arguments) };
      (parent.toolCalls ??= []).push({ id: call.id, type: 'function', function: invocation });
      messages.set(step, parent);
      const { id: toolCallId, result: content, status } = call;
      const id = resultId(call);
      if (content !== null) messages.set(id, { id, role: 'tool', toolCallId, content, metadata: { status } });
    }
  }
  return [...messages.values()];
}

function isImage({ media_type }: Attachment): boolean {
  return media_type.startsWith('image/');
}

export function nameOf({ server, tool_name }: ToolCall): string {
  return server ? `${server}/${tool_name}` : tool_name;
}

export function reasoningId(step: string): string {
  return `${step}-reasoning`;
}

export function resultId({ id }: ToolCall): string {
  return `${id}-result`;
}
