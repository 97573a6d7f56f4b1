import { LRUCache } from 'lru-cache';
import { stemmer } from 'stemmer';

const NON_ASCII = /[\u0080-\uffff]/;
const ASCII_WORD = /[a-z0-9]+/g;
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, 'gu');
/** Letters that Unicode does not decompose into a plain letter and an accent. */
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', '’': "'" };

const STOP_WORDS = new Set(
  `a about across after all also am an and any are around as at be because been before being between both but by can
  could did do does during each either etc for from had has have he her here him his how i if in into is it its just
  like may me might more most much must my of on onto or other our ours out over per please she should so some such than
  that the their them then there these they this those through to too up upon us very via was we were what when where
  whether which while who whom whose why will with within would you your`.split(/\s+/),
);

const MAX_CACHED_STEMS = 150_000;
/** The Porter stemmer would confuse these with `new`, `animal`, `universe`, `organ`, `market` and `date`. */
const UNSTEMMED = new Set(['news', 'anime', 'university', 'organic', 'marketing', 'dating']);
// `maxSize` lets the cache grow on demand, whereas `max` would allocate all of it at start-up.
const stems = new LRUCache<string, string>({ maxSize: MAX_CACHED_STEMS, sizeCalculation: () => 1 });

/** Converts text to lower case, and removes accents, possessives and the apostrophe of "n't". Punctuation stays. */
export function fold(text: string): string {
  let folded = text.toLowerCase();
  if (NON_ASCII.test(folded)) {
    folded = folded
      .replace(/[™℠]/g, ' ')
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .normalize('NFC')
      .toLowerCase()
      .replace(/[ßæœøłđı’]/g, (letter) => PLAIN[letter] ?? letter);
  }
  return folded.includes("'") ? folded.replace(/'s\b|(?<=n)'(?=t\b)/g, '') : folded;
}

/** Splits folded text into words. For a script without spaces, it returns each character and each adjacent pair. */
export function words(folded: string): string[] {
  if (!NON_ASCII.test(folded)) return folded.match(ASCII_WORD) ?? [];
  const found: string[] = [];
  for (const [word, unspaced] of folded.matchAll(WORD)) {
    if (unspaced === undefined) {
      found.push(word);
      continue;
    }
    let previous = '';
    for (const character of unspaced) {
      if (previous) found.push(previous + character);
      found.push(character);
      previous = character;
    }
  }
  return found;
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

export function stem(word: string): string {
  let found = stems.get(word);
  if (found === undefined) {
    found = UNSTEMMED.has(word) ? word : stemmer(word);
    stems.set(word, found);
  }
  return found;
}

/** Returns a text's index terms: the stems of its words, without English stop words. */
export function terms(text: string): string[] {
  return words(fold(text))
    .filter((word) => !isStopWord(word))
    .map(stem);
}
