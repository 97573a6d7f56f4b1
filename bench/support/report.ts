import { median } from './load.js';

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

/** Prints whether a figure is within its limit. A miss sets the exit code to 1, and the benchmarks continue. */
export function expectAtMost(what: string, value: number, limit: number): void {
  const isMet = value <= limit;
  console.log(`${isMet ? 'met' : 'MISSED'}: ${what}: ${format(value)}, limit ${format(limit)}`);
  if (!isMet) process.exitCode = 1;
}

/** Like `expectAtMost`, but a miss does not change the exit code. */
export function reportGoal(what: string, value: number, goal: number): void {
  console.log(`${value <= goal ? 'goal met' : 'goal not met'}: ${what}: ${format(value)}, goal ${format(goal)}`);
}

/** Formats samples as their median and range: `1.10 (0.96 to 1.80)`. */
export function formatRange(values: readonly number[]): string {
  return `${format(median(values))} (${format(Math.min(...values))} to ${format(Math.max(...values))})`;
}

/** Rounds to about three significant digits, since any more would be noise. */
function format(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  const decimals = Number.isInteger(cell) || Math.abs(cell) >= 100 ? 0 : Math.abs(cell) >= 10 ? 1 : 2;
  return cell.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}
