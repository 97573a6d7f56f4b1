import type { Readable } from 'node:stream';

const NEWLINE = 0x0a;
const EXCERPT_BYTES = 2048;

interface LineHandlers {
  line(text: string): void;
  /** A line over the limit is never held whole. Only its two ends are kept. */
  overlong(start: string, end: string): void;
}

/** Splits a stream into lines in linear time. Unlike `readline`, it bounds a line, and ends one only at `\n`. */
export function readLines(stream: Readable, maxBytes: number, handlers: LineHandlers): void {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let overlongStart: string | undefined;

  function add(piece: Buffer): void {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes <= maxBytes) return;
    overlongStart ??= Buffer.concat(pieces, Math.min(bytes, EXCERPT_BYTES)).toString();
    pieces = [Buffer.concat(pieces).subarray(-EXCERPT_BYTES)];
  }

  function finish(): void {
    const text = (pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces)).toString();
    const start = overlongStart;
    pieces = [];
    bytes = 0;
    overlongStart = undefined;
    if (start === undefined) handlers.line(text);
    else handlers.overlong(start, text);
  }

  stream.on('data', (chunk: Buffer) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      add(chunk.subarray(from, end));
      from = end + 1;
      finish();
    }
    if (from < chunk.length) add(chunk.subarray(from));
  });
  stream.on('end', () => {
    if (bytes > 0) finish();
  });
}
