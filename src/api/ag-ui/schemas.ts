// The fields of AG-UI's `RunAgentInput` that are read. Any other, such as `tools`, `state` or `context`, is ignored.
import { type Static, Type } from '@sinclair/typebox';
import { StringEnum } from '../../schemas/json.js';
import { CallerChosenId } from '../../schemas/run.js';

export const AG_UI_VERSION = '1.0';

export const RunAgentInput = Type.Object({
  threadId: CallerChosenId,
  runId: Type.String({ maxLength: 255, description: "The client's own id for this request, which the events repeat." }),
  protocolVersion: Type.Optional(
    Type.String({ pattern: '^1\\.\\d+$', description: `This service speaks AG-UI ${AG_UI_VERSION}.` }),
  ),
  messages: Type.Array(
    Type.Object({
      id: Type.String(),
      role: StringEnum(['user', 'assistant', 'tool', 'reasoning', 'activity', 'system', 'developer']),
      content: Type.Optional(Type.Unknown()),
    }),
    {
      description: 'Only the newest user message is taken. With none, the stored thread is loaded.',
    },
  ),
  forwardedProps: Type.Optional(Type.Unknown({ description: 'Ignored, unless its `toolChoice` forces a call.' })),
  resume: Type.Optional(
    Type.Array(
      Type.Object({
        interruptId: CallerChosenId,
        status: StringEnum(['resolved', 'cancelled']),
        payload: Type.Optional(Type.Unknown({ description: "A value that meets the interrupt's `responseSchema`." })),
      }),
    ),
  ),
});
export type RunAgentInput = Static<typeof RunAgentInput>;

const ContentPart = Type.Object({
  type: StringEnum(['text', 'image', 'document']),
  text: Type.Optional(Type.String()),
  source: Type.Optional(
    Type.Object({ type: Type.String(), value: Type.String(), mimeType: Type.Optional(Type.String()) }),
  ),
  metadata: Type.Optional(Type.Unknown()),
});

export const UserMessage = Type.Object({
  id: CallerChosenId,
  content: Type.Unsafe<string | Static<typeof ContentPart>[]>({
    type: ['string', 'array'],
    items: ContentPart,
    maxItems: 1000,
  }),
});
export type UserMessage = Static<typeof UserMessage>;

/** It is closed, so that a client's edit of the arguments is refused and not passed over. */
export const ApprovalPayload = Type.Object(
  { approved: Type.Boolean(), reason: Type.Optional(Type.String({ maxLength: 10_000 })) },
  { additionalProperties: false },
);
