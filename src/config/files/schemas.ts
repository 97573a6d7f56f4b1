import { type Static, type TNumber, type TUnsafe, Type, type TSchema } from '@sinclair/typebox';
import { Ajv, type ErrorObject } from 'ajv';
import { AnyObject, StringEnum, isJsonObject } from '../../schemas/json.js';
import { ModelOptions } from '../../schemas/model.js';
import type { Fault, Path } from './document.js';
import { suggestion } from '../../lib/text.js';
import { parseFlag } from '../env/variables.js';

// The files that users write. These schemas check them, and scripts/schemas.ts publishes them for editors.

const closed = { additionalProperties: false };
const annotated = { ...closed, patternProperties: { '^_': { description: 'Kept, and not interpreted.' } } };

/** Of an agent or a tenant, as it stands in URLs. */
export const NAME = /^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$/;
export const NAME_RULE = 'up to 60 letters, digits, - and _, starting with a letter or digit';

/** Node's timers overflow after 2^31 ms. */
export const LONGEST_TIMER_SECONDS = 2_000_000;

function Seconds(description: string, fallback: number, maximum = LONGEST_TIMER_SECONDS): TNumber {
  return Type.Number({ exclusiveMinimum: 0, maximum, default: fallback, description });
}

/** Text that people leave unquoted when it looks like a number, such as a port. */
const Scalar = Type.Unsafe<string>({ type: ['string', 'number', 'boolean'] });

function TextMap(description: string): TUnsafe<Record<string, string>> {
  return Type.Unsafe({ type: 'object', additionalProperties: Scalar, description });
}

const NotBlank = { pattern: '\\S' };
const ToolPattern = Type.String({ pattern: '^[^/]+(/.+)?$', patternErrorMessage: '"server" or "server/tool"' });

export const AgentFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    name: Type.Optional(Type.String({ description: "Should equal the file's stem, which is the name in URLs." })),
    description: Type.Optional(Type.String({ description: 'Shown to callers, and to models that call this agent.' })),
    system_prompt: Type.String({ ...NotBlank, description: 'Literal text, never a template.' }),
    model: Type.Optional(
      Type.String({
        description: 'provider:name, with openai, anthropic, gemini, ollama or script. Default: DEFAULT_MODEL.',
      }),
    ),
    model_options: Type.Optional(ModelOptions),
    tools: Type.Optional(
      Type.Array(ToolPattern, { description: '"server" for all its tools, or "server/tool" with * globs.' }),
    ),
    approval: Type.Optional(
      Type.Array(ToolPattern, { description: 'Calls that wait for a decision, written as in tools.' }),
    ),
    approval_timeout_seconds: Type.Optional(Seconds('An undecided call is then denied.', 86_400, 365 * 86_400)),
    subagents: Type.Optional(Type.Array(Type.String(), { description: 'Agents that this one may delegate to.' })),
    output_schema: Type.Optional(AnyObject({ description: 'A JSON Schema that the answer must meet.' })),
    max_turns: Type.Optional(Type.Integer({ minimum: 1, default: 10, description: 'Model calls in one run.' })),
    max_total_tokens: Type.Optional(
      Type.Integer({ minimum: 1, description: 'Tokens for a run and its children together.' }),
    ),
    timeout_seconds: Type.Optional(Seconds('Working time of one run, without waits for a decision.', 300)),
    skip_unavailable: Type.Optional(
      Type.Boolean({ default: false, description: 'Run without the servers that fail.' }),
    ),
    stratum: Type.Optional(
      Type.Unsafe<string>({ type: ['string', 'null'], description: 'Any label, for GET /agents?stratum=.' }),
    ),
    metadata: Type.Optional(Type.Unknown({ description: 'Kept, and not interpreted.' })),
  },
  annotated,
);
export type AgentFile = Static<typeof AgentFile>;

const Transport = Type.String({ description: 'Inferred when left out.', examples: ['stdio', 'http', 'sse'] });

