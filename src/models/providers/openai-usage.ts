import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import type { ReplyDraft } from './adapter.js';

/** Reads the usage of Chat Completions or Responses, in each server's spelling. */
export function readUsage(draft: ReplyDraft, usage: unknown): void {
  if (!isJsonObject(usage)) return;
  const inputs = objectOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const outputs = objectOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const cached = largest(
    inputs.cached_tokens,
    usage.prompt_cache_hit_tokens, // DeepSeek
    usage.cached_tokens, // Moonshot, Together
    usage.num_cached_tokens, // Mistral
    usage.cache_read_input_tokens, // Gateways to Claude
  );
  const cacheWrite = largest(
    inputs.cache_write_tokens,
    inputs.cache_creation_tokens, // LiteLLM
    inputs.cache_creation_input_tokens, // Alibaba
    usage.cache_creation_input_tokens, // Gateways to Claude
  );
  let reasoning = largest(outputs.reasoning_tokens, usage.reasoning_tokens);
  let input = largest(usage.prompt_tokens, usage.input_tokens);
  let output = largest(usage.completion_tokens, usage.output_tokens);
  const total = largest(usage.total_tokens);

  // Some gateways keep Anthropic's way of counting the cache apart from the input.
  const isCacheApart = cached + cacheWrite > input || (total - input - output === cached + cacheWrite && !reasoning);
  if (isCacheApart) input += cached + cacheWrite;
  // xAI counts reasoning apart from the output, and Gemini counts it only in the total.
  const uncounted = input > 0 ? total - input - output : 0;
  if (uncounted > 0) reasoning ||= uncounted;
  if (uncounted > 0 || reasoning > output) output += uncounted > 0 ? uncounted : reasoning;
  // Some servers send zeros in every chunk but one.
  draft.setUsage(input || undefined, output || undefined, { cached, cacheWrite, reasoning });
}

function objectOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function largest(...counts: unknown[]): number {
  return Math.max(0, ...counts.filter((count) => typeof count === 'number'));
}
