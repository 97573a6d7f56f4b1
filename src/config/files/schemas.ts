// The schemas of the files that users write. scripts/schemas.ts publishes them for editors.
import { type Static, type TNumber, type TUnsafe, Type } from '@sinclair/typebox';
import { LONGEST_TIMER_SECONDS } from '../../lib/timers.js';
import { AnyObject, StringEnum } from '../../schemas/json.js';
import { LIMITS } from '../../schemas/limits.js';
import { ModelOptions } from '../../schemas/model.js';

const closed = { additionalProperties: false };
const annotated = {
  ...closed,
  patternProperties: { '^_': { description: 'Your own data. It is kept but not interpreted.' } },
};

/** The name of an agent or a tenant, as used in URLs. */
export const NAME = /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/;
export const NAME_RULE = 'up to 64 letters, digits, - and _, starting with a letter or digit';

function Seconds(description: string, fallback: number, maximum = LONGEST_TIMER_SECONDS): TNumber {
  return Type.Number({ exclusiveMinimum: 0, maximum, default: fallback, description });
}

/** A string that people leave unquoted when it looks like a number, such as a port. */
const Scalar = Type.Unsafe<string>({ type: ['string', 'number', 'boolean'] });

function TextMap(description: string): TUnsafe<Record<string, string>> {
  return Type.Unsafe({ type: 'object', additionalProperties: Scalar, description });
}

const NotBlank = { pattern: '\\S' };
const PathInFolder = { ...NotBlank, maxLength: 1000 };
const ToolPattern = Type.String({ pattern: '^[^/]+(/.+)?$', patternErrorMessage: '"server" or "server/tool"' });

export interface ApprovalRule {
  tool: string;
  when?: string;
  by?: 'approver' | 'user';
}

/** One schema for both forms, because a union would report the errors of each. */
const ApprovalEntry = Type.Unsafe<string | ApprovalRule>({
  ...ToolPattern,
  type: ['string', 'object'],
  properties: {
    tool: { ...ToolPattern, description: 'A pattern, as in `tools`.' },
    when: Type.String({
      ...NotBlank,
      maxLength: 2000,
      description:
        'A CEL condition over `args`, `context`, `user` and `caller`, of up to 2,000 characters. The call waits unless it gives `false`. Default: always.',
      examples: ['args.amount > 100'],
    }),
    by: StringEnum(['approver', 'user'], {
      default: 'approver',
      description: "`approver`, or `user` to let the run's own user decide too.",
    }),
  },
  required: ['tool'],
  ...closed,
});

const FallbackModel = Type.Unsafe<string | { model: string; model_options?: ModelOptions }>({
  type: ['string', 'object'],
  ...NotBlank,
  properties: { model: Type.String(NotBlank), model_options: ModelOptions },
  required: ['model'],
  ...closed,
  description: 'provider:name, or an object with model and model_options.',
});

const Message = { ...NotBlank, maxLength: LIMITS.messageChars };

const Schedule = Type.Object(
  {
    cron: Type.String({
      maxLength: 500,
      description:
        'Minute, hour, day of month, month and day of week. With six fields, the first is the second. Names (`MON`, `JAN`), `L` (last), `MON#2` (second Monday) and `@hourly`, `@daily`, `@weekly`, `@monthly` and `@yearly` work too. Sunday is 0 or 7. If both day fields are set, either may match.',
      examples: ['0 9 * * MON-FRI'],
    }),
    timezone: Type.Optional(
      Type.String({ ...NotBlank, maxLength: 100, default: 'UTC', description: 'An IANA name, such as Europe/Berlin.' }),
    ),
    message: Type.String({ ...Message, description: "Each run's message." }),
    context: Type.Optional(AnyObject({ description: "Each run's context." })),
  },
  closed,
);
export type Schedule = Static<typeof Schedule>;

