import type { Role } from './layout.js';

export interface PriceLimit {
  amount: number;
  /** The currencies that the brief may mean, with the default first: `$` is any dollar. Empty if it names none. */
  currencies: readonly string[];
  /** `cpm`, `cpc`, ... Undefined for a budget. */
  model?: string;
  /** False for a guide, such as "around $20 CPM", and where the unit is a guess: "under $20". */
  certain: boolean;
  /** The words around the amount, which may name a channel: "display under $5 CPM". */
  clause: string;
}

const DOLLARS = ['USD', 'CAD', 'AUD', 'NZD', 'SGD', 'HKD', 'MXN'];
const SIGNS: Record<string, string[]> = {
  $: DOLLARS,
  us$: ['USD'],
  c$: ['CAD'],
  ca$: ['CAD'],
  a$: ['AUD'],
  au$: ['AUD'],
  nz$: ['NZD'],
  s$: ['SGD'],
  hk$: ['HKD'],
  mx$: ['MXN'],
  r$: ['BRL'],
  '£': ['GBP'],
  '€': ['EUR'],
  '¥': ['JPY', 'CNY'],
  '₹': ['INR'],
  '₩': ['KRW'],
};
const NAMES: Record<string, string[]> = {
  dollar: DOLLARS,
  buck: DOLLARS,
  pound: ['GBP'],
  quid: ['GBP'],
  euro: ['EUR'],
  yen: ['JPY'],
  yuan: ['CNY'],
  rupee: ['INR'],
  franc: ['CHF'],
  kr: ['SEK', 'NOK', 'DKK'],
};
const SCALES: Record<string, number> = { k: 1e3, g: 1e3, t: 1e3, m: 1e6, b: 1e9 };

const CODE =
  'usd|gbp|eur|cad|aud|nzd|chf|jpy|cny|krw|inr|sek|nok|dkk|pln|czk|brl|mxn|sgd|hkd|zar|aed|sar|ils|thb|idr|myr';
const SIGN = String.raw`(?:us|ca?|au?|nz|s|hk|mx|r)?\$|[£€¥₹₩]|${CODE}`;
const NUMBER = String.raw`\d{1,3}(?:[,.]\d{3})+(?:[.,]\d\d?)?|\d{1,12}(?:[.,]\d\d?)?`;
const UNIT = String.raw`[ev]?cp(?:m|cv|c|v|a|p)s?|tkp|(?:cost |for )?(?:per|a|every) (?:thousand|mille|1,?000|click)`;
/** Of a range, such as "$10-15" or "$10 to $15", this takes the upper end. */
const AMOUNT = new RegExp(
  String.raw`(?<![\w.,])(?<range>(?:(?<first>${SIGN}) ?)?(?:${NUMBER})k? ?(?:-|–|to|and) ?)?(?:(?<sign>${SIGN}) ?)?(?<number>${NUMBER})(?: ?(?<scale>k|mm?|mn|bn?|mil(?:lion)?|billion|thousand|grand)\b)?(?:[ -]?(?<name>[£€$¥]|(?:${CODE}|(?:${Object.keys(NAMES).join('|')})s?)\b))?(?: ?(?:net |gross |max |/ ?)?(?<unit>${UNIT}))?(?![\w%]|[.,]\d)`,
  'g',
);
const OVER =
  '(?:more|higher|greater|dearer|pricier|costlier|more expensive) than|over|above|beyond|past|north of|exceed(?:s|ing)?';
/** The words that make an amount a ceiling. They are cut out, so that "not over $20" negates nothing else. */
const CEILING = new RegExp(
  String.raw`\b(?:under|below|beneath|sub|inside|south of|(?:less|lower|cheaper) than|up to|at most|within|max(?:imum|imal)?|cap(?:ped)?|ceiling|limit|tops|the (?:\w+ )?most|as high as|or (?:less|lower|cheaper)|unter|moins|menos|(?:no|not|nothing|never|cannot|cant|wont|dont|exclude|avoid|skip|block|without)(?: \w+){0,4} (?:${OVER}))\b|<|≤`,
);
const FLOOR = new RegExp(String.raw`\b(?:at least|min(?:imum)?|from|or more|${OVER})\b|>|≥`);
const IS_OVER = new RegExp(String.raw`\b(?:${OVER})\b|>`);
const WILLING =
  /\b(?:happy|willing|prepared|fine|ok|okay|expect\w*|want|can|could|(?:will|ll|to) (?:pay|go)|premium|only)\b/;
const REFUSAL = /\b(?:too|out|no|not|excluded|cut|dropped|rejected|off|wont|cant|non[ -]starter|deal ?breaker)\b/;
const GUIDE =
  /\b(?:around|about|roughly|approx\w*|circa|ish|ideally|prefer\w*|(?:target|aim\w*)(?!.*\b(?:no|not|cant|must)\b)|near|hop(?:e|ing)|region of|ballpark|or so|average|blended|flexible|usually|typically|would be (?:great|nice|good|ideal))\b|~/;
/** Softens a limit from anywhere in its sentence. */
const LOOSE =
  /\b(?:(?:not|isnt) a (?:hard|firm|strict)|(?<!\bno |\bzero )(?:wiggle room|leeway)|give or take|soft (?:cap|ceiling|limit)|(?<!non[ -]|not )negotiable)\b/;
const HISTORY = /\b(?:paid|(?:was|were)(?! (?:told|asked|given|clear))|last|previous\w*|saw|benchmark|elsewhere)\b/;
/** The amount is a campaign's goal, or the price of the advertiser's own goods. */
const NOT_A_RATE =
  /\b(?:kpis?|goals?|roas|cp[ail]|cac|cost[ -]per|per|each|an? (?:day|week|month|year|night|head)|our|priced|sells?|earn\w*|income|hhi|off)\b|^\/|^ for /;
