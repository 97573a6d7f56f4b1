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
      Type.String({ description: "A server/tool pattern: the rule is for that tool's result, not a user's message." }),
    ),
    match: Type.Optional(Type.String({ description: 'A regular expression, tried on the last message, in any case.' })),
    call: Type.Optional(Type.Union([Call, Type.Array(Call, { minItems: 1 })])),
    reply: Type.Optional(Type.String()),
  },
  closed,
);

/** The rules of a scripted model. The first rule that matches the last message produces the reply. */
export const Script = Type.Object(
  { $schema: Type.Optional(Type.String()), rules: Type.Array(Rule, { minItems: 1 }) },
  closed,
);
export type Script = Static<typeof Script>;
