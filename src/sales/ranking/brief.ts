import { fold, isStopWord } from '../../search/words.js';
import { ageOfWord, type AgeRange, isForMinors, markAges, spanOf } from './ages.js';
import { type Denial, read } from './negation.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';

/** A buyer's brief, parsed. */
export interface Brief {
  /** What the brief asks for, without repeats, in the order written. */
  wanted: Mention[];
  denied: Denial[];
  limits: PriceLimit[];
  wantsCheap: boolean;
  /** The kinds of concept that are mandatory, as in "podcasts only" or "must be guaranteed". */
  insistsOn: ReadonlySet<Concept['kind']>;
  ages?: AgeRange;
  /** The ages of the minors that the brief targets. Unset if it only mentions them, as in "parents of toddlers". */
  minors?: AgeRange;
  /** Whether the brief mentions children or teenagers at all. */
  concernsMinors: boolean;
  /** Whether the brief advertises something for adults only. */
  restricted: boolean;
  /** The text to embed. It omits prices and exclusions, because an embedding would treat those as wanted. */
  embeddingText: string;
}

const CHEAP =
  /\b(?:cheap(?:est|er|ly)?|inexpensive|cost[ -]e(?:ffective|fficient)|low(?:est)?[ -](?:cost|cpms?|priced?)|(?:small|tight|low|limited|modest) budget|efficient (?:reach|cpms?))\b/;
const CARER =
  /\b(?:parents?|m[ou]ms?|mothers?|dads?|fathers?|families|households?|homes|adults|teachers|grandparents|caregivers|carers) (?:of|with|whose|(?:who|that) have|raising|buying|shopping)\b/;
const UNITED_STATES = /\bU\.S\.(?:A\.)?|(?<=\b(?:the|THE) )(?:us|US)\b|\bUS\b(?!\$|(?<=[A-Z]{3} US) [A-Z]{3})/g;
const INSISTENCE = new Set(['only', 'must', 'exclusively', 'strictly']);

export function readBrief(text: string, vocabulary: Vocabulary): Brief {
  const folded = foldWithCountry(text);
  const { limits, rest } = findPriceLimits(folded);
  const { stated, denied } = read(markAges(rest), vocabulary);

  const wanted = new Map<string, Mention>();
  const insistsOn = new Set<Concept['kind']>();
  const writtenAges: AgeRange[] = [];
  const impliedAges: AgeRange[] = [];
  for (const [at, mention] of stated.entries()) {
    const { concept, text: phrase } = mention;
    const written = ageOfWord(phrase);
    const implied = concept && vocabulary.inherited(concept, 'ages');
    if (implied) impliedAges.push(implied);
    if (written) writtenAges.push(written);
    else if (concept || !isStopWord(phrase)) wanted.set(phrase, mention);
    const beside = [stated[at - 2], stated[at - 1], stated[at + 1]];
    if (concept && beside.some((other) => INSISTENCE.has(other?.text ?? ''))) insistsOn.add(concept.kind);
  }

  const speaksToCarers = CARER.test(folded);
  const addressed = (ranges: AgeRange[]): AgeRange[] =>
    ranges.filter((range) => !(speaksToCarers && isForMinors(range)));
  const young = (ranges: AgeRange[]): AgeRange[] => addressed(ranges).filter(isForMinors);
  return {
    wanted: [...wanted.values()],
    denied,
    limits,
    wantsCheap: CHEAP.test(folded),
    insistsOn,
    ages: spanOf(addressed(writtenAges)) ?? spanOf(addressed(impliedAges)),
    minors: spanOf(young(writtenAges)) ?? spanOf(young(impliedAges)),
    concernsMinors: [...writtenAges, ...impliedAges].some(isForMinors),
    restricted: stated.some(({ concept }) => concept && vocabulary.inherited(concept, 'restricted')),
    embeddingText: stated.flatMap(({ text: phrase }) => (ageOfWord(phrase) ? [] : phrase)).join(' '),
  };
}

/** Like `fold`, but first rewrites "US" as "USA", because only its capitals distinguish it from the pronoun. */
export function foldWithCountry(text: string): string {
  return fold(text.replace(UNITED_STATES, 'USA').replaceAll('U.K.', 'UK'));
}

export interface PriceLimit {
  amount: number;
  /** Undefined when the brief names none, or writes `$`, which several currencies use. */
  currency?: string;
  /** `cpm`, `cpc`, ... Undefined for a budget. */
  model?: string;
  /** False when the unit is a guess: "under $20" may be about a CPM, or about the advertiser's own goods. */
  certain: boolean;
}

