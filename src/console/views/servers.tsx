import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerStatus } from '../../schemas/agent.js';
import { fetchJson, request } from '../api/client.js';
import { useAction, useGet } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { causeOf, count } from '../format.js';
import { Badge, Chips, Facts, When } from '../ui/labels.js';
import { OutsideLink } from '../ui/markdown.js';
import { announce, toast } from '../ui/announcements.js';
import { Disclosure, focusHeading, Page } from '../ui/page.js';
import { Empty, Failure, Loaded, Notice } from '../ui/states.js';
import { adviceFor } from './agent-setup.js';

const TRANSPORTS = { stdio: 'stdio', http: 'HTTP', sse: 'SSE', auto: 'HTTP', in_process: 'In process' };
const BREAKERS = { closed: 'Closed', open: 'Open: runs fail at once', half_open: 'Half open: trying again' };
const SIGN_INS = { required: 'Needed', signed_in: 'Signed in', per_user: 'Per user' };

/** A check or a sign-in never moves a server to another group, so its card stays under the pointer. */
const GROUPS = ['Configured', 'Not set up', 'Built in'] as const;

function groupOf({ state, transport, sign_in }: ServerStatus): (typeof GROUPS)[number] {
  if (transport === 'in_process') return 'Built in';
  return state === 'disabled' || (state === 'missing_credentials' && !sign_in) ? 'Not set up' : 'Configured';
}

export function ServersView(): JSX.Element {
  return (
    <Page title="Tool servers" lead="A server connects when a run first needs it. Check one to try it now.">
      {useMe().admin ? (
        <Servers />
      ) : (
        <Empty icon="lock" title="Only the admin sees tool servers">
          Sign in with <code>ADMIN_TOKEN</code>. To test the servers of one agent, use “Check connections” on its page.
        </Empty>
      )}
    </Page>
  );
}

function Servers(): JSX.Element {
  const status = useGet<{ servers: ServerStatus[] }>('mcp/status');
  return (
    <Loaded resource={status}>
      {({ servers }) =>
        GROUPS.map((group) => {
          const members = servers.filter((server) => groupOf(server) === group);
          if (members.length === 0 && group !== 'Configured') return null;
          return (
            <section key={group} class="stack" aria-label={group}>
              <h2 class={group === 'Configured' ? 'unseen' : 'section-head'}>{group}</h2>
              {members.length === 0 && (
                <Empty icon="servers" title="No server is set up">
                  Add one to <code>mcp_servers.yaml</code> in the agents folder.
                </Empty>
              )}
              <ul class="cards">
                {members
                  .toSorted((a, b) => a.name.localeCompare(b.name))
                  .map((server) => (
                    <ServerCard key={server.name} server={server} onChange={status.reload} />
                  ))}
              </ul>
            </section>
          );
        })
      }
    </Loaded>
  );
}

interface CardProps {
  server: ServerStatus;
  onChange: () => void;
}

function ServerCard({ server, onChange }: CardProps): JSX.Element {
  const { name, state, transport, tools, sign_in } = server;
  const isConfigured = groupOf(server) === 'Configured' && state !== 'broken';
  return (
    <li class="card stack">
      <div class="row spread">
        <h3>{name}</h3>
        <State server={server} />
      </div>
      {isConfigured && (
        <Facts
          of={{
            Transport: transport && TRANSPORTS[transport],
            Connections: server.connections,
            'Calls in flight': server.calls_in_flight,
            Scope: server.scope,
            Protocol: server.protocol_version,
            Breaker: server.breaker !== 'closed' && BREAKERS[server.breaker],
            'Sign-in': sign_in && SIGN_INS[sign_in],
          }}
        />
      )}
      {sign_in !== 'required' && <LastError server={server} />}
      {tools.length > 0 && (
        <Disclosure summary={count(tools.length, 'tool')}>
          <Chips items={tools} />
        </Disclosure>
      )}
      {isConfigured && <Actions server={server} onChange={onChange} />}
    </li>
  );
}

function State({ server: { state, sign_in, tool_count, scope } }: { server: ServerStatus }): JSX.Element {
  if (sign_in === 'required') return <span class="badge warn">Needs a sign-in</span>;
  // The status hides the tools that a server lists for one user.
  const isUntried = state === 'idle' && tool_count === null && scope !== 'user';
  return isUntried ? <span class="badge plain">Not tried yet</span> : <Badge status={state} />;
}

