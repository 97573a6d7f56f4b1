import type { JSX } from 'preact';
import type { ServerStatus } from '../../schemas/agent.js';
import { useGet } from '../api/hooks.js';
import { count } from '../format.js';
import { Badge, Chips, Facts } from '../ui/labels.js';
import { Disclosure, Page } from '../ui/page.js';
import { Empty, Loaded, Notice } from '../ui/states.js';

/** Servers with errors come first, and those that are not set up come last. */
const ORDER: (ServerStatus['state'] | 'in_process')[] = [
  'failed',
  'broken',
  'connected',
  'connecting',
  'idle',
  'in_process',
  'missing_credentials',
  'disabled',
];

const TRANSPORTS = { stdio: 'stdio', http: 'HTTP', sse: 'SSE', auto: 'HTTP or SSE', in_process: 'In process' };
const BREAKERS = { closed: 'Closed', open: 'Open: runs fail at once', half_open: 'Half open: trying again' };

export function ServersView(): JSX.Element {
  const status = useGet<{ servers: ServerStatus[] }>('mcp/status');
  return (
    <Page title="Tool servers" lead="A server connects when a run first needs it, and is idle until then.">
      {status.error?.status === 403 ? (
        <Empty icon="lock" title="Only the admin sees tool servers">
          Sign in with <code>ADMIN_TOKEN</code>. To test the servers of one agent, use “Check connections” on its page.
        </Empty>
      ) : (
        <Loaded resource={status}>
          {({ servers }) => (
            <ul class="cards">
              {servers
                .toSorted((a, b) => sortOrder(a) - sortOrder(b))
                .map((server) => (
                  <ServerCard key={server.name} server={server} />
                ))}
            </ul>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function sortOrder({ state, transport }: ServerStatus): number {
  return ORDER.indexOf(transport === 'in_process' ? transport : state);
}

function ServerCard({ server }: { server: ServerStatus }): JSX.Element {
  const { name, state, transport, tools, last_error } = server;
  const isSetUp = state !== 'missing_credentials' && state !== 'disabled' && state !== 'broken';
  const connects = isSetUp && transport !== 'in_process';
  return (
    <li class="card stack">
      <div class="row spread">
        <h2>{name}</h2>
        <Badge status={state} />
      </div>
      {isSetUp && (
        <Facts
          of={{
            Transport: transport && TRANSPORTS[transport],
            'Calls in flight': server.calls_in_flight,
            Connections: connects && server.connections,
            Scope: connects && server.scope,
            Protocol: server.protocol_version,
            Breaker: connects && BREAKERS[server.breaker],
          }}
        />
      )}
      {last_error && (
        <Notice
          tone={state === 'failed' || state === 'broken' ? 'bad' : 'plain'}
          title={isSetUp ? 'Last error' : undefined}
        >
          <p class="text">{last_error}</p>
        </Notice>
      )}
      {tools.length > 0 && (
        <Disclosure summary={count(tools.length, 'tool')}>
          <Chips items={tools} />
        </Disclosure>
      )}
    </li>
  );
}
