import {
  AbstractChat,
  type ChatState,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type UIMessage,
} from 'ai';
import { expect } from 'vitest';

type Message = UIMessage<any>;

/** The class behind `useChat`, with its state in plain fields and not in React. */
class Chat extends AbstractChat<Message> {}

export function openChat(api: string, id: string, headers: Record<string, string> = {}, messages: Message[] = []) {
  const state: ChatState<Message> = {
    status: 'ready',
    error: undefined,
    messages,
    pushMessage: (message) => void (state.messages = [...state.messages, structuredClone(message)]),
    popMessage: () => void (state.messages = state.messages.slice(0, -1)),
    replaceMessage: (index, message) => void (state.messages = state.messages.with(index, structuredClone(message))),
    snapshot: structuredClone,
  };
  return new Chat({
    id,
    state,
    transport: new DefaultChatTransport({ api, headers }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
}

/** Returns one line for each part that a page would show. */
export function shown(message: Message | undefined): string[] {
  return (message?.parts ?? []).flatMap((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'reasoning') return `(${part.text})`;
    if (part.type === 'file') return `[${part.filename}]`;
    return part.type === 'dynamic-tool' ? `${part.toolName} ${part.state}` : [];
  });
}

/** Responds to every approval request in the last message, and waits for the reply that the client then asks for. */
export async function respond(chat: Chat, approved: boolean, reason?: string) {
  const before = JSON.stringify(chat.lastMessage!.metadata);
  for (const part of chat.lastMessage!.parts) {
    if (part.type === 'dynamic-tool' && part.state === 'approval-requested') {
      await chat.addToolApprovalResponse({ id: part.approval.id, approved, reason });
    }
  }
  const isOver = () => chat.status === 'ready' && JSON.stringify(chat.lastMessage!.metadata) !== before;
  await expect.poll(() => chat.error?.message ?? isOver()).toBe(true);
}
