import { randomUUID } from 'node:crypto';
import { HttpAgent } from '@ag-ui/client';
import { expect, onTestFinished, vi } from 'vitest';
import type { Service } from '../../support/service.js';

/** The reference client. It warns about whatever it has to strip or repair, so any warning fails the test. */
export function agUi(
  bank: { service: Service },
  threadId = 'chat',
  headers: Record<string, string> = {},
  name = 'teller',
) {
  const warn = vi.spyOn(console, 'warn');
  onTestFinished(() => expect(warn.mock.calls).toEqual([]));
  const agent = new HttpAgent({ url: '', threadId, headers });
  const chat = {
    agent,
    /** The events of the latest request. */
    events: [] as any[],
    /** Returns the last event. */
    async run(parameters: object = {}) {
      agent.url = `${bank.service.url}/agents/${name}/ag-ui`;
      const events: any[] = (chat.events = []);
      await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
      return events.at(-1);
    },
    say(content: any, parameters?: object) {
      agent.addMessage({ id: randomUUID(), role: 'user', content });
      return chat.run(parameters);
    },
    /** Answers every open interrupt with this payload, or cancels them. */
    resume: (payload?: unknown) => chat.run(chat.resumeWith(payload)),
    resumeWith(payload?: unknown) {
      const status = payload === undefined ? 'cancelled' : 'resolved';
      return { resume: agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status, payload })) };
    },
    types: () => chat.events.map(({ type }) => type),
    lines: () =>
      agent.messages.map((message: any) => `${message.role}: ${message.content ?? message.toolCalls[0].function.name}`),
  };
  return chat;
}
