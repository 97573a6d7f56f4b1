// Reads the JSON that servers send, on every transport: with exact numbers, and within limits that keep parsing short.
import { endOfString, markNumbers, mayHoldExactNumber, parseExactJson, roundNumbers } from '../../lib/json.js';
import { isJsonObject } from '../../schemas/json.js';

/** Code that walks a value recurses, so deeper parts are cut. */
const MAX_DEPTH = 200;
const TOO_DEEP = '"[left out: nested too deeply]"';
/** A message holds a result, which holds fields such as `content` and `structuredContent`. */
const FIELD_DEPTH = 3;
/** Parsing takes time and memory for each value. A field with more is far longer than what a model is shown of it. */
const MAX_FIELD_VALUES = 100_000;
const THE_REST = '"[left out: too many values]"';
/** The limits on what is left of a message after cutting. A tool list is never cut. */
const MAX_VALUES = 300_000;
const MAX_LIST_VALUES = 1_000_000;
export const TOO_MANY_VALUES = 'its reply held too many values';

/** The results that hold a tool's data or schemas. The SDK reads the others, and needs plain numbers. */
const DATA_KEYS = ['content', 'structuredContent', 'toolResult', 'tools', 'messages'];

/** Returns JSON text with its deepest parts and the ends of its longest fields cut out, or undefined if it is too much. */
export function withinLimits(json: string): string | undefined {
  if (json.length <= 2 * MAX_DEPTH) return json;
  const kept: string[] = [];
  const closers: string[] = [];
  let keptFrom = 0;
  let values = 0;
  let fieldLimit = Infinity;
  let limit = MAX_VALUES;
  for (let at = 0; at < json.length && values <= limit; at++) {
    const char = json[at];
    if (char === '"') at = endOfString(json, at + 1) - 1;
    else if (char === '}' || char === ']') closers.pop();
    else if (char === '{' || char === '[') {
      values += 1;
      if (closers.length === MAX_DEPTH) {
        kept.push(json.slice(keptFrom, at), TOO_DEEP);
        keptFrom = endOfContainers(json, at + 1, 1);
        at = keptFrom - 1;
      } else if (closers.push(char === '{' ? '}' : ']') === FIELD_DEPTH) {
        const isList = /"tools"\s*:\s*$/.test(json.slice(Math.max(0, at - 20), at));
        fieldLimit = isList ? Infinity : values + MAX_FIELD_VALUES;
        if (isList) limit = MAX_LIST_VALUES;
      }
    } else if (char === ',' && ++values > fieldLimit && closers.length >= FIELD_DEPTH) {
      const open = closers.splice(FIELD_DEPTH - 1).reverse();
      kept.push(json.slice(keptFrom, at + 1), open[0] === '}' ? '"…":' : '', THE_REST, ...open);
      keptFrom = endOfContainers(json, at, open.length);
      at = keptFrom - 1;
    }
  }
  if (values > limit) return undefined;
  return kept.length === 0 ? json : kept.join('') + json.slice(keptFrom);
}

/** Returns the index after the bracket that closes this many open objects and arrays. */
function endOfContainers(json: string, from: number, open: number): number {
  let at = from;
  for (let depth = open; depth > 0 && at < json.length;) {
    const char = json[at++];
    if (char === '"') at = endOfString(json, at);
    else if (char === '{' || char === '[') depth += 1;
    else if (char === '}' || char === ']') depth -= 1;
  }
  return at;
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
