import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { TenantSummary } from '../../schemas/sales.js';
import { ApiError, fetchJson } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { count } from '../format.js';
import { announce, toast } from '../ui/announcements.js';
import { Failure, Messages, Working } from '../ui/states.js';
import { SkippedRows } from './product.js';

/** The service refuses a larger file by its declared size, so that is not worth reading. */
const LARGEST_BYTES = 200 * 2 ** 20;

interface Preview {
  name: string;
  body: Blob;
  result: TenantSummary;
}

/** Sends a file as a dry run, and replaces the catalogue only when the person has seen what it would give. */
export function Upload({ tenant, onReplaced }: { tenant: TenantSummary; onReplaced: () => void }): JSX.Element {
  const [preview, setPreview] = useState<Preview>();
  const input = useRef<HTMLInputElement>(null);
  const chooser = useRef<HTMLButtonElement>(null);
  const action = useAction();
  const path = `tenants/${encodeURIComponent(tenant.slug)}/products`;

  function read({ currentTarget: field }: { currentTarget: HTMLInputElement }): void {
    const file = field.files?.[0];
    // Otherwise choosing the same file again, once it is fixed, would do nothing.
    field.value = '';
    if (!file) return;
    action.start(async (signal) => {
      setPreview(undefined);
      const body = file.size > LARGEST_BYTES ? file : await copyOf(file);
      const result = await fetchJson<TenantSummary>(`${path}?dry_run=true`, { signal, method: 'PUT', body });
      setPreview({ name: file.name, body, result });
      announce(outcomeOf(file.name, result));
    });
  }

  function close(): void {
    setPreview(undefined);
    chooser.current?.focus();
  }

  function replace({ body }: Preview): void {
    action.start(async (signal) => {
      const { product_count } = await fetchJson<TenantSummary>(path, { signal, method: 'PUT', body });
      close();
      toast(`The catalogue now has ${count(product_count, 'product')}.`);
      onReplaced();
    });
  }

  const failure = action.error?.body
    ? 'The catalogue was not replaced'
    : 'The catalogue may or may not have been replaced. It is safe to try again';
  return (
    <section class="card stack" aria-label="Upload">
      <div class="row spread">
        <div>
          <h2>{tenant.product_count > 0 ? 'Replace the catalogue' : 'Upload a catalogue'}</h2>
          <p class="aside">A CSV, JSON or xlsx file. You see how it is read before anything changes.</p>
        </div>
        <button
          ref={chooser}
          type="button"
          class="button"
          aria-disabled={action.busy}
          onClick={() => action.busy || input.current?.click()}
        >
          Choose a file
        </button>
        <input ref={input} type="file" hidden accept=".csv,.tsv,.txt,.json,.xlsx" onChange={read} />
      </div>
      {preview && (
        <div class="stack preview">
          <p class="strong">{outcomeOf(preview.name, preview.result)}</p>
          <Messages tone="warn" lines={preview.result.messages} />
          {preview.result.skipped_count > 0 && <SkippedRows tenant={preview.result} />}
          <div class="row">
            <button type="button" class="button primary" aria-disabled={action.busy} onClick={() => replace(preview)}>
              {tenant.product_count > 0
                ? `Replace ${count(tenant.product_count, 'product')} with ${preview.result.product_count.toLocaleString('en')}`
                : `Add ${count(preview.result.product_count, 'product')}`}
            </button>
            <button
              type="button"
              class="button"
              disabled={action.busy}
              onClick={() => action.start(async () => close())}
            >
              Cancel
            </button>
          </div>
        </div>
      )}
      {action.busy && <Working>{preview ? 'Replacing…' : 'Reading the file…'}</Working>}
      <Failure title={preview ? failure : 'This file cannot be used'} error={action.error} />
    </section>
  );
}

/** What replaces the catalogue is then what was previewed, even if the file is saved again meanwhile. */
async function copyOf(file: File): Promise<Blob> {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new ApiError('The browser could not read it. Choose it again.');
  });
  return new Blob([bytes], { type: file.type });
}

function outcomeOf(name: string, { product_count, skipped_count }: TenantSummary): string {
  const skipped = skipped_count === 0 ? 'No row' : count(skipped_count, 'row');
  return `${name} gives ${count(product_count, 'product')}. ${skipped} would be skipped.`;
}
