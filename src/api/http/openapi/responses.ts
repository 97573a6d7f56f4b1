// The pieces from which a route describes its replies.
import { type TSchema, Type } from '@sinclair/typebox';
import { ErrorEnvelope } from '../../../schemas/error.js';
import { RunEvent } from '../../../schemas/run.js';

export interface JsonResponse<T extends TSchema> {
  description: string;
  content: { 'application/json': { schema: T; example?: unknown } };
}

export function json<T extends TSchema>(description: string, schema: T, example?: T['static']): JsonResponse<T> {
  return { description, content: { 'application/json': { schema, ...(example !== undefined && { example }) } } };
}

export function empty(description: string): TSchema {
  return Type.Null({ description });
}

/** Error replies by status. Those that follow from a route's access rule and input are added for it. */
export function failures(causes: Record<number, string>, schema: TSchema = ErrorEnvelope): Record<number, JsonResponse<TSchema>> {
  return Object.fromEntries(Object.entries(causes).map(([status, cause]) => [status, json(cause, schema)]));
}

/** OpenAPI 3.1 cannot describe the items of a stream, so this is the schema of one frame, as 3.2 has it. */
export const EVENT_STREAM = {
  'text/event-stream': {
    schema: Type.Object(
      {
        id: Type.Optional(Type.String({ description: 'On stored events. Send it as `Last-Event-ID` to resume.' })),
        event: Type.String({ description: "The payload's `type`." }),
        data: Type.String({ contentMediaType: 'application/json', contentSchema: RunEvent }),
      },
      { description: 'One frame of the stream.' },
    ),
  },
};
