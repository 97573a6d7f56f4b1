import type { JSX } from 'preact';
import type { TenantSummary } from '../../schemas/sales.js';
import { useGet } from '../api/hooks.js';
import { number } from '../format.js';
import { link } from '../route.js';
import { Rankings } from '../sales/rankings.js';
import { Badge, Facts } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Messages } from '../ui/states.js';

export function SalesView(): JSX.Element {
  const list = useGet<{ tenants: TenantSummary[]; warnings?: string[] }>('tenants');
  return (
    <Page title="Sales agents" lead="Type a buyer's brief, and see what each publisher offers.">
      <Loaded resource={list}>
        {({ tenants, warnings = [] }) => (
          <>
            <Rankings tenants={tenants} />
            <h2 class="section-head">Catalogues</h2>
            <Messages tone="warn" lines={warnings} />
            {tenants.length === 0 && (
              <Empty icon="sales" title="No publishers">
                Save a sheet as <code>tenants/&lt;slug&gt;/products.csv</code> in the agents folder. A token sees only
                the publishers that it may use.
              </Empty>
            )}
            <ul class="cards">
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
  return (
    <li class="card stack linked">
      <div class="row spread">
        <h3>
          <a href={link('sales', tenant.slug)}>{tenant.name}</a>
        </h3>
        <Badge status={tenant.ready ? 'ready' : 'not_ready'} />
      </div>
      <Facts
        of={{
          Products: number(tenant.product_count),
          'Skipped rows': tenant.skipped_count > 0 && number(tenant.skipped_count),
          Warnings: tenant.ready && tenant.messages.length > 0 && tenant.messages.length,
          Slug: tenant.slug,
          Ranker: tenant.model === 'builtin' ? 'Built in' : tenant.model,
          Access: tenant.public && 'Public',
        }}
      />
      {!tenant.ready && <Messages tone="warn" lines={tenant.messages.slice(0, 1)} />}
    </li>
  );
}
