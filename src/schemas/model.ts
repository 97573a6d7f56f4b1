import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, StringEnum } from './json.js';

const UsdPerMillion = Type.Number({ minimum: 0 });

export const ModelOptions = Type.Object(
  {
    api: Type.Optional(
      StringEnum(['responses', 'chat'], {
        description:
          'Which API an `openai:` model is called with: `responses` or `chat`. On any other provider it is an `ai_config_error`. Default: depends on the address and the model.',
      }),
    ),
    temperature: Type.Optional(
      Type.Number({
        minimum: 0,
        maximum: 2,
        description:
          'Sampling temperature. Many reasoning models refuse it. For a Claude model that is known to, any value but 1 is an `agent_config_error`. Default: not sent.',
      }),
    ),
    top_p: Type.Optional(
      Type.Number({
        minimum: 0,
        maximum: 1,
        description: 'Nucleus sampling. Models refuse it as they do `temperature`. Default: not sent.',
      }),
    ),
    max_tokens: Type.Optional(
      Type.Integer({
        minimum: 1,
        description: 'The most tokens in one reply, thinking included. Default: depends on the model.',
      }),
    ),
    parallel_tool_calls: Type.Optional(
      Type.Boolean({
        description:
          '`false` allows one call a turn. If the model makes more, only the first runs, and the model is told. Default: not sent.',
      }),
    ),
    num_ctx: Type.Optional(
      Type.Integer({
        minimum: 1,
        description:
          "Ollama's context window. A run gets a warning when its prompt seems to overflow it, because Ollama drops the excess silently. Default: `context_tokens`, else 16,384.",
      }),
    ),
    base_url: Type.Optional(
      Type.String({
        pattern: '^https?://',
        description:
          "Replaces the provider's address. The provider's usual key is sent there too, unless `api_key_env` names another variable.",
      }),
    ),
    api_key_env: Type.Optional(
      Type.String({ minLength: 1, description: "The variable that holds the key. Default: the provider's." }),
    ),
    context_tokens: Type.Optional(
      Type.Integer({ minimum: 1, description: 'The size that a thread is trimmed to. Default: depends on the model.' }),
    ),
    timeout_seconds: Type.Optional(
      Type.Number({
        exclusiveMinimum: 0,
        description: 'Seconds for one model call, with its retries and its whole stream. Default: `180`.',
      }),
    ),
    reasoning_effort: Type.Optional(
      Type.String({
        minLength: 1,
        description: "`none`, `low`, `medium`, `high`, or a provider's own word. Default: not sent.",
      }),
    ),
    headers: Type.Optional(
      Type.Record(Type.String(), Type.String(), {
        description:
          'Added to each request, replacing any of the same name. `${VAR}` is expanded, and the result is never stored.',
      }),
    ),
    extra_body: Type.Optional(AnyObject({ description: 'Merged into the body of each chat request.' })),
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
        {
          additionalProperties: false,
          description:
            '`{input, output, cached_input?, cache_write?}`, in USD for a million tokens. Default: a packaged price list.',
        },
      ),
    ),
  },
  { additionalProperties: false, description: 'Settings for the model, such as `temperature` and `base_url`.' },
);
export type ModelOptions = Static<typeof ModelOptions>;
