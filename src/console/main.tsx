import { type JSX, render } from 'preact';
import type { Identity } from '../schemas/token.js';
import { signOut, useSession } from './api/client.js';
import { type Resource, useGet } from './api/hooks.js';
import { type Inbox, useInbox } from './api/inbox.js';
import { Me, type Section, sectionsFor, useMe } from './api/rights.js';
import { ownerName } from './format.js';
import { link, type Route, useRoute } from './route.js';
import { Brand, Icon } from './ui/icon.js';
import { Announcements } from './ui/announcements.js';
import { focusHeading, Page } from './ui/page.js';
import { Empty, Loaded } from './ui/states.js';
import { AgentsView, AgentView } from './views/agents.js';
import { CatalogueView } from './views/catalogue.js';
import { FirstPage, InboxCount, InboxView } from './views/inbox.js';
import { RunView } from './views/run.js';
import { RunsView } from './views/runs.js';
import { SalesView } from './views/sales.js';
import { ServersView } from './views/servers.js';
import { SignIn } from './views/sign-in.js';
import { UsageView } from './views/usage.js';

const LABELS: Record<Section, string> = {
  inbox: 'Inbox',
  agents: 'Agents',
  runs: 'Runs',
  usage: 'Usage',
  servers: 'Tool servers',
  sales: 'Sales agents',
};

function Shell(): JSX.Element {
  const me = useMe();
  const route = useRoute();
  const { token } = useSession();
  const inbox = useInbox(route.section === 'inbox');
  return (
    <div class="shell">
      <header class="sidebar">
        <button type="button" class="skip" onClick={focusHeading}>
          Skip to content
        </button>
        <Brand />
        <nav aria-label="Sections">
          {sectionsFor(me).map((section) => (
            <a key={section} href={link(section)} aria-current={section === route.section ? 'page' : undefined}>
              <Icon name={section} />
              <span>{LABELS[section]}</span>
              {section === 'inbox' && inbox.data && <InboxCount inbox={inbox.data} />}
            </a>
          ))}
        </nav>
        <div class="sidebar-foot">
          {token !== undefined && (
            <p class="one-line" title={ownerName(me)}>
              <span class="unseen">Signed in as </span>
              {ownerName(me)}
            </p>
          )}
          <a href="docs">API reference</a>
          {token !== undefined && (
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main>
        <View route={route} inbox={inbox} />
        <Announcements />
      </main>
    </div>
  );
}

function View({ route, inbox }: { route: Route; inbox: Resource<Inbox> }): JSX.Element {
  const { section, id, query } = route;
  switch (section) {
    case '':
      return <FirstPage inbox={inbox} />;
    case 'inbox':
      return <InboxView inbox={inbox} query={query} />;
    case 'agents':
      return id ? <AgentView key={id} name={id} /> : <AgentsView />;
    case 'runs':
      return id ? <RunView key={id} id={id} /> : <RunsView query={query} />;
    case 'usage':
      return <UsageView query={query} />;
    case 'servers':
      return <ServersView />;
    case 'sales':
      return id ? <CatalogueView key={id} slug={id} query={query} /> : <SalesView />;
    default:
      return (
        <Page title="Page not found">
          <Empty icon="agents" title="Nothing is at this address">
            <a href="#/">Go to the first page</a>
          </Empty>
        </Page>
      );
  }
}

function SignedIn(): JSX.Element {
  const me = useGet<Identity>('me', () => true);
  return me.data ? (
    <Me.Provider value={me.data}>
      <Shell />
    </Me.Provider>
  ) : (
    <main class="sign-in">
      <Loaded resource={me}>{() => null}</Loaded>
    </main>
  );
}

function Console(): JSX.Element {
  const { token, refusal } = useSession();
  // The key discards everything that was loaded with another token.
  return refusal === undefined ? <SignedIn key={token} /> : <SignIn refusal={refusal} />;
}

render(<Console />, document.getElementById('console') ?? document.body);
