import { expect, test } from 'vitest';
import type { ModelTarget } from '../../src/models/chat-model.js';
import { defaultMaxTokens } from '../../src/models/model-limits.js';
import { contextWindow, endpointOf, type ProviderTarget } from '../../src/models/providers/endpoint.js';

const GATEWAY = 'http://127.0.0.1:1/v1';

function windowOf(provider: ModelTarget['provider'], name: string, baseUrl?: string, options = {}) {
  return contextWindow(endpointOf({ id: `${provider}:${name}`, provider, name, baseUrl, options } as ProviderTarget));
}

test.each([
  ['claude-3-haiku-20240307', 4096, 200_000],
  ['anthropic.claude-v2:1', 4096, 200_000],
  ['anthropic.claude-3-5-sonnet-20241022-v2:0', 8192, 200_000],
  ['anthropic/claude-3.7-sonnet', 32_000, 200_000],
  ['claude-opus-4-20250514', 32_000, 200_000],
  ['claude-opus-4@20250514', 32_000, 200_000],
  ['us.anthropic.claude-opus-4-1-20250805-v1:0', 32_000, 200_000],
  ['claude-haiku-4-5', 64_000, 200_000],
  ['databricks-claude-sonnet-4-5', 64_000, 200_000],
  ['anthropic/claude-4.5-sonnet', 64_000, 200_000],
  ['claude-haiku-5-5', 64_000, 1_000_000],
  ['anthropic.claude-sonnet-5-6', 64_000, 1_000_000],
  ['Claude-Opus-10', 64_000, 1_000_000],
  ['claude-mythos-preview', 64_000, 1_000_000],
  ['another-vendors-model', 16_384, 200_000],
])('%s may write %d tokens and read %d', (name, output, window) => {
  expect([defaultMaxTokens(name), windowOf('anthropic', name)]).toEqual([output, window]);
});

test.each([
  ['gpt-3.5-turbo', 16_385, 128_000],
  ['gpt-4', 8192, 128_000],
  ['gpt-4o-mini', 128_000, 128_000],
  ['ft:gpt-4.1-mini:acme::id', 1_000_000, 1_000_000],
  ['gpt-5-mini', 272_000, 272_000],
  ['gpt-5.2-chat-latest', 128_000, 128_000],
  ['gpt-5.4-nano', 272_000, 272_000],
  ['openai/gpt-5.5', 922_000, 922_000],
  ['gpt-6-astra', 922_000, 922_000],
  ['gpt-12', 922_000, 922_000],
  ['openai.gpt-oss-120b-1:0', 128_000, 128_000],
  ['o4-mini', 200_000, 200_000],
  ['google/gemini-3.5-flash', 1_000_000, 1_000_000],
  ['anthropic/claude-opus-5.5', 1_000_000, 1_000_000],
  ['local', 128_000, 128_000],
])('%s reads %d tokens at OpenAI, and %d at another address', (name, official, elsewhere) => {
  expect([windowOf('openai', name), windowOf('openai', name, GATEWAY)]).toEqual([official, elsewhere]);
});

test("context_tokens and Ollama's own window outrank the model's name", () => {
  expect(windowOf('openai', 'gpt-6-astra', undefined, { context_tokens: 5000 })).toBe(5000);
  expect(windowOf('ollama', 'gpt-oss:20b')).toBe(16_384);
});
