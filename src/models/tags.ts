// In a user's turn, `<context>` and `<attachment>` are the service's own tags. No other text may seem to open or close one.

/** The Cyrillic and Greek letters that look like each letter of the tags' names. */
const LOOKALIKES: Record<string, string> = {
  a: '\u0430\u03b1',
  c: '\u0441\u03f2\u03f9',
  e: '\u0435\u03b5',
  h: '\u04bb\u043d\u0397',
  m: '\u043c\u039c',
  n: '\u039d',
  o: '\u043e\u03bf0',
  t: '\u0442\u03c4',
  x: '\u0445\u03c7',
};
/** Full-width and mathematical letters. */
const STYLED = String.raw`\uff21-\uff5a\u{1d400}-\u{1d6a3}`;
const UNSEEN = String.raw`\p{Default_Ignorable_Code_Point}\p{M}`;
const BRACKET = /[<\uff1c\ufe64\u2039\u02c2\u2329\u27e8\u3008]/;

let imitation: RegExp | undefined;

/** Writes the bracket of anything that looks like one of those tags as `&lt;`. All other text stays as it is. */
export function escapeTags(text: string): string {
  if (!BRACKET.test(text)) return text;
  if (!imitation) {
    const names = ['context', 'attachment'].map((name) =>
      name.replace(/./g, (letter) => `[${letter}${LOOKALIKES[letter]}${STYLED}][${UNSEEN}]{0,1000}`),
    );
    // The last part spares longer names, such as `<contextual>` and `<Context.Provider>`.
    const rest = String.raw`[\s/\\\uff0f${UNSEEN}]{0,1000}(?:${names.join('|')})(?![.:-]?\w)`;
    imitation = new RegExp(`${BRACKET.source}(?=${rest})`, 'giu');
  }
  return text.replace(imitation, '&lt;');
}
