type Cell = string | number;

/** Prints a Markdown table, with the first row's keys as its headings. */
export function printTable(rows: Record<string, Cell>[]): void {
  const headings = Object.keys(rows[0] ?? {});
  const lines = [headings, ...rows.map((row) => headings.map((heading) => format(row[heading] ?? '')))];
  const widths = headings.map((_, column) => Math.max(...lines.map((line) => line[column]!.length)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  for (const line of lines) console.log(`| ${line.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`);
  console.log();
}

/** A miss makes the benchmark exit with 1, once all figures are printed. */
export function expectAtMost(what: string, value: number, limit: number): void {
  const isMet = value <= limit;
  console.log(`${isMet ? 'met' : 'MISSED'}: ${what}: ${format(value)}, limit ${format(limit)}`);
  if (!isMet) process.exitCode = 1;
}

/** Three digits are more than the noise leaves. */
export function format(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  const decimals = Number.isInteger(cell) || Math.abs(cell) >= 100 ? 0 : Math.abs(cell) >= 10 ? 1 : 2;
  return cell.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}
