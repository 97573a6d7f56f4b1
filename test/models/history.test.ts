import { describe, expect, test } from 'vitest';
import type { ContentPart } from '../../src/models/messages.js';
import { ALL, answered, MODES, setUp, tool, user } from './harness.js';

const tools = [tool('s/t')];
const OK = { text: 'ok' };
const THINKS = { thinking: 'PRIVATE-THOUGHT', text: 'Looking.', calls: [{ name: 's_t' }, { name: 's_t' }] };
const PNG: ContentPart = { type: 'image', mime_type: 'image/png', data: 'UE5HLUJZVEVT' };
const WAV: ContentPart = { type: 'audio', mime_type: 'audio/wav', data: 'V0FWLUJZVEVT' };
const SVG: ContentPart = { type: 'image', mime_type: 'image/svg+xml', data: 'U1ZHLUJZVEVT' };

const json = (body: object) => ({ raw: { type: 'application/json', chunks: [JSON.stringify(body)] } });

test.each(MODES)('$api gets its thinking back once after a reload (stream $stream)', async ({ api, stream }) => {
  const { ask, lastSent, refusals } = await setUp(api, [THINKS, OK], { stream });
  const reply = await ask({ tools });
  expect(reply.text).toBe('Looking.');
  expect(JSON.stringify(reply.message.parts.map((part) => part.provider_data))).not.toMatch(/Looking|s_t/);
  await ask({ tools, messages: answered(reply) });
  expect(lastSent()).toContain('PRIVATE-THOUGHT');
  expect(lastSent().match(/Looking\./g)).toHaveLength(1);
  expect(refusals).toEqual([]);
});

test.each(ALL)('a thread from %s continues at every other provider, which never sees its thinking', async (from) => {
  const first = await setUp(from, [THINKS]);
  const messages = answered(await first.ask({ tools }));
  for (const to of ALL.filter((api) => api !== from)) {
    const { ask, lastSent, refusals } = await setUp(to, [OK]);
    await ask({ tools, messages });
    expect(lastSent()).not.toContain('PRIVATE-THOUGHT');
    expect(refusals).toEqual([]);
  }
});

test("replays Anthropic's blocks unchanged and in order, empty thinking included", async () => {
  const content = [
    { type: 'thinking', thinking: '', signature: 'anthropic:' },
    { type: 'text', text: 'One. ' },
    { type: 'tool_use', id: 'a', name: 's_t', input: {} },
    { type: 'thinking', thinking: 'more', signature: 'anthropic:more' },
    { type: 'text', text: 'Two.' },
    { type: 'tool_use', id: 'b', name: 's_t', input: { q: 'x' } },
  ];
  const { ask, requests } = await setUp('anthropic', [json({ content, stop_reason: 'tool_use' }), OK]);
  await ask({ tools, messages: answered(await ask({ tools })) });
  expect(requests[1].messages[1]).toEqual({ role: 'assistant', content });
});

test("keeps Gemini's signature on the part that had it, even one without text", async () => {
  const { ask, requests } = await setUp('gemini', [{ thinking: 'a', text: 'Hi there.' }, OK], { stream: true });
  await ask({ messages: [...answered(await ask()), user('And?')] });
  expect(requests[1].contents[1].parts).toEqual([{ text: 'Hi there.' }, { text: '', thoughtSignature: 'gemini:a' }]);
});

test('continues without signatures that the provider no longer accepts', async () => {
  const { ask, refusals } = await setUp('gemini', [THINKS, OK]);
  const expired = JSON.stringify(answered(await ask({ tools }))).replace('gemini:PRIVATE', 'other-account');
  expect((await ask({ tools, messages: JSON.parse(expired) })).text).toBe('ok');
  expect(refusals).toEqual([expect.stringContaining('Corrupted thought signature')]);
});

describe.each(ALL)('%s', (api) => {
  test('is sent the media that it accepts, and a placeholder for the rest', async () => {
    const { ask, lastSent, refusals } = await setUp(api, [{ calls: [{ name: 's_t' }, { name: 's_t' }] }, OK]);
    await ask({ tools, messages: answered(await ask({ tools }), [{ type: 'text', text: 'See:' }, PNG, WAV, SVG]) });
    const count = (part: any) => lastSent().split(part.data).length - 1;
    expect([count(PNG), count(WAV), count(SVG)]).toEqual([2, api === 'gemini' ? 2 : 0, 0]);
    expect(lastSent()).toContain('See:\\n[image: image/png]\\n[audio: audio/wav]\\n[image: image/svg+xml]');
    expect(refusals).toEqual([]);
  });

  test('is told that a call without a result may have run, and the real result of the other', async () => {
    const { ask, lastSent } = await setUp(api, [{ calls: [{ name: 's_t' }, { name: 's_t' }] }, OK]);
    const messages = answered(await ask({ tools }), [{ type: 'text', text: 'REAL' }]);
    await ask({ tools, messages: [...messages.slice(0, -1), user('Well?')] });
    expect(lastSent()).toMatch(/REAL.*it may have run.*Well\?/);
  });

  test('is told of past calls as text when no tools are offered', async () => {
    const { ask, lastSent } = await setUp(api, [{ calls: [{ name: 's_t', args: { q: 'ASKED' } }] }, OK]);
    await ask({ messages: answered(await ask({ tools }), [{ type: 'text', text: 'FOUND' }]) });
    expect(lastSent()).toMatch(/Called s_t with .*ASKED.*Result from s_t.*FOUND/);
    expect(lastSent()).not.toMatch(/tool_calls|tool_use|functionCall|function_call/);
  });
});

test.each([
  [400, 'Could not process the request'],
  [500, 'image input is not supported'],
])('continues with a warning when an image is refused (%d)', async (status, message) => {
  const { ask, lastSent } = await setUp('openai', (body) =>
    JSON.stringify(body).includes('image_url') ? { fail: { status, message } } : { calls: [{ name: 's_t' }] },
  );
  const reply = await ask({ tools, messages: answered(await ask({ tools }), [PNG]) });
  expect(reply.warnings).toEqual([expect.stringContaining('refused the media')]);
  expect(lastSent()).toContain('[image: image/png]');
});
