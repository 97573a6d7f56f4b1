import { type ReplyDraft, stringOf } from './adapter.js';

/** The tags around thinking in the text of a model whose server does not take it out. */
const TAGS: [open: string, close: string][] = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'], // Gemma, Gemini
  ['<|channel>thought', '<channel|>'], // Gemma 4
  ['[THINK]', '[/THINK]'], // Magistral
  ['◁think▷', '◁/think▷'], // Kimi
  ['<seed:think>', '</seed:think>'],
];
/** Bedrock uses these for gpt-oss. For another model they may be a format that the prompt asks for. */
const GPT_OSS_TAGS: typeof TAGS = [...TAGS, ['<reasoning>', '</reasoning>']];
/** The chat templates of these models put `<think>` in the prompt, so that a reply has only the closing tag. */
const OPENED_BY_TEMPLATE = /deepseek-r1|\bqwq|qwen\S*-thinking|minimax-m2/i;
/** A closing tag that is quoted, or is a word in a sentence, is part of the answer. */
const LONE_CLOSING_TAG = /(?<![ `'"(])<\/think>\s*/;

/** Adds a reply's text to the draft, without the tagged thinking at its start. Tags later in the text are left alone. */
export class ThinkTags {
  readonly #tags: typeof TAGS;
  #state: 'start' | 'thinking' | 'unsure' | 'answer' = 'start';
  #mayBeOpened: boolean;
  #closingTag = '';
  /** The text that has not yet been found to be thinking or answer. */
  #held = '';
  #thinking = '';

  constructor(
    private readonly draft: ReplyDraft,
    model: string,
  ) {
    this.#tags = model.includes('gpt-oss') ? GPT_OSS_TAGS : TAGS;
    this.#mayBeOpened = OPENED_BY_TEMPLATE.test(model);
  }

  add(piece: unknown): void {
    if (this.#state === 'answer') return this.draft.addText(piece);
    this.#held += stringOf(piece);
    if (this.#state === 'unsure' && !stringOf(piece).includes('>')) return;
    while (this.#state === 'start' ? this.#open() : this.#close());
  }

  /** Stops waiting for a lone closing tag, because the server has shown that it parses the reply itself. */
  expectNone(): void {
    this.#mayBeOpened = false;
    if (this.#state === 'unsure') this.#release();
  }

  /** Returns the thinking, with its tags. Thinking that was never closed is no answer either. */
  end(): string {
    if (this.#state === 'thinking') return this.#thinking + this.#held + this.#closingTag;
    this.#release();
    const [first] = this.draft.parts;
    // For a model that is not known to need it, the text was not held back, so only the stored reply is corrected.
    const end = first?.type === 'text' && !this.#thinking ? endOfOpenedThinking(first.text) : 0;
    if (first?.type !== 'text' || end === 0) return this.#thinking;
    const thinking = first.text.slice(0, end);
    first.text = first.text.slice(end);
    if (!first.text) this.draft.parts.shift();
    this.draft.text = this.draft.text.slice(end);
    return `<think>${thinking}`;
  }

  /** These two return true if the rest of the held text needs another look. */
  #open(): boolean {
    const text = this.#held.trimStart();
    if (this.#thinking) this.#takeThinking(this.#held.length - text.length);
    const tag = this.#tags.find(([open]) => text.startsWith(open));
    if (tag) {
      this.#state = 'thinking';
      this.#closingTag = tag[1];
      this.#takeThinking(this.#held.length - text.length + tag[0].length);
      return true;
    }
    if (this.#tags.some(([open]) => open.startsWith(text))) return false;
    if (this.#mayBeOpened && !this.#thinking) this.#state = 'unsure';
    else this.#release();
    return this.#state === 'unsure';
  }

  #close(): boolean {
    if (this.#state === 'unsure') {
      const end = endOfOpenedThinking(this.#held);
      if (end === 0) return false;
      this.#thinking = '<think>';
      this.draft.showReasoning(this.#held.slice(0, this.#held.lastIndexOf('</think>', end - 1)));
      this.#takeThinking(end);
    } else {
      const at = this.#held.indexOf(this.#closingTag);
      // Only what may be the start of the tag is kept for the next search.
      const length = at < 0 ? Math.max(0, this.#held.length - this.#closingTag.length) : at;
      this.draft.showReasoning(this.#held.slice(0, length));
      this.#takeThinking(at < 0 ? length : at + this.#closingTag.length);
      if (at < 0) return false;
    }
    this.#state = 'start';
    return true;
  }

  #takeThinking(length: number): void {
    this.#thinking += this.#held.slice(0, length);
    this.#held = this.#held.slice(length);
  }

  #release(): void {
    this.#state = 'answer';
    this.draft.addText(this.#held);
    this.#held = '';
  }
}

/** Returns 0 unless the text starts with thinking that has only a closing tag. A tag in JSON or in code is data. */
function endOfOpenedThinking(text: string): number {
  const found = text.includes('</think>') ? LONE_CLOSING_TAG.exec(text) : null;
  if (!found || /^\s*(?:[[{]|```)|<think>/.test(text.slice(0, found.index))) return 0;
  return found.index + found[0].length;
}
