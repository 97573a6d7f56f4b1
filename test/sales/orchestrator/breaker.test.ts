import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Breaker } from '../../../src/sales/orchestrator/breaker.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('after the open period one trial goes through, and its outcome decides', () => {
  const breaker = new Breaker(2, 1000);
  breaker.failed();
  breaker.failed();
  expect(breaker.admit(50)).toBe(false);

  vi.advanceTimersByTime(1000);
  expect([breaker.admit(50), breaker.admit(50)]).toEqual([true, false]);
  breaker.failed();
  expect(breaker.openForMs(50)).toBe(1000);

  vi.advanceTimersByTime(1000);
  expect(breaker.admit(50)).toBe(true);
  breaker.answered();
  breaker.failed();
  expect([breaker.admit(50), breaker.admit(50)]).toEqual([true, true]);
});

test('a trial with a short time-out does not keep the breaker open for longer time-outs', () => {
  const breaker = new Breaker(1, 1000);
  breaker.failed();
  vi.advanceTimersByTime(1000);
  expect(breaker.admit(1)).toBe(true);
  breaker.failed(1);
  expect([breaker.admit(1), breaker.admit(30_000)]).toEqual([false, true]);
});
