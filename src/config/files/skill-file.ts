// Parses SKILL.md, and the plain text of prompt files and of a skill's other files.
import { createHash } from 'node:crypto';
import { type Loaded, locationOf, parseDocument } from './document.js';

/** The format allows 64 and 1,024, which published skills exceed. */
const LONGEST = { name: 200, description: 4096 };

export interface PlainText {
  text: string;
  digest: string;
}

export interface SkillFile {
  name?: string;
  description: string;
  body: PlainText;
}

/** Drops what differs between editors: the kind of line ending, spaces before it, and blank lines at either end. */
export function parsePlainText(_label: string, saved: string): { ok: true; value: PlainText } {
  const lines = saved
    .replace(/\r\n?/g, '\n')
    .replace(/(?<! ) +(?=\n)/g, '')
    .trimEnd();
  const text = lines.slice(lines.lastIndexOf('\n', lines.search(/\S/)) + 1);
  return { ok: true, value: { text, digest: createHash('sha256').update(text).digest('hex') } };
}

/**
 * Front matter is often not valid YAML, as when a description holds a colon. Only two of its keys are used, so each is
 * read by itself, and a mistake in any other does no harm.
 */
export function parseSkillFile(label: string, saved: string): Loaded<SkillFile> {
  const text = saved.replace(/\r\n?/g, '\n');
  const fail = (offset: number, message: string): Loaded<SkillFile> => ({
    ok: false,
    problem: `${locationOf(label, text, offset)}: ${message}`,
  });
  const start = /^\s*-{3,}[^\S\n]*\n/.exec(text)?.[0].length;
  if (start === undefined)
    return fail(0, 'it must start with a --- line, then name and description, then another ---.');
  const closing = /^(?:-{3,}|\.{3})[^\S\n]*$/m.exec(text.slice(start));
  if (!closing) return fail(0, 'the front matter is never closed. Add a --- line after it.');

  const found: Partial<Record<keyof typeof LONGEST, string>> = {};
  for (const { key, offset, lines } of entriesOf(text.slice(start, start + closing.index))) {
    if (key !== 'name' && key !== 'description') continue;
    const at = start + offset;
    if (key in found) return fail(at, `the key '${key}' appears twice. Keep one.`);
    const value = scalarOf(lines);
    if (value.length > LONGEST[key]) return fail(at, `'${key}' is over the limit of ${LONGEST[key]} characters.`);
    if (key === 'name' && /^["'[{]/.test(value)) return fail(at, "'name' must be plain text, such as pdf-forms.");
    found[key] = value;
  }
  if (!found.description) return fail(0, "the front matter needs a 'description', which says when to use the skill.");
  const body = parsePlainText(label, text.slice(start + closing.index + closing[0].length)).value;
  return { ok: true, value: { name: found.name || undefined, description: found.description, body } };
}

interface Entry {
  key: string;
  offset: number;
  /** What follows the colon, up to the next key. */
  lines: string[];
}

function entriesOf(frontMatter: string): Entry[] {
  const entries: Entry[] = [];
  let offset = 0;
  let depth: number | undefined;
  for (const line of frontMatter.split('\n')) {
    const indent = line.search(/\S/);
    const [, key, rest = ''] = /^["']?([\w.-]+)["']?\s*:(?!\/\/)(.*)/s.exec(line.trimStart()) ?? [];
    if (key !== undefined) depth ??= indent;
    const isOutermost = indent <= (depth ?? indent);
    if (key !== undefined && isOutermost) entries.push({ key: key.toLowerCase(), offset, lines: [rest] });
    else if (!isOutermost || line[indent] !== '#') entries.at(-1)?.lines.push(line);
    offset += line.length + 1;
  }
  return entries;
}

/** Returns a value on one line. In unquoted text a comment needs a space after its #, so that "issue #12" stays whole. */
function scalarOf(lines: readonly string[]): string {
  const written = lines.join('\n  ').trim();
  const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();
  if (/^[|>][-+\d]{0,2}(?:\s|$)/.test(written)) return oneLine(written.slice(1).replace(/^[-+\d]*(?: +#.*)?/, ''));
  const quoted = /^["']/.test(written) ? parseDocument('value.yaml', written) : undefined;
  if (quoted?.ok && typeof quoted.value.value === 'string') return oneLine(quoted.value.value);
  const plain = oneLine(written.replace(/(?:^|\s)#(?: .*)?$/gm, ''));
  // Quotes that YAML refuses, because of an apostrophe or a backslash between them, still only enclose the text.
  return /^(?:null|~)$/.test(plain) ? '' : plain.replace(/^(["'])(.*)\1$/, '$2');
}
