// The schema of a test file. scripts/schemas.ts publishes it for editors.
import { type Static, type TString, Type } from '@sinclair/typebox';
import { AnyObject, StringEnum } from '../schemas/json.js';
import { Approval, RunRequest, RunStatus, StopReason, ToolCall } from '../schemas/run.js';
import { USER_ID } from '../schemas/user.js';

const closed = { additionalProperties: false };
const Name = Type.String({ pattern: '\\S', maxLength: 255 });

function ToolPattern(description = '"server" or "server/tool", with * globs.'): TString {
  return Type.String({ pattern: '^[^/]+(/.+)?$', patternErrorMessage: '"server" or "server/tool"', description });
}

const selector = {
  tool: ToolPattern(),
  arguments: Type.Optional(AnyObject({ description: "A subset of the call's arguments." })),
};
const CallSelector = Type.Object(selector);
export type CallSelector = Static<typeof CallSelector>;

const MockResult = Type.Object(
  {
    ...selector,
    result: Type.Optional(Type.Unknown({ description: 'Text, or a mapping or list that is given as JSON.' })),
    error: Type.Optional(Type.String({ description: 'In place of result: the tool fails with this text.' })),
  },
  closed,
);
export type MockResult = Static<typeof MockResult>;

const Decision = Type.Object(
  {
    ...selector,
    decision: StringEnum(['approve', 'deny']),
    reason: Type.Optional(Type.String({ description: 'With deny: shown to the model.' })),
    edited_arguments: Type.Optional(AnyObject({ description: "With approve: replaces the model's arguments." })),
  },
  closed,
);

const Expectation = Type.Object(
  {
    status: Type.Optional(RunStatus),
    stop_reason: Type.Optional(StopReason),
    calls: Type.Optional(
      Type.Array(
        Type.Object(
          {
            ...selector,
            status: Type.Optional(ToolCall.properties.status),
            decider: Type.Optional(Approval.properties.decider),
          },
          closed,
        ),
        {
          description: 'Calls that the model makes, in this order.',
        },
      ),
    ),
    other_calls: Type.Optional(Type.Boolean({ default: true, description: 'False allows only the listed calls.' })),
    no_calls: Type.Optional(Type.Array(ToolPattern(), { description: 'Tools that the model must not call.' })),
    message: Type.Optional(Type.String({ description: 'The whole answer.' })),
    message_contains: Type.Optional(Type.Array(Type.String(), { description: 'Pieces of the answer.' })),
    output: Type.Optional(Type.Unknown({ description: 'A subset of the answer, for an agent with output_schema.' })),
  },
  {
    ...closed,
    description: 'What must hold of the run. Unless it says `status: failed`, a failed run fails the case.',
  },
);
export type Expectation = Static<typeof Expectation>;

const TestCase = Type.Object(
  {
    name: Type.String({ ...Name, description: 'Shown in the report.' }),
    message: RunRequest.properties.message,
    context: RunRequest.properties.context,
    caller: Type.Optional(Type.String({ ...Name, default: 'test', description: "The caller's name." })),
    user: Type.Optional(
      Type.String({ pattern: USER_ID.source, patternErrorMessage: "a user's id", description: 'The end user.' }),
    ),
    history: Type.Optional(
      Type.Array(Type.Object({ role: StringEnum(['user', 'assistant']), content: Type.String() }, closed), {
        description: 'Earlier messages, as `[{role, content}]` with the roles `user` and `assistant`.',
      }),
    ),
    tool_results: Type.Optional(
      Type.Unsafe<Record<string, unknown> | MockResult[]>({
        type: ['object', 'array'],
        items: MockResult,
        description:
          'What the tools answer: a result for each `server/tool`, or a list of entries that are used in order.',
      }),
    ),
    decisions: Type.Optional(
      Type.Array(Decision, {
        description:
          '`[{tool, arguments?, decision, reason?, edited_arguments?}]`. Each approves or denies one waiting call, as an approver. A call with none leaves the run in `awaiting_approval`.',
      }),
    ),
    expect: Type.Optional(Expectation),
  },
  closed,
);
export type TestCase = Static<typeof TestCase>;

export const TestFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    agent: Name,
    real_servers: Type.Optional(
      Type.Array(StringEnum(['math', 'knowledge', 'catalog', 'planning']), {
        description: 'In-process servers that really answer the calls that have no entry in tool_results.',
      }),
    ),
    tools: Type.Optional(
      Type.Array(
        Type.Object(
          {
            tool: Type.String({ pattern: '^[^/*]+/[^*]+$', patternErrorMessage: '"server/tool", with no *' }),
            description: Type.Optional(Type.String()),
            input_schema: Type.Optional(AnyObject()),
          },
          closed,
        ),
        { description: 'What the model is shown of a server that cannot be asked for its tools.' },
      ),
    ),
    cases: Type.Array(TestCase, { minItems: 1 }),
  },
  closed,
);
export type TestFile = Static<typeof TestFile>;
