import type { JSX } from 'preact';
import { ExactNumber, stringifyJson } from '../../lib/json.js';

/** Control characters, zero-width characters and direction overrides, which could make an approver misread a value. */
const HIDDEN = /((?![\t\n\r])[\p{Cc}\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}])/u;

/** Each level takes a column, so what lies deeper is shown as JSON. */
const LEVELS = 4;

/** Shows any JSON value as labelled fields and lists. */
export function Fields({ value, level = 0 }: { value: unknown; level?: number }): JSX.Element {
  if (typeof value === 'string') return value === '' ? <span class="absent">empty text</span> : <Exact text={value} />;
  if (typeof value !== 'object' || value instanceof ExactNumber)
    return <span class="literal">{stringifyJson(value)}</span>;
  if (value === null) return <span class="absent">no value</span>;
  const entries: [string, unknown][] = Object.entries(value);
  if (entries.length === 0) return <span class="absent">{Array.isArray(value) ? 'empty list' : 'no fields'}</span>;
  if (level === LEVELS) return <Exact text={stringifyJson(value)} />;
  if (Array.isArray(value)) {
    return (
      <ol class="items">
        {entries.map(([, item]) => (
          <li>
            <Fields value={item} level={level + 1} />
          </li>
        ))}
      </ol>
    );
  }
  return (
    <dl class="fields">
      {entries.map(([name, field]) => (
        <div>
          <dt>
            <Exact text={name} />
          </dt>
          <dd>
            <Fields value={field} level={level + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Exact({ text }: { text: string }): JSX.Element {
  const pieces = text.split(HIDDEN).map((piece, index) => (index % 2 ? <mark>{codeOf(piece)}</mark> : piece));
  return <span class="text">{pieces}</span>;
}

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
