import { readFile } from 'node:fs/promises';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { locationOf, readTextFile } from '../../config/files/document.js';
import type { FileRef } from '../../config/files/folder.js';
import { ServiceError } from '../../errors.js';
import { Lexicon, type Spelling } from '../../search/spelling.js';
import { fold, words } from '../../search/words.js';
import { type AgeRange, parseAgeRange } from './ages.js';
import { WORDING } from './wording.js';

export type Kind = 'topic' | 'audience' | 'channel' | 'format' | 'quality' | 'place' | 'delivery';

/** One entry of a vocabulary file. */
export interface Entry {
  kind: Kind;
  name: string;
  synonyms: string[];
  broader: string[];
  narrower: string[];
  related: string[];
  ages?: string;
  restricted?: boolean;
  sensitive?: boolean;
}

export interface Concept {
  /** Its name in lower case, or a country's ISO code. */
  id: string;
  name: string;
  kind: Kind;
  broader: string[];
  related: string[];
  /** The concepts that list this one as related. */
  relatedFrom: string[];
  ages?: AgeRange;
  /** For adults only. Narrower concepts inherit this. */
  restricted?: boolean;
  /** Often excluded for brand safety. Narrower concepts inherit this. */
  sensitive?: boolean;
}

/** A phrase that the vocabulary knows, or else a single word. */
export interface Mention {
  text: string;
  words: string[];
  concept?: Concept;
  /** It is wording that any brief might use. A filler phrase such as "running a" hides the terms in it. */
  isFiller?: boolean;
  isSensitive?: boolean;
}

/** A concept and its broader concepts, each with its distance from the concept. */
export type Lineage = readonly { concept: Concept; steps: number }[];

/** Stored for a filler phrase instead of a concept id. No concept can have this id. */
const FILLER = '-';
const COUNTRY_CODE = /^[A-Z]{2}$/;

/** Terms and their relations. A vocabulary that extends `base` holds only its changes, so tenants share the rest. */
export class Vocabulary {
  private readonly concepts = new Map<string, Concept>();
  /** Maps a phrase to its concept's id. A prefix of a longer phrase maps to `''`. */
  private readonly phrases = new Map<string, string>();
  private readonly words = new Set<string>();
  private lexicon?: Lexicon;
  private readonly lineages = new Map<string, Lineage>();

  constructor(
    entries: readonly Entry[],
    filler: readonly string[],
    private readonly base?: Vocabulary,
  ) {
    const defined = entries.map((entry) => ({ entry, concept: this.define(entry) }));
    for (const { entry, concept } of defined) {
      const other = (name: string): Concept => this.own(name, entry.kind);
      for (const name of entry.broader) concept.broader.push(other(name).id);
      for (const name of entry.narrower) other(name).broader.push(concept.id);
    }
    // Related terms come last, so that a term that is also a narrower term takes the kind of its broader term.
    for (const { entry, concept } of defined) {
      for (const related of entry.related.map((name) => this.own(name, 'topic'))) {
        concept.related.push(related.id);
        related.relatedFrom.push(concept.id);
      }
    }
    for (const phrase of filler) this.addPhrase(phrase, FILLER);
    // A phrase such as "away from" must be read as one token.
    for (const phrase of base ? [] : WORDING) {
      if (phrase.includes(' ') && !this.named(phrase)) this.addPhrase(phrase, FILLER);
      else this.words.add(phrase);
    }
  }

  concept(id: string): Concept | undefined {
    return this.concepts.get(id) ?? this.base?.concept(id);
  }

  /** Returns the concept that a whole value names, such as `linear_tv`, `non_guaranteed` or `Soccer`. */
  named(value: string): Concept | undefined {
    return this.concept(this.phrase(words(fold(value)).join(' ')) ?? '');
  }

  isFiller(text: string): boolean {
    return this.phrase(text) === FILLER;
  }

  /** Whether any phrase has this word. */
  hasWord(word: string): boolean {
    return this.words.has(word) || this.base?.hasWord(word) === true;
  }

  /** Returns the words of its phrases that a misspelt word is close to. */
  near(typed: string, limit: number): Spelling[] {
    return [...(this.lexicon ??= new Lexicon(this.words)).near(typed, limit), ...(this.base?.near(typed, limit) ?? [])];
  }

  /** Reads folded text from left to right, taking the longest known phrase each time. */
  mentions(folded: string): Mention[] {
    const all = words(folded);
    const found: Mention[] = [];
    for (let start = 0; start < all.length;) {
      let mention: Mention = { text: all[start]!, words: [all[start]!] };
      for (let end = start + 1, text = mention.text; end <= all.length; text += ` ${all[end++]}`) {
        const id = this.phrase(text);
        if (id === undefined) break;
        if (id !== '')
          mention = { text, words: all.slice(start, end), concept: this.concept(id), isFiller: id === FILLER };
      }
      if (mention.concept) mention.isSensitive = this.inherited(mention.concept, 'sensitive');
      found.push(mention);
      start += mention.words.length;
    }
    return found;
  }

