import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type * as Toml from 'smol-toml';
import type * as Yaml from 'yaml';
import type { Path } from '../../lib/json-schema.js';
import { ExactNumber, numberFrom } from '../../lib/json.js';

/**
 * The result of loading a file. A problem reads `file:line:column: cause`, with a path relative to the agents folder.
 */
export type Loaded<T> = { ok: true; value: T } | { ok: false; problem: string };

/** A problem at one place in a parsed value. */
export interface Issue {
  path: Path;
  message: string;
}

/** A parsed JSON, YAML or TOML file that can report the line and column of each value. */
export interface Document {
  value: unknown;
  /** Returns `file:line:column: message`. If the path is not in the file, it uses the nearest parent that is. */
  describe(issue: Issue): string;
}

/** YAML scalars are returned as strings, so that `1.10` and `007` stay intact. `coerce` converts them where needed. */
export function parseDocument(label: string, text: string): Loaded<Document> {
  const at = (offset: number, message: string): string => `${locationOf(label, text, offset)}: ${message}`;
  try {
    const parse = /\.ya?ml$/i.test(label) ? parseYaml : label.endsWith('.toml') ? parseToml : undefined;
    const { value, offsetOf } = parse ? parse(text.replace(/\r(?!\n)/g, '\n')) : parseJson(text);
    const describe = ({ path, message }: Issue): string => {
      let offset: number | undefined;
      for (let depth = path.length; depth >= 0; depth--) offset ??= offsetOf(path.slice(0, depth));
      return at(offset ?? 0, message);
    };
    return { ok: true, value: { value, describe } };
  } catch (error) {
    if (error instanceof ParseFailure)
      return { ok: false, problem: at(error.offset, pasteHint(text, error) ?? error.message) };
    if (error instanceof RangeError) return { ok: false, problem: at(0, 'it is nested too deeply.') };
    throw error;
  }
}

const ISSUES_SHOWN = 5;

/** Turns issues into the failed result of a load. */
export function invalid(
  document: Pick<Document, 'describe'>,
  issues: readonly Issue[],
): { ok: false; problem: string } {
  const shown = issues.slice(0, ISSUES_SHOWN).map((issue) => document.describe(issue));
  const more = issues.length > ISSUES_SHOWN ? [`And ${issues.length - ISSUES_SHOWN} more.`] : [];
  return { ok: false, problem: [...shown, ...more].join(' ') };
}

interface Parsed {
  value: unknown;
  offsetOf: (path: Path) => number | undefined;
}

class ParseFailure extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/** Explains errors caused by pasting from a web page or a chat, for which the parser's own message would mislead. */
function pasteHint(text: string, { offset }: ParseFailure): string | undefined {
  if (/^\s*```/.test(text)) return 'this is a Markdown fence. Remove the ``` lines.';
  const line = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1)[0] ?? '';
  return /^[^"']*\u00a0/.test(line) || text[offset] === '\u00a0'
    ? 'this line holds a no-break space. Replace it with an ordinary one.'
    : undefined;
}

const JSON_ERRORS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'this is not a JSON key or value. Text needs straight double quotes',
  PropertyNameExpected: 'a key in double quotes is expected',
  ValueExpected: 'a value is expected',
  ColonExpected: 'a colon is expected',
  CommaExpected: 'a comma is missing before this',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more text after the end',
  UnexpectedEndOfComment: 'this comment is never closed',
  UnexpectedEndOfString: 'this string does not end on its line. Write a line break as \\n',
  InvalidEscapeCharacter: 'this string has an unknown escape. Write a backslash as \\\\',
  InvalidUnicode: 'this string has a bad \\u escape. Write a backslash as \\\\',
  InvalidCharacter: 'this string holds a control character. Write a tab as \\t',
};

function parseJson(text: string): Parsed {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const cause = JSON_ERRORS[printParseErrorCode(first.error)] ?? 'this number is malformed';
    throw new ParseFailure(first.offset, `not valid JSON: ${cause}.`);
  }
  return {
    value: root ? jsonValue(root, text) : null,
    offsetOf(path) {
      const node = root && findNodeAtLocation(root, [...path]);
      return (node?.parent?.type === 'property' ? node.parent : node)?.offset;
    },
  };
}

/** How a number that a double cannot hold is kept. In our own settings, such as a timeout, it is rounded. */
type LongNumbers = 'exact' | 'text';

function longNumbersIn(key: string, { type }: Node): LongNumbers | undefined {
  if (type !== 'object' && type !== 'array') return undefined;
  if (/^(?:output_schema|arguments|context|extra_body|_?metadata)$/.test(key)) return 'exact';
  return /^(?:args|command|env|environment|headers)$/.test(key) ? 'text' : undefined;
}

