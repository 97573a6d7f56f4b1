// How a product and a catalogue's problems are shown, in a ranking, a catalogue and an upload's preview.
import type { JSX } from 'preact';
import type { ProductDetails, TenantSummary } from '../../schemas/sales.js';
import { number } from '../format.js';

/** An external agent may send any text as a currency, which `Intl` would refuse. */
function money(amount: number, currency: string): string {
  const minimumFractionDigits = Number.isInteger(amount) ? 0 : 2;
  return `${amount.toLocaleString('en', { minimumFractionDigits, maximumFractionDigits: 6 })} ${currency}`;
}

export function Prices({ prices }: Pick<ProductDetails, 'prices'>): JSX.Element {
  if (prices.length === 0) return <p class="prices muted">No price given</p>;
  return (
    <ul class="prices">
      {prices.map(({ model, currency, fixed, amount, min_spend }) => {
        const unit = model === 'flat_rate' ? 'flat rate' : model === 'time' ? 'by time' : model.toUpperCase();
        const terms = [
          amount === undefined ? (fixed ? 'no price given' : 'auction') : !fixed && 'auction floor',
          min_spend && `minimum spend ${money(min_spend, currency)}`,
        ].filter(Boolean);
        return (
          <li>
            <span class="strong">
              {amount !== undefined && money(amount, currency)} {unit}
            </span>{' '}
            <span class="aside">{terms.join(', ')}</span>
          </li>
        );
      })}
    </ul>
  );
}

export function SkippedRows({ tenant: { skipped_count, skipped_rows } }: { tenant: TenantSummary }): JSX.Element {
  return (
    <div class="skipped" role="group" aria-label="Skipped rows" tabIndex={0}>
      <table>
        {skipped_count > skipped_rows.length && (
          <caption class="aside">
            The first {skipped_rows.length} of {number(skipped_count)}
          </caption>
        )}
        <thead>
          <tr>
            <th>Row</th>
            <th>Field</th>
            <th>Problem</th>
          </tr>
        </thead>
        <tbody>
          {skipped_rows.map(({ row, field, message }) => (
            <tr>
              <td>{row}</td>
              <td>
                <code>{field}</code>
              </td>
              <td>{message}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
