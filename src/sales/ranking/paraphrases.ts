import { foldWithCountry, withDigits } from './tokens.js';
import type { Vocabulary } from './vocabulary.js';

/** The country codes that are no other word in capitals. CA is Canada only beside the US. */
const COUNTRY_CODE = /(?<!\d ?)\b(?:GB|AU|IE|DE|FR|SG|JP|MX|NL|(?<=\bUSA? ?(?:and|[&+/]) ?)CA)\b(?! ?\$)/g;
const MONEY = 'budget|spend|money|buy|plan|dollar|pound|euro|penny|cent|impressions?';
const PLAN = `${MONEY}|it|this|everything|us|campaign|proposal|response|options|delivery|ads|media|activity|things|yourself`;
const MEDIA =
  'channel|format|medium|media|market|country|countrie|territory|territorie|region|geo|asset|creative|unit|screen';
const WHOLE = `(?:every(?: last| single)?|(?:all|100%)(?: of)?(?: the| our)?|the (?:whole|entire|full)) (?:${MONEY}|placements?|lines?|inventory|activity)(?: on the plan)?|everything|it all`;
const CLAUSE_START = String.raw`(?<=^|[,;:(] ?|\b(?:and|but|so|please) )`;
const CLAUSE_END = String.raw`(?= ?(?:[,;.!)]|$))`;

