import { ServiceError } from '../../errors.js';
import type { ModelOptions } from '../../schemas/model.js';
import type { Script } from '../../schemas/script.js';
import type { ModelTarget } from '../../models/chat-model.js';
import type { Environment } from './environment.js';
import { suggestion } from '../../lib/text.js';
import type { Issue } from '../files/document.js';
import { headerIssues } from '../servers/launch.js';
import { secretsInSetting } from './credentials.js';
import { expand, isHttpUrl, type Variables } from './variables.js';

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

/** Returns the model and its address, with no credentials. Returns an error message if the choice is invalid. */
export function locateModel(
  { model, model_options: options, script }: ModelChoice,
  variables: Variables,
): ModelTarget | string {
  if (model === undefined) {
    return "No model is set. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or DEFAULT_MODEL, or give the agent a 'model'.";
  }
  const parsed = parseModel(model);
  if (typeof parsed === 'string') return parsed;
  const { provider, name } = parsed;
  const id = `${provider}:${name}`;
  if (options.api && provider !== 'openai') {
    return `model_options.api applies only to openai: models, and the model is ${id}. Remove that option.`;
  }
  if (provider === 'script') {
    return script ? { id, name, options, provider, script } : `${id} is a script, which only an agent can use.`;
  }
  const given = (options.base_url ?? variables.text(PROVIDER_VARIABLES[provider].address))?.replace(/\/+$/, '');
  return { id, name, options, provider, baseUrl: given === 'https://api.openai.com/v1' ? undefined : given };
}

export function resolveModel(choice: ModelChoice, environment: Environment): ModelTarget {
  const { variables, secrets } = environment;
  const target = locateModel(choice, variables);
  if (typeof target === 'string') fail(target);
  if (target.provider === 'script') return target;

  const { id, provider, options, baseUrl } = target;
  const { keys } = PROVIDER_VARIABLES[provider];
  const names: readonly string[] = options.api_key_env ? [options.api_key_env] : keys;
  const apiKey = names.map((key) => variables.text(key)).find(Boolean);
  const headers = options.headers && resolveHeaders(id, options.headers, environment);
  // A gateway may hold the provider's key itself, and take its own in a header.
  const isGateway = baseUrl !== undefined && (provider === 'openai' || Object.keys(headers ?? {}).some(isKeyHeader));
  const keyless = !options.api_key_env && (provider === 'ollama' || isGateway);
  if (apiKey === undefined && !keyless) {
    fail(
      `Missing ${names[0]} environment variable, which ${id} needs. Set it in the environment or in .env, then restart.`,
    );
  }
  if (apiKey !== undefined && options.api_key_env) secrets.add(apiKey);
  return { ...target, apiKey, ...(headers && { headers }) };
}

const STANDARD_EFFORTS = ['none', 'low', 'medium', 'high'];

/** Adds the agent's options to a fallback's own, except those that describe only the agent's model or its server. */
export function withInheritedOptions(fallback: ModelChoice, agent: ModelChoice): ModelChoice {
  const { temperature, top_p, max_tokens, parallel_tool_calls, timeout_seconds, prompt_cache, num_ctx } =
    agent.model_options;
  const { api, extra_body, reasoning_effort = '', base_url } = agent.model_options;
  const isSameServer = providerOf(fallback) === providerOf(agent) && fallback.model_options.base_url === base_url;
  const inherited: ModelOptions = {
    temperature,
    top_p,
    max_tokens,
    parallel_tool_calls,
    timeout_seconds,
    prompt_cache,
    num_ctx,
    ...(isSameServer && { api, extra_body }),
    ...(reasoning_effort && (isSameServer || STANDARD_EFFORTS.includes(reasoning_effort)) && { reasoning_effort }),
  };
  return { ...fallback, model_options: { ...inherited, ...fallback.model_options } };
}

function providerOf({ model = '' }: ModelChoice): Provider | undefined {
  const parsed = parseModel(model);
  return typeof parsed === 'string' ? undefined : parsed.provider;
}

const TRANSPORT_HEADER = /^(?:connection|content-length|expect|keep-alive|te|trailer|transfer-encoding|upgrade)$/i;

/** `at` is the path of the object that has the `model_options`. The messages quote no value, which may be a secret. */
export function modelHeaderIssues(headers: Record<string, string> = {}, at: Issue['path'] = []): Issue[] {
  const names = Object.keys(headers);
  const issues = names.flatMap((name, index): Issue[] => {
    const issue = (cause: string): Issue[] => [{ path: ['headers', name], message: `the header '${name}' ${cause}.` }];
    if (TRANSPORT_HEADER.test(name)) return issue('is set by the HTTP client. Remove it');
    const isRepeat = names.findIndex((other) => other.toLowerCase() === name.toLowerCase()) < index;
    return isRepeat ? issue('appears twice. Keep one') : [];
  });
  return [...headerIssues(headers), ...issues].map(({ path, message }) => ({
    path: [...at, 'model_options', ...path],
    message,
  }));
}

function resolveHeaders(id: string, written: Record<string, string>, environment: Environment): Record<string, string> {
  const { value: headers, missingVars, values, secrets, issues } = expand(written, environment);
  // Redacting a plain word or a site's address would damage every tool result that mentions it.
  const opaque = values.filter((value) => !/^[a-z ]{0,15}$/i.test(value) && !isHttpUrl(value));
  const named = Object.entries(headers).flatMap(([name, value]) => secretsInSetting(name, value));
  for (const secret of [...secrets, ...opaque, ...named]) if (!secret.includes('${')) environment.secrets.add(secret);

  if (missingVars.length > 0) {
    fail(
      `Missing ${missingVars.join(', ')} environment variable, which model_options.headers of ${id} needs. Set it in the environment or in .env, then restart.`,
    );
  }
  const [issue] = [...issues, ...modelHeaderIssues(headers)];
  if (issue) fail(`model_options.headers of ${id} cannot be used: ${issue.message}`);
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

function isKeyHeader(name: string): boolean {
  return /(?:authorization|api-?key)$/.test(name);
}

function fail(message: string): never {
  throw new ServiceError('ai_config_error', message);
}
