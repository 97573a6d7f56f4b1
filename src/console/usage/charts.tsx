// The charts of the usage view. A screen reader gets their figures from the table below them.
import type { JSX } from 'preact';
import type { UsageRow } from '../../schemas/usage.js';
import { usd } from '../format.js';

export interface Measure {
  title: string;
  /** The names of the parts that are stacked in one bar. */
  legend: string[];
  /** Null if the amount is unknown. */
  partsOf: (row: UsageRow) => number[] | null;
  format: (amount: number) => string;
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const MEASURES: Measure[] = [
  { title: 'Cost', legend: [], partsOf: ({ cost_usd }) => (cost_usd === null ? null : [cost_usd]), format: usd },
  {
    title: 'Tokens',
    legend: ['Input', 'Output'],
    partsOf: (row) => [row.input_tokens, row.output_tokens],
    format: (amount) => compact.format(amount),
  },
];

export interface Entry {
  label: string;
  /** Missing for a day without runs. */
  row?: UsageRow;
}

const MOST_BARS = 10;

interface Datum {
  label: string;
  parts: number[] | null;
  total: number;
  text: string;
}

/** Draws a column for each day, or a bar for each of the first entries of any other grouping. */
export function Chart({ measure, by, entries }: { measure: Measure; by: string; entries: Entry[] }): JSX.Element {
  const data = (by === 'day' ? entries : entries.slice(0, MOST_BARS)).map(({ label, row }): Datum => {
    const parts = row ? measure.partsOf(row) : [];
    const total = parts?.reduce((sum, part) => sum + part, 0) ?? 0;
    return { label, parts, total, text: parts ? measure.format(total) : 'Unknown' };
  });
  const highest = Math.max(...data.map(({ total }) => total));
  const title = `${measure.title} by ${by}`;
  return (
    <section class="card stack chart">
      <div class="row spread">
        <h2>{title}</h2>
        <ul class="row legend">
          {measure.legend.map((name, index) => (
            <li>
              <span class={`part-${index}`} />
              {name}
            </li>
          ))}
          {data.some(({ parts }) => !parts) && (
            <li>
              <span class="part-unknown" />
              Unknown
            </li>
          )}
        </ul>
      </div>
      <div role="img" aria-label={`${title}. The table has the figures.`}>
        {by === 'day' ? (
          <Columns data={data} highest={highest} format={measure.format} />
        ) : (
          <Bars data={data} highest={highest} />
        )}
      </div>
      {entries.length > data.length && <p class="aside">The first {data.length} rows of the table.</p>}
    </section>
  );
}

function Columns({
  data,
  highest,
  format,
}: {
  data: Datum[];
  highest: number;
  format: Measure['format'];
}): JSX.Element {
  const top = roundUp(highest);
  const labelled = new Set([0, Math.floor((data.length - 1) / 2), data.length - 1]);
  return (
    <div class="columns">
      <div class="scale">
        <span>{highest > 0 && format(top)}</span>
        <span>{highest > 0 && format(top / 2)}</span>
        <span>{format(0)}</span>
      </div>
      <div class="plot">
        {data.map((datum) => (
          <div title={`${datum.label}: ${datum.text}`}>
            <Parts parts={datum.parts} top={top} />
          </div>
        ))}
      </div>
      <div class="days">
        {[...labelled].map((index) => (
          <span>{data[index]?.label}</span>
        ))}
      </div>
    </div>
  );
}

function Bars({ data, highest }: { data: Datum[]; highest: number }): JSX.Element {
  return (
    <div class="bars">
      {data.map(({ label, parts, text }) => (
        <>
          <span class="one-line" title={label}>
            {label}
          </span>
          <div class="track">
            <Parts parts={parts} top={highest} />
          </div>
          <span class="aside">{text}</span>
        </>
      ))}
    </div>
  );
}

function Parts({ parts, top }: { parts: Datum['parts']; top: number }): JSX.Element {
  if (!parts) return <span class="part-unknown" />;
  return (
    <>
      {parts.map(
        (part, index) => part > 0 && <span class={`part-${index}`} style={{ flexBasis: `${(part / top) * 100}%` }} />,
      )}
    </>
  );
}

/** Returns a round number for the top of an axis, whose half is round too. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}
