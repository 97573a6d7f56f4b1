// Translates `model_options` for the Messages API, where what is accepted differs from one Claude model to the next.
import type Anthropic from '@anthropic-ai/sdk';
import { ServiceError } from '../../errors.js';
import { claudeModel, type ClaudeModel } from '../model-limits.js';
import type { Endpoint } from './endpoint.js';

interface Reasoning {
  thinking?: Anthropic.ThinkingConfigParam;
  effort?: NonNullable<Anthropic.OutputConfig['effort']>;
}

/** The SDK's types lack the sampling options, which only older models take. */
type Settings = Reasoning & { max_tokens: number; temperature?: number; top_p?: number };

/** These models refuse any `temperature` or `top_p` other than the default, which is 1. */
const FIXED_SAMPLING_MODELS = /^claude-(?:opus-4-[78]|(?:opus|sonnet|fable|mythos)-5|mythos-preview)/;
const MIN_BUDGET = 1024;
const BUDGETS = new Map(
  Object.entries({ minimal: MIN_BUDGET, low: 2048, medium: 8192, high: 16_384, xhigh: 32_768, max: Infinity }),
);

/** Throws `agent_config_error` for options that the model is known to refuse. */
export function anthropicSettings(endpoint: Endpoint, maxTokens: number): Settings {
  const { temperature, top_p } = endpoint.options;
  const reasoning = reasoningOf(endpoint, maxTokens);
  const settings = { max_tokens: maxTokens, ...reasoning };
  if (FIXED_SAMPLING_MODELS.test(endpoint.name)) {
    const refused = Object.entries({ top_p, temperature }).find(([, value = 1]) => value !== 1);
    if (refused) throw refusal(endpoint, `${refused[0]} is not supported. Remove that option.`);
    return settings;
  }
  const thinks = reasoning.thinking !== undefined && reasoning.thinking.type !== 'disabled';
  if (thinks && claudeModel(endpoint.name) && ((temperature ?? 1) !== 1 || (top_p ?? 1) < 0.95)) {
    throw refusal(endpoint, 'with reasoning_effort, temperature must be 1 and top_p at least 0.95. Remove them.');
  }
  return { ...settings, temperature, top_p };
}

function reasoningOf(endpoint: Endpoint, maxTokens: number): Reasoning {
  const effort = endpoint.options.reasoning_effort;
  const claude = claudeModel(endpoint.name);
  if (effort === undefined || (claude && claude.version < 3.7)) return {};
  if (claude && claude.version >= 4.6) {
    if (effort === 'none') return leastThinking(claude);
    return { thinking: { type: 'adaptive' }, effort: (effort === 'minimal' ? 'low' : effort) as Reasoning['effort'] };
  }
  // Earlier models, and other vendors' servers that implement this API, take a budget in tokens.
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  const budget = BUDGETS.get(effort);
  if (!budget) throw refusal(endpoint, `reasoning_effort must be one of none, ${[...BUDGETS.keys()].join(', ')}.`);
  if (maxTokens <= MIN_BUDGET) throw refusal(endpoint, `reasoning_effort needs a max_tokens above ${MIN_BUDGET}.`);
  // The budget is a part of `max_tokens`, so a quarter is left for the answer.
  const budget_tokens = Math.max(MIN_BUDGET, Math.min(budget, Math.floor(maxTokens * 0.75)));
  return { thinking: { type: 'enabled', budget_tokens } };
}

/** The newest models refuse to have thinking turned off. */
function leastThinking({ family, version }: ClaudeModel): Reasoning {
  if (family === 'sonnet' && version === 5.5) return { thinking: { type: 'between_tools' } };
  const canDisable = family === 'haiku' ? version <= 5.5 : version <= 5 && (family === 'opus' || family === 'sonnet');
  return canDisable ? { thinking: { type: 'disabled' } } : { thinking: { type: 'adaptive' }, effort: 'low' };
}

function refusal({ id }: Endpoint, reason: string): ServiceError {
  return new ServiceError('agent_config_error', `Model '${id}' does not take its model_options: ${reason}`);
}
