import { isStopWord } from '../../search/words.js';
import type { Mention, Vocabulary } from './vocabulary.js';

/** One thing that a text rules out. Its mentions describe it together: "violent games". */
export interface Denial {
  mentions: Mention[];
  /** False after "not", "non" and "without", which are as often part of a title or description as an instruction. */
  firm: boolean;
}

export interface Reading {
  stated: Mention[];
  denied: Denial[];
}

const CLAUSE_END = /[;!?\n()•。]|\.(?!\w)|\s[-–—]\s|—|(?<!anything |everything |all |nothing )\bbut\b/;
const COMMA = /[,|、]/;
const DO_NOT = String.raw`(?:not|never|dont|doesnt|wont|cant|cannot|mustnt|shouldnt)`;
/** Phrases that look like negations but exclude nothing. */
const IDIOM = String.raw`not (?:only|just|limited|sure|necessarily|fussy|bothered|required|essential)|nothing but|no (?:one|longer|matter|preference|need to|problem|objection|restriction|limit|minimum|cap|more|less|later|earlier|fewer|\d)\w*|${DO_NOT} (?:mind|care|miss|forget|exclude|avoid|rule out|have to|need to)|no (?:\w+ )?(?:fees?|charges?|commission|contract|deposit|added)|with or without|who(?:'\w+)?(?: \w+){0,2} (?:${DO_NOT}|no)`;
const FIRM = String.raw`no|neither|nothing|none of|exclud(?:e|es|ing)|exclusions?(?= *:)|avoid(?:s|ing)?|except|(?:other|rather) than|instead of|apart from|(?:anything|everything|all) but|away from|(?:clear|free) of|free from|(?:stay|keep(?: \w+){0,2}) (?:off|out of)|(?:block|black)list|(?:leave|rule) out|${DO_NOT} (?:be |to )?(?:want|need|includ|run|appear|show|plac|serv|use|buy|target|accept|allow|carry|interested|suitable|next to|near|alongside|beside|adjacent|around|on|in|for)(?:e|es|ed|s|n|ing)?`;
const WEAK = String.raw`without|not|outside(?= (?:of|the) )`;
const AFTER = String.raw`(?:(?:is|are|(?:must|should|will|to) be) )?(?:(?:not|never|isnt|arent) (?:allowed|accepted|permitted|wanted|acceptable|an option)|prohibited|excluded|avoided|banned|forbidden|blocked|off[ -]limits|ruled out)`;
const CUE = new RegExp(
  String.raw`\b(?:(?<idiom>${IDIOM})|(?<after>${AFTER})|(?<prefix>no(?=-)|non|not(?= guaranteed))|(?<firm>${FIRM})|(?<weak>${WEAK}))\b|(?<suffix>(?<=\w)-free\b)`,
);
/** After the excluded thing has been named, any of these words ends the negation. */
const SCOPE_END = new Set(
  `for with to in on at because as so since while that which who we our i it just only prefer preferably please under
  across during when targeting aimed is are must should want need focus keep use instead a an`.split(/\s+/),
);
const CONJUNCTION = /\b(?:and\/or|or|nor|and)\b|[/&]/;
const EXAMPLES = /\b(?:such as|like|including|especially)\b/;
const EXAMPLES_IN_SHORT = /\(?\be\.g\.,?|\((?:such as|(?=[^(),]{1,40},))/g;
const BULLETS = /^([^\n:]*:)[ \t\r]*((?:\n[ \t]*[-*•] [^\n]*)+)/gm;
const LAST_CONNECTIVE = /^.*\b(?:so|as|because|since|however|although|that)\b/;
const MAX_ITEM_MENTIONS = 3;

/** Separates what folded text says from what it rules out. */
export function read(folded: string, vocabulary: Vocabulary): Reading {
  const reader = new Reader(vocabulary);
  for (const clause of listsInline(folded).split(CLAUSE_END)) {
    let rest = clause;
    while (rest !== '') rest = reader.readToNextCue(rest);
  }
  return reader;
}

/** Joins a list to the words that introduce it, whether it stands in brackets or in bullets under "Exclude:". */
function listsInline(folded: string): string {
  const text = folded.replace(EXAMPLES_IN_SHORT, ' such as ');
  if (!text.includes('\n')) return text;
  return text.replace(BULLETS, (whole, heading: string, items: string) =>
    CUE.test(heading) ? heading + items.replace(/\n[ \t]*[-*•]/g, ',').slice(1) : whole,
  );
}

class Reader implements Reading {
  readonly stated: Mention[] = [];
  readonly denied: Denial[] = [];

  constructor(private readonly vocabulary: Vocabulary) {}

  /** Returns the text that is still to be read. */
  readToNextCue(text: string): string {
    const cue = CUE.exec(text);
    if (!cue) {
      this.state(text);
      return '';
    }
    const { idiom, after, prefix, firm, suffix } = cue.groups!;
    const before = text.slice(0, cue.index);
    const rest = text.slice(cue.index + cue[0].length);
    if (suffix) return this.denyWordBefore(before, rest);
    if (after && !/^\s*(\w+\s*)?:/.test(rest)) {
      this.denyListBefore(before);
      return rest;
    }
    this.state(before);
    if (idiom) return rest;
    if (prefix) return this.denyWordAfter(prefix, rest);
    return this.denyListAfter(rest, firm !== undefined || after !== undefined);
  }

  private state(text: string): void {
    for (const part of text.split(COMMA)) {
      for (const mention of this.vocabulary.mentions(part)) this.stated.push(mention);
    }
  }

  /** Handles "alcohol-free". A compound that the vocabulary knows, such as "gluten-free", is not a negation. */
  private denyWordBefore(before: string, rest: string): string {
    const mentions = this.vocabulary.mentions(`${before} free`);
    if (!mentions.at(-1)?.concept) {
      mentions.pop();
      this.deny(mentions.splice(-1), false);
    }
    for (const mention of mentions) this.stated.push(mention);
    return rest;
  }

  /** Handles "non-political". A compound that the vocabulary knows, such as "non-profit", is not a negation. */
  private denyWordAfter(prefix: string, rest: string): string {
    const [whole] = this.vocabulary.mentions(`${prefix} ${rest}`);
    if (whole?.concept) {
      this.stated.push(whole);
      return dropWords(rest, whole.words.length - 1);
    }
    const next = this.vocabulary.mentions(rest).slice(0, 1);
    this.deny(next, false);
    return dropWords(rest, next[0]?.words.length ?? 0);
  }

  /** Handles "alcohol, tobacco and gambling are not allowed". */
  private denyListBefore(before: string): void {
    const lead = LAST_CONNECTIVE.exec(before)?.[0] ?? '';
    const parts = before.slice(lead.length).split(/[,|:]/);
    const last = parts.pop() ?? '';
    const list = [last];
    while (CONJUNCTION.test(last) && parts.length > 0 && this.content(parts.at(-1)!).length === 1) {
      list.push(parts.pop()!);
    }
    this.state(lead + parts.join(','));
    for (const item of list.flatMap((part) => part.split(CONJUNCTION))) this.deny(this.content(item), true);
  }

  /** Handles "no gambling, alcohol or politics for this campaign". Returns the text after the list. */
  private denyListAfter(text: string, firm: boolean): string {
    const end = CUE.exec(text)?.index ?? text.length;
    const list = text.slice(0, end);
    const heading = /^[^,:]*:/.exec(list)?.[0];
    const announced = heading === undefined ? /^[^,]*\bsuch as\b/.test(list) : this.content(heading).length === 0;
    const parts = (announced ? list : list.replace(':', ',')).replace(EXAMPLES, ',').split(COMMA);
    const count = this.listLength(parts, announced);
    const items = parts.slice(0, count).flatMap((part) => this.itemsOf(part));
    let ended = false;
    for (const item of items) {
      const scope: number = ended ? 0 : this.scopeOf(item, firm || items.length > 1);
      this.deny(item.slice(0, scope), firm);
      for (const mention of item.slice(scope)) this.stated.push(mention);
      ended ||= scope < item.length;
    }
    this.state(parts.slice(count).join(','));
    return text.slice(end);
  }

  /**
   * Returns how many comma-separated parts belong to the list. In "no gambling, sports fans" the comma ends the list,
   * so a later part is included only after a colon or "such as", before a closing conjunction, or if it is a sensitive
   * subject.
   */
  private listLength(parts: readonly string[], announced: boolean): number {
    const opening = this.content(parts[0]!).find(({ concept }) => concept)?.concept;
    const kind = opening?.kind;
    // "No gambling, sports and fitness" is likelier to be two statements than one list.
    const closing = opening && this.vocabulary.inherited(opening, 'sensitive') ? /\bn?or\b/ : CONJUNCTION;
    let length = 1;
    for (let at = 1; at < parts.length && (announced || !CONJUNCTION.test(parts[at - 1]!)); at++) {
      const part = parts[at]!;
      const [first = []] = this.itemsOf(part.replace(/^\s*(or|nor|and)\b/, ''));
      const named = first.slice(0, this.scopeOf(first)).filter((mention) => this.isContent(mention));
      const concept = named.find((mention) => mention.concept)?.concept;
      if (named.length > MAX_ITEM_MENTIONS || /\bonly\b/.test(part)) break;
      if (!announced && (SCOPE_END.has(first[0]?.text ?? '') || (kind && concept && concept.kind !== kind))) break;
      const sensitive = concept !== undefined && this.vocabulary.inherited(concept, 'sensitive');
      if (announced || sensitive || closing.test(part)) length = at + 1;
    }
    return length;
  }

  /** Splits at conjunctions, but not inside a known phrase such as "rock and roll". */
  private itemsOf(part: string): Mention[][] {
    const items: Mention[][] = [[]];
    for (const mention of this.vocabulary.mentions(part.replaceAll('/', ' or ').replaceAll(' & ', ' and '))) {
      if (['or', 'nor', 'and'].includes(mention.text)) items.push([]);
      else items.at(-1)!.push(mention);
    }
    return items;
  }

  /** Returns how many of the item's mentions are negated. Leading filler is skipped, as in "no ads on news". */
  private scopeOf(item: readonly Mention[], firm = true): number {
    if (['we', 'i', 'focus', 'keep', 'use', 'prefer', 'target', 'reach'].includes(item[0]?.text ?? '')) return 0;
    const first = item.findIndex((mention) => this.isContent(mention));
    // "Not easy to please", "do not enter": after a weak cue, an unknown word is likely to be all that is negated.
    if (!firm && first >= 0 && !item[first]!.concept && !item[first + 1]?.concept) return first + 1;
    const end = item.findIndex(({ text }, at) => first >= 0 && at > first && SCOPE_END.has(text));
    return end < 0 ? item.length : end;
  }

  private deny(all: readonly Mention[], firm: boolean): void {
    const mentions = all.filter((mention) => this.isContent(mention));
    if (mentions.length > 0) this.denied.push({ mentions, firm });
  }

  private content(text: string): Mention[] {
    return this.vocabulary.mentions(text).filter((mention) => this.isContent(mention));
  }

  private isContent({ concept, text }: Mention): boolean {
    return concept !== undefined || !(isStopWord(text) || this.vocabulary.isFiller(text));
  }
}

function dropWords(text: string, count: number): string {
  return text.replace(new RegExp(String.raw`^(?:[^\p{L}\p{N}]*[\p{L}\p{N}]+){0,${count}}`, 'u'), '');
}
