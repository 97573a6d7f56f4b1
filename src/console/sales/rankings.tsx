// Sends a brief to the sales agents, and shows each answer as it arrives.
import { createParser } from 'eventsource-parser';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Orchestration, RankedItem, TenantSummary } from '../../schemas/sales.js';
import { ApiError, request, toApiError } from '../api/client.js';
import { causeOf, count } from '../format.js';
import { link, withQuery } from '../route.js';
import { useDraft } from '../store.js';
import { Bar, Chips, Facts } from '../ui/labels.js';
import { announce } from '../ui/announcements.js';
import { Disclosure } from '../ui/page.js';
import { Failure, Messages, Notice, Working } from '../ui/states.js';
import { Prices } from './product.js';

type Result = Orchestration['results'][number];

interface Round {
  /** The publisher that was asked, or empty for all. */
  slug: string;
  results: Result[];
  /** Set once every agent has answered. */
  summary?: Omit<Orchestration, 'results'>;
  error?: ApiError;
}

const LIMIT = 50;
const SHOWN_AT_FIRST = 5;

async function rank(brief: string, slug: string, signal: AbortSignal, show: (round: Round) => void): Promise<void> {
  let round: Round = { slug, results: [] };
  function update(change: Partial<Round>): void {
    round = { ...round, ...change };
    if (!signal.aborted) show(round);
  }
  update({});
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === 'result') update({ results: [...round.results, JSON.parse(data) as Result] });
      if (event === 'done') update({ summary: JSON.parse(data) as Round['summary'] });
    },
  });
  try {
    const only = slug && { internal_tenant_slugs: [slug], external_urls: [] };
    const body = { brief, limit: LIMIT, details: true, stream: true, ...only };
    const response = await request('orchestrate', { signal, body });
    const sink = new WritableStream<string>({ write: (text) => parser.feed(text) });
    await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal });
    if (!round.summary) throw new ApiError('The reply broke off. Try again.');
    announce(`Ranked ${count(round.results.flatMap(({ items }) => items).length, 'product')}.`);
  } catch (error) {
    update({ error: toApiError(error) });
  }
}

export function Rankings({ tenants }: { tenants: TenantSummary[] }): JSX.Element {
  const [brief, setBrief] = useDraft<string>('brief', '');
  const [chosen, setChosen] = useDraft<string>('publisher', '');
  // The answers outlast the view too, so that one can look a product up and come back.
  const [round, setRound] = useDraft<Round | undefined>('rankings', undefined);
  const [asked, setAsked] = useState(false);
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);
  const slug = tenants.some((tenant) => tenant.slug === chosen) ? chosen : '';

  // A new brief replaces the last one, so that nobody has to wait for an agent that hangs.
  function submit(event: Event): void {
    event.preventDefault();
    current.current?.abort();
    current.current = new AbortController();
    setAsked(true);
    void rank(brief, slug, current.current.signal, setRound);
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
          <select value={slug} onChange={(event) => setChosen(event.currentTarget.value)}>
            <option value="">All, side by side</option>
            {tenants.map((tenant) => (
              <option key={tenant.slug} value={tenant.slug}>
                {tenant.name}
              </option>
            ))}
          </select>
        </label>
        <button class="button primary">Rank</button>
      </form>
      {round && <Answers round={round} tenants={tenants} isLive={asked} />}
    </>
  );
}

