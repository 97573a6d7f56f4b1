import { type Static, Type } from '@sinclair/typebox';
import { StringEnum } from './json.js';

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
  },
  { additionalProperties: false },
);
export type ModelOptions = Static<typeof ModelOptions>;
