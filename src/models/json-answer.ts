import { tryParseExactJson } from '../lib/json.js';

type JsonAnswer = { ok: true; value: unknown } | { ok: false; problem: string };

/** Keeps the work linear when a reply is full of brackets. */
const MAX_CANDIDATES = 16;

/**
 * Reads the JSON in a model's reply: the whole text, or else JSON in a code fence, in a sentence or after a think block.
 * `check` returns what is wrong with a value, if anything. The `problem` is worded for the model.
 */
export function parseJsonAnswer(text: string, check: (value: unknown) => string | undefined): JsonAnswer {
  let firstProblem: string | undefined;
  for (const value of valuesIn(text)) {
    const problem = check(value);
    if (problem === undefined) return { ok: true, value };
    firstProblem ??= problem;
  }
  return { ok: false, problem: firstProblem ?? 'The reply holds no complete JSON value.' };
}

/** Returns the value of a JSON text with its numbers exact, or undefined if the text is not valid JSON. */
export const parseJson = tryParseExactJson;

function* valuesIn(text: string): Generator {
  const whole = parseJson(text);
  if (whole !== undefined) {
    yield whole;
    return;
  }
  for (const answer of withoutThinking(text)) {
    for (const candidate of [answer, ...longest(fenced(answer)), ...longest(bracketed(answer))]) {
      const value = parseJson(candidate);
      if (value !== undefined) yield value;
    }
  }
}

/** Some chat templates open the think block in the prompt, so that the reply holds only its end. */
function withoutThinking(text: string): string[] {
  const start = text.search(/<think(?:ing)?>/i);
  const end = /<\/think(?:ing)?>/i.exec(text);
  const leads = start >= 0 && text.slice(0, start).trim() === '';
  if (!end) return leads ? [] : [text];
  const after = text.slice(end.index + end[0].length);
  // Tags that are not at the start of the reply may be data in a JSON string.
  return leads ? [after] : [after, text];
}

/** A JSON string holds no raw line break, so backticks at the start of a line are never data. */
function fenced(text: string): string[] {
  return text.split(/^[ \t]*```.*$/m).filter((_, index) => index % 2 === 1);
}

/** Returns the outermost bracketed spans. A span that never closes was cut off, so nothing inside it is returned. */
function bracketed(text: string): string[] {
  const spans: string[] = [];
  const opening = /\{\s*["}]|\[\s*(?:[-\d"[\]{]|true|false|null)/g;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const end = endOfSpan(text, found.index);
    if (end === undefined) break;
    spans.push(text.slice(found.index, end));
    opening.lastIndex = end;
  }
  return spans;
}

/** Returns the index after the bracket that closes the first one from `start` on, if there is one. */
export function endOfSpan(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === '\\' ? 1 : 0;
    else if (char === '{' || char === '[') depth++;
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}

/** The answer is usually the longest candidate. Prose has only short ones, such as a footnote's `[1]`. */
function longest(texts: string[]): string[] {
  return texts.sort((a, b) => b.length - a.length).slice(0, MAX_CANDIDATES);
}
