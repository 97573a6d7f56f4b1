import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasPrice, pricing } from '../../src/models/prices.js';
import { setUp } from './harness.js';

const GATEWAY = 'http://127.0.0.1:4000/v1';
const OPENROUTER = 'https://openrouter.ai/api/v1';
const SMALL = { input_tokens: 1000, output_tokens: 100 };

function targetOf(id: string, baseUrl?: string, options = {}): any {
  const [provider, ...name] = id.split(':');
  return { id, provider, name: name.join(':'), baseUrl, options };
}

const costOf = (id: string, baseUrl?: string, usage: any = SMALL, options = {}) =>
  pricing(targetOf(id, baseUrl, options))(usage);

test('cached and written tokens are parts of the input, each at its own price', () => {
  const usage = { input_tokens: 10_000, cached_input_tokens: 6000, cache_write_tokens: 3000, output_tokens: 100 };
  const haiku = (1000 * 1 + 6000 * 0.1 + 3000 * 1.25 + 100 * 5) / 1e6;
  expect(costOf('anthropic:claude-haiku-4-5', undefined, usage)).toBeCloseTo(haiku, 12);
  const price = { input: 2, output: 10, cached_input: 0.5 };
  const own = (4000 * 2 + 6000 * 0.5 + 100 * 10) / 1e6;
  expect(costOf('anthropic:claude-haiku-4-5', undefined, usage, { price })).toBeCloseTo(own, 12);
});

test('a long prompt puts the whole call in the dearer tier', () => {
  const cost = (input_tokens: number) =>
    costOf('gemini:gemini-2.5-pro', undefined, { input_tokens, output_tokens: 1e6 });
  expect(cost(200_000)).toBeCloseTo(0.2 * 1.25 + 10, 9);
  expect(cost(400_000)).toBeCloseTo(0.4 * 2.5 + 15, 9);
});

test("every sum agrees with the price list's own", async () => {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const ids = ['openai:gpt-5.5', 'openai:gpt-4o', 'anthropic:claude-sonnet-4-5', 'gemini:gemini-2.5-pro'];
  const count = fc.nat(300_000);
  fc.assert(
    fc.property(fc.constantFrom(...ids), fc.tuple(count, count, count, count, count), (id, counts) => {
      const [plain, read, written, text, reasoning_tokens] = counts;
      const totals = { input_tokens: plain + read + written, output_tokens: text + reasoning_tokens };
      const target = targetOf(id);
      const listed = calcPrice({ ...totals, cache_read_tokens: read, cache_write_tokens: written }, target.name);
      const usage = { ...totals, cached_input_tokens: read, cache_write_tokens: written, reasoning_tokens };
      expect(pricing(target)(usage)).toBeCloseTo(listed!.total_price, 9);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ['openai:claude-haiku-4-5', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['openai:anthropic/claude-haiku-4.5', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['openai:anthropic/claude-haiku-4.5:nitro', OPENROUTER, 'anthropic:claude-haiku-4-5'],
  ['openai:openrouter/anthropic/claude-haiku-4.5', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['anthropic:global.anthropic.claude-haiku-4-5-20251001-v1:0', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['openai:bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['anthropic:claude-haiku-4-5@20251001', GATEWAY, 'anthropic:claude-haiku-4-5'],
  ['openai:vertex_ai/gemini-2.5-pro', GATEWAY, 'gemini:gemini-2.5-pro'],
  ['gemini:models/gemini-2.5-pro', undefined, 'gemini:gemini-2.5-pro'],
  ['openai:@our-account/GPT-4o', GATEWAY, 'openai:gpt-4o'],
  ['openai:gpt-4o-2024-08-06', 'https://shop.openai.azure.com/openai/v1', 'openai:gpt-4o'],
])('%s at %s costs what %s does', (id, baseUrl, same) => {
  expect(costOf(same)).toBeGreaterThan(0);
  expect(costOf(id, baseUrl)).toBeCloseTo(costOf(same)!, 12);
});

test("an open model costs its host's price, and a service tier its own", () => {
  const atGroq = costOf('openai:openai/gpt-oss-120b', 'https://api.groq.com/openai/v1');
  expect(atGroq).toBeGreaterThan(0);
  expect(costOf('openai:groq/openai/gpt-oss-120b', GATEWAY)).toBe(atGroq);
  const flex = costOf('openai:gpt-5.5', undefined, SMALL, { extra_body: { service_tier: 'flex' } });
  expect(flex).toBeCloseTo(costOf('openai:gpt-5.5')! / 2, 12);
});

test.each([
  ['openai:our-own-model', GATEWAY],
  ['openai:openai/gpt-oss-120b', GATEWAY],
  ['openai:ollama/deepseek-r1', GATEWAY],
  ['ollama:deepseek-r1', undefined],
  ['anthropic:claude-sonnet-9', undefined],
  ['openai:gpt-4o', 'https://api.githubcopilot.com'],
])('the price of %s at %s is unknown, and not zero', (id, baseUrl) => {
  expect([hasPrice(targetOf(id, baseUrl)), costOf(id, baseUrl)]).toEqual([false, null]);
});

test('a reply that reports no usage has an unknown cost', async () => {
  const turns = [{ text: 'A' }, { text: 'B', usage: { prompt_tokens: 0, completion_tokens: 0 } }];
  const { ask } = await setUp('openai', turns, { options: { price: { input: 1e5, output: 2e5 } } });
  expect([(await ask()).cost_usd, (await ask()).cost_usd]).toEqual([2, null]);
});

test('an attempt that is thrown away is priced too, and a filtered prompt does not make a cost unknown', async () => {
  const filtered = { fail: { status: 400, body: { error: { code: 'content_filter', message: 'Filtered.' } } } };
  const options = { price: { input: 1e5, output: 0 } };
  const { ask } = await setUp('openai', [{ text: '' }, { text: 'A' }, filtered], { options });
  const discarded: unknown[] = [];
  await ask({ onDiscarded: (spend) => discarded.push(spend.cost_usd) });
  expect(discarded).toEqual([1]);
  expect(await ask()).toMatchObject({ finish: 'refusal', cost_usd: 0 });
});
