// Finds signs that a file says more than was read from it, or is not one publisher's catalogue. These are only
// warnings, because a sign can mislead.
import type { TimeSlicer } from '../../search/slices.js';
import type { Product } from '../product.js';
import { quote } from '../text.js';
import { countryCodes, lookupKey } from './codes.js';
import { columnFor } from './columns.js';
import { readList } from './values.js';

interface Hint {
  /** Words that suggest the field, in a heading or in a key inside a cell. */
  words: RegExp;
  lacks: (product: Product) => boolean;
  /** What buyers get without the field, and what to do. */
  effect: string;
}

const COUNTRIES: Hint = {
  words: /\b(geo\w*|countr(y|ies)|territor(y|ies)|regions?|markets?|locations?)\b/,
  lacks: ({ countries }) => countries.length === 0,
  effect: "it is offered worldwide. If these are countries, put them in a 'countries' column",
};

const HINTS: Hint[] = [
  {
    words: /^(?=.*\b(geo\w*|countr(y|ies))\b).*\b(none of|exclu\w+|block\w*|except|not)\b/,
    lacks: () => true,
    effect: "no country is excluded. List those where it runs in a 'countries' column",
  },
  COUNTRIES,
  {
    words: /\b(formats?|(creative|ad) (types?|specs?|sizes?|units))\b/,
    lacks: ({ formats }) => formats.length === 0,
    effect: "it has no format of its own. If these are formats, put them in a 'formats' column",
  },
  {
    words: /\bchannels?\b/,
    lacks: ({ channels }) => channels.length === 0,
    effect: "its channel is guessed. If these are channels, put them in a 'channels' column",
  },
  {
    words: /\b(e?cp[mcva]|prices?|pricing|cost|rate card|fee)\b|^(\w+ly|day|net|gross|list) rate\b|^rate\b/,
    lacks: ({ prices }) => prices.every(({ amount }) => amount === undefined),
    effect: "it has no price. If this is one, put it in a 'cpm' column, with 'pricing_model' for any other unit",
  },
  {
    words: /\b(expir\w+|ends|(valid|available|flight) (to|until|through|thru|end))\b/,
    lacks: ({ expiresAt }) => expiresAt === undefined,
    effect: "it never expires. If this is its last day, put it in an 'expires_at' column",
  },
  {
    words: /\bages?\b/,
    lacks: ({ targetedAges, verifiedMinimumAge }) => (targetedAges ?? verifiedMinimumAge) === undefined,
    effect: "it has no ages. If these are ages, put them in 'targeted_ages' or 'verified_minimum_age'",
  },
];

const OWNER = /^(tenant|publisher|seller|salesagent)(slug|id|name)?$/;
const KEY_IN_CELL = /["']([\w -]{3,40})["']\s*:|(?:^|[:;,] )(\w{3,40})(?=: )/g;
/** Bounds the work on a very long cell, and on a file whose every row has other keys. */
const CELL_CHARS = 2000;
const HEADINGS_CHECKED = 1000;
/** How many values show that a column holds countries, whatever its heading. */
const COUNTRY_SAMPLE = 20;
const WARNINGS_KEPT = 10;
const OWNERS_NAMED = 5;

/** What has been seen of one column that maps to no field. */
interface Unread {
  /** The hints that the heading gives, and under other keys those that the keys inside its cells give. */
  hints: Map<string, Hint | undefined>;
  owners?: Set<string>;
  /** The first values, for as long as all of them are countries. */
  countries?: { count: number; row: number };
}

export async function warningsAbout(
  entries: readonly { row: number; product: Product }[],
  slicer: TimeSlicer,
): Promise<string[]> {
  const columns = new Map<string, Unread | undefined>();
  const warnings = new Map<string, string>();
  const report = (name: string, row: number, { effect }: Hint): void => {
    if (warnings.size >= WARNINGS_KEPT || warnings.has(name)) return;
    warnings.set(name, `Row ${row}: ${quote(name)} is only searched, so ${effect}.`);
  };

  for (const { row, product } of entries) {
    if (/^(product[ _]?)?name$/i.test(product.name) && !warnings.has('')) {
      warnings.set('', `Row ${row} looks like the header of a second table, and is read as a product. Keep one table.`);
    }
    for (const [label, value] of Object.entries(product.extra ?? {})) {
      if (!columns.has(label) && columns.size < HEADINGS_CHECKED) columns.set(label, unreadColumn(label));
      const column = columns.get(label);
      if (!column) continue;
      if (column.owners && column.owners.size <= OWNERS_NAMED) column.owners.add(value);
      if (column.countries && column.countries.count < COUNTRY_SAMPLE && COUNTRIES.lacks(product)) {
        const { count, row: first } = column.countries;
        column.countries = areCountries(value) ? { count: count + 1, row: first || row } : undefined;
      }
      for (const key of ['', ...keysIn(value)]) {
        if (!column.hints.has(key) && column.hints.size < HEADINGS_CHECKED) column.hints.set(key, hintIn(key || label));
        const hint = column.hints.get(key);
        if (hint?.lacks(product)) report(key ? `${label}.${key}` : label, row, hint);
      }
    }
    if (slicer.isDue()) await slicer.yield();
  }

  const mixed: string[] = [];
  for (const [label, { owners, countries } = {}] of columns) {
    if (countries?.count) report(label, countries.row, COUNTRIES);
    if (!owners || owners.size < 2) continue;
    const named =
      [...owners].slice(0, OWNERS_NAMED).map(quote).join(', ') + (owners.size > OWNERS_NAMED ? ' and more' : '');
    mixed.push(
      `${quote(label)} has several values (${named}), but this tenant offers every row. Give each publisher a folder and a file of its own.`,
    );
  }
  return [...mixed, ...warnings.values()];
}

/** Returns undefined for a column that was read, or that has its own warning. */
function unreadColumn(label: string): Unread | undefined {
  const { field } = columnFor(label);
  if (field !== undefined && field !== 'nested') return undefined;
  return {
    hints: new Map(),
    owners: OWNER.test(lookupKey(label)) ? new Set() : undefined,
    // Language and state codes look like those of countries.
    countries: /lang|locale|state/i.test(label) ? undefined : { count: 0, row: 0 },
  };
}

function hintIn(name: string): Hint | undefined {
  const words = name
    .slice(0, 200)
    .replace(/(?<=[a-z])(?=[A-Z])|[^\p{L}]+/gu, ' ')
    .toLowerCase()
    .trim();
  return HINTS.find((hint) => hint.words.test(words));
}

/** Returns the keys of a cell's JSON, or of an object that `asText` has flattened. */
function keysIn(cell: string): string[] {
  if (!cell.includes(':')) return [];
  return [...cell.slice(0, CELL_CHARS).matchAll(KEY_IN_CELL)].map(([, quoted, plain]) => quoted ?? plain ?? '');
}

function areCountries(cell: string): boolean {
  const names = readList(cell.slice(0, CELL_CHARS));
  return names.length > 0 && names.every((name) => typeof name === 'string' && countryCodes(name)?.length);
}
