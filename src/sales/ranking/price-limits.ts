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
/** A number with no currency is a price only when nothing but a comparison parts it from its unit. */
const UNIT_JUST_BEFORE = new RegExp(
  String.raw`\b(${UNIT})(?:[ :=<≤]|\b(?:is|of|at|to|be|must|should|stay|not?|max(?:imum)?|cap(?:ped)?|ceiling|limit|under|below|up|most|less|more|higher|than|exceed)\b)*$`,
);
const BUDGET = /\b(?:budget|spend)/;
/** A bare amount above this is taken for a budget. */
const MAX_LIKELY_CPM = 200;

/** Finds the price ceilings and the budget in a folded brief. `rest` is the brief without them. */
export function findPriceLimits(folded: string): { limits: PriceLimit[]; rest: string } {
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

/** A mark followed by three digits groups thousands; any other is the decimal one. */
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
