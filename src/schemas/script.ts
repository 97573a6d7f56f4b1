import { type Static, Type } from '@sinclair/typebox';
import { AnyObject } from './json.js';

const closed = { additionalProperties: false };

const Call = Type.Object(
  {
    tool: Type.String({ pattern: '^[^/]+/.+$', description: 'server/tool' }),
    arguments: Type.Optional(AnyObject()),
  },
  closed,
);

const Rule = Type.Object(
  {
    after: Type.Optional(
      Type.String({
        description:
          "A `server/tool` glob. The rule matches only a result of such a tool; several results are joined, one to a line. A rule without `after` matches only a user's message.",
      }),
    ),
    match: Type.Optional(
      Type.String({
        description:
          'A JavaScript regular expression that must be found in the message. It ignores case, and `.` matches line breaks.',
      }),
    ),
    call: Type.Optional(
      Type.Union([Call, Type.Array(Call, { minItems: 1 })], {
        description: '`{"tool": "server/tool", "arguments": {}}`, or a list of them.',
      }),
    ),
    reply: Type.Optional(Type.String({ description: 'The text of the turn. With no `call`, it is the answer.' })),
  },
  closed,
);

/** The rules of a scripted model. The first rule that matches the last message produces the reply. */
export const Script = Type.Object(
  { $schema: Type.Optional(Type.String()), rules: Type.Array(Rule, { minItems: 1 }) },
  closed,
);
export type Script = Static<typeof Script>;
