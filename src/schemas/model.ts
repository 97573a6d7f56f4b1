import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, StringEnum } from './json.js';

const UsdPerMillion = Type.Number({ minimum: 0 });

export const ModelOptions = Type.Object(
  {
    api: Type.Optional(
      StringEnum(['responses', 'chat'], { description: 'Which API an openai: model is called with.' }),
    ),
    temperature: Type.Optional(Type.Number({ minimum: 0, maximum: 2 })),
    top_p: Type.Optional(Type.Number({ minimum: 0, maximum: 1 })),
    max_tokens: Type.Optional(Type.Integer({ minimum: 1, description: 'The most tokens in one reply.' })),
    parallel_tool_calls: Type.Optional(Type.Boolean({ description: 'False allows one tool call a turn.' })),
    num_ctx: Type.Optional(Type.Integer({ minimum: 1, description: "Ollama's context window." })),
    base_url: Type.Optional(Type.String({ pattern: '^https?://', description: "Replaces the provider's address." })),
    api_key_env: Type.Optional(Type.String({ minLength: 1, description: 'The variable that holds the key.' })),
    context_tokens: Type.Optional(Type.Integer({ minimum: 1, description: 'A thread is trimmed to fit this.' })),
    timeout_seconds: Type.Optional(Type.Number({ exclusiveMinimum: 0, description: 'For one model call.' })),
    reasoning_effort: Type.Optional(
      Type.String({ minLength: 1, description: "none, low, medium, high, or a provider's own word." }),
    ),
    headers: Type.Optional(
      Type.Record(Type.String(), Type.String(), { description: 'Added to each request. ${VAR} is expanded.' }),
    ),
    extra_body: Type.Optional(AnyObject({ description: 'Added to the body of each request.' })),
    prompt_cache: Type.Optional(
      Type.Boolean({ default: true, description: 'Marks the prompt for caching where the provider needs that.' }),
    ),
    price: Type.Optional(
      Type.Object(
        {
          input: UsdPerMillion,
          output: UsdPerMillion,
          cached_input: Type.Optional(UsdPerMillion),
          cache_write: Type.Optional(UsdPerMillion),
        },
        { additionalProperties: false, description: 'USD for a million tokens. Default: a packaged price list.' },
      ),
    ),
  },
  { additionalProperties: false },
);
export type ModelOptions = Static<typeof ModelOptions>;
