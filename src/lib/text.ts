/** Shortens text to at most `maxChars` UTF-16 units. Keeps its start and end, marks the cut, and splits no character. */
export function cutText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  if (maxChars < 1) return '';
  const fullMark = `\n[… cut from ${text.length} characters …]\n`;
  const mark = fullMark.length * 2 <= maxChars ? fullMark : '…';
  const room = Math.floor(maxChars) - mark.length;
  let headEnd = Math.ceil(room * 0.7);
  let tailStart = text.length - (room - headEnd);
  if (splitsPair(text, headEnd)) headEnd -= 1;
  if (splitsPair(text, tailStart)) tailStart += 1;
  // Unlike `+`, joining copies, so the result does not keep the whole original alive.
  return [text.slice(0, headEnd), mark, text.slice(tailStart)].join('');
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
