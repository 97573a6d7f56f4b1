import { unescape } from 'node:querystring';
import type { ModelOptions, ModelTarget } from '../schemas/model.js';
import type { Dialect } from './dialects/dialect.js';
import { type Flavour, JSON_SCHEMA, OPEN_API, STRUCTURE_ONLY } from './tool-calling/wire-schema.js';

export type ProviderTarget = Exclude<ModelTarget, { provider: 'script' }>;

/** A model at its address. */
export interface Endpoint extends ProviderTarget {
  baseUrl: string;
  /** False at a gateway or a compatible server. */
  isOfficial: boolean;
  headers: Record<string, string>;
}

interface Provider {
  baseUrl: string;
  /** The end of a base URL that people often include, although our paths start with it. */
  versionPath?: RegExp;
  urlVariable: string;
  keyVariable?: string;
  headers(apiKey: string | undefined): Record<string, string>;
  flavour: Flavour;
  maxTools?: number;
  contextTokens(options: ModelOptions): number;
  /** Imports the provider's package, which takes too long to do at start-up. */
  dialect(endpoint: Endpoint): Promise<Dialect>;
}

/** OpenAI's models that do not reason, or that its Responses API lacks. */
const CHAT_COMPLETIONS_MODELS = /^(?:ft:)?(?:gpt-[34]|chatgpt)|-(?:chat|search|audio)\b/;

export const PROVIDERS: Record<ProviderTarget['provider'], Provider> = {
  openai: {
    baseUrl: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
    headers: bearer,
    flavour: JSON_SCHEMA,
    maxTools: 128,
    contextTokens: () => 128_000,
    dialect: async (endpoint) =>
      endpoint.isOfficial && !CHAT_COMPLETIONS_MODELS.test(endpoint.name)
        ? (await import('./dialects/openai-responses.js')).openAIResponses(endpoint)
        : (await import('./dialects/openai-chat.js')).openAIChat(endpoint),
  },
  anthropic: {
    baseUrl: 'https://api.anthropic.com',
    versionPath: /\/v1$/,
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
    headers: (apiKey) => ({ 'anthropic-version': '2023-06-01', ...(apiKey && { 'x-api-key': apiKey }) }),
    flavour: JSON_SCHEMA,
    contextTokens: () => 200_000,
    dialect: async (endpoint) => (await import('./dialects/anthropic.js')).anthropic(endpoint),
  },
  gemini: {
    baseUrl: 'https://generativelanguage.googleapis.com',
    versionPath: /\/v1beta$/,
    urlVariable: 'GEMINI_BASE_URL',
    keyVariable: 'GEMINI_API_KEY',
    headers: (apiKey) => ({ ...(apiKey && { 'x-goog-api-key': apiKey }) }),
    flavour: OPEN_API,
    maxTools: 512,
    contextTokens: () => 1_000_000,
    dialect: async (endpoint) => (await import('./dialects/gemini.js')).gemini(endpoint),
  },
  ollama: {
    baseUrl: 'http://127.0.0.1:11434',
    versionPath: /\/(?:api|v1)$/,
    urlVariable: 'OLLAMA_BASE_URL',
    headers: bearer,
    flavour: STRUCTURE_ONLY,
    contextTokens: ollamaWindow,
    dialect: async (endpoint) => (await import('./dialects/ollama.js')).ollama(endpoint),
  },
};

export function endpointOf(target: ProviderTarget): Endpoint {
  const provider = PROVIDERS[target.provider];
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
    },
  };
}

/** Keeps the base URL's query, such as Azure's `api-version`. */
export function urlOf({ provider, baseUrl }: Endpoint, path: string): URL {
  const url = new URL(baseUrl);
  const { versionPath } = PROVIDERS[provider];
  const base = url.pathname.replace(/\/$/, '');
  url.pathname = (versionPath ? base.replace(versionPath, '') : base) + path;
  return url;
}

/** Ollama's own default can be as small as 4,096. Ours is fixed, because each change of it reloads the model. */
export function ollamaWindow({ num_ctx, context_tokens }: ModelOptions): number {
  return num_ctx ?? context_tokens ?? 16_384;
}

/** Google's lists give names with this prefix, and its guides without. */
export function geminiModel({ name }: Endpoint): string {
  return `models/${encodeURIComponent(name.replace(/^models\//, ''))}`;
}

function bearer(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}
