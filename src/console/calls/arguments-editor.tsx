import type { JSX } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../ui/icon.js';
import { asShown, type Draft, editText, type Group, type Member, toMember, toValue } from './draft.js';

const BLANKS: Record<string, unknown> = { Text: '', Number: 0, 'True or false': false, List: [], Group: {} };

interface GroupProps {
  label: string;
  group: Group;
  onChange: (group: Group) => void;
}

export function ArgumentsEditor({ label, group, onChange }: GroupProps): JSX.Element {
  const { kind, members } = group;
  const box = useRef<HTMLFieldSetElement>(null);
  const [added, setAdded] = useState<number>();
  const put = (next: Member[]): void => onChange({ kind, members: next });

  function add(name: string, value: unknown): void {
    const member = toMember(name, value);
    put([...members, member]);
    setAdded(member.key);
  }

  function remove(member: Member): void {
    put(members.filter((other) => other !== member));
    box.current?.focus();
  }

  useLayoutEffect(() => {
    box.current?.querySelector<HTMLElement>(`[data-key="${added}"] :is(input, textarea, button)`)?.focus();
  }, [added]);

  const last = kind === 'list' ? members.at(-1) : undefined;
  return (
    <fieldset class="editor" ref={box} tabIndex={-1}>
      <legend>{label}</legend>
      {members.map((member, index) => {
        const name = kind === 'list' ? `${label} ${index + 1}` : member.name;
        const change = (draft: Draft): void => put(members.with(index, { ...member, draft }));
        return (
          <div class="editor-row" key={member.key} data-key={member.key}>
            <Input label={name} draft={member.draft} onChange={change} />
            <button type="button" class="button quiet" aria-label={`Remove ${name}`} onClick={() => remove(member)}>
              <Icon name="cross" />
            </button>
          </div>
        );
      })}
      {last ? (
        <button type="button" class="button small" onClick={() => add('', toValue(last.draft))}>
          Add an item<span class="unseen"> to {label}</span>
        </button>
      ) : (
        <NewMember label={label} group={group} onAdd={add} />
      )}
    </fieldset>
  );
}

function Input(props: { label: string; draft: Draft; onChange: (draft: Draft) => void }): JSX.Element {
  const { label, draft, onChange } = props;
  const id = useId();
  if ('members' in draft) return <ArgumentsEditor label={label} group={draft} onChange={onChange} />;
  if (draft.kind === 'boolean') {
    return (
      <label class="toggle">
        <input
          type="checkbox"
          checked={draft.checked}
          onChange={() => onChange({ ...draft, checked: !draft.checked })}
        />
        {label}
      </label>
    );
  }
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {draft.kind === 'number' ? (
        // Uncontrolled, because half a number such as `-` reads as empty, and writing that back would erase it.
        <input
          id={id}
          type="number"
          step="any"
          required
          defaultValue={draft.typed}
          onInput={(event) => onChange({ kind: 'number', typed: event.currentTarget.value })}
        />
      ) : (
        <textarea
          id={id}
          rows={draft.kind === 'null' ? 1 : Math.min(draft.typed.split('\n').length, 10)}
          placeholder={draft.kind === 'null' ? 'no value' : undefined}
          value={draft.kind === 'null' ? '' : asShown(draft.typed)}
          onInput={(event) => onChange(editText(draft, event.currentTarget.value))}
        />
      )}
    </div>
  );
}

function NewMember(props: { label: string; group: Group; onAdd: (name: string, value: unknown) => void }): JSX.Element {
  const { label, group, onAdd } = props;
  const [draft, setDraft] = useState<{ name: string; kind: string }>();
  const first = useRef<HTMLDivElement>(null);
  const isNamed = group.kind === 'object';
  useLayoutEffect(() => first.current?.querySelector<HTMLElement>('input, select')?.focus(), [draft === undefined]);

  if (!draft) {
    return (
      <button type="button" class="button small" onClick={() => setDraft({ name: '', kind: 'Text' })}>
        {isNamed ? 'Add a field' : 'Add an item'}
        <span class="unseen"> to {label}</span>
      </button>
    );
  }
  const name = draft.name.trim();
  const isUsable = !isNamed || (name !== '' && group.members.every((member) => member.name !== name));
  const add = (): void => {
    if (!isUsable) return;
    onAdd(name, BLANKS[draft.kind]);
    setDraft(undefined);
  };
  return (
    <div class="controls" ref={first}>
      {isNamed && (
        <label class="field">
          New field's name
          <input
            value={draft.name}
            onInput={(event) => setDraft({ ...draft, name: event.currentTarget.value })}
            onKeyDown={(event) => {
              if (event.key !== 'Enter') return;
              event.preventDefault();
              add();
            }}
          />
        </label>
      )}
      <label class="field">
        Kind
        <select value={draft.kind} onChange={(event) => setDraft({ ...draft, kind: event.currentTarget.value })}>
          {Object.keys(BLANKS).map((kind) => (
            <option>{kind}</option>
          ))}
        </select>
      </label>
      <button type="button" class="button" disabled={!isUsable} onClick={add}>
        Add
      </button>
    </div>
  );
}
