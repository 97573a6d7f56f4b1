import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Orchestration, RankedItem, Ranking, TenantSummary } from '../../schemas/sales.js';
import { fetchJson, request } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { count } from '../format.js';
import { announce } from '../ui/announcements.js';
import { Disclosure } from '../ui/disclosure.js';
import { Bar } from '../ui/labels.js';
import { Failure, Messages, Notice, Working } from '../ui/states.js';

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

export function Rankings({ tenants }: { tenants: TenantSummary[] }): JSX.Element {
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
        <Notice tone="bad" title="It gave no ranking">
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