const Hook = Type.Object(
  {
    secret_env: Type.String({
      pattern: '^[A-Za-z_]\\w*$',
      patternErrorMessage: 'the name of an environment variable, such as HOOK_SECRET',
      description:
        "The environment variable that holds the secret that deliveries are signed with. While it is unset, `check` and `GET /agents/:name` say so and deliveries are refused, but the agent's other runs work.",
    }),
    message: Type.Optional(
      Type.String({
        ...Message,
        description: "Each run's message. Default: `A webhook has arrived. Its body is the context.`",
      }),
    ),
  },
  { ...closed, description: 'Lets a signed webhook to `POST /agents/:name/hook` start a run.' },
);

export const AgentFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    name: Type.Optional(
      Type.String({
        description:
          'Should match the file name without `.json`, which is the name in URLs. Any other value gets a warning.',
      }),
    ),
    description: Type.Optional(Type.String({ description: 'Shown to callers, and to models that call this agent.' })),
    system_prompt: Type.Optional(Type.String({ ...NotBlank, description: 'Literal text, never a template.' })),
    system_prompt_file: Type.Optional(
      Type.String({ ...PathInFolder, description: 'A text file in the agents folder, in place of `system_prompt`.' }),
    ),
    skills: Type.Optional(
      Type.Array(Type.String(PathInFolder), {
        maxItems: 1000,
        description:
          'Folders in the agents folder that hold a `SKILL.md`, or folders of those. The model reads a skill when it needs it.',
      }),
    ),
    model: Type.Optional(
      Type.String({
        description:
          '`provider:name`, with `openai`, `anthropic`, `gemini` (or `google`, `google_genai`), `ollama` or `script`. Default: `DEFAULT_MODEL`.',
      }),
    ),
    model_options: Type.Optional(ModelOptions),
    fallback_models: Type.Optional(
      Type.Array(FallbackModel, {
        maxItems: 10,
        description: 'Up to 10 models, tried in order, for one turn, when the model fails.',
      }),
    ),
    tools: Type.Optional(
      Type.Array(ToolPattern, {
        description: 'The tools that it may call: `server` for all of its tools, or `server/tool`, with `*` globs.',
      }),
    ),
    approval: Type.Optional(
      Type.Array(ApprovalEntry, { description: 'The calls that wait for approval: patterns as in `tools`, or rules.' }),
    ),
    approval_timeout_seconds: Type.Optional(
      Seconds(
        'Seconds before an undecided call is denied, or a question expires. The run then continues.',
        86_400,
        365 * 86_400,
      ),
    ),
    subagents: Type.Optional(Type.Array(Type.String(), { description: 'Agents that this one may delegate to.' })),
    output_schema: Type.Optional(
      AnyObject({
        description: 'A JSON Schema that the answer must match. The parsed answer is returned as `output`.',
      }),
    ),
    max_turns: Type.Optional(
      Type.Integer({ minimum: 1, default: 10, description: 'The most model calls in one run.' }),
    ),
    max_total_tokens: Type.Optional(
      Type.Integer({ minimum: 1, description: 'The most tokens for a run and its children together.' }),
    ),
    max_cost_usd: Type.Optional(
      Type.Number({ exclusiveMinimum: 0, description: 'The most that a run and its children may cost together.' }),
    ),
    retry_for_seconds: Type.Optional(
      Type.Number({
        minimum: 0,
        default: 3600,
        description: 'Seconds that a run keeps trying through an outage. 0 fails it at once.',
      }),
    ),
    timeout_seconds: Type.Optional(Seconds('Seconds that a run may work, excluding waits.', 300)),
    skip_unavailable: Type.Optional(
      Type.Boolean({
        default: false,
        description: 'Run without the servers that fail, with a warning for each. An unknown server always fails.',
      }),
    ),
    schedules: Type.Optional(
      Type.Array(Schedule, { maxItems: 100, description: 'Cron schedules, each tick of which starts a run.' }),
    ),
    hook: Type.Optional(Hook),
    stratum: Type.Optional(
      Type.Unsafe<string>({ type: ['string', 'null'], description: 'Any label, for `GET /agents?stratum=`.' }),
    ),
    metadata: Type.Optional(Type.Unknown({ description: 'Your own data. It is kept but not interpreted.' })),
  },
  annotated,
);
export type AgentFile = Static<typeof AgentFile>;

