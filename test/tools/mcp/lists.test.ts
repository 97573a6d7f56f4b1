import { expect, test } from 'vitest';
import { httpMock } from '../servers/http.js';
import { ask, call, names, remote, startPool, stdioMock } from '../support.js';

const numbered = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ name: `t${index}`, inputSchema: { type: 'object' } }));

test.each([
  ['three pages', 7, { pageSize: 3 }],
  ['a cursor that repeats', 7, { pageSize: 3, stuckCursor: true }],
  ['a hundred pages', 2000, { pageSize: 20 }],
])('lists each tool once from %s', async (_what, count, options) => {
  const tools = numbered(count);
  const held = await startPool().lease(remote((await httpMock({ tools, ...options })).url));
  expect(names(held)).toEqual(tools.map((tool) => tool.name));
});

test('sees an announced tool, and keeps the last good list when the next one fails', async () => {
  const { lease, log } = startPool();
  const held = await lease(stdioMock().server);
  await ask(held, 'grow', { name: 'fresh' });
  await expect.poll(() => names(held)).toContain('fresh');
  const good = held.tools();
  await ask(held, 'grow', { name: 'unseen', breakList: true });
  await expect.poll(log).toContain('The list is broken');
  expect(held.tools()).toBe(good);
});

test('finds an unannounced tool at the discovery interval, and keeps an unchanged list as it is', async () => {
  const mock = await httpMock();
  const held = await startPool({ discoverySeconds: 0.05 }).lease(remote(mock.url));
  const first = held.tools();
  await expect.poll(() => mock.seen('tools/list').length).toBeGreaterThan(2);
  expect(held.tools()).toBe(first);
  await ask(held, 'grow', { name: 'quiet', silently: true });
  await expect.poll(() => names(held)).toContain('quiet');
});

test('a malformed tool is left out alone, and an output schema never hides a result', async () => {
  const outputSchema = { type: 'object', properties: { r: { $ref: '#/$defs/Gone' } }, required: ['r'] };
  const tools = [
    { name: 'reply', inputSchema: { type: 'object' }, outputSchema },
    { name: 'bare' },
    { name: 'odd', inputSchema: 'text' },
    { description: 'nameless' },
    null,
  ];
  const { lease, log } = startPool();
  const held = await lease(remote((await httpMock({ tools })).url));
  expect(held.tools()).toMatchObject([
    { name: 'reply' },
    { name: 'bare', description: '', inputSchema: { type: 'object' } },
  ]);
  expect(log()).toContain('"tool":"odd"');
  const content = [{ type: 'text', text: 'usable' }];
  for (const isError of [false, true]) {
    expect(await call(held, 'reply', { result: { content, isError } })).toEqual({
      kind: 'result',
      parts: content,
      isError,
    });
  }
});

test.each([
  ['never', []],
  ['read_only', ['read', 'list_prompts', 'use_prompt']],
  ['idempotent', ['read', 'put', 'list_prompts', 'use_prompt']],
  ['always', ['read', 'put', 'send', 'list_prompts', 'use_prompt']],
] as const)('with retry %s, %j may be repeated', async (retry, repeatable) => {
  const tools = [
    { name: 'read', annotations: { readOnlyHint: true } },
    { name: 'put', annotations: { idempotentHint: true } },
    { name: 'send', annotations: { readOnlyHint: 'false' } },
  ];
  const held = await startPool().lease(remote((await httpMock({ tools })).url, {}, { retry, prompts: true }));
  expect(held.tools().flatMap((tool) => (tool.repeatable ? [tool.name] : []))).toEqual(repeatable);
});
