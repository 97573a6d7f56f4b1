export interface AgeRange {
  from: number;
  to: number;
}

export const ADULT = 18;
/** The upper end of an open range such as 55+. */
const OLDEST = 99;

const PEOPLE = String.raw`adults?|wom[ae]n|m[ae]n|males?|females?|people|kids|children|teens|teenagers|boys|girls|parents|moms|mums|dads|students|seniors|audiences?|viewers|listeners|readers|users|players|fans|consumers|customers|clients|shoppers|gamers|professionals|demo\w*|anyone|those`;
const RANGE = String.raw`(\d\d?)\s*(?:-|–|to|and)\s*(\d\d?)|(\d\d?)\s*(?:\+|plus\b|(?:and|or) (?:over|older|up|above)\b)|(over|above|older than|under|below|younger than)[ -](?:the age of |age )?(\d\d?)`;
const UNIT = String.raw`[ -]{0,3}(?:%|[.,]\d|k\b|(?:sec|min|hour|day|week|month|percent|million|dollar|euro|pound|[ap]m\b|cp[a-z]))`;
const BARE_RANGE = new RegExp(`^(?:${RANGE})s?$`);
const RANGE_IN_TEXT = new RegExp(
  String.raw`(?=[\daobuy])(?<=(\b(?:aged?|ages|${PEOPLE})[ :(]{1,3}(?:(?:who|are|mostly|mainly|all|between|from) ){0,3}|\b[awmfp])|[^\w$£€.,-]|^)(?:${RANGE})(?!\d|${UNIT})(?=(s\b|[ -]*(?:years?[ -]olds?|years? of age|y/?o|only|audiences?|demo|crowd|(?:wo)?men|adults)\b)?)(?:s\b|[ -]*(?:years?[ -]olds?|years? of age|y/?o)\b)?`,
  'g',
);
const DECADES = ['twenties', 'thirties', 'forties', 'fifties', 'sixties', 'seventies', 'eighties'];
const DECADE = String.raw`${DECADES.join('|')}|[2-8]0s`;
/** Matches "in their thirties" and "in her late 40s or 50s". */
const IN_DECADES = new RegExp(
  String.raw`\bin (?:his|her|their) (?:(?:early|mid|late)[ -])?(${DECADE})(?:(?:, | and | or | to )(${DECADE}))*`,
  'g',
);
const AGE_GATE =
  /\b(?:legal (?:\w+ )?age|lda|min(?:imum)? age:? (?:of |is )?(?:18|19|21)\+?|old enough to (?:drink|bet|gamble|vote)|age[ -](?:gated|restricted|verified)|(?:pegi|rated) 18\+?|rated [mr]|(?:18|[mr])[ -]rated(?! content))(?!\w)/g;
/** The people who buy for children: "parents of toddlers" are adults. */
export const CARER =
  /\b(?:parents?|m[ou]ms?|mothers?|dads?|fathers?|families|households?|homes|adults|teachers|grandparents|caregivers|carers) (?:of|with|whose|(?:who|that) have|raising|buying|shopping)\b/;
const AGE_WORD = /^age(\d+)to(\d+)$/;

/** Parses a range such as `18-34`, `55+` or `under 13`. */
export function parseAgeRange(folded: string): AgeRange | undefined {
  const match = BARE_RANGE.exec(folded.trim());
  return match ? rangeOf(match.slice(1)) : undefined;
}

/**
 * Turns each age range in folded text into one word, which `ageOfWord` reads back, so that "not for under 18s" is
 * negated like anything else. Numbers count as ages only beside a word for age or people, unless `certain`.
 */
export function markAges(folded: string, certain = false): string {
  const decade = (word: string): number => Number.parseInt(word) || 20 + 10 * DECADES.indexOf(word);
  const inDigits = folded
    .replace(IN_DECADES, (_, first: string, last: string = first) => `aged ${decade(first)}-${decade(last) + 9}`)
    .replace(AGE_GATE, `aged ${ADULT}+`);
  if (!/\d/.test(inDigits)) return folded;
  const text = inDigits.replace(
    RANGE_IN_TEXT,
    (whole: string, lead: string | undefined, ...groups: (string | undefined)[]) => {
      const range = rangeOf(groups);
      if (!range) return whole;
      const isAge = certain || lead !== undefined || groups[5] !== undefined || isUsualBracket(whole, range);
      return isAge ? ` age${range.from}to${range.to} ` : whole;
    },
  );
  return text.replace(/\b(\d\d?)[ -]years?[ -]olds\b|\baged (\d\d?)\b/g, ' age$1$2to$1$2 ');
}

export function ageOfWord(word: string): AgeRange | undefined {
  const match = word.startsWith('age') ? AGE_WORD.exec(word) : null;
  return match ? { from: Number(match[1]), to: Number(match[2]) } : undefined;
}

/** Returns the smallest range that contains all the ranges. */
export function spanOf(ranges: readonly AgeRange[]): AgeRange | undefined {
  if (ranges.length === 0) return undefined;
  return { from: Math.min(...ranges.map(({ from }) => from)), to: Math.max(...ranges.map(({ to }) => to)) };
}

/** Returns the size of the ranges' intersection, as a share of their combined span. */
export function overlap(a: AgeRange, b: AgeRange): number {
  const shared = Math.min(a.to, b.to) - Math.max(a.from, b.from) + 1;
  return Math.max(0, shared) / (Math.max(a.to, b.to) - Math.min(a.from, b.from) + 1);
}

export function describeAges({ from, to }: AgeRange): string {
  return to === OLDEST ? `ages ${from}+` : `ages ${from}-${to}`;
}

export function isForMinors(ages: AgeRange | undefined): boolean {
  return ages !== undefined && ages.from < ADULT && ages.to < ADULT + 2;
}

/** Whether the range is a legal minimum, such as 18+ or 21+. */
export function isAgeGate(ages: AgeRange | undefined): boolean {
  return ages?.to === OLDEST && ages.from >= ADULT && ages.from <= 21;
}

/** Whether over a quarter of the range is under age, which is where advertising codes commonly draw the line. */
export function skewsUnderAge({ from, to }: AgeRange): boolean {
  return 4 * (ADULT - from) > to - from + 1;
}

function rangeOf([low, high, minimum, side, bound]: (string | undefined)[]): AgeRange | undefined {
  if (minimum !== undefined) return { from: Number(minimum), to: OLDEST };
  if (side !== undefined) {
    return /^(over|above|older)/.test(side) ? { from: Number(bound), to: OLDEST } : { from: 0, to: Number(bound) - 1 };
  }
  return Number(low) < Number(high) ? { from: Number(low), to: Number(high) } : undefined;
}

/** Media plans write 18-34, 25-45, 21+, "60 and over" and "under 18" with no other word. */
function isUsualBracket(written: string, { from, to }: AgeRange): boolean {
  if (!/^\d/.test(written)) return /\b(?:13|16|18|21)$/.test(written);
  if (/(?:and|or) (?:over|older)/.test(written)) return true;
  return [18, 21, 25, 35, 45, 55, 65].includes(from) && (to === OLDEST || to % 5 === 4 || to % 5 === 0);
}
