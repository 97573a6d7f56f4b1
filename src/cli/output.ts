/** A model or a tool could otherwise redraw the terminal, and hide what a call that is up for approval would do. */
const CONTROL = /(?![\n\t]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Results go to stdout, as text or as one JSON value. All else goes to stderr. */
export class Output {
  constructor(private readonly wantsJson: () => boolean) {}

  result(value: unknown, lines: readonly string[]): void {
    if (this.wantsJson()) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
    else write(process.stdout, lines);
  }

  /** For a person. With `--json` the result holds the same. */
  note(...lines: string[]): void {
    if (!this.wantsJson()) write(process.stderr, lines);
  }

  failure(error: { type: string; message: string; status: number }): void {
    this.result({ error }, []);
    write(process.stderr, [`error: ${error.message}`]);
  }
}

/** Pads each column but the last. */
export function table(rows: readonly (readonly string[])[], indent = ''): string[] {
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

function write(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  if (lines.length > 0) stream.write(`${lines.join('\n').replace(CONTROL, escape)}\n`);
}
