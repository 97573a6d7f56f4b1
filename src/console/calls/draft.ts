// Tool arguments while they are being edited. The API has no tool schemas, so each field's kind comes from its value.
import { ExactNumber, numberFromText } from '../../lib/json.js';

export type Draft =
  | TextDraft
  | { kind: 'number'; typed: string }
  | { kind: 'boolean'; checked: boolean }
  | { kind: 'null' }
  | Group;

interface TextDraft {
  kind: 'text';
  typed: string;
  /** What a line break that is added to it becomes. */
  lineEnd: string;
}

export interface Group {
  kind: 'list' | 'object';
  members: Member[];
}

export interface Member {
  /** A stable key for rendering, as members are added and removed. */
  key: number;
  /** Unused in a list. */
  name: string;
  draft: Draft;
}

let lastKey = 0;

export function toMember(name: string, value: unknown): Member {
  return { key: ++lastKey, name, draft: toDraft(value) };
}

function toDraft(value: unknown): Draft {
  if (typeof value === 'string') return { kind: 'text', typed: value, lineEnd: /\r\n|\r|\n/.exec(value)?.[0] ?? '\n' };
  if (typeof value === 'number' || value instanceof ExactNumber) return { kind: 'number', typed: String(value) };
  if (typeof value === 'boolean') return { kind: 'boolean', checked: value };
  return typeof value === 'object' && value !== null ? toGroup(value) : { kind: 'null' };
}

export function toGroup(value: object): Group {
  const members = Object.entries(value).map(([name, inner]) => toMember(name, inner));
  return { kind: Array.isArray(value) ? 'list' : 'object', members };
}

export function toValue(draft: Draft): unknown {
  switch (draft.kind) {
    case 'text':
      return draft.typed;
    case 'number':
      return numberFromText(draft.typed);
    case 'boolean':
      return draft.checked;
    case 'null':
      return null;
    case 'list':
      return draft.members.map((member) => toValue(member.draft));
    case 'object':
      return toObject(draft);
  }
}

export function toObject({ members }: Group): Record<string, unknown> {
  return Object.fromEntries(members.map(({ name, draft }) => [name, toValue(draft)]));
}

/** Returns text as a textarea holds it, which is with every line end as LF. */
export function asShown(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Applies an edit that was made in a textarea, and keeps the line ends before and after the part that changed. */
export function editText(draft: TextDraft | { kind: 'null' }, shown: string): TextDraft {
  const { typed, lineEnd } = draft.kind === 'text' ? draft : { typed: '', lineEnd: '\n' };
  const before = asShown(typed);
  const shorter = Math.min(before.length, shown.length);
  let start = 0;
  while (start < shorter && before[start] === shown[start]) start++;
  let end = 0;
  while (end < shorter - start && before.at(-1 - end) === shown.at(-1 - end)) end++;
  // One item for each character of `before`.
  const units = typed.match(/\r\n|[^]/g) ?? [];
  const added = shown.slice(start, shown.length - end).replaceAll('\n', lineEnd);
  return {
    kind: 'text',
    lineEnd,
    typed: units.slice(0, start).join('') + added + units.slice(units.length - end).join(''),
  };
}
