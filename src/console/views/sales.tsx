import type { JSX } from 'preact';
import type { TenantSummary } from '../../schemas/sales.js';
import { useGet } from '../api/use-resource.js';
import { count, number } from '../format.js';
import { Disclosure } from '../ui/disclosure.js';
import { Badge, Facts } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Messages } from '../ui/states.js';
import { Rankings } from './rankings.js';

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
