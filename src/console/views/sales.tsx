import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Orchestration, RankedItem, Ranking, TenantSummary } from '../../schemas/sales.js';
import { fetchJson, request } from '../api/client.js';
import { useAction, useGet } from '../api/hooks.js';
import { count, number } from '../format.js';
import { Badge, Bar, Facts } from '../ui/labels.js';
import { announce, Disclosure, Page } from '../ui/page.js';
import { Empty, Failure, Loaded, Messages, Notice, Working } from '../ui/states.js';

export function SalesView(): JSX.Element {
  const list = useGet<{ tenants: TenantSummary[] }>('tenants');
  return (
    <Page title="Sales agents" lead="Type a buyer's brief, and see what each publisher offers.">
      <Loaded resource={list}>
        {({ tenants }) => (
          <>
            <Rankings tenants={tenants} />
            <h2 class="section-head">Catalogues</h2>
            {tenants.length === 0 && (
              <Empty icon="sales" title="No publishers">
                Save a sheet as <code>tenants/&lt;slug&gt;/products.csv</code> in the agents folder. A token sees only
                the publishers that it may use.
              </Empty>
            )}
            <ul class="cards fill">
              {tenants.map((tenant) => (
                <TenantCard key={tenant.slug} tenant={tenant} />
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function TenantCard({ tenant }: { tenant: TenantSummary }): JSX.Element {
  const { skipped_count, skipped_rows } = tenant;
  return (
    <li class="card stack">
      <div class="row spread">
        <h3>{tenant.name}</h3>
        <Badge status={tenant.ready ? 'ready' : 'not_ready'} />
      </div>
      <Facts
        of={{
          Products: number(tenant.product_count),
          Slug: tenant.slug,
          'Ranked by': tenant.model,
          Access: tenant.public && 'Public',
        }}
      />
      <Messages tone="warn" lines={tenant.messages} />
      {skipped_count > 0 && (
        <Disclosure summary={count(skipped_count, 'skipped row')}>
          <table>
            {skipped_count > skipped_rows.length && <caption class="aside">The first {skipped_rows.length}</caption>}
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
        </Disclosure>
      )}
    </li>
  );
}

const SHOWN_AT_FIRST = 5;

interface Column {
  /** A tenant's slug, or an external agent's URL. */
  source: string;
  items: RankedItem[];
  ranker?: string;
  error?: string;
}

interface Answers {
  columns: Column[];
  warnings: string[];
}

function Rankings({ tenants }: { tenants: TenantSummary[] }): JSX.Element {
  const [brief, setBrief] = useState('');
  const [slug, setSlug] = useState('');
  const [answers, setAnswers] = useState<Answers>();
  const action = useAction();

  function submit(event: Event): void {
    event.preventDefault();
    action.start(async (signal) => {
      setAnswers(undefined);
      const next = await (slug ? askOne(slug, brief, signal) : askAll(brief, signal));
      setAnswers(next);
      announce(`Ranked ${count(next.columns.flatMap(({ items }) => items).length, 'product')}.`);
    });
  }

  return (
    <>
      <form class="card controls" aria-label="Rank products" onSubmit={submit}>
        <label class="field wide">
          Brief
          <textarea
            rows={1}
            required
            placeholder="Reach home cooks with video, under $30 CPM"
            value={brief}
            onInput={(event) => setBrief(event.currentTarget.value)}
          />
        </label>
        <label class="field">
          Publisher
          <select value={slug} onChange={(event) => setSlug(event.currentTarget.value)}>
            <option value="">All, side by side</option>
            {tenants.map((tenant) => (
              <option key={tenant.slug} value={tenant.slug}>
                {tenant.name}
              </option>
            ))}
          </select>
        </label>
        <button class="button primary" aria-disabled={action.busy}>
          Rank
        </button>
      </form>
      {action.busy && <Working>Ranking…</Working>}
      <Failure title="Nothing was ranked" error={action.error} />
      {answers && <Messages tone="warn" lines={answers.warnings} />}
      {answers?.columns.length === 0 && <Notice tone="plain" title="There is no sales agent to ask" />}
      <div class="cards fill">
        {answers?.columns.map((column) => (
          <RankingCard
            column={column}
            name={tenants.find((each) => each.slug === column.source)?.name ?? column.source}
          />
        ))}
      </div>
    </>
  );
}

async function askOne(slug: string, brief: string, signal: AbortSignal): Promise<Answers> {
  const response = await request(`mcp/agents/${encodeURIComponent(slug)}/rank`, { signal, body: { brief } });
  const { items } = (await response.json()) as Ranking;
  return { columns: [{ source: slug, items, ranker: response.headers.get('x-ranker') ?? undefined }], warnings: [] };
}

async function askAll(brief: string, signal: AbortSignal): Promise<Answers> {
  const { results, warnings = [] } = await fetchJson<Orchestration>('orchestrate', { signal, body: { brief } });
  const columns = results.map(({ agent, items, error }) => ({
    source: 'slug' in agent ? agent.slug : agent.url,
    items,
    error: error?.message,
  }));
  return { columns, warnings };
}

function RankingCard({ column: { items, ranker, error }, name }: { column: Column; name: string }): JSX.Element {
  return (
    <section class="card stack" aria-label={`Ranking of ${name}`}>
      <div class="row spread">
        <h2>{name}</h2>
        <span class="aside">
          {!error && count(items.length, 'product')}
          {ranker && `, ranked by ${ranker}`}
        </span>
      </div>
      {error && (
        <Notice tone="bad" title="It returned no ranking">
          <p>{error}</p>
        </Notice>
      )}
      {!error && items.length === 0 && <p class="muted">No product fits this brief.</p>}
      {items.length > 0 && <Products items={items.slice(0, SHOWN_AT_FIRST)} first={1} />}
      {items.length > SHOWN_AT_FIRST && (
        <Disclosure summary={`${items.length - SHOWN_AT_FIRST} more`}>
          <Products items={items.slice(SHOWN_AT_FIRST)} first={SHOWN_AT_FIRST + 1} />
        </Disclosure>
      )}
    </section>
  );
}

function Products({ items, first }: { items: RankedItem[]; first: number }): JSX.Element {
  return (
    <ol class="ranking" start={first}>
      {items.map(({ product_id, reason, score }) => (
        <li>
          <div class="row spread">
            <code class="tool">{product_id}</code>
            {score !== undefined && (
              <span class="row aside">
                <Bar share={score} />
                <span class="unseen">Score </span>
                {score.toFixed(2)}
              </span>
            )}
          </div>
          <p class="muted">{reason}</p>
        </li>
      ))}
    </ol>
  );
}
