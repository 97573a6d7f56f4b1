import { fold } from '../../search/words.js';

/** What a part of a brief is for. `prose` has no heading. Under `caution`, such as "Brand safety:", a subject may be wanted or ruled out. */
export type Role =
  | 'prose'
  | 'topic'
  | 'audience'
  | 'exclusion'
  | 'caution'
  | 'requirement'
  | 'condition'
  | 'optional'
  | 'budget'
  | 'boilerplate';

/** A sentence or a list item, as written, with the role that its heading gives it. */
export interface Sentence {
  text: string;
  role: Role;
}

/** The words of a heading, by role. The first role that matches wins: "Audiences to avoid" is an exclusion. */
const HEADINGS = (
  [
    [
      'exclusion',
      String.raw`exclu(?!siv)\w*|excl|avoid\w*|block(?:ed|s|ing)?|(?:block|black|deny|stop) ?list\w*|negatives?|banned|prohibited|forbidden|disallowed|unsuitable|unacceptable|unwanted|suppress\w*|skip|omit|don'?ts|no[ -]gos?|no[ -]nos|off[ -]limits|out of scope|(?:keep|leave|rule)d? (?:out|off)|away from|clear of|steer around|red (?:lines?|flags?)|deal[ -]?breakers?|dislikes?|hates?|keep clear|off the (?:plan|table)|^out$|anti[ -]target\w*|dn[abr]`,
    ],
    [
      'caution',
      String.raw`safety|suitability|sensitiv\w+|restrict\w+|watch[ -]?outs?|guardrails?|concerns?|competit\w+`,
    ],
    ['optional', 'nice[ -]to[ -]haves?|optional|bonus|secondary|prefer(?:red|ences?)|wish ?list'],
    [
      'requirement',
      'must(?:[ -]haves?|s)?|mandator(?:y|ies)|require(?:d|ments?)|non[ -]negotiables?|constraints?|conditions?|(?:channel|format|market)s? only',
    ],
    [
      'boilerplate',
      String.raw`kpis?|metrics?|measure\w*|success|report(?:s|ing)|verification|tracking|attribution|timings?|timeline|timeframe|dates?|flight(?:ing)?|schedule|duration|period|deadline|due|contacts?|agency|prepared|billing|invoic\w+|payment|terms|legal|disclaimer|next steps|submissions?|deliverables|attachments?|^(?:from|to|cc|bcc|sent|tel|phone|ref)$`,
    ],
    ['budget', 'budgets?|spend|investment|pric(?:e|es|ing)|rates?|costs?'],
    ['audience', String.raw`audiences?|demo(?:graphic)?s?|personas?|who|^target(?:ing)?$`],
    [
      'condition',
      String.raw`geos?|geograph\w+|geo[ -]?targeting|markets?|countr(?:y|ies)|regions?|territor(?:y|ies)|locations?|channels?|formats?|media|devices?|ad (?:units?|types?|sizes?)|creatives?|assets|delivery|(?:buy|deal)(?:ing)? (?:type|method)`,
    ],
    [
      'topic',
      String.raw`subject|re|fwd?|brief|campaign|client|advertiser|brand|products?|category|vertical|industry|objectives?|goals?|background|overview|summary|about|context(?:ual)?|content|topics?|keywords?|interests?|environments?|placements?|includ\w+|inclusions?|(?:allow|white) ?list|wants?|dos|notes?|scope|strategy`,
    ],
  ] as const
).map(([role, words]) => ({ role, words: new RegExp(String.raw`\b(?:${words})\b`, 'g') }));

const QUALIFIER = /\b(?:target|key|primary|core|main|total|other|additional|our|the|and|what|things)\b|&/g;
const NEGATION = /\b(?:no|not|never|nothing|none|dont|doesnt|cannot|cant|wont|mustnt|shouldnt|without|except)\b/;
const POINTS_TO_LIST = /\b(?:following|these|below)\b/;
const LAST_CLAUSE = /^(.*(?:[,;]|\bbut\b))?(.*)$/s;
const MAX_HEADING_WORDS = 5;

const BULLET =
  /^(?:[-–—*+](?=\s|\p{L})|[•·▪◦‣●○■►➤→✓✔✅☐]|o(?=\s\s|\t)|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]{2,4})[.)](?!\d|\w\.))\s*/iu;
const LABEL = /^(.{1,200}?)\s*(?::(?!\d\d)|\s[-–—=]+>?\s|=|\t|\s\|\s|$)\s*(.*)$/s;
const SENTENCE_END =
  /(?<=[!?。！？])(?!\s*(?:no?|nope|never)(?: thanks| way)?\s*(?:[.!,]|$))|(?<=\.)(?<!\b(?:[a-z]\.[a-z]|max|min|approx|incl|excl|vs|mrs?|dr|st)\.)(?=\s)|[;,|]\s*(?=[\p{L} -]{2,30}:\s*\S)|•/iu;
