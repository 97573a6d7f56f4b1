import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { LocalServer } from '../tools/tool.js';
import { TextIndex, topHits } from './text-index.js';
import { terms } from './words.js';

const MARKDOWN = /\.(md|mdx|markdown)$/i;
const MAX_FILE_BYTES = 10 * 1024 * 1024;
const DEFAULT_RESULTS = 5;

interface KnowledgeFile {
  path: string;
  /** The file's name in results. */
  label: string;
  size: number;
  /** Changes whenever the content may have. */
  version: string;
}

interface KnowledgeBase {
  passages: (Passage & { source: string })[];
  index: TextIndex;
  /** A sentence for each file that was left out. */
  omissions: string[];
}

/** The `knowledge` server. Its files are indexed at the first search, and again at the first one after a change. */
export function knowledgeServer(files: () => readonly KnowledgeFile[]): LocalServer {
  let indexed: { versions: string; base: Promise<KnowledgeBase> } | undefined;

  function currentBase(): Promise<KnowledgeBase> {
    const documents = files();
    const versions = JSON.stringify(documents.map(({ label, version }) => [label, version]));
    if (indexed?.versions !== versions) indexed = { versions, base: indexFiles(documents) };
    return indexed.base;
  }

  return {
    name: 'knowledge',
    tools: [
      {
        name: 'rag_search',
        description:
          'Search the knowledge base by keywords. Returns the best passages, each with its source file and line.',
        inputSchema: {
          type: 'object',
          properties: {
            query: { type: 'string', minLength: 1, maxLength: 2000, description: 'Words that the answer would use.' },
            limit: { type: 'integer', minimum: 1, maximum: 20, description: `Default ${DEFAULT_RESULTS}.` },
          },
          required: ['query'],
        },
        repeatable: true,
        readOnly: true,
        async run({ query, limit }) {
          const base = await currentBase();
          const found = search(base, String(query), typeof limit === 'number' ? limit : DEFAULT_RESULTS);
          return [found, ...base.omissions].join('\n\n');
        },
      },
    ],
  };
}

function search({ passages, index }: KnowledgeBase, query: string, limit: number): string {
  if (passages.length === 0) return 'The knowledge base is empty: the knowledge folder has no text or Markdown.';
  const hits = topHits(index.search(terms(query)), limit);
  if (hits.length === 0) return 'No passage matches. Try other words.';
  return hits
    .map(({ document }, rank) => {
      const { source, line, headings, text } = passages[document]!;
      return `[${rank + 1}] ${source}:${line}${headings.length > 0 ? ` (${headings.join(' > ')})` : ''}\n${text}`;
    })
    .join('\n\n');
}

async function indexFiles(files: readonly KnowledgeFile[]): Promise<KnowledgeBase> {
  const passages: KnowledgeBase['passages'] = [];
  const omissions: string[] = [];
  for (const { path, label, size } of files) {
    if (size > MAX_FILE_BYTES) {
      omissions.push(`${label} was not searched: it is over 10 MiB. Split it into smaller files.`);
      continue;
    }
    try {
      const text = legacyHookDecode(await readFile(path), 'utf-8');
      for (const passage of passagesOf(text, MARKDOWN.test(label))) passages.push({ ...passage, source: label });
    } catch (error) {
      omissions.push(`${label} was not searched: it could not be read (${(error as NodeJS.ErrnoException).code}).`);
    }
  }
  const index = await TextIndex.build(passages, ({ source, headings, text }, add) => {
    const body = terms(text);
    for (const term of body) add(term, 1);
    for (const term of terms(headings.join(' '))) add(term, 2);
    for (const term of terms(source.replace(/^[^/]*\/|\.\w+$/g, ''))) add(term, 1);
    return body.length;
  });
  return { passages, index, omissions };
}

const MAX_CHARS = 1200;
/** The places to split a long block, in order of preference. */
const BREAKS = ['\n', '. ', '。', ' '];

interface Passage {
  /** The Markdown headings above it, outermost first. */
  headings: string[];
  /** The 1-based number of its first line. */
  line: number;
  text: string;
}

/**
 * Splits text into passages of whole paragraphs, up to 1,200 characters and within one section. A code fence is one
 * paragraph.
 */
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
