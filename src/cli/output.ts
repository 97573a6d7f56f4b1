import { stringifyJson } from '../lib/json.js';

/** Control and text-direction characters, apart from tabs and line breaks. */
const CONTROL = /(?![\n\t]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Results go to stdout, as text or as one JSON value. Everything else goes to stderr. */
export class Output {
  constructor(private readonly wantsJson: () => boolean) {}

  /** Whether a person is there to be asked. */
  get isInteractive(): boolean {
    return process.stdin.isTTY && process.stderr.isTTY && !this.wantsJson();
  }

  /** Prints the start of a line that the person completes. */
  prompt(text: string): void {
    process.stderr.write(escapeControls(text));
  }

  result(value: unknown, lines: readonly string[]): void {
    if (this.wantsJson()) process.stdout.write(`${stringifyJson(value, undefined, 2)}\n`);
    else write(process.stdout, lines);
  }

  /** Prints a part of the result as soon as it is known. With `--json`, `result` has all of it. */
  print(...lines: string[]): void {
    if (!this.wantsJson()) write(process.stdout, lines);
  }

  /** Prints a remark for a person. It is left out with `--json`, where the result has the same facts. */
  note(...lines: string[]): void {
    if (!this.wantsJson()) write(process.stderr, lines);
  }

  failure(error: { type: string; message: string; status: number }): void {
    this.result({ error }, []);
    write(process.stderr, [`error: ${error.message}`]);
  }
}

/** Aligns the cells in columns. A tab, as in the name of a trigger's owner, becomes a space. */
export function table(cells: readonly (readonly string[])[], indent = ''): string[] {
  const rows = cells.map((row) => row.map((cell) => cell.replaceAll('\t', ' ')));
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return rows.map(
    (row) =>
      indent +
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
  );
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

/** Keeps three significant digits of a fraction of a dollar, because one run often costs less than a cent. */
export function dollars(usd: number | null): string {
  if (usd === null) return 'unknown';
  return `$${usd >= 1 ? usd.toFixed(2) : usd.toLocaleString('en-US', { maximumSignificantDigits: 3 })}`;
}

/** Without this, a model or a tool could redraw the terminal, for example to hide what an approval would allow. */
export function escapeControls(text: string): string {
  return text.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function write(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (lines.length > 0) stream.write(`${escapeControls(lines.join('\n'))}\n`);
}