const GOAL = /\b(?:kpis?|goals?|target|aim\w*)\b/;
const BUDGET = /\b(?:budget|spend|all in|to work with|total|we have|weve got)\b/;
const PERIODIC = /\b(?:per|an?|each) (?:day|week|month|quarter|market)\b|\b(?:dai|week|month)ly\b|\/ ?(?:d|w|mo)/;
const UNIT_BEFORE = new RegExp(String.raw`\b(${UNIT})\b(?:(?!budget|spend)\D){0,40}$`);
const UNIT_AFTER = new RegExp(String.raw`\b(${UNIT})\b`);
/** Shows that a ceiling with no unit is on the media's price: "we won't pay over $18", "rate cap: $22". */
const MEDIA_RATE =
  /\b(?:rates?|bids?|cpms?|ceiling|cap(?:ped)?|max(?:imum)?|(?:we|wont|not|cant|cannot)(?: \w+)? pay)\b/;
/** An amount with no unit is a budget above this value. */
const MAX_LIKELY_CPM = 200;
const CLAUSE_CHARS = 60;

/** Finds the price ceilings and the budget in a folded sentence. `rest` is the sentence without its amounts. */
export function findPriceLimits(folded: string, role: Role): { limits: PriceLimit[]; rest: string } {
  const limits: PriceLimit[] = [];
  let rest = '';
  let readTo = 0;
  const isLoose = LOOSE.test(folded);
  for (const match of folded.matchAll(AMOUNT)) {
    const { range, first, sign = first, number, scale, name, unit } = match.groups!;
    const end = match.index + match[0].length;
    const before = folded
      .slice(Math.max(readTo, match.index - CLAUSE_CHARS), match.index)
      .split(/[,;]|\b(?:and|but) (?=the|our|we|this)/)
      .at(-1)!;
    const after = folded.slice(end, end + CLAUSE_CHARS).split(/[,;\d$£€]|\b(?:and|but) (?!under|below|up)/)[0]!;
    const unitAfter = /^ (?:is|on|as) /.test(after) ? UNIT_AFTER.exec(after) : null;
    const model = modelOf(unit ?? (UNIT_BEFORE.exec(before) ?? unitAfter)?.[1]);
    const ceiling = CEILING.exec(before);
    const isMoney = sign !== undefined || name !== undefined;
    // A bare number is a price only with its unit after it, or with nothing but a comparison between them.
    const isRate =
      model !== undefined &&
      (unit !== undefined ||
        (/(?:cp\w+|than|under|below|over|above|max\w*|cap|ceiling|limit|exceed|is|of|at|to|[:=<≤]) ?$/.test(before) &&
          !/(?:m[ae]n|adults|kids|ages?) \w* ?$/.test(before)));
    if (!isMoney && !isRate && !(scale && (role === 'budget' || /budget:? (?:of |is )?$/.test(before)))) continue;

    const amount = Number(number!.replace(/[,.](?=\d{3})/g, '').replace(',', '.')) * (SCALES[scale?.[0] ?? ''] ?? 1);
    const clause = `${before} ${after}`;
    // A buyer names what is over a rate in order to refuse it, unless it says that it will pay.
    const isRefused =
      IS_OVER.test(before) && (model ? !WILLING.test(clause) && !HISTORY.test(clause) : REFUSAL.test(after));
    const isCeiling = ceiling !== null || range !== undefined || CEILING.test(after) || isRefused;
    const isGuide = isLoose || GUIDE.test(`${before.split(' but ').at(-1)} ${after}`);
    const limit = { amount, currencies: currenciesOf(sign, name), model, certain: !isGuide, clause };
    if (!isCeiling && (FLOOR.test(before) || /^ ?(?:\+|or more|and up|min)/.test(after) || HISTORY.test(clause))) {
      // A floor, or what was paid before, limits nothing.
    } else if (model !== undefined) {
      const isGoal = model !== 'cpm' && (role === 'boilerplate' || GOAL.test(clause));
      if (!isGoal) limits.push(limit);
    } else if (amount > MAX_LIKELY_CPM) {
      if (role === 'budget' || BUDGET.test(clause))
        limits.push({ ...limit, certain: limit.certain && !PERIODIC.test(clause) });
    } else if (
      (isCeiling || role === 'budget') &&
      role !== 'boilerplate' &&
      !NOT_A_RATE.test(before) &&
      !NOT_A_RATE.test(after)
    ) {
      limits.push({
        ...limit,
        model: 'cpm',
        certain: limit.certain && isCeiling && (MEDIA_RATE.test(clause) || UNIT_AFTER.test(folded)),
      });
    }
    rest += `${folded.slice(readTo, match.index - (ceiling ? before.length - ceiling.index : 0))} ; `;
    readTo = end;
  }
  return { limits, rest: rest + folded.slice(readTo) };
}

function modelOf(unit: string | undefined): string | undefined {
  if (unit === undefined) return undefined;
  return unit.includes('cp') ? unit.replace(/^e|s$/g, '') : unit.endsWith('click') ? 'cpc' : 'cpm';
}

/** A code is more exact than a sign: "$30 CAD". */
function currenciesOf(sign: string | undefined, name: string | undefined): string[] {
  const written = name ?? sign;
  if (written === undefined) return [];
  return SIGNS[written] ?? NAMES[written.replace(/s$/, '')] ?? [written.toUpperCase()];
}
