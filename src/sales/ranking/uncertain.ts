import { isStopWord, stem } from '../../search/words.js';
import { ageOfWord } from './ages.js';
import type { Role } from './layout.js';
import type { Denial } from './negation.js';
import { isOptional } from './requirements.js';
import { endsClause, isContent, isFeature, isMedium, isSensitive, isSubject, isTerm, splitAt } from './tokens.js';
import type { Concept, Mention, Vocabulary } from './vocabulary.js';
import { has, is } from './wording.js';

/**
 * Catches the exclusions whose wording the reader does not know. Once a brief has given its subject, a sensitive one is
 * wanted only if its clause says so: "we are a bookmaker" does, whereas "gambling would embarrass us" does not. Under a
 * heading such as "Brand safety:", that holds for every subject.
 */
export function uncertainExclusions(
  stated: readonly Mention[],
  role: Role,
  before: { afterSubject: boolean; afterDenial: boolean; sold: ReadonlySet<Concept> },
): Denial[] {
  const exclusions: Denial[] = [];
  let { afterSubject } = before;
  for (const clause of splitAt(stated, endsClause)) {
    const isUneasy =
      has(clause, 'wary', 'spurn', 'not', 'no', 'dismiss', 'ban') ||
      (has(clause, 'verdict') && clause.some(({ text }) => text === 'would'));
    const isUnclear = before.afterDenial || clause.some((token) => !token.concept && isContent(token));
    const isSuspect = isUneasy
      ? afterSubject || has(clause, 'placement')
      : before.afterSubject && isUnclear && role === 'prose';
    // "It would be wrong for us to appear with news" is unease about where the ads run.
    const misgiving =
      has(clause, 'placement') && has(clause, 'voice') ? clause.findIndex((token) => is(token, 'wary', 'verdict')) : -1;
    const isSpurned =
      afterSubject &&
      has(clause, 'spurn') &&
      !has(clause, 'people', 'relative') &&
      !has(
        clause.slice(
          0,
          clause.findIndex((token) => is(token, 'spurn')),
        ),
        'not',
        'no',
      );
    for (const [at, token] of clause.entries()) {
      const isOwn = before.sold.has(token.concept!) || is(clause[at - 1], 'article');
      const isMinors =
        ageOfWord(token.text)?.from === 0 || (token.concept?.id === 'children' && clause[at - 1]?.text === 'to');
      const isGuarded = afterSubject && isMinors && has(clause, 'wary', 'spurn');
      const isInventory =
        isSensitive(token) ||
        isNews(token) ||
        (isMedium(token) && !(is(token, 'ambiguous') && isSubject(clause[at - 1])));
      if (isGuarded || (!isOwn && ((isSpurned && isInventory) || (afterSubject && isCondemned(clause, at))))) {
        exclusions.push({ mentions: [token], firm: true });
        continue;
      }
      const isListed =
        (role === 'caution' || (misgiving >= 0 && at > misgiving)) &&
        (isSubject(token) || isFeature(token)) &&
        !has(clause, 'only', 'must') &&
        !/safe|friendly/.test(token.text);
      if (!isListed && !(isSuspect && isSensitive(token))) continue;
      // After "a single malt", "the distillery" is the advertiser.
      if (before.sold.has(token.concept!) || isAffirmed(clause, at, isUneasy)) continue;
      exclusions.push({
        mentions: [token],
        firm: isSensitive(token) ? isUneasy || isListed : isSubject(token) && clause.length <= 3,
      });
    }
    afterSubject ||= clause.some(isSubject);
  }
  return exclusions;
}

function isNews({ concept }: Mention): boolean {
  return concept?.id === 'news' || concept?.id === 'breaking news';
}