/** Rejects a repeated key, because a second `approval` would silently replace the first. */
function jsonValue(node: Node, text: string, numbers?: LongNumbers): unknown {
  const children = node.children ?? [];
  if (node.type === 'array') return children.map((child) => jsonValue(child, text, numbers));
  if (node.type === 'number' && numbers) {
    const number = numberFrom(text.slice(node.offset, node.offset + node.length));
    return numbers === 'text' && number instanceof ExactNumber ? number.text : number;
  }
  if (node.type !== 'object') return node.value;
  const entries = new Map<string, unknown>();
  for (const property of children) {
    const [key, value] = property.children as [Node, Node];
    const name = key.value as string;
    // npm's convention for comments is to repeat the key "//".
    if (entries.has(name) && name !== '//')
      throw new ParseFailure(key.offset, `the key '${name}' appears twice. Keep one.`);
    entries.set(name, jsonValue(value, text, numbers ?? longNumbersIn(name, value)));
  }
  return Object.fromEntries(entries);
}

function parseYaml(text: string): Parsed {
  // Loaded on first use, with `require` because the library's lookup functions are synchronous.
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  // Pretty errors quote the source line, which may hold a secret.
  const document = yaml.parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const [first] = document.errors;
  if (first) {
    const [offset] = first.pos;
    const hint = text.startsWith('${', offset - 1) ? ' Inside [ ] or { }, put quotes around ${NAME}.' : '';
    const cause =
      first.code === 'MULTIPLE_DOCS' ? 'it holds several documents. Remove the --- between them' : first.message;
    throw new ParseFailure(offset, `not valid YAML: ${cause}.${hint}`);
  }
  let value: unknown;
  try {
    // The round trip through JSON rejects an alias that contains itself.
    value = JSON.parse(JSON.stringify(document.toJS()));
  } catch {
    throw new ParseFailure(
      0,
      'not valid YAML: an alias cannot be resolved. Put quotes around a value that starts with *.',
    );
  }
  return {
    value,
    offsetOf(path) {
      const parent = document.getIn(path.slice(0, -1), true);
      const node = yaml.isMap(parent)
        ? parent.items.find(({ key }) => yaml.isScalar(key) && key.value === path.at(-1))?.key
        : document.getIn(path, true);
      return yaml.isNode(node) ? node.range?.[0] : undefined;
    },
  };
}

function parseToml(text: string): Parsed {
  const toml = createRequire(import.meta.url)('smol-toml') as typeof Toml;
  try {
    const table = toml.parse(text, { integersAsBigInt: 'asNeeded' });
    const json = JSON.stringify(table, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value));
    return { value: JSON.parse(json), offsetOf: (path) => tomlOffset(text, path) };
  } catch (error) {
    if (!(error instanceof toml.TomlError)) throw error;
    const lineStart = text.split('\n', error.line - 1).reduce((length, line) => length + line.length + 1, 0);
    // The rest of the message quotes the source, which may hold a secret.
    const cause = error.message.split('\n', 1)[0]?.replace('Invalid TOML document: ', '');
    throw new ParseFailure(lineStart + error.column - 1, `not valid TOML: ${cause}.`);
  }
}

/** The parser keeps no positions, so this looks for each key of the path after the one before it. */
function tomlOffset(text: string, path: Path): number | undefined {
  const keys = text.matchAll(/(?<=(?:^|[[.{,])[ \t]*["']?)[\w-]+(?=["']?[ \t]*[.=\]])/gm);
  const wanted = path.filter((step) => typeof step === 'string');
  for (const { 0: key, index } of keys) {
    if (key === wanted[0]) wanted.shift();
    if (wanted.length === 0) return index;
  }
  return undefined;
}

/**
 * Reads UTF-8, or UTF-16 with a BOM. Other encodings are rejected, as they would silently corrupt a prompt or password.
 * `unread` is set if the system refused to read the file.
 */
export function readTextFile(path: string, label: string): Loaded<string> & { unread?: true } {
  let text: string;
  try {
    text = legacyHookDecode(readFileSync(path), 'utf-8');
  } catch (error) {
    return { ok: false, problem: `${label} ${whyUnreadable((error as NodeJS.ErrnoException).code)}`, unread: true };
  }
  const garbled = text.search(/[\0\uFFFD]/);
  if (garbled < 0) return { ok: true, value: text };
  return { ok: false, problem: `${locationOf(label, text, garbled)}: this is not UTF-8 text. Save the file as UTF-8.` };
}

/** Returns `file:line:column`. */
export function locationOf(label: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${label}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Completes a sentence about a file. It uses only the error code, because Node's messages contain absolute paths. */
export function whyUnreadable(code: string | undefined): string {
  if (code === 'ENOENT') return 'does not exist.';
  if (code === 'EACCES' || code === 'EPERM') return "cannot be read. Give the service's user permission to read it.";
  return `cannot be read (${code}).`;
}
