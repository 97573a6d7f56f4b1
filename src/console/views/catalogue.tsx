import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ProductPage, TenantSummary } from '../../schemas/sales.js';
import { useGet } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { count, dateAndTime } from '../format.js';
import { link, linkWith, withQuery } from '../route.js';
import { Prices, SkippedRows } from '../sales/product.js';
import { Upload } from '../sales/upload.js';
import { Badge, Chips, Facts } from '../ui/labels.js';
import { Disclosure, Page, Pager } from '../ui/page.js';
import { Empty, Loaded, Messages } from '../ui/states.js';

const PAGE_SIZE = '25';
const DELIVERY = { guaranteed: 'Guaranteed', non_guaranteed: 'Not guaranteed' };

export function CatalogueView({ slug, query }: { slug: string; query: URLSearchParams }): JSX.Element {
  const { admin } = useMe();
  const resource = useGet<TenantSummary>(`tenants/${slug}`);
  const [uploads, setUploads] = useState(0);
  const { data } = resource;

  function showNewCatalogue(): void {
    location.replace(linkWith({ q: undefined, cursor: undefined }));
    setUploads(uploads + 1);
    resource.reload();
  }

  return (
    <Page
      title={data?.name ?? slug}
      lead={data && `${count(data.product_count, 'product')}, as the service has read them.`}
      badge={data && <Badge status={data.ready ? 'ready' : 'not_ready'} />}
      back={{ href: link('sales'), label: 'Sales agents' }}
    >
      <Loaded resource={resource}>
        {(tenant) => (
          <>
            {!tenant.ready && <Messages tone="warn" lines={tenant.messages} />}
            {tenant.ready && tenant.messages.length > 0 && (
              <Disclosure summary={count(tenant.messages.length, 'warning')}>
                <Messages tone="warn" lines={tenant.messages} />
              </Disclosure>
            )}
            {tenant.skipped_count > 0 && (
              <Disclosure summary={count(tenant.skipped_count, 'skipped row')}>
                <SkippedRows tenant={tenant} />
              </Disclosure>
            )}
            {admin && <Upload tenant={tenant} onReplaced={showNewCatalogue} />}
            {tenant.product_count > 0 ? (
              <Products key={`${uploads} ${tenant.product_count}`} slug={slug} query={query} />
            ) : (
              <Empty icon="sales" title="No products">
                {admin ? 'Upload a catalogue above.' : 'The admin can upload a catalogue.'}
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Products({ slug, query }: { slug: string; query: URLSearchParams }): JSX.Element {
  const q = query.get('q') ?? '';
  const cursor = query.get('cursor');
  const page = useGet<ProductPage>(withQuery(`tenants/${slug}/products`, { q, cursor, limit: PAGE_SIZE }), () => true);
  const [typed, setTyped] = useState(q);
  useLayoutEffect(() => setTyped(q), [q]);

  function search(event: Event): void {
    event.preventDefault();
    location.assign(linkWith({ q: typed.trim(), cursor: undefined }));
  }

  return (
    <>
      <form class="product-search" role="search" onSubmit={search}>
        <input
          type="search"
          aria-label="Search the catalogue"
          placeholder="Words, or parts of words"
          maxLength={200}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button class="button">Search</button>
        <span class="aside" aria-live="polite">
          {q && page.data && `${count(page.data.total, 'product')} found`}
        </span>
      </form>
      <Loaded resource={page}>
        {({ products }) =>
          products.length === 0 ? (
            <Empty icon="sales" title="No product matches">
              <a href={linkWith({ q: undefined, cursor: undefined })}>Show all products</a>
            </Empty>
          ) : (
            <ul class="card flush products" aria-label="Products">
              {products.map((product) => (
                <ProductRow key={product.product_id} product={product} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Pager cursor={cursor} next={page.data?.next_cursor ?? null} labels={['First page', 'Next page']} />
    </>
  );
}

function ProductRow({ product }: { product: ProductPage['products'][number] }): JSX.Element {
  const { name, product_id, description, delivery_type, expires_at, expired, extra = {} } = product;
  return (
    <li>
      <div>
        <div class="row">
          <h2>{name}</h2>
          <code class="muted">{product_id}</code>
          {expired && <span class="badge warn">Expired</span>}
        </div>
        {description !== name && <p class="text muted clamped">{description}</p>}
      </div>
      <Prices prices={product.prices} />
      <Chips items={[...new Set([...product.channels, ...product.formats])]} />
      <Disclosure summary="Details">
        <Facts
          of={{
            Delivery: delivery_type && DELIVERY[delivery_type],
            Countries: product.countries.join(', ') || 'Any',
            Ages: product.targeted_ages,
            'Verified minimum age': product.verified_minimum_age,
            Policy: product.policy_compliance,
            Custom: product.is_custom && 'Yes',
            [expired ? 'Expired' : 'Expires']: expires_at && dateAndTime(expires_at),
          }}
        />
        {Object.keys(extra).length > 0 && <Facts of={extra} />}
      </Disclosure>
    </li>
  );
}