export const ServerBlock = Type.Object(
  {
    description: Type.Optional(Type.String({ description: 'For readers of the file.' })),
    command: Type.Optional(Type.String({ ...NotBlank, description: 'The program of a stdio server.' })),
    args: Type.Optional(Type.Array(Scalar)),
    env: Type.Optional(
      TextMap("Laid over a small base environment. The child sees none of the service's other variables."),
    ),
    cwd: Type.Optional(Type.String({ description: "The child's working folder. Default: the folder of this file." })),
    seed: Type.Optional(Type.String({ description: 'A folder that is copied to cwd, when cwd does not exist yet.' })),
    url: Type.Optional(Type.String({ description: 'The address of a remote server.' })),
    headers: Type.Optional(TextMap('Sent with each request.')),
    auth_token: Type.Optional(Type.String({ description: 'Sent as Authorization: Bearer.' })),
    oauth: Type.Optional(
      Type.Object(
        { client_id: Scalar, client_secret: Type.String(), scope: Type.Optional(Type.String()) },
        { ...closed, description: 'OAuth client credentials.' },
      ),
    ),
    transport: Type.Optional(Transport),
    type: Type.Optional(Transport),
    enabled: Type.Optional(Type.Boolean({ default: true })),
    disabled: Type.Optional(Type.Boolean({ default: false })),
    timeout: Type.Optional(Seconds('Seconds to connect and list the tools, all attempts together.', 30)),
    call_timeout_seconds: Type.Optional(Seconds('How long a call may go without a result or progress.', 30)),
    scope: Type.Optional(
      StringEnum(['shared', 'caller', 'thread', 'run'], {
        default: 'caller',
        description: 'Who shares a connection and its state.',
      }),
    ),
    max_concurrency: Type.Optional(Type.Integer({ minimum: 1, default: 64, description: 'Calls in flight.' })),
    rate_limit_per_minute: Type.Optional(Type.Integer({ minimum: 1, description: 'Calls a minute. Excess waits.' })),
    idle_timeout_seconds: Type.Optional(Seconds('An unused connection then closes.', 300)),
    resources: Type.Optional(
      Type.Unsafe<boolean | string[]>({
        type: ['boolean', 'array'],
        items: Type.String({ minLength: 1 }),
        default: false,
        description: 'Adds list_resources and read_resource: true, or the allowed URI prefixes.',
      }),
    ),
    prompts: Type.Optional(Type.Boolean({ default: false, description: 'Adds list_prompts and use_prompt.' })),
    retry: Type.Optional(
      StringEnum(['never', 'read_only', 'idempotent', 'always'], {
        default: 'read_only',
        description: 'Which calls of open outcome may be sent again.',
      }),
    ),
  },
  closed,
);
export type ServerBlock = Static<typeof ServerBlock>;

export const TenantFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    name: Type.Optional(Type.String({ description: "Shown to buyers. Default: the folder's name." })),
    model: Type.Optional(Type.String({ description: 'provider:name, or builtin. Default: RANK_MODEL, else builtin.' })),
    model_options: Type.Optional(ModelOptions),
    embedding_model: Type.Optional(Type.String({ description: 'provider:name of an embedding model.' })),
    prompt_override: Type.Optional(Type.String({ description: 'Replaces the default ranking instructions.' })),
    timeout_ms: Type.Optional(Type.Integer({ minimum: 1, maximum: LONGEST_TIMER_SECONDS * 1000, default: 30_000 })),
    fallback: Type.Optional(
      Type.Boolean({ default: false, description: 'Serve the built-in order when the model fails.' }),
    ),
    public: Type.Optional(
      Type.Boolean({ default: false, description: 'Anyone may rank and use AdCP here, with no token.' }),
    ),
    publisher_domain: Type.Optional(Type.String({ description: 'Where the inventory runs, such as news.example.' })),
    currency: Type.Optional(
      Type.String({
        pattern: '^[A-Za-z]{3}$',
        patternErrorMessage: 'a three-letter code, such as USD',
        default: 'USD',
      }),
    ),
    default_formats: Type.Optional(
      Type.Array(Type.String(NotBlank), { description: 'Format ids for products that name none.' }),
    ),
    metadata: Type.Optional(Type.Unknown({ description: 'Not interpreted.' })),
  },
  annotated,
);
export type TenantFile = Static<typeof TenantFile>;

