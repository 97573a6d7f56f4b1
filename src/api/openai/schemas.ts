// The part of OpenAI's Chat Completions API that we support. Requests allow unknown keys, since clients send many.
import { type Static, type TOptional, type TSchema, type TUnsafe, Type } from '@sinclair/typebox';
import { AnyObject, Nullable, StringEnum } from '../../schemas/json.js';

/** An optional field that OpenAI's clients may send as null. A type list yields one error, and a union three. */
function Unset<T extends TSchema>(schema: T): TOptional<TUnsafe<Static<T> | null>> {
  return Type.Optional(Type.Unsafe<Static<T> | null>({ ...schema, type: [schema.type, 'null'].flat() }));
}

const Part = Type.Object({
  type: Type.String({ description: '`text`; `image_url` or `file` from the user; `refusal` from the assistant.' }),
  text: Type.Optional(Type.String()),
  refusal: Type.Optional(Type.String()),
  image_url: Type.Optional(Type.Unknown({ description: '`{url}`, with a data URL. No other URL is fetched.' })),
  file: Type.Optional(Type.Unknown({ description: '`{file_data, filename}`, with a data URL or base64.' })),
});

export type ChatPart = Static<typeof Part>;

const ChatMessage = Type.Object({
  role: StringEnum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: Unset(Type.Unsafe<string | Static<typeof Part>[]>({ type: ['string', 'array'], items: Part })),
  tool_calls: Unset(Type.Array(Type.Unknown(), { description: 'Must be empty.' })),
});
export type ChatMessage = Static<typeof ChatMessage>;

export const CompletionRequest = Type.Object(
  {
    model: Type.String({ minLength: 1, maxLength: 255, description: "The agent's name." }),
    messages: Type.Array(ChatMessage, {
      minItems: 1,
      description: 'The conversation so far. The last message must be from the user.',
    }),
    stream: Unset(Type.Boolean()),
    user: Type.Optional(
      Type.Unknown({ description: 'For a token with `act_for_users` that sends no `x-agent-user`: the end user.' }),
    ),
    stream_options: Unset(Type.Object({ include_usage: Unset(Type.Boolean()) })),
    n: Unset(Type.Integer({ minimum: 1, description: 'Must be 1.' })),
    tools: Unset(Type.Array(Type.Unknown(), { description: 'Ignored: an agent calls its own tools.' })),
    tool_choice: Type.Optional(Type.Unknown({ description: 'Must not force a call.' })),
    functions: Unset(Type.Array(Type.Unknown(), { description: 'Ignored.' })),
    function_call: Type.Optional(Type.Unknown({ description: 'Must not force a call.' })),
    response_format: Unset(
      Type.Object(
        { type: Type.String(), json_schema: Type.Optional(Type.Object({ schema: Type.Optional(AnyObject()) })) },
        { description: 'JSON needs an agent with an `output_schema`.' },
      ),
    ),
    modalities: Unset(Type.Array(Type.String(), { description: 'Only `text`.' })),
    logprobs: Unset(Type.Boolean({ description: 'Must be false.' })),
    web_search_options: Unset(AnyObject({ description: 'Must be unset.' })),
  },
  { description: "Other keys, such as `temperature` and `max_tokens`, are ignored: the agent's file sets them." },
);
export type CompletionRequest = Static<typeof CompletionRequest>;

const ChatFinishReason = StringEnum(['stop', 'length', 'content_filter']);
export type ChatFinishReason = Static<typeof ChatFinishReason>;

const ChatUsage = Type.Object(
  {
    prompt_tokens: Type.Integer(),
    completion_tokens: Type.Integer(),
    total_tokens: Type.Integer(),
    prompt_tokens_details: Type.Object({ cached_tokens: Type.Integer(), cache_write_tokens: Type.Integer() }),
    completion_tokens_details: Type.Object({ reasoning_tokens: Type.Integer() }),
  },
  { description: 'The total over every model call in the run and its children.' },
);
export type ChatUsage = Static<typeof ChatUsage>;

const head = {
  id: Type.String({ description: "`chatcmpl-` followed by the run's id." }),
  created: Type.Integer(),
  model: Type.String(),
};

export const Completion = Type.Object({
  ...head,
  object: StringEnum(['chat.completion']),
  choices: Type.Array(
    Type.Object({
      index: Type.Integer(),
      message: Type.Object({ role: StringEnum(['assistant']), content: Type.String(), refusal: Type.Null() }),
      logprobs: Type.Null(),
      finish_reason: ChatFinishReason,
    }),
  ),
  usage: ChatUsage,
});
export type Completion = Static<typeof Completion>;

export const Chunk = Type.Object(
  {
    ...head,
    object: StringEnum(['chat.completion.chunk']),
    choices: Type.Array(
      Type.Object({
        index: Type.Integer(),
        delta: Type.Object({ role: Type.Optional(StringEnum(['assistant'])), content: Type.Optional(Type.String()) }),
        finish_reason: Nullable(ChatFinishReason),
      }),
    ),
    usage: Type.Optional(Nullable(ChatUsage)),
  },
  { description: 'The `data` of one frame. A stream ends with `[DONE]`, or with an error.' },
);
export type Chunk = Static<typeof Chunk>;

export const Model = Type.Object({
  id: Type.String({ description: "The agent's name." }),
  object: StringEnum(['model']),
  created: Type.Integer({ description: 'When the service started.' }),
  owned_by: Type.String(),
});
export type Model = Static<typeof Model>;

export const ModelList = Type.Object({ object: StringEnum(['list']), data: Type.Array(Model) });

export const OpenAiError = Type.Object({
  error: Type.Object({
    message: Type.String(),
    type: Type.String(),
    param: Nullable(Type.String()),
    code: Nullable(Type.String()),
    run_id: Type.Optional(Type.String()),
  }),
});
export type OpenAiError = Static<typeof OpenAiError>;
