// Tool arguments while they are being edited. The API has no tool schemas, so each field's kind comes from its value.
import { ExactNumber, numberFromText } from '../../lib/json.js';

export type Draft =
  | { kind: 'text' | 'number'; typed: string }
  | { kind: 'boolean'; checked: boolean }
  | { kind: 'null' }
  | Group;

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
  if (typeof value === 'string') return { kind: 'text', typed: value };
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
