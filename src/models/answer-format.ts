import type { JsonObject } from '../schemas/json.js';
import { type Shape, shapeOf, UnusableSchema, walk } from './tool-calling/shape.js';
import { CLOSED, wireSchema } from './tool-calling/wire-schema.js';

/** A schema that every provider's constrained decoding takes. */
export interface NativeFormat {
  schema: JsonObject;
  /** OpenAI's strict mode takes none, and Anthropic only a few. */
  optionalKeys: number;
}

interface AnswerFormat {
  /** Always given, since it alone holds the whole schema, and a compatible server may ignore the native form. */
  instruction: string;
  native?: NativeFormat;
}

const formats = new WeakMap<JsonObject, AnswerFormat>();

/** The ways to ask a model for JSON that meets a user's schema. */
export function answerFormat(schema: JsonObject): AnswerFormat {
  let format = formats.get(schema);
  if (!format) {
    const instruction = `Give your final answer as JSON alone, with no other text. It must meet this JSON Schema:\n${JSON.stringify(schema)}`;
    format = { instruction, native: nativeFormat(schema) };
    formats.set(schema, format);
  }
  return format;
}

function nativeFormat(schema: JsonObject): NativeFormat | undefined {
  try {
    const root = shapeOf(schema);
    const shapes = [...walk(root)];
    if (root.type !== 'object' || !shapes.every(isFullyDescribed)) return undefined;
    const optionalKeys = shapes.reduce((sum, { fields, required }) => sum + fields.size - required.size, 0);
    return { schema: wireSchema(root, CLOSED), optionalKeys };
  } catch (error) {
    if (error instanceof UnusableSchema) return undefined;
    throw error;
  }
}

/** Constrained decoding would force a value that is left open to be empty. */
function isFullyDescribed({ type, options, fields, rest, items, values, repeats }: Shape): boolean {
  if (repeats) return false;
  if (type === 'object') return fields.size > 0 && !rest && !values;
  if (type === 'array') return items !== undefined && !values;
  return type !== undefined || options !== undefined;
}