const Transport = Type.String({
  description: '`stdio`, `http` (also `streamable-http` or `streamableHttp`) or `sse`. Default: inferred.',
  examples: ['stdio', 'http', 'sse'],
});

export const ServerBlock = Type.Object(
  {
    description: Type.Optional(Type.String({ description: 'A note for people who read the file.' })),
    command: Type.Optional(Type.String({ ...NotBlank, description: 'The program of a stdio server.' })),
    args: Type.Optional(Type.Array(Scalar, { description: 'Its arguments.' })),
    env: Type.Optional(
      TextMap("Its variables, added to a small base environment. It sees none of the service's other variables."),
    ),
    cwd: Type.Optional(Type.String({ description: 'Its working folder. Default: the folder of this file.' })),
    seed: Type.Optional(
      Type.String({ description: 'A folder that is copied to `cwd` when `cwd` does not exist yet.' }),
    ),
    url: Type.Optional(Type.String({ description: 'The address of a remote server.' })),
    headers: Type.Optional(TextMap('Sent with each request.')),
    auth_token: Type.Optional(Type.String({ description: 'Sent as `Authorization: Bearer`.' })),
    oauth: Type.Optional(
      Type.Object(
        {
          flow: Type.Optional(
            StringEnum(['client_credentials', 'authorization_code'], {
              default: 'client_credentials',
              description: 'With authorization_code, a person signs in.',
            }),
          ),
          per: Type.Optional(
            StringEnum(['service', 'user'], { default: 'service', description: 'Whom a sign-in is for.' }),
          ),
          client_id: Type.Optional(Scalar),
          client_secret: Type.Optional(Type.String()),
          scope: Type.Optional(Type.String({ description: 'OAuth scopes, separated by spaces.' })),
        },
        {
          ...closed,
          description:
            'Client credentials (`client_id`, `client_secret` and an optional `scope`), or a sign-in (`flow: authorization_code`).',
        },
      ),
    ),
    transport: Type.Optional(Transport),
    type: Type.Optional(Type.String({ ...Transport, description: 'Another name for `transport`.' })),
    enabled: Type.Optional(Type.Boolean({ default: true, description: 'Whether the server may be used.' })),
    disabled: Type.Optional(Type.Boolean({ default: false, description: 'The opposite of `enabled`.' })),
    timeout: Type.Optional(Seconds('Seconds to connect and list the tools, over all attempts.', 30)),
    call_timeout_seconds: Type.Optional(
      Seconds(
        "Seconds that a call may go without a result or progress. The run's `timeout_seconds` caps the total.",
        30,
      ),
    ),
    scope: Type.Optional(
      StringEnum(['shared', 'caller', 'user', 'thread', 'run'], {
        default: 'caller',
        description:
          "Who shares a connection and its state: `shared`, `caller`, `user`, `thread` or `run`. Default: the run's user, or its caller if it has none.",
      }),
    ),
    max_concurrency: Type.Optional(
      Type.Integer({
        minimum: 1,
        default: 64,
        description: "The most calls in flight at once, across all of the server's connections.",
      }),
    ),
    rate_limit_per_minute: Type.Optional(
      Type.Integer({ minimum: 1, description: 'The most calls in any 60 seconds.' }),
    ),
    idle_timeout_seconds: Type.Optional(Seconds('Seconds before an unused connection closes.', 300)),
    resources: Type.Optional(
      Type.Unsafe<boolean | string[]>({
        type: ['boolean', 'array'],
        items: Type.String({ minLength: 1 }),
        default: false,
        description: '`true`, or a list of the allowed URI prefixes. Adds `list_resources` and `read_resource`.',
      }),
    ),
    prompts: Type.Optional(Type.Boolean({ default: false, description: 'Adds `list_prompts` and `use_prompt`.' })),
    elicitation: Type.Optional(
      Type.Boolean({
        default: false,
        description: "Lets the server ask a run's owner to fill in a form or open a URL.",
      }),
    ),
    retry: Type.Optional(
      StringEnum(['never', 'read_only', 'idempotent', 'always'], {
        default: 'read_only',
        description:
          'Which calls may be sent again when they may already have run: `never`, `read_only`, `idempotent` or `always`.',
      }),
    ),
  },
  closed,
);
export type ServerBlock = Static<typeof ServerBlock>;