/** Whether the clause opens with a kind of inventory and judges it badly: "social is too risky", "news makes us nervous". */
function isCondemned(clause: readonly Mention[], at: number): boolean {
  const token = clause[at]!;
  if (at > 1 || (at === 1 && (!isTerm(clause[0]!) || isMedium(token)))) return false;
  const hasNoun = is(clause[at + 1], 'placement') || isMedium(clause[at + 1]);
  const [verb, ...verdict] = clause.slice(at + (hasNoun ? 2 : 1));
  const isContext =
    hasNoun || token.concept?.id === 'kids entertainment' || (isSensitive(token) && has(verdict, 'voice'));
  if (!isFeature(token) && !isNews(token) && !(isSubject(token) && isContext)) return false;
  const links = is(verb, 'be') || /^(?:would|makes?|feels?|gets?)$/.test(verb?.text ?? '');
  // It must be the last word on the matter, unlike "sensitive" in "video is sensitive to load times".
  const isFinal = (next?: Mention): boolean => !next || next.text === 'for' || is(next, 'voice', 'article', 'and');
  const judged = verdict.findIndex(
    (word, place) => is(word, 'spurn', 'wary', 'verdict') && isFinal(verdict[place + 1]),
  );
  return links && judged >= 0 && !has(verdict.slice(0, judged), 'not', 'no', 'people', 'relative', 'want', 'ok');
}

function isAffirmed(clause: readonly Mention[], at: number, isUneasy: boolean): boolean {
  const next = clause[at + 1];
  const isOwn =
    is(next, 'people') ||
    /^(?:brand|client|advertiser|company|campaign|app|offer|launch|operator)$/.test(next?.text ?? '');
  if (!isUneasy && (isOwn || isOptional(clause))) return true;
  const lead = clause.slice(Math.max(0, at - 10), at);
  const opener = lead.findLast((token) =>
    is(token, 'article', 'want', 'people', 'relative', 'voice', 'wary', 'dismiss', 'not', 'no'),
  );
  return is(opener, 'article') || (is(opener, 'want', 'people', 'relative') && !isUneasy);
}

/** Settles what each exclusion means, now that it is known what the whole brief wants. */
export function settled(denied: readonly Denial[], wanted: readonly Mention[], vocabulary: Vocabulary): Denial[] {
  const covered = new Set(
    wanted.flatMap(({ concept }) => (concept ? vocabulary.lineage(concept) : [])).map(({ concept }) => concept.id),
  );
  const named = new Set(wanted.map(({ concept }) => concept?.id));
  return denied.flatMap((denial) => {
    const terms = denial.mentions.filter(isTerm);
    const overlaps = terms.filter(({ concept }) => concept && covered.has(concept.id));
    if (overlaps.length === 0) {
      // "Avoid gloomy news altogether" rules out news, and "no guaranteed deals" is not about discounts. Other words narrow only "games, but no noisy games".
      const plain = terms.filter(
        (term, at) => term.concept?.kind !== 'quality' && !(isFeature(terms[at - 1]) && is(term, 'ambiguous')),
      );
      return { ...denial, mentions: plain.length > 0 ? plain : terms.length > 0 ? terms : denial.mentions };
    }
    const mentions = denial.mentions.flatMap((mention) => narrowed(mention, wanted));
    // "Meal kits with no cooking" cannot mean to rule out the subject that meal kits belong to.
    const [{ concept }] = overlaps as [Mention];
    const isSellingPoint =
      denial.mayDescribe && denial.mentions.length === 1 && concept!.kind === 'topic' && !named.has(concept!.id);
    return isSellingPoint && !isSensitive(overlaps[0]) ? [] : { ...denial, mentions };
  });
}

/** The vocabulary has one term for both words of "running, but no marathons", so the word alone is ruled out. */
function narrowed(mention: Mention, wanted: readonly Mention[]): Mention[] {
  const { concept, text, words } = mention;
  if (concept?.kind !== 'topic' || isSensitive(mention)) return [mention];
  const wordings = wanted.filter((wish) => wish.concept === concept).map((wish) => wish.text);
  const isWhole = wordings.length === 0 || [concept.name, ...wordings].some((other) => stem(other) === stem(text));
  return isWhole ? [mention] : words.filter((word) => !isStopWord(word)).map((word) => ({ text: word, words: [word] }));
}
