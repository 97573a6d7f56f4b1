import { expect, test, vi } from 'vitest';
import { MCPConfigurationError } from '../../../src/errors.js';
import { ExactNumber } from '../../../src/lib/json.js';
import { memoryNotes, planningServer } from '../../../src/tools/builtin/planning.js';
import type { LocalTool } from '../../../src/tools/tool.js';
import { ask, call, SECRET, startPool } from '../support.js';

function planning(run: LocalTool['run']) {
  return startPool({
    local: [
      {
        name: 'planning',
        tools: [{ name: 'act', description: '', inputSchema: {}, repeatable: false, readOnly: false, run }],
      },
    ],
  });
}

test('math adds and multiplies, and refuses an overflow', async () => {
  const math = await startPool().lease('math');
  expect(await ask(math, 'add', { a: 0.1, b: 0.2 })).toBe('0.3');
  expect(await ask(math, 'multiply', { a: 94_906_265, b: 94_906_265 })).toBe('9007199136250225');
  expect(await call(math, 'multiply', { a: 1e200, b: 1e200 })).toMatchObject({ kind: 'result', isError: true });
});

test('math refuses an integer that it would round', async () => {
  const outcome = await call(await startPool().lease('math'), 'add', { a: new ExactNumber('9007199254740993'), b: 1 });
  expect(outcome).toMatchObject({ isError: true, parts: [{ text: expect.stringContaining('too many digits') }] });
});

test('only the planning tools that change nothing are read-only', async () => {
  const lease = await startPool({ local: [planningServer(memoryNotes())] }).lease('planning');
  const readers = lease.tools().filter(({ readOnly }) => readOnly);
  expect(readers.map(({ name }) => name)).toEqual(['read_todos', 'read_file', 'list_files']);
});

test('an in-process tool runs for its caller after its intent is stored, and is redacted', async () => {
  const beforeSend = vi.fn(async () => {});
  const { lease } = planning((_args, { caller }) => `${caller.name} ${beforeSend.mock.calls.length} ${SECRET}`);
  expect(await ask(await lease('planning', { caller: 'bob' }), 'act', {}, { beforeSend })).toBe('bob 1 [redacted]');
  await expect(lease('math')).rejects.toBeInstanceOf(MCPConfigurationError);
});

test('an in-process tool that is cancelled while running is unanswered', async () => {
  const cancel = new AbortController();
  const held = await planning((_args, { signal }) => {
    cancel.abort();
    throw signal.reason;
  }).lease('planning');
  expect(await call(held, 'act', {}, { signal: cancel.signal })).toMatchObject({ kind: 'unanswered' });
  expect(await call(held, 'act', {}, { signal: cancel.signal })).toMatchObject({ kind: 'not_sent' });
});