export const TenantFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    name: Type.Optional(Type.String({ description: "The publisher's name, shown to buyers. Default: the slug." })),
    model: Type.Optional(
      Type.String({ description: 'The ranker: `provider:name`, or `builtin`. Default: `RANK_MODEL`, else `builtin`.' }),
    ),
    model_options: Type.Optional(ModelOptions),
    embedding_model: Type.Optional(
      Type.String({ description: '`provider:name` of an embedding model, which adds semantic retrieval.' }),
    ),
    prompt_override: Type.Optional(
      Type.String({ description: "Replaces the model's ranking instructions. Blank means the default." }),
    ),
    timeout_ms: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: LONGEST_TIMER_SECONDS * 1000,
        default: 30_000,
        description: 'Milliseconds for one ranking by a model.',
      }),
    ),
    fallback: Type.Optional(
      Type.Boolean({ default: false, description: 'Use the built-in ranking when the model fails.' }),
    ),
    public: Type.Optional(
      Type.Boolean({ default: false, description: 'The rank, AdCP and `adagents.json` routes need no token.' }),
    ),
    publisher_domain: Type.Optional(
      Type.String({
        description: 'Where the inventory runs, for AdCP, such as `news.example`. Default: `<slug>.invalid`.',
      }),
    ),
    contact: Type.Optional(
      Type.Union(
        [
          Type.String({ maxLength: 255 }),
          Type.Partial(
            Type.Object({
              name: Type.String({ maxLength: 255 }),
              email: Type.String({ maxLength: 255 }),
              phone: Type.String({ maxLength: 255 }),
              url: Type.String({ maxLength: 2000 }),
            }),
            annotated,
          ),
        ],
        {
          description:
            'Where buyers book: a line of text, or `name`, `email`, `phone` and `url`. It is shown in AdCP replies, `adagents.json` and `GET /tenants/:slug`.',
        },
      ),
    ),
    currency: Type.Optional(
      Type.String({
        pattern: '^[A-Za-z]{3}$',
        patternErrorMessage: 'a three-letter code, such as USD',
        default: 'USD',
        description: 'The currency of prices that name none.',
      }),
    ),
    default_formats: Type.Optional(
      Type.Array(Type.String(NotBlank), { description: 'Format ids for products that name none.' }),
    ),
    metadata: Type.Optional(Type.Unknown({ description: 'Your own data. It is not interpreted.' })),
  },
  annotated,
);
export type TenantFile = Static<typeof TenantFile>;

const ExternalAgentBlock = Type.Object(
  {
    name: Type.String({ ...NotBlank, description: "Shown in results, and matched by a token's `external_agents`." }),
    description: Type.Optional(Type.String({ description: 'A note for people who read the file.' })),
    url: Type.String({ description: 'Its rank route, or its MCP endpoint.' }),
    protocol: Type.Optional(StringEnum(['rank', 'adcp'], { default: 'rank', description: '`rank` or `adcp`.' })),
    headers: Type.Optional(TextMap('Sent with each request.')),
    enabled: Type.Optional(Type.Boolean({ default: true, description: 'Whether the agent may be asked.' })),
  },
  closed,
);

export const ExternalAgentsFile = Type.Object(
  { $schema: Type.Optional(Type.String()), agents: Type.Optional(Type.Array(ExternalAgentBlock)) },
  closed,
);
export type ExternalAgentsFile = Static<typeof ExternalAgentsFile>;
