import { ServiceError } from '../../errors.js';
import type { ModelOptions } from '../../schemas/model.js';
import type { Script } from '../../schemas/script.js';
import type { ModelTarget } from '../../models/chat-model.js';
import type { Environment } from './environment.js';
import { suggestion } from '../../lib/text.js';
import type { Variables } from './variables.js';

/** A model as a file names it. It holds no secret, so it can be stored. */
export interface ModelChoice {
  /** `provider:name`. Undefined when neither the file nor the environment sets one. */
  model: string | undefined;
  model_options: ModelOptions;
  /** The content of a `script:` model's file. */
  script?: Script;
}

/** The first provider whose key is set supplies the default model. */
export const PROVIDER_VARIABLES = {
  openai: { keys: ['OPENAI_API_KEY'], address: 'OPENAI_BASE_URL', defaultModel: 'gpt-5.5' },
  anthropic: { keys: ['ANTHROPIC_API_KEY'], address: 'ANTHROPIC_BASE_URL', defaultModel: 'claude-sonnet-5-6' },
  gemini: {
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    address: 'GEMINI_BASE_URL',
    defaultModel: 'gemini-flash-latest',
  },
  ollama: { keys: [], address: 'OLLAMA_BASE_URL', defaultModel: undefined },
} as const;

type Provider = ModelTarget['provider'];

const SPELLINGS = new Map<string, Provider>([
  ['openai', 'openai'],
  ['anthropic', 'anthropic'],
  ['gemini', 'gemini'],
  ['ollama', 'ollama'],
  ['script', 'script'],
  ['google', 'gemini'],
  ['google_genai', 'gemini'],
]);

/** Splits at the first colon, because Ollama's model names contain one. Returns an error message if it is invalid. */
export function parseModel(model: string): { provider: Provider; name: string } | string {
  const [, spelling, name] = /^\s*([^:]+?)\s*:\s*(\S.*?)\s*$/.exec(model) ?? [];
  const providers = 'The providers are openai, anthropic, gemini, ollama and script.';
  if (spelling === undefined || name === undefined)
    return `The model '${model}' must be written provider:name. ${providers}`;
  const provider = SPELLINGS.get(spelling.toLowerCase());
  if (provider) return { provider, name };
  return `Unknown model provider '${spelling}'.${suggestion(spelling, [...SPELLINGS.keys()])} ${providers}`;
}

export function defaultModel(variables: Variables): string | undefined {
  const keyed = Object.entries(PROVIDER_VARIABLES).find(([, { keys }]) => keys.some((key) => variables.text(key)));
  return variables.text('DEFAULT_MODEL') ?? (keyed && `${keyed[0]}:${keyed[1].defaultModel}`);
}

export function resolveModel(
  { model, model_options: options, script }: ModelChoice,
  { variables, secrets }: Environment,
): ModelTarget {
  if (model === undefined) {
    fail(
      "No model is set. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or DEFAULT_MODEL, or give the agent a 'model'.",
    );
  }
  const parsed = parseModel(model);
  if (typeof parsed === 'string') fail(parsed);
  const { provider, name } = parsed;
  const id = `${provider}:${name}`;
  if (options.api && provider !== 'openai') {
    fail(`model_options.api applies only to openai: models, and the model is ${id}. Remove that option.`);
  }
  if (provider === 'script') {
    return script ? { id, name, options, provider, script } : fail(`${id} is a script, which only an agent can use.`);
  }

  const { keys, address } = PROVIDER_VARIABLES[provider];
  const given = (options.base_url ?? variables.text(address))?.replace(/\/+$/, '');
  const baseUrl = given === 'https://api.openai.com/v1' ? undefined : given;
  const names: readonly string[] = options.api_key_env ? [options.api_key_env] : keys;
  const apiKey = names.map((key) => variables.text(key)).find(Boolean);
  const keyless = !options.api_key_env && (provider === 'ollama' || (provider === 'openai' && baseUrl !== undefined));
  if (apiKey === undefined && !keyless) {
    fail(
      `Missing ${names[0]} environment variable, which ${id} needs. Set it in the environment or in .env, then restart.`,
    );
  }
  if (apiKey !== undefined && options.api_key_env) secrets.add(apiKey);
  return { id, name, options, provider, apiKey, baseUrl };
}

function fail(message: string): never {
  throw new ServiceError('ai_config_error', message);
}