const ExternalAgentBlock = Type.Object(
  {
    name: Type.String(NotBlank),
    description: Type.Optional(Type.String({ description: 'For readers of the file.' })),
    url: Type.String(),
    protocol: Type.Optional(StringEnum(['rank', 'adcp'], { default: 'rank' })),
    headers: Type.Optional(TextMap('Sent with each request.')),
    enabled: Type.Optional(Type.Boolean({ default: true })),
  },
  closed,
);

export const ExternalAgentsFile = Type.Object(
  { $schema: Type.Optional(Type.String()), agents: Type.Optional(Type.Array(ExternalAgentBlock)) },
  closed,
);
export type ExternalAgentsFile = Static<typeof ExternalAgentsFile>;

interface ShapeFault extends Fault {
  unknownKey: boolean;
}

/** What this module reads of a JSON Schema. */
interface Shape {
  type?: string | string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  items?: Shape;
  /** Ends the sentence "must be ...", for a `pattern`. */
  patternErrorMessage?: string;
}

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  code: { optimize: false },
});

/** Messages never quote a value, which may be a secret. */
export function schemaIssues(schema: TSchema, value: unknown): ShapeFault[] {
  const validate = ajv.compile(schema);
  return validate(value) ? [] : (validate.errors ?? []).map((error) => explain(error, value));
}

/** Reads a value as its writer meant it: null is an unset key, and scalars take the type that the schema wants. */
export function conform(schema: TSchema | Shape, value: unknown): unknown {
  const { type, properties, additionalProperties, items } = schema as Shape;
  const types = [type].flat();
  if (Array.isArray(value)) return items ? value.map((item) => conform(items, item)) : value;
  if (isJsonObject(value)) {
    const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
      const shape = properties && Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
      if (typeof shape !== 'object' || shape.type === undefined) return [[key, item]];
      return item === null ? [] : [[key, conform(shape, item)]];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return value;
  const text = String(value);
  if (types.includes('string')) return types.includes('number') ? text : value;
  if (types.includes('boolean')) return parseFlag(text) ?? value;
  if (types.includes('number') || types.includes('integer'))
    return /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? Number(text) : value;
  return value;
}

function explain(error: ErrorObject, root: unknown): ShapeFault {
  if (root === null) return { path: [], message: 'it is empty.', unknownKey: false };
  const path = pathOf(error.instancePath, root);
  const params = error.params as { additionalProperty?: string; missingProperty?: string };
  const shape = error.parentSchema as Shape;
  if (params.additionalProperty !== undefined) {
    const key = params.additionalProperty;
    const known = Object.keys(shape.properties ?? {}).filter((name) => name !== '$schema');
    const cure = suggestion(key, known) || ` The keys are ${known.join(', ')}.`;
    return { path: [...path, key], message: `unknown key ${nameOf([...path, key])}.${cure}`, unknownKey: true };
  }
  const message =
    params.missingProperty === undefined
      ? `${nameOf(path)} ${expectation(error, shape)}.`
      : `${nameOf([...path, params.missingProperty])} is required.`;
  return { path, message, unknownKey: false };
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function expectation({ keyword, message, schema }: ErrorObject, shape: Shape): string {
  if (keyword === 'type')
    return `must be ${[shape.type ?? []]
      .flat()
      .flatMap((type) => TYPE_NAMES[type] ?? [])
      .join(', or ')}`;
  if (keyword === 'enum') return `must be one of ${(schema as string[]).join(', ')}`;
  if (keyword === 'pattern' && schema === '\\S') return 'must not be blank';
  if (keyword === 'maxLength') return `must be at most ${String(schema)} characters long`;
  if (keyword === 'pattern' && shape.patternErrorMessage) return `must be ${shape.patternErrorMessage}`;
  if (keyword === 'minLength' || keyword === 'minItems') return 'must not be empty';
  return message ?? 'is not valid';
}

function pathOf(pointer: string, root: unknown): Path {
  let value = root;
  return pointer
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as Record<string, unknown>)[key];
      return step;
    });
}

function nameOf(path: Path): string {
  const name = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return name === '' ? 'the value' : `'${name.replace(/^\./, '')}'`;
}
