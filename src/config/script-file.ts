import { Type } from '@sinclair/typebox';
import { messageOf } from '../errors.js';
import { isJsonObject } from '../schemas/json.js';
import { Script } from '../schemas/script.js';
import type { Loaded } from './config.js';
import { type Fault, parseDocument, refuse } from './document.js';
import { shapeFaults } from './shape.js';

type Rule = Script['rules'][number];

// A union's errors are those of all its branches, so `call` is checked apart, against the branch that its type picks.
const RuleShape = Script.properties.rules.items;
const [OneCall, SeveralCalls] = RuleShape.properties.call.anyOf;
const closed = { additionalProperties: false };
const WithAnyCall = Type.Object({ ...RuleShape.properties, call: Type.Optional(Type.Unknown()) }, closed);
const Outline = Type.Object({ ...Script.properties, rules: Type.Array(WithAnyCall, { minItems: 1 }) }, closed);
const WithOneCall = Type.Object({ call: Type.Optional(OneCall) });
const WithSeveralCalls = Type.Object({ call: SeveralCalls });

export function parseScript(label: string, text: string): Loaded<Script> {
  const document = parseDocument(label, text);
  if (!document.ok) return document;
  const script = document.value.value as Script;
  const faults: Fault[] = shapeFaults(Outline, script);
  if (faults.length === 0) {
    for (const [index, rule] of script.rules.entries()) {
      for (const { path, message } of ruleFaults(rule)) {
        faults.push({ path: ['rules', index, ...path], message: `rule ${index + 1}: ${message}` });
      }
    }
  }
  return faults.length > 0 ? refuse(document.value, faults) : { ok: true, value: script };
}

function ruleFaults(rule: Rule): Fault[] {
  if (rule.call === undefined && rule.reply === undefined)
    return [{ path: [], message: "it needs a 'call' or a 'reply'." }];
  try {
    new RegExp(rule.match ?? '', 'i');
  } catch (error) {
    return [{ path: ['match'], message: `${messageOf(error)}.` }];
  }
  return shapeFaults(isJsonObject(rule.call ?? {}) ? WithOneCall : WithSeveralCalls, rule);
}
