// A form made from a JSON Schema. It has a control for each kind of field that MCP elicitation allows, and takes any
// other as JSON. The service checks the result against the whole schema.
import type { JSX } from 'preact';
import { useId } from 'preact/hooks';
import { numberFromText, parseExactJson, stringifyJson } from '../../lib/json.js';
import { toLocalInput } from '../format.js';

/** What is in a control: its text, a switch, or the places of the chosen options. */
type Entry = string | boolean | number[];

/** The controls that have been changed, by their place in the form. */
export type Entries = Record<number, Entry>;

/** A server wrote it, so any key may hold anything. */
type Schema = Record<string, unknown>;

interface Field {
  name: string;
  schema: Schema;
  isRequired: boolean;
  kind: 'text' | 'time' | 'number' | 'boolean' | 'one' | 'many' | 'json';
  options: { value: unknown; label: string }[];
}

const INPUT_TYPES = new Map([
  ['email', 'email'],
  ['uri', 'url'],
  ['date', 'date'],
  ['date-time', 'datetime-local'],
]);

const asSchema = (value: unknown): Schema => (typeof value === 'object' && value !== null ? (value as Schema) : {});
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const asNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

function fieldsOf({ properties, required }: Schema): Field[] {
  return Object.entries(asSchema(properties)).map(([name, value]) => {
    const schema = withoutNull(asSchema(value));
    const options = optionsOf(schema.type === 'array' ? asSchema(schema.items) : schema);
    return { name, schema, options, isRequired: asList(required).includes(name), kind: kindOf(schema, options) };
  });
}

/** Python servers write an optional field as "this or null". */
function withoutNull({ anyOf, ...schema }: Schema): Schema {
  const kinds = asList(anyOf).filter((each) => asSchema(each).type !== 'null');
  if (kinds.length === 1 && !('const' in asSchema(kinds[0]))) return { ...asSchema(kinds[0]), ...schema };
  return { ...schema, anyOf, type: asList(schema.type).find((type) => type !== 'null') ?? schema.type };
}

function optionsOf(schema: Schema): Field['options'] {
  const option = (value: unknown, title: unknown): Field['options'][number] => ({
    value,
    label: asText(title) ?? asText(value) ?? stringifyJson(value),
  });
  if (Array.isArray(schema.enum)) return schema.enum.map((value, i) => option(value, asList(schema.enumNames)[i]));
  const titled = asList(schema.oneOf ?? schema.anyOf).map(asSchema);
  return titled.every((each) => 'const' in each) ? titled.map((each) => option(each.const, each.title)) : [];
}

function kindOf({ type, format }: Schema, options: Field['options']): Field['kind'] {
  if (options.length > 0) return type === 'array' ? 'many' : 'one';
  if (type === 'string') return format === 'date-time' ? 'time' : 'text';
  if (type === 'number' || type === 'integer') return 'number';
  return type === 'boolean' ? 'boolean' : 'json';
}

function defaultOf({ kind, options, schema: { default: given } }: Field): Entry {
  if (kind === 'boolean') return given === true;
  if (options.length > 0) return options.flatMap(({ value }, i) => ([given].flat().includes(value) ? i : []));
  if (given === undefined || given === null) return '';
  if (kind === 'time') return toLocalInput(asText(given) ?? '');
  return kind === 'text' ? (asText(given) ?? '') : stringifyJson(given);
}

/** Returns the form's value. An optional field that was left empty is left out. */
export function contentOf(schema: Schema, entries: Entries): Record<string, unknown> {
  const values = fieldsOf(schema).map(
    (field, i) => [field.name, valueOf(field, entries[i] ?? defaultOf(field))] as const,
  );
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function valueOf({ kind, options, isRequired, schema }: Field, entry: Entry): unknown {
  if (typeof entry === 'boolean') return entry;
  if (Array.isArray(entry)) {
    const chosen = options.filter((_, i) => entry.includes(i)).map(({ value }) => value);
    if (kind === 'one') return chosen[0];
    return chosen.length > 0 || isRequired || asList(schema.default).length > 0 ? chosen : undefined;
  }
  if (entry === '') return undefined;
  if (kind === 'number') return numberFromText(entry);
  try {
    return kind === 'time' ? new Date(entry).toISOString() : kind === 'json' ? parseExactJson(entry) : entry;
  } catch {
    // The service then says what is wrong with it.
    return entry;
  }
}

export function SchemaFields(props: {
  schema: Schema;
  entries: Entries;
  onChange: (entries: Entries) => void;
}): JSX.Element {
  const { schema, entries, onChange } = props;
  return (
    <div class="form-fields">
      {fieldsOf(schema).map((field, i) => (
        <Control
          field={field}
          entry={entries[i] ?? defaultOf(field)}
          onChange={(entry) => onChange({ ...entries, [i]: entry })}
        />
      ))}
    </div>
  );
}

function Control(props: { field: Field; entry: Entry; onChange: (entry: Entry) => void }): JSX.Element {
  const { field, entry, onChange } = props;
  const { name, schema, kind, options, isRequired } = field;
  const id = useId();
  const title = asText(schema.title) || name;
  const label = `${title}${kind === 'json' ? ', as JSON' : ''}${isRequired ? '' : ' (optional)'}`;
  const description = asText(schema.description);
  const hint = description && (
    <span id={`${id}-hint`} class="hint">
      {description}
    </span>
  );
  const common = { id, 'aria-describedby': description && `${id}-hint` };

  if (typeof entry === 'boolean') {
    return (
      <div class="field">
        <label class="toggle">
          <input {...common} type="checkbox" checked={entry} onChange={() => onChange(!entry)} />
          {title}
        </label>
        {hint}
      </div>
    );
  }
  if (Array.isArray(entry) && kind === 'many') {
    return (
      <fieldset class="field" {...common}>
        <legend>{label}</legend>
        <div class="row choices">
          {options.map((option, i) => (
            <label class="toggle">
              <input
                type="checkbox"
                checked={entry.includes(i)}
                onChange={() => onChange(entry.includes(i) ? entry.filter((each) => each !== i) : [...entry, i])}
              />
              {option.label}
            </label>
          ))}
        </div>
        {hint}
      </fieldset>
    );
  }
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {Array.isArray(entry) ? (
        <select
          {...common}
          required={isRequired}
          value={String(entry[0] ?? '')}
          onChange={({ currentTarget: { value } }) => onChange(value === '' ? [] : [Number(value)])}
        >
          <option value="">Choose…</option>
          {options.map((option, i) => (
            <option value={String(i)}>{option.label}</option>
          ))}
        </select>
      ) : (
        // Uncontrolled, because half a number or a date reads as empty, and writing that back would erase it.
        <input
          {...common}
          type={(kind === 'number' ? 'number' : (INPUT_TYPES.get(asText(schema.format) ?? '') ?? 'text')) as 'text'}
          required={isRequired}
          step={schema.type === 'integer' ? 1 : 'any'}
          min={schema.type === 'integer' && !Number.isInteger(schema.minimum) ? undefined : asNumber(schema.minimum)}
          max={asNumber(schema.maximum)}
          minLength={asNumber(schema.minLength)}
          defaultValue={entry}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
      {hint}
    </div>
  );
}