const GREETING =
  /^(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|morning(?= (?:all|team)|,))\b[^,.!:]{0,30}(?:[,!:]|$)/i;
const PLEASANTRY =
  /^(?:(?:i |we )?hope (?:you|all|this|the|it)|thanks? (?:you )?for|happy (?:new year|holidays|\w+day)|(?:great|good|nice|lovely) (?:to|seeing|meeting|talking|chatting|speaking) (?!have))/i;
const SIGN_OFF =
  /^(?:--|(?:many |kind |best |warm |warmest )?(?:thanks|thank you|regards|wishes)(?: again| so much| in advance)?|best|cheers|sincerely|(?:speak|talk) soon|all the best|sent from my \w+)[,.!]?$/i;
const ADDRESS = /(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+|\b(?:https?:\/\/|www\.)\S+/g;
/** A numbered list on one line: "Avoid: 1. news 2. crime". */
const INLINE_LIST = /: *\(?[1a][.)] .*/g;
/** A mail program wraps lines at about 72 characters. */
const WRAPPED = /\n(?<=^.{55,100}[\p{L},] ?\n)(?=\p{Ll}[^.):])(?![\p{L} ]{1,25}:)/gmu;
/** The advertisement's own words, in quotation marks. Its negations rule nothing out. */
const SLOGAN = /\b(?:(?:tag|strap|end|head)? ?line|slogan|copy|message|hook|cta)\b[\w :]{1,15}["“][^"”\n]{9,200}["”]/gi;
const MAX_SIGNATURE_WORDS = 10;

interface Line {
  text: string;
  /** A line belongs to the nearest heading above it that is less deep. */
  depth: number;
  isItem: boolean;
  isNumbered: boolean;
  /** Set as a title: in Markdown, in bold or in capitals. */
  isTitle: boolean;
  afterBlank: boolean;
}

interface Heading {
  role: Role;
  line: Line;
  /** The first line under it. */
  first?: Line;
}

/**
 * Splits a brief into sentences, and gives each the role of the heading that it stands under. `namesSubject` says
 * whether folded text has a term of the vocabulary.
 */
export function sentencesOf(brief: string, namesSubject: (folded: string) => boolean): Sentence[] {
  const sentences: Sentence[] = [];
  const open: Heading[] = [];
  let signed = false;
  for (const line of linesOf(brief)) {
    if (SIGN_OFF.test(line.text)) {
      signed = sentences.length > 0;
      continue;
    }
    const parts = line.text.replace(GREETING, '').split(SENTENCE_END);
    const labelled = parts.map((part) => labelOf(part.trim(), line, parts.length === 1, namesSubject));
    while (open.length > 0 && !isUnder(open.at(-1)!, line, labelled[0]!.role !== undefined)) open.pop();
    const heading = open.at(-1);
    if (heading) heading.first ??= line;
    signed &&= !line.isItem && !labelled[0]!.role?.match(/exclusion|caution/) && !/^p\.?s\b/i.test(line.text);
    const isSignature = signed && line.text.split(' ').length <= MAX_SIGNATURE_WORDS;
    const inherited = isSignature ? 'boilerplate' : (heading?.role ?? 'prose');

    for (const { role: own, lead, label, body } of labelled) {
      // In a list of exclusions, "Audiences: children" is one more exclusion.
      const role = inherited === 'exclusion' ? inherited : (own ?? (PLEASANTRY.test(body) ? 'boilerplate' : inherited));
      sentences.push({ text: lead, role: inherited }, { text: label, role: role === 'exclusion' ? 'caution' : role });
      sentences.push({ text: body, role });
      if (own && body === '') open.push({ role, line });
    }
  }
  return sentences.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
}

function linesOf(brief: string): Line[] {
  const text = brief
    .replace(/\r\n?|[\u2028\u2029]|<br ?\/?>|<\/(?:p|li|h\d|div)>/gi, '\n')
    .replace(/[^\S\n]{17,}/g, ' '.repeat(16))
    .replace(/<li>/gi, '- ')
    .replace(SLOGAN, (slogan) => slogan.replace(/\b(?:no|not|never|nothing|without|\w+n['’]t)\b/gi, ''))
    .replace(/<\/?[a-z]\w*>|\ufe0f|[\u200b\ufeff"“”[\]{}]|^[> ]*> ?/gim, '')
    .replace(/[❌🚫⛔✗✘]/gu, ' no ')
    .replaceAll('：', ':')
    .replace(INLINE_LIST, (list) => list.replace(/(?<=[\s:])\(?(?:\d\d?|[a-z])[.)]\s/g, ', '))
    .replace(ADDRESS, ' ')
    .replace(/(?<=\p{L})_(?=\p{L})/gu, ' ')
    .replace(WRAPPED, ' ');
  const lines: Line[] = [];
  let afterBlank = false;
  for (const written of text.split('\n')) {
    const trimmed = written.trim().replace(/^\|\s*|\s*\|$/g, '');
    const isBold = /^(\*\*|__).*\1:?$/.test(trimmed);
    const plain = trimmed.replace(/\*\*|__|^#+\s*/g, '');
    const bullet = plain === '--' ? '' : (BULLET.exec(plain)?.[0] ?? '');
    if (/^[-=_*|: ]{3,}$|^$/.test(trimmed)) {
      afterBlank = true;
      continue;
    }
    const level = /^#+/.exec(trimmed)?.[0].length;
    const indent = written.length - written.trimStart().length;
    lines.push({
      text: plain.slice(bullet.length),
      // Bullets are deeper than letters, and letters than numbers, even with no indent.
      depth: level ? level - 10 : 4 * indent + (bullet === '' ? 0 : /\d/.test(bullet) ? 1 : /\w/.test(bullet) ? 2 : 3),
      isItem: bullet !== '',
      isNumbered: /\d/.test(bullet),
      isTitle: level !== undefined || isBold || !/\p{Ll}/u.test(plain),
      afterBlank,
    });
    afterBlank = false;
  }
  return lines;
}

/** A heading covers the deeper lines below it. If there are none, it covers the plain lines up to a blank one. */
function isUnder({ line: { depth, isNumbered }, first }: Heading, line: Line, hasLabel: boolean): boolean {
  // Numbered sections have plain text under them.
  if (isNumbered && !line.isItem && !hasLabel && line.depth >= 0 && (first === undefined || !first.isItem)) return true;
  if (line.depth > depth) return !(line.afterBlank && depth >= 0 && first?.depth === depth && !line.isItem);
  if (hasLabel || line.depth < 0 || (isNumbered && line.isNumbered)) return false;
  if (first === undefined) return true;
  const isSpacedList = first.afterBlank && line.text.split(' ').length <= 2 && !/[.!?]$/.test(first.text + line.text);
  return first.depth === line.depth && first.depth <= depth && (!line.afterBlank || isSpacedList);
}

/** Splits "Sports, but avoid: news" into a `lead`, the `label` less its heading words, and a `body`. */
function labelOf(
  text: string,
  line: Line,
  isWholeLine: boolean,
  namesSubject: (folded: string) => boolean,
): { role?: Role; lead: string; label: string; body: string } {
  const plain = { lead: '', label: '', body: text };
  const [, before = '', body = ''] = LABEL.exec(text) ?? [];
  const [, lead = '', written = ''] = LAST_CLAUSE.exec(fold(before))!;
  const hasColon = /^\s*:/.test(text.slice(before.length));
  const words = written.trim();
  const label = HEADINGS.reduce((rest, heading) => rest.replace(heading.words, ' '), words.replace(QUALIFIER, ' '));
  const named = HEADINGS.find((heading) => words.search(heading.words) >= 0)?.role;
  const pointsToList = POINTS_TO_LIST.test(words);
  const isBare = !namesSubject(label);
  const isShort = words.split(/\s+/).length <= MAX_HEADING_WORDS;

  // With no colon, only a few words that name nothing else are a heading: "Exclusions", but not "Avoid gambling".
  const standsAlone =
    body === '' ? isWholeLine && (line.isTitle || line.isNumbered || !line.isItem) && !/[.!?\d]/.test(words) : true;
  const isTerse = isShort && isBare && lead === '' && standsAlone && (label.match(/\w{4,}/g) ?? []).length <= 1;
  if (!hasColon && !pointsToList && !(isTerse && (label.trim() === '' || body === '' || named === 'caution')))
    return plain;

  const negated = NEGATION.test(words);
  // "No commitments: open exchange" is a statement, and what follows it is wanted.
  if (!named && body !== '' && /^no (?!thanks|way|ads)\w+$/.test(words)) return plain;
  if (named === 'exclusion' && negated && !/\bno[ -][gn]o|\bdon'?ts/.test(words)) return plain;
  if (named === 'exclusion' || (negated && (pointsToList || (isBare && (hasColon || label.search(/\w{5,}/) < 0))))) {
    return isBare || pointsToList || body === '' || isShort ? { role: 'exclusion', lead, label, body } : plain;
  }
  if (negated || !isShort || (!hasColon && (pointsToList || label.trim() !== '') && named !== 'caution')) return plain;
  // "CPM budget: $12" needs its label.
  if (named === 'budget' && body !== '') return { ...plain, role: named };
  if (named) return { role: named, lead, label, body };
  return body === '' && hasColon ? { role: 'prose', lead, label, body } : plain;
}
