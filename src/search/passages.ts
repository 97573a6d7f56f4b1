const MAX_CHARS = 1200;
/** Where a long block is best cut, in order of preference. */
const BREAKS = ['\n', '. ', '。', ' '];

export interface Passage {
  /** The Markdown headings above it, outermost first. */
  headings: string[];
  /** Of its first line, from 1. */
  line: number;
  text: string;
}

/** Whole paragraphs, joined up to about 1,200 characters and never across a heading. A code fence is one paragraph. */
export function passagesOf(text: string, markdown: boolean): Passage[] {
  const passages: Passage[] = [];
  for (const block of blocksOf(text, markdown)) {
    const last = passages.at(-1);
    if (last?.headings === block.headings && last.text.length + block.text.length + 2 <= MAX_CHARS) {
      last.text += `\n\n${block.text}`;
    } else {
      for (const piece of cut(block)) passages.push(piece);
    }
  }
  return passages;
}

/** Blocks of one section share their `headings` array. */
function* blocksOf(text: string, markdown: boolean): Generator<Passage> {
  let outline: { level: number; title: string }[] = [];
  let headings: string[] = [];
  let block: Passage | undefined;
  let fence: string | undefined;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const mark = markdown ? /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1] : undefined;
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;

    const level = markdown && fence === undefined ? /^(#{1,6})\s+\S/.exec(line)?.[1]?.length : undefined;
    if (level === undefined && (line.trim() !== '' || fence !== undefined)) {
      if (block) block.text += `\n${line}`;
      else block = { headings, line: index + 1, text: line };
      continue;
    }
    if (block) yield block;
    block = undefined;
    if (level !== undefined) {
      outline = [...outline.filter((above) => above.level < level), { level, title: line.slice(level).trim() }];
      headings = outline.map(({ title }) => title);
    }
  }
  if (block) yield block;
}

function* cut({ headings, line, text }: Passage): Generator<Passage> {
  while (text.length > MAX_CHARS) {
    const head = text.slice(0, MAX_CHARS);
    const ends = BREAKS.map((mark) => head.lastIndexOf(mark) + mark.length);
    const end = ends.find((at) => at > MAX_CHARS / 2) ?? MAX_CHARS - (/[\ud800-\udbff]$/.test(head) ? 1 : 0);
    const piece = head.slice(0, end);
    yield { headings, line, text: piece.trimEnd() };
    line += piece.split('\n').length - 1;
    text = text.slice(end);
  }
  yield { headings, line, text };
}