const CURRENCIES: Record<string, string | undefined> = { '£': 'GBP', pound: 'GBP', '€': 'EUR', euro: 'EUR' };
const CODE = 'usd|gbp|eur|cad|aud|nzd|chf|jpy|inr|sek|nok|dkk|brl|mxn|sgd|zar';
const UNIT = String.raw`e?cp(?:m|cv|c|v|a|p)s?|vcpms?|per (?:thousand|mille|1,?000|click)`;
const AMOUNT = new RegExp(
  String.raw`(?<![\w.,])(?:(?<sign>(?:us|ca?|au?)?\$|[£€]|${CODE}) ?)?(?<number>\d{1,3}(?:[,.]\d{3})+(?:[.,]\d\d?)?|\d+(?:[.,]\d\d?)?)(?<scale>k|m| million)?(?: ?(?<name>[£€$]|(?:${CODE}|dollars?|euros?|pounds?)\b))?(?: ?(?:net |gross |/ ?)?(?<unit>${UNIT}))?(?![\w%])`,
  'g',
);
const GLUE = String.raw`(?:[ :=~]+(?:of|is|at|an?|about|around|roughly|price|rate|bid|average|pay|${UNIT})\b)*[ :=~]*$`;
const CEILING_BEFORE = new RegExp(
  String.raw`(?:\b(?:under|below|beneath|(?:less|lower|cheaper) than|up to|at most|within|max(?:imum)?|cap(?:ped)?|ceiling|limit|budget|(?:no|not|nothing|never|cannot|cant|wont|dont|exclude|avoid|without)(?: \w+){0,3} (?:(?:more|higher|greater) than|over|above|exceed(?:ing)?))\b\.?|<=?|≤|\d ?(?:-|–|to|and))${GLUE}`,
);
const CEILING_AFTER =
  /^ ?(?:(?:or|and) (?:less|lower|under|below|cheaper)|max(?:imum)?|cap|ceiling|limit|tops|at most|budget)\b/;
const UNIT_BEFORE = new RegExp(String.raw`\b(${UNIT})\b[^.;,]{0,40}$`);
/** A number with no currency is a price only if nothing but comparison words separates it from its unit. */
const UNIT_JUST_BEFORE = new RegExp(
  String.raw`\b(${UNIT})(?:[ :=<≤]|\b(?:is|of|at|to|be|must|should|stay|not?|max(?:imum)?|cap(?:ped)?|ceiling|limit|under|below|up|most|less|more|higher|than|exceed)\b)*$`,
);
const BUDGET = /\b(?:budget|spend)/;
/** An amount with no unit is treated as a budget above this value. */
const MAX_LIKELY_CPM = 200;

/** Finds the price ceilings and the budget in a folded brief. `rest` is the brief without them. */
function findPriceLimits(folded: string): { limits: PriceLimit[]; rest: string } {
  const limits = new Map<string, PriceLimit>();
  let rest = '';
  let readTo = 0;
  for (const match of folded.matchAll(AMOUNT)) {
    const { sign, number, scale, name, unit } = match.groups!;
    const before = folded.slice(Math.max(0, match.index - 80), match.index);
    const end = match.index + match[0].length;
    const after = folded.slice(end, end + 20);
    const cue = CEILING_BEFORE.exec(before)?.[0];
    const trailing = CEILING_AFTER.exec(after)?.[0];
    const amount = amountOf(number!, scale);
    const isMoney = sign !== undefined || name !== undefined;
    const earlierUnit = (isMoney ? UNIT_BEFORE : UNIT_JUST_BEFORE).exec(before)?.[1];
    const model = modelOf(unit ?? (amount <= MAX_LIKELY_CPM ? earlierUnit : undefined));
    const isBudget = model === undefined && amount > MAX_LIKELY_CPM;
    if (model === undefined && !isMoney) continue;
    if (isBudget ? !BUDGET.test(before.slice(-30) + after) : cue === undefined && trailing === undefined) continue;

    const limit = {
      amount,
      currency: currencyOf(sign ?? name),
      model: isBudget ? undefined : (model ?? 'cpm'),
      certain: model !== undefined,
    };
    // In "display under $5 CPM, video under $30 CPM", only the higher ceiling holds for every product.
    const unitKey = `${limit.model} ${limit.currency}`;
    if (amount > (limits.get(unitKey)?.amount ?? -1)) limits.set(unitKey, limit);
    rest += `${folded.slice(readTo, Math.max(readTo, match.index - (cue?.length ?? 0)))} , `;
    readTo = end + (trailing?.length ?? 0);
  }
  return { limits: [...limits.values()], rest: rest + folded.slice(readTo) };
}

/** A comma or point followed by three digits is a thousands separator. Any other is the decimal mark. */
function amountOf(number: string, scale: string | undefined): number {
  const value = Number(number.replace(/[,.](?=\d{3})/g, '').replace(',', '.'));
  return value * (scale === undefined ? 1 : scale === 'k' ? 1e3 : 1e6);
}

function modelOf(unit: string | undefined): string | undefined {
  if (unit?.startsWith('per')) return unit.endsWith('click') ? 'cpc' : 'cpm';
  return unit?.replace(/^e|s$/g, '');
}

function currencyOf(written: string | undefined): string | undefined {
  if (written === undefined || /\$|dollar/.test(written)) return undefined;
  return CURRENCIES[written.replace(/s$/, '')] ?? written.toUpperCase();
}