/** Constructions that span several words, each with the plain wording that the reader knows. */
const PARAPHRASES = (
  [
    // Nothing but one thing.
    [String.raw`\b(?:dont|do not|cant|cannot|wont|not)(?: \w+){0,3} any(?:thing|where) else\b`, 'nothing else'],
    [String.raw`(?:\bthat (?:is )?(?:it|all|the lot)|(?<=, )period|\bplain and simple)${CLAUSE_END}`, 'nothing else'],
    [
      String.raw`\b(?:no|none of the|(?:not|dont|wont|cant)(?! (?:mind|rule|exclude|forget|ignore))(?: \w+){0,3}) (?:other (?:${MEDIA})s?\b|(?:others|substitut\w+|alternatives)${CLAUSE_END})`,
      'nothing else',
    ],
    [String.raw`\b(?:the|our) (?:only|sole|one|single) (?:${MEDIA})s?\b`, 'nothing else'],
    [String.raw`\b(?:(\w+),? and \1|(?<=\b(?:on|in|to|for) )(\w+)) alone${CLAUSE_END}`, '$1$2 only'],
    [String.raw`\ball (?:we|i)(?:'?ve| have)? (?:got|have|own|made)\b(?= is| are|${CLAUSE_END})`, 'is all we'],
    [
      String.raw`\b(?:limit|restrict|confine|lock|keep|fence)(?: the| your| our| all)?(?: (?:${PLAN}))? to\b(?! the brief| a )|\b(?:geo[ -]?|ring[ -]?)(?:fenc|lock|restrict)\w* (?:to|for)\b`,
      'limited to',
    ],
    [
      String.raw`${CLAUSE_START}(?:${WHOLE}|(?:the|this|our) (?:${MONEY})(?= is earmarked)) (?:(?:is|are|will|should)(?: to)? )?(?:(?:go(?:es|ing)?|runs?|sits?|lands?|earmarked)(?= (?:to|on|in|into|for|through|via)\b)|be\b)`,
      'limited to',
    ],
    [
      String.raw`\bor (?:(?:it|there|the deal) (?:is )?(?:not|no|off)|we(?: are|'re)? (?:out|walk|pass|not interested))\b[^,;]*`,
      'or nothing',
    ],
    [
      String.raw`\b(?:no|zero|nothing|without) (?:overseas|international|offshore|foreign|abroad|out[ -]of[ -](?:market|country))(?: (?:delivery|traffic|impressions|inventory|spill\w*|audiences?|readers|markets))?${CLAUSE_END}`,
      '; only there',
    ],
    [
      String.raw`\b(?:dont|do not|wont|cant|cannot|not|no)(?: \w+){1,4} unless (?:it|they)(?: is| are| re)?\b`,
      'limited to',
    ],
    [String.raw`\bnothing (?:visual|on a screen)\b`, 'audio only'],
    [String.raw`(?<=\b(?:not|dont|cant|no|nothing|never|wont)(?: \w+){0,3} )beyond(?! (?:an? )?\w*[$£€\d])`, 'outside'],
    [String.raw`\b(?:expects?|needs?|requires?)((?: \w+){1,2}) to be\b`, '$1 must be'],
    // Refusals.
    [String.raw`\b(?:make sure|ensure)(?: that)?((?: \w+){1,3}) (?:cant|cannot|dont|do not|never)\b`, '$1 must not'],
    [String.raw`\b(?:is|note|said|says|asked|requested|decided|clear|adamant) that(?= \w+ \w)`, ';'],
    [
      String.raw`\b(?:have|ve)(?: got| already)* (\w+(?: \w+)?) (?:covered|sorted)${CLAUSE_END}`,
      '$1 is handled elsewhere',
    ],
    [String.raw`\b(?:ok|okay|allowed|permitted|acceptable) ?[?:] ?(?:n|no|false)${CLAUSE_END}`, 'is banned'],
    [
      String.raw`(?:${CLAUSE_START}(?:please (?:dont|do not)|(?:not|never) again)|\b(?:said|says|answer is) no|\b(?:exclude|avoid|block) accordingly)${CLAUSE_END}`,
      '; avoid that',
    ],
    [
      String.raw`\b(?:strike|pull|scratch|cross|delete|axe)(?= any|(?: \w+){1,4} (?:from|off) (?:the|your|any) (?:list|${PLAN}))`,
      'exclude',
    ],
    [
      String.raw`\b(?:already (?:booked|bought|sorted|placed)|(?:booked|bought|handled|covered|managed|run|sits?|is(?= with (?:an?|\w+) \w* ?agency)) (?:by|through|via|with) (?:another|a different|a separate|someone else|our (?:other|distributor|partner|in))\w*)`,
      'handled elsewhere',
    ],
    [String.raw`\b(?:an)?other (?:agency|team|vendor|partner) (?:has|handles|runs|owns|buys|covers|does)\b`, 'exclude'],
    // Two negations that allow something without asking for it.
    [
      String.raw`\b(?:not|dont|wouldnt|wont|never|arent) (?:say(?:ing)? no to|(?:rul(?:e|ing)|filter|screen|leave)(?: anything)? out|turn down|object to)\b`,
      'open to',
    ],
    // Ages.
    [
      String.raw`\b(?:age (?:floor|gate|minimum|limit|restriction):?|(?<=\b(?:be|are|aged) )at least) (18|19|21)\b\+?|(?<=\bbe )(?:of age|an adult|adults|(?:18|19|21)(?= to [a-z]))\b`,
      'aged 18+',
    ],
    [String.raw`\b(?:no[ -]one|nobody)(?= (?:under|below|younger|aged))`, 'no people'],
    [String.raw`\b(?:still (?:at|in) school|of school age|the young${CLAUSE_END})`, 'under 18'],
    [String.raw`\b(?:toddler|kid|child|baby)[ -]?proof\b`, 'sturdy'],
    [String.raw`\b(\d\d)s(?= (?:and|or) (?:over|older|up)\b)`, '$1'],
  ] as const
).map(([pattern, plain]) => [new RegExp(pattern, 'g'), plain] as const);

/** Folds a sentence of a brief, with its codes, numbers and roundabout phrases written plainly. */
export function plainly(sentence: string, vocabulary: Vocabulary): string {
  const named = sentence.replace(COUNTRY_CODE, (code) => vocabulary.concept(code)?.name ?? code);
  return PARAPHRASES.reduce(
    (text, [pattern, plain]) => text.replace(pattern, plain),
    withDigits(foldWithCountry(named)),
  );
}