function Answers({ round, tenants, isLive }: { round: Round; tenants: TenantSummary[]; isLive: boolean }): JSX.Element {
  const { slug, results, summary, error } = round;
  const names = new Map(tenants.map((tenant) => [tenant.slug, tenant.name]));
  const answered = new Set(results.map(({ agent }) => 'slug' in agent && agent.slug));
  const awaited = tenants.filter((tenant) => (!slug || tenant.slug === slug) && !answered.has(tenant.slug));
  const others = awaited.length > 3 ? count(awaited.length, 'publisher') : awaited.map(({ name }) => name).join(', ');
  return (
    <>
      <Failure title={results.length > 0 ? 'Some answers are missing' : 'Nothing was ranked'} error={error} />
      <Messages tone="warn" lines={summary?.warnings ?? []} />
      {summary?.total_agents === 0 && <Notice tone="plain" title="There is no sales agent to ask" />}
      <div class="cards fill">
        {results
          .map((result, arrival) => ({ result, arrival }))
          .sort((a, b) => Number(a.result.items.length === 0) - Number(b.result.items.length === 0))
          .map(({ result, arrival }) => {
            const { agent } = result;
            const name = 'slug' in agent ? (names.get(agent.slug) ?? agent.slug) : agent.name;
            return <RankingCard key={arrival} result={result} name={name} />;
          })}
      </div>
      {!summary &&
        !error &&
        (isLive ? (
          <Working>Waiting for {others || 'external agents'}…</Working>
        ) : (
          <Notice tone="plain" title="You left before every agent had answered. Press Rank to ask again" />
        ))}
    </>
  );
}

function RankingCard({ result, name }: { result: Result; name: string }): JSX.Element {
  const { agent, items, ranker, interpretation, error } = result;
  const slug = 'slug' in agent ? agent.slug : undefined;
  const [rankedBy, note] = ranker?.split('; ') ?? [];
  return (
    <section class="card stack" aria-label={`Ranking of ${name}`}>
      <div>
        <div class="row spread">
          <h2>{name}</h2>
          {slug === undefined && <span class="badge plain">External</span>}
        </div>
        {!error && (
          <p class="aside">
            {items.length === LIMIT && 'The best '}
            {count(items.length, 'product')}
            {rankedBy && `, ranked by ${rankedBy === 'builtin' ? 'the built-in ranker' : rankedBy}`}
          </p>
        )}
      </div>
      {error && (
        <Notice tone="bad" title="It returned no ranking">
          <p>{causeOf(error.message)}</p>
        </Notice>
      )}
      {note === 'fallback' && (
        <Notice tone="warn" title="A fallback">
          <p>Its model failed, so the built-in ranker answered without it.</p>
        </Notice>
      )}
      {interpretation && <Reading {...interpretation} />}
      {!error && items.length === 0 && (
        <p class="muted">{interpretation?.empty_reason ?? 'No product fits this brief.'}</p>
      )}
      {items.length > 0 && <Items items={items.slice(0, SHOWN_AT_FIRST)} first={1} slug={slug} />}
      {items.length > SHOWN_AT_FIRST && (
        <Disclosure summary={`${items.length - SHOWN_AT_FIRST} more`}>
          <Items items={items.slice(SHOWN_AT_FIRST)} first={SHOWN_AT_FIRST + 1} slug={slug} />
        </Disclosure>
      )}
    </section>
  );
}

function Reading({ topics, exclusions, conditions }: NonNullable<Result['interpretation']>): JSX.Element {
  const chips = (items: string[]): JSX.Element | false => items.length > 0 && <Chips items={items} />;
  return (
    <div class="reading">
      <h3 class="caption">How it read the brief</h3>
      <Facts of={{ About: chips(topics) || 'No topic', Without: chips(exclusions), Conditions: chips(conditions) }} />
    </div>
  );
}

function Items({ items, first, slug }: { items: RankedItem[]; first: number; slug?: string }): JSX.Element {
  return (
    <ol class="ranking" start={first}>
      {items.map(({ product_id, product, reason, score }) => {
        const name = product?.name ?? product_id;
        return (
          <li>
            <div class="ranked">
              <span class="strong">
                {slug ? <a href={withQuery(link('sales', slug), { q: product_id.slice(0, 200) })}>{name}</a> : name}
              </span>
              {score !== undefined && (
                <span class="row aside">
                  <Bar share={score} />
                  <span class="unseen">Score </span>
                  {score.toFixed(2)}
                </span>
              )}
            </div>
            {product && <Prices prices={product.prices} />}
            <p class="aside">{reason}</p>
            {product && <code class="aside">{product_id}</code>}
          </li>
        );
      })}
    </ol>
  );
}
