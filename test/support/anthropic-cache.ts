// Simulates Anthropic's prompt cache from its documented rules. The benchmark uses it too, so it imports no test runner.
import { createHash } from 'node:crypto';

const CHARS_PER_TOKEN = 4;
const IMAGE_TOKENS = 1500;
const LOOK_BACK_BLOCKS = 20;
const WRITE_PRICE = 1.25;
const READ_PRICE = 0.1;

export interface InputUsage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
}

/** Returns a request's blocks in the order in which they are cached: tools, system prompt, messages. */
export function promptBlocks({ tools = [], system = [], messages }: any): any[] {
  const blocksOf = (content: any) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
  const said = messages.flatMap(({ role, content }: any) =>
    blocksOf(content).map((block: any) => ({ role, ...block })),
  );
  return [...tools, ...blocksOf(system), ...said];
}

export function withoutMark(block: object) {
  return { ...block, cache_control: undefined };
}

export function tokensOf(block: any): number {
  const images = Array.isArray(block.content) ? block.content.filter(({ type }: any) => type === 'image').length : 0;
  const text = JSON.stringify(withoutMark(block), (key, value) => (key === 'data' ? '' : value));
  return Math.ceil(text.length / CHARS_PER_TOKEN) + images * IMAGE_TOKENS;
}

/** Returns a function that bills each request's input. Entries never expire, as if calls were under five minutes apart. */
export function prefixCache(minTokens = 1024): (body: any) => InputUsage {
  const entries = new Set<string>();
  return (body) => {
    const blocks = promptBlocks(body);
    const hash = createHash('sha256').update(body.model);
    let tokens = 0;
    const prefixes = blocks.map((block) => ({
      key: hash
        .update(JSON.stringify(withoutMark(block)))
        .copy()
        .digest('base64'),
      tokens: (tokens += tokensOf(block)),
    }));
    // A mark on the request itself stands for one on its last block.
    const marks = [...blocks.keys()].filter(
      (at) => blocks[at].cache_control ?? (body.cache_control && at === blocks.length - 1),
    );
    const reachable = marks.flatMap((at) => prefixes.slice(Math.max(0, at + 1 - LOOK_BACK_BLOCKS), at + 1));
    const read = Math.max(0, ...reachable.filter(({ key }) => entries.has(key)).map((prefix) => prefix.tokens));
    const stored = marks.map((at) => prefixes[at]!).filter((prefix) => prefix.tokens >= minTokens);
    for (const { key } of stored) entries.add(key);
    const written = Math.max(0, (stored.at(-1)?.tokens ?? 0) - read);
    return {
      input_tokens: tokens - read - written,
      cache_creation_input_tokens: written,
      cache_read_input_tokens: read,
    };
  };
}

/** Returns what these requests' input cost, as a share of what it costs with no cache. */
export function shareOfListPrice(bills: readonly InputUsage[]): number {
  const sum = (key: keyof InputUsage) => bills.reduce((total, bill) => total + bill[key], 0);
  const [plain, written, read] = [
    sum('input_tokens'),
    sum('cache_creation_input_tokens'),
    sum('cache_read_input_tokens'),
  ];
  return (plain + written * WRITE_PRICE + read * READ_PRICE) / (plain + written + read);
}
