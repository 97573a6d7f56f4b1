import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { SessionTable } from '../../../src/api/mcp/session-table.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function table(capacity: number) {
  const ended: string[] = [];
  const sessions = new SessionTable<string>({ capacity, idleMs: 1000, onEnd: (id) => ended.push(id) });
  return {
    sessions,
    ended,
    add: (id: string) => sessions.add(id, id[0]!, id),
    /** Returns a function that ends the request. */
    hold: (id: string, kind: 'calls' | 'listeners') => {
      let end!: () => void;
      sessions.use(id, id[0]!, kind, new Promise((resolve) => (end = resolve)));
      return end;
    },
  };
}

it('evicts only the sessions of the caller who floods it', () => {
  const { add, ended } = table(4);
  add('a1');
  add('b1');
  for (let n = 0; n < 1000; n++) add(`f${n}`);
  add('c1');

  expect(ended).toHaveLength(999);
  expect(ended.filter((id) => !id.startsWith('f'))).toEqual([]);
});

it('evicts an abandoned session before one that listens, and never one with a call open', () => {
  const { add, hold, ended } = table(3);
  add('a1');
  hold('a1', 'calls');
  add('a2');
  hold('a2', 'listeners');
  add('a3');

  add('a4');
  hold('a4', 'calls');
  add('a5');
  hold('a5', 'calls');

  expect(ended).toEqual(['a3', 'a2']);
  expect(add('a6')).toBe(false);
});

it('counts idle time from the end of the last request', async () => {
  const { add, hold, ended } = table(2);
  add('a1');
  add('a2');
  const end = hold('a2', 'calls');

  await vi.advanceTimersByTimeAsync(5000);
  end();
  await vi.advanceTimersByTimeAsync(999);
  expect(ended).toEqual(['a1']);
  await vi.advanceTimersByTimeAsync(1);
  expect(ended).toEqual(['a1', 'a2']);
});

it('waits for open calls when it closes', async () => {
  const { sessions, add, hold, ended } = table(2);
  add('a1');
  hold('a1', 'listeners');
  add('a2');
  const end = hold('a2', 'calls');

  sessions.close();
  expect(ended).toEqual(['a1']);
  end();
  await vi.advanceTimersByTimeAsync(0);
  expect(ended).toEqual(['a1', 'a2']);
});
