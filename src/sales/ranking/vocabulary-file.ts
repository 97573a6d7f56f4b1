import { readFile } from 'node:fs/promises';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import type { FileRef } from '../../config/files/folder.js';
import { locationOf, readTextFile } from '../../config/files/document.js';
import { ServiceError } from '../../errors.js';
import { fold, words } from '../../search/words.js';
import { parseAgeRange } from './ages.js';
import { type Entry, type Kind, Vocabulary } from './vocabulary.js';

const SECTIONS = new Map<string, Kind>([
  ['topics', 'topic'],
  ['audiences', 'audience'],
  ['channels', 'channel'],
  ['formats', 'format'],
  ['places', 'place'],
  ['delivery', 'delivery'],
]);
const LISTS = ['synonyms', 'broader', 'narrower', 'related'] as const;
const FLAGS = ['restricted', 'sensitive'] as const;
const MAX_BYTES = 1024 * 1024;

let builtin: Promise<Vocabulary> | undefined;

/** The packaged vocabulary, read once for all tenants, under a tenant's own file if it has one. */
export async function loadVocabulary(file?: FileRef): Promise<Vocabulary> {
  builtin ??= readFile(new URL('vocabulary.yaml', import.meta.url), 'utf8').then((text) => {
    const { entries, filler } = parseVocabulary(text, 'vocabulary.yaml');
    return new Vocabulary(entries, filler);
  });
  const base = await builtin;
  if (!file) return base;
  if (file.size > MAX_BYTES) throw new ServiceError('agent_config_error', `${file.label}: over 1 MiB. Shorten it.`);
  const text = readTextFile(file.path, file.label);
  if (!text.ok) throw new ServiceError('agent_config_error', text.problem);
  const { entries, filler } = parseVocabulary(text.value, file.label);
  return new Vocabulary(entries, filler, base);
}

/** Throws `agent_config_error`, with the line and column of the first fault. */
export function parseVocabulary(text: string, label: string): { entries: Entry[]; filler: string[] } {
  // The failsafe schema keeps terms such as `no`, `401` and `NO` (Norway) as text.
  const document = parseDocument(text, { schema: 'failsafe', prettyErrors: false });

  function fail(at: unknown, cause: string): never {
    const offset = typeof at === 'number' ? at : isNode(at) ? (at.range?.[0] ?? 0) : 0;
    throw new ServiceError('agent_config_error', `${locationOf(label, text, offset)}: ${cause}`);
  }

  function scalar(node: unknown, what: string): string {
    return isScalar(node) ? String(node.value).trim() : fail(node, `${what} must be text.`);
  }

  function pairs(node: unknown, expected: string): { name: string; key: unknown; value: unknown }[] {
    if (node === null || (isScalar(node) && node.value === '')) return [];
    if (!isMap(node)) fail(node, `expected ${expected}.`);
    return node.items.map(({ key, value }) => ({ name: scalar(key, 'A name'), key, value }));
  }

  function term(value: string, node: unknown): string {
    return words(fold(value)).length > 0 ? value : fail(node, `'${value}' has no letter or digit, so cannot match.`);
  }

  function list(node: unknown, name: string): string[] {
    const items = isSeq(node) ? node.items.map((item) => scalar(item, 'A term')) : scalar(node, `'${name}'`).split(',');
    return items.filter((item) => item.trim() !== '').map((item) => term(item.trim(), node));
  }

  function entry(kind: Kind, entryName: string, node: unknown): Entry {
    const read: Entry = { kind, name: entryName, synonyms: [], broader: [], narrower: [], related: [] };
    for (const { name, key, value } of pairs(node, `keys such as 'synonyms:' under '${entryName}'`)) {
      const listKey = LISTS.find((known) => known === name);
      const flag = FLAGS.find((known) => known === name);
      if (listKey) {
        read[listKey] = list(value, name);
      } else if (flag) {
        const setting = scalar(value, `'${name}'`).toLowerCase();
        if (setting !== 'true' && setting !== 'false') fail(value, `'${name}' must be true or false.`);
        read[flag] = setting === 'true';
      } else if (name === 'ages') {
        read.ages = scalar(value, "'ages'");
        if (!parseAgeRange(read.ages)) fail(value, "'ages' must look like 18-34 or 55+.");
      } else {
        fail(key, `unknown key '${name}'. Use ${[...LISTS, 'ages', ...FLAGS].join(', ')}.`);
      }
    }
    return read;
  }

  const [error] = document.errors;
  if (error) fail(error.pos[0], error.message);
  const entries: Entry[] = [];
  let filler: string[] = [];
  for (const { name, key, value } of pairs(document.contents, "sections such as 'topics:'")) {
    if (name === 'filler') {
      filler = list(value, name);
      continue;
    }
    const kind =
      SECTIONS.get(name) ?? fail(key, `unknown section '${name}'. Use ${[...SECTIONS.keys()].join(', ')}, filler.`);
    for (const item of pairs(value, `terms under '${name}', each followed by a colon`)) {
      entries.push(entry(kind, term(item.name, item.key), item.value));
    }
  }
  return { entries, filler };
}