  /** Returns the concept and then all broader ones, nearest first. Cycles in the file are tolerated. */
  lineage(concept: Concept): Lineage {
    const known = this.lineages.get(concept.id);
    if (known) return known;
    const lineage = [{ concept, steps: 0 }];
    for (const { concept: below, steps } of lineage) {
      for (const id of below.broader) {
        if (lineage.some((seen) => seen.concept.id === id)) continue;
        lineage.push({ concept: this.concept(id)!, steps: steps + 1 });
      }
    }
    this.lineages.set(concept.id, lineage);
    return lineage;
  }

  isWithin(concept: Concept, broader: Concept): boolean {
    return this.lineage(concept).some((above) => above.concept.id === broader.id);
  }

  /** Returns the concept's own setting, or that of the nearest broader concept that has one. */
  inherited<K extends 'ages' | 'restricted' | 'sensitive'>(concept: Concept, key: K): Concept[K] | undefined {
    return this.lineage(concept).find((above) => above.concept[key] !== undefined)?.concept[key];
  }

  private phrase(text: string): string | undefined {
    const own = this.phrases.get(text);
    return own || (this.base?.phrase(text) ?? own);
  }

  private define({ kind, name, synonyms, ages, restricted, sensitive }: Entry): Concept {
    const concept = this.own(name, kind);
    for (const synonym of synonyms) this.addPhrase(synonym, concept.id);
    if (ages !== undefined) concept.ages = parseAgeRange(ages);
    concept.restricted = restricted ?? concept.restricted;
    concept.sensitive = sensitive ?? concept.sensitive;
    return concept;
  }

  /** Returns this vocabulary's mutable copy of the named concept, and creates the concept if it does not exist. */
  private own(name: string, kind: Kind): Concept {
    const isCountry = kind === 'place' && COUNTRY_CODE.test(name);
    const known = isCountry ? this.concept(name) : this.named(name);
    if (known && this.concepts.has(known.id)) return known;
    const id = isCountry ? name : words(fold(name)).join(' ');
    const concept = known ? structuredClone(known) : { id, name, kind, broader: [], related: [], relatedFrom: [] };
    if (!known && isCountry) concept.name = (countryNames ??= new Intl.DisplayNames('en', { type: 'region' })).of(id)!;
    if (!known) this.addPhrase(concept.name, id);
    this.concepts.set(concept.id, concept);
    return concept;
  }

  private addPhrase(phrase: string, id: string): void {
    const written = words(fold(phrase));
    for (const form of inflections(written)) {
      if (form === written || !this.phrase(form.join(' '))) this.phrases.set(form.join(' '), id);
      for (const word of form) this.words.add(word);
      for (let length = 1; length < form.length; length++) {
        const start = form.slice(0, length).join(' ');
        if (!this.phrases.has(start)) this.phrases.set(start, '');
      }
    }
  }
}

let countryNames: Intl.DisplayNames | undefined;

/**
 * Returns a phrase's singular and plural. A one-word plural gets no singular, which may mean something else: spirits,
 * shorts.
 */
function inflections(phrase: string[]): string[][] {
  const last = phrase.at(-1) ?? '';
  const ending = (word: string): string[] => [...phrase.slice(0, -1), word];
  if (!/^[a-z]{2,}$/.test(last) || last === 'news') return [phrase];
  if (/(s[sh]|ch|x|us)$/.test(last)) return [phrase, ending(`${last}es`)];
  if (/[^aeiou]y$/.test(last)) return [phrase, ending(`${last.slice(0, -1)}ies`)];
  if (!last.endsWith('s')) return [phrase, ending(`${last}s`)];
  return phrase.length === 1 ? [phrase] : [phrase, ending(last.replace(/ies$/, 'ys').slice(0, -1))];
}

const SECTIONS = new Map<string, Kind>([
  ['topics', 'topic'],
  ['audiences', 'audience'],
  ['channels', 'channel'],
  ['formats', 'format'],
  ['qualities', 'quality'],
  ['places', 'place'],
  ['delivery', 'delivery'],
]);
const LISTS = ['synonyms', 'broader', 'narrower', 'related'] as const;
const FLAGS = ['restricted', 'sensitive'] as const;
const MAX_BYTES = 1024 * 1024;

let builtin: Promise<Vocabulary> | undefined;

/** Returns the packaged vocabulary, which is read once and shared, extended by the tenant's file if there is one. */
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

/** Throws `agent_config_error`, with the line and column of the first error. */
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
