// JSON that keeps every number exact. `JSON.parse` rounds 1844674407370955161 to 1844674407370955300, which is the id of
// something else. Node 20 has neither `JSON.rawJSON` nor a reviver's source text. The console also uses this file.

/** Stands for a number inside a string while `JSON.stringify` or an SDK has it. It is random, so no text can hold it. */
const MARK = `number-${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
/** A double keeps any number of up to 15 digits with an exponent of up to two. */
const MAY_BE_INEXACT = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})/;

/** Counts the numbers that `stringifyJson` has marked. Undefined outside it. */
let marked: number | undefined;

/** A JSON number that a double cannot hold, as it was written. All other numbers are plain numbers. */
export class ExactNumber {
  constructor(readonly text: string) {}

  /** `stringifyJson` writes a number. `JSON.stringify` cannot, and writes the digits as a string. */
  toJSON(): string {
    if (marked === undefined) return this.text;
    marked += 1;
    return MARK + this.text;
  }

  toString(): string {
    return this.text;
  }
}

/** Says whether the object or array under this key is someone else's data, in which numbers must stay exact. */
export type IsData = (key: string, parentKey: string) => boolean;

/**
 * Like `JSON.parse`, but a number that would be rounded becomes an `ExactNumber`. With `isData`, that happens only inside
 * the data, so that fields which our own code reads are always plain numbers.
 */
export function parseExactJson(text: string, isData?: IsData): unknown {
  const value: unknown = JSON.parse(text);
  const quoted = mayHoldExactNumber(text) ? quoteInexactNumbers(text) : text;
  if (quoted === text) return value;

  // The two parses differ only where a number was quoted, so no string can be mistaken for one.
  const root: Container = { '': value };
  const pending = [{ plain: root, exact: { '': JSON.parse(quoted) } as Container, key: '', inData: !isData }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { plain, exact, key: parentKey, inData } = next;
    for (const key of Object.keys(plain)) {
      const [own, twin] = [plain[key], exact[key]];
      if (inData && typeof own === 'number' && typeof twin === 'string') plain[key] = new ExactNumber(twin);
      else if (isContainer(own)) {
        pending.push({ plain: own, exact: twin as Container, key, inData: inData || !!isData?.(key, parentKey) });
      }
    }
  }
  return root[''];
}

/** Returns undefined if the text is not valid JSON. */
export function tryParseExactJson(text: string, isData?: IsData): unknown {
  try {
    return parseExactJson(text, isData);
  } catch {
    return undefined;
  }
}

/** Like `JSON.stringify`, but writes each `ExactNumber` as a number. */
export function stringifyJson(value: unknown, replacer?: (key: string, value: unknown) => unknown, indent = 0): string {
  marked = 0;
  try {
    const json = JSON.stringify(value, replacer, indent);
    return marked > 0 ? unmarkNumbers(json) : json;
  } finally {
    marked = undefined;
  }
}

/** A quick test of JSON text, which is never wrongly false. */
export function mayHoldExactNumber(json: string): boolean {
  return MAY_BE_INEXACT.test(json);
}

/** Returns the number that this JSON literal stands for. */
export function numberFrom(literal: string): number | ExactNumber {
  const double = Number(literal);
  const written = String(double);
  if (written === literal) return double;
  // An integer must stay one: most languages read `1e+21` as a float.
  const isSame = /^-?\d{16,}$/.test(literal)
    ? false
    : Number.isFinite(double) && compareNumbers(literal, written) === 0;
  return isSame ? double : new ExactNumber(literal);
}

/** Like `Number`, for text that a person typed, but exact. JSON has no `+1`, `007`, `.5` or `5.`. */
export function numberFromText(text: string): number | ExactNumber {
  const [, sign, whole, fraction, exponent = ''] =
    /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text.trim()) ?? [];
  if (whole === undefined) return Number(text);
  return numberFrom(
    `${sign === '-' ? sign : ''}${whole.replace(/^0+/, '') || 0}${fraction ? `.${fraction}` : ''}${exponent}`,
  );
}

/** Compares two JSON number literals by their exact values. */
export function compareNumbers(a: string, b: string): number {
  const [x, y] = [toDecimal(a), toDecimal(b)];
  if (x.sign !== y.sign || x.sign === 0) return x.sign - y.sign;
  if (x.point !== y.point) return x.point > y.point ? x.sign : -x.sign;
  return x.digits === y.digits ? 0 : x.digits > y.digits ? x.sign : -x.sign;
}

/** The literal's value is `sign` × 0.`digits` × 10^`point`. `digits` has no zero at either end. */
export function toDecimal(literal: string): { sign: number; digits: string; point: number } {
  const [, minus, whole = '', fraction = '', exponent = '0'] = /^(-?)(\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(literal) ?? [];
  const all = whole + fraction;
  const start = all.search(/[1-9]/);
  if (start < 0) return { sign: 0, digits: '', point: 0 };
  let end = all.length;
  while (all[end - 1] === '0') end -= 1;
  return { sign: minus ? -1 : 1, digits: all.slice(start, end), point: whole.length - start + Number(exponent) };
}

/** Returns the value with each `ExactNumber` rounded, for code that needs doubles. */
export function roundNumbers<T>(value: T): T {
  return mapLeaves(value, (leaf) => (leaf instanceof ExactNumber ? Number(leaf.text) : leaf));
}

/** Prepares a value for an SDK that serialises it. Pass the SDK's JSON through `unmarkNumbers`. */
export function markNumbers<T>(value: T): T {
  return mapLeaves(value, (leaf) => (leaf instanceof ExactNumber ? MARK + leaf.text : leaf));
}

export function unmarkNumbers(json: string): string {
  return json.includes(MARK) ? json.replace(MARKED, '$1') : json;
}

/** Undoes `markNumbers` in a value that an SDK has parsed. */
export function reviveNumbers<T>(value: T): T {
  return mapLeaves(value, (leaf) =>
    typeof leaf === 'string' && leaf.startsWith(MARK) ? new ExactNumber(leaf.slice(MARK.length)) : leaf,
  );
}

/** Maps all but objects and arrays. It copies only what changes, so it returns the same value if nothing does. */
export function mapLeaves<T>(value: T, map: (leaf: unknown, key: string) => unknown, ownKey = ''): T {
  if (!isContainer(value)) return map(value, ownKey) as T;
  let copy: Container | undefined;
  for (const key of Object.keys(value)) {
    const mapped = mapLeaves(value[key], map, key);
    if (Object.is(mapped, value[key])) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Container;
    copy[key] = mapped;
  }
  return (copy ?? value) as T;
}

type Container = Record<string, unknown>;

/** Whether the value is an object or an array. */
export function isContainer(value: unknown): value is Container {
  return typeof value === 'object' && value !== null && !(value instanceof ExactNumber);
}

/** `json` must be valid. */
function quoteInexactNumbers(json: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  const pieces: string[] = [];
  let copied = 0;
  for (let found = token.exec(json); found; found = token.exec(json)) {
    const [literal] = found;
    if (literal === '"') token.lastIndex = endOfString(json, token.lastIndex);
    else if (mayHoldExactNumber(literal) && numberFrom(literal) instanceof ExactNumber) {
      pieces.push(json.slice(copied, found.index), literal);
      copied = token.lastIndex;
    }
  }
  return copied === 0 ? json : [...pieces, json.slice(copied)].join('"');
}

/** Returns the index after the first quote that is not escaped, or else the end of the text. */
export function endOfString(json: string, from: number): number {
  for (let quote = json.indexOf('"', from); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json[before] === '\\') before -= 1;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length;
}
