// Reads the JSON that servers send, on every transport: with exact numbers, and within limits that keep parsing short.
import { endOfString, markNumbers, mayHoldExactNumber, parseExactJson, roundNumbers } from '../../lib/json.js';
import { isJsonObject } from '../../schemas/json.js';

/** Code that walks a value recurses, so deeper parts are cut. */
const MAX_DEPTH = 200;
const TOO_DEEP = '"[left out: nested too deeply]"';
/** Parsing takes time and memory for each value, however short. */
const MAX_VALUES = 1_000_000;
export const TOO_MANY_VALUES = 'its reply held more than a million values';

/** The results that hold a tool's data or schemas. The SDK reads the others, and needs plain numbers. */
const DATA_KEYS = ['content', 'structuredContent', 'toolResult', 'tools', 'messages'];

/** Returns JSON text with the parts that nest too deeply cut out, or undefined if it holds too many values. */
export function withinLimits(json: string): string | undefined {
  if (json.length <= 2 * MAX_DEPTH) return json;
  const kept: string[] = [];
  let keptFrom = 0;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === '"') at = endOfString(json, at + 1) - 1;
    else if (char === ',') values += 1;
    else if (char === '{' || char === '[') {
      values += 1;
      if (++depth === MAX_DEPTH + 1) kept.push(json.slice(keptFrom, at), TOO_DEEP);
    } else if ((char === '}' || char === ']') && depth-- === MAX_DEPTH + 1) keptFrom = at + 1;
    if (values > MAX_VALUES) return undefined;
  }
  return kept.length === 0 ? json : kept.join('') + (depth > MAX_DEPTH ? '' : json.slice(keptFrom));
}

/** Parses text that is `withinLimits`. Returns undefined if it is not JSON. */
export function parseMessage(json: string): unknown {
  try {
    const message = parseExactJson(json, (key) => key === 'result');
    const result = isJsonObject(message) ? message.result : undefined;
    return isJsonObject(result) && !DATA_KEYS.some((key) => key in result) ? roundNumbers(message) : message;
  } catch {
    return undefined;
  }
}

/** Prepares a message for the SDK's own `JSON.parse`. Pass its result through `reviveNumbers`. Throws over the limits. */
export function forSdk(text: string): string {
  const json = withinLimits(text);
  if (json === undefined) throw new Error(TOO_MANY_VALUES);
  const message = mayHoldExactNumber(json) ? parseMessage(json) : undefined;
  const marked = markNumbers(message);
  return marked === message ? json : JSON.stringify(marked);
}