function LastError({ server }: { server: ServerStatus }): JSX.Element | null {
  const { state, last_error, last_error_at } = server;
  if (!last_error) return null;
  const holds = state === 'failed' || state === 'broken';
  return (
    <Notice tone={holds ? 'bad' : 'plain'}>
      {last_error_at && (
        <p class="strong">
          {holds ? 'Failed' : 'An earlier error,'} <When at={last_error_at} />
        </p>
      )}
      <p class="text">{causeOf(last_error)}</p>
      {state === 'missing_credentials' && <p class="muted">{adviceFor([last_error])}</p>}
    </Notice>
  );
}

/** What the last button led to. */
type Step = { kind: 'checked'; result: ServerStatus; at: string } | { kind: 'link'; url: string } | { kind: 'confirm' };

function Actions({ server: { name, sign_in, last_error_at = '' }, onChange }: CardProps): JSX.Element {
  const [step, setStep] = useState<Step>();
  const checking = useAction();
  const signing = useAction();
  const path = `mcp/servers/${encodeURIComponent(name)}`;

  const check = (): void =>
    checking.start(async (signal) => {
      setStep(undefined);
      const result = await fetchJson<ServerStatus>(`${path}/check`, { signal, body: {} });
      setStep({ kind: 'checked', result, at: new Date().toISOString() });
      announce(`${name}: ${verdictOf(result)}`);
      onChange();
    });

  // A browser blocks a tab that opens after a wait, so the person gets a link.
  const signIn = (): void =>
    signing.start(async (signal) => {
      const { url } = await fetchJson<{ url: string }>(`${path}/login`, { signal, body: {} });
      setStep({ kind: 'link', url });
      announce('The sign-in link is ready.');
    });

  const signOut = (): void =>
    signing.start(async (signal) => {
      await request(`${path}/login`, { signal, method: 'DELETE' });
      setStep(undefined);
      focusHeading();
      toast(`Signed out of ${name}.`);
      onChange();
    });

  const isConfirming = step?.kind === 'confirm';
  return (
    <div class="stack card-foot">
      <div class="row">
        {sign_in === 'required' ? (
          <button type="button" class="button small primary" aria-disabled={signing.busy} onClick={signIn}>
            Sign in
          </button>
        ) : (
          <button type="button" class="button small" aria-disabled={checking.busy} onClick={check}>
            {checking.busy ? 'Checking…' : 'Check'}
          </button>
        )}
        {sign_in && sign_in !== 'required' && (
          <button
            type="button"
            class="button small"
            aria-expanded={isConfirming}
            onClick={() => setStep(isConfirming ? undefined : { kind: 'confirm' })}
          >
            {sign_in === 'per_user' ? 'Sign out all users' : 'Sign out'}
          </button>
        )}
        {step?.kind === 'checked' && !(step.result.state === 'connected' && last_error_at > step.at) && (
          <span class="aside">
            {verdictOf(step.result)}, <When at={step.at} />
          </span>
        )}
      </div>
      {step?.kind === 'link' && sign_in === 'required' && (
        <Notice tone="plain">
          <p>
            Every agent that uses this server will act as the account that you choose. The link works once, for 10
            minutes.
          </p>
          <OutsideLink href={step.url}>Open the sign-in page</OutsideLink>
        </Notice>
      )}
      {isConfirming && (
        <Notice tone="warn">
          <p>
            {sign_in === 'per_user'
              ? 'Each user will have to sign in again.'
              : 'Its agents cannot run until someone signs in again.'}
          </p>
          <button type="button" class="button small danger" aria-disabled={signing.busy} onClick={signOut}>
            Sign out of {name}
          </button>
        </Notice>
      )}
      <Failure title="The check did not finish" error={checking.error} />
      <Failure title="That did not work" error={signing.error} />
    </div>
  );
}

function verdictOf({ state, scope }: ServerStatus): string {
  if (state === 'connected') return 'It answered';
  return state !== 'failed' && scope === 'user' ? 'Not tried, as it needs a user' : 'Could not connect';
}
