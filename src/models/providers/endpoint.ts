import { unescape } from 'node:querystring';
import type { ModelOptions } from '../../schemas/model.js';
import type { ModelTarget } from '../chat-model.js';
import { JSON_SCHEMA, OPEN_API, type SchemaProfile, STRUCTURE_ONLY } from '../json-schema/profiles.js';
import { knownWindow } from '../model-limits.js';

export type ProviderTarget = Exclude<ModelTarget, { provider: 'script' }>;

/** A model with the address and headers of its requests. */
export interface Endpoint extends ProviderTarget {
  baseUrl: string;
  /** False for a gateway or a compatible server. */
  isOfficial: boolean;
  headers: Record<string, string>;
}

interface ProviderTraits {
  baseUrl: string;
  /** A suffix that people often include in a base URL, although our request paths already start with it. */
  versionPath?: RegExp;
  urlVariable: string;
  keyVariable?: string;
  headers(apiKey: string | undefined): Record<string, string>;
  schemaProfile: SchemaProfile;
  maxTools?: number;
  /** The window of a model that is not known by its name. */
  contextTokens: number;
}

export const PROVIDER_TRAITS: Record<ProviderTarget['provider'], ProviderTraits> = {
  openai: {
    baseUrl: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
    headers: bearer,
    schemaProfile: JSON_SCHEMA,
    maxTools: 128,
    contextTokens: 128_000,
  },
  anthropic: {
    baseUrl: 'https://api.anthropic.com',
    versionPath: /\/v1$/,
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
    headers: (apiKey) => ({ 'anthropic-version': '2023-06-01', ...(apiKey && { 'x-api-key': apiKey }) }),
    schemaProfile: JSON_SCHEMA,
    contextTokens: 200_000,
  },
  gemini: {
    baseUrl: 'https://generativelanguage.googleapis.com',
    versionPath: /\/v1beta$/,
    urlVariable: 'GEMINI_BASE_URL',
    keyVariable: 'GEMINI_API_KEY',
    headers: (apiKey) => ({ ...(apiKey && { 'x-goog-api-key': apiKey }) }),
    schemaProfile: OPEN_API,
    maxTools: 512,
    contextTokens: 1_000_000,
  },
  ollama: {
    baseUrl: 'http://127.0.0.1:11434',
    versionPath: /\/(?:api|v1)$/,
    urlVariable: 'OLLAMA_BASE_URL',
    headers: bearer,
    schemaProfile: STRUCTURE_ONLY,
    contextTokens: 16_384,
  },
};

export function endpointOf(target: ProviderTarget): Endpoint {
  const provider = PROVIDER_TRAITS[target.provider];
  const baseUrl = target.baseUrl ?? provider.baseUrl;
  const { hostname, username, password } = new URL(baseUrl);
  const login = unescape(`${username}:${password}`);
  return {
    ...target,
    baseUrl,
    // OpenAI's regional hosts are subdomains.
    isOfficial: `.${hostname}`.endsWith(`.${new URL(provider.baseUrl).hostname}`),
    headers: {
      'content-type': 'application/json',
      'user-agent': 'agent-runner',
      ...(username && { authorization: `Basic ${Buffer.from(login).toString('base64')}` }),
      ...provider.headers(target.apiKey),
      ...target.headers,
    },
  };
}

/** Appends a path to the base URL. It keeps the query, such as Azure's `api-version`. */
export function urlOf({ provider, baseUrl }: Endpoint, path: string): URL {
  const url = new URL(baseUrl);
  const { versionPath } = PROVIDER_TRAITS[provider];
  const base = url.pathname.replace(/\/$/, '');
  url.pathname = (versionPath ? base.replace(versionPath, '') : base) + path;
  return url;
}

/** Returns the number of tokens that a thread is trimmed to. */
export function contextWindow({ provider, name, options, isOfficial }: Endpoint): number {
  if (options.context_tokens) return options.context_tokens;
  if (provider === 'ollama') return ollamaWindow(options);
  const usual = PROVIDER_TRAITS[provider].contextTokens;
  const known = knownWindow(name) ?? usual;
  // Local servers and Azure deployments often borrow an old name, such as `gpt-4`, for a model with a larger window.
  return isOfficial ? known : Math.max(known, usual);
}

/** Ollama's own default can be as small as 4,096. Ours is a constant, because each change reloads the model. */
export function ollamaWindow({ num_ctx, context_tokens }: ModelOptions): number {
  return num_ctx ?? context_tokens ?? PROVIDER_TRAITS.ollama.contextTokens;
}

function bearer(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}
