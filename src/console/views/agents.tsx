import type { JSX } from 'preact';
import type { AgentSummary } from '../../schemas/agent.js';
import { useGet } from '../api/hooks.js';
import { link } from '../route.js';
import { Badge, Chips, When } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { AgentSetup, Problems, serversOf } from './agent-setup.js';
import { Chat } from '../chat/chat.js';
import { Conversations } from '../chat/conversations.js';

export function AgentsView(): JSX.Element {
  const list = useGet<{ agents: AgentSummary[] }>('agents');
  return (
    <Page title="Agents" lead="Which agents are ready, and what the others need. Open one to try it.">
      <Loaded resource={list}>
        {({ agents }) =>
          agents.length === 0 ? (
            <Empty icon="agents" title="No agents">
              Add a JSON file to the agents folder, or run <code>agent-runner init</code>. A token sees only the agents
              that it may use.
            </Empty>
          ) : (
            <ul class="cards">
              {agents
                .toSorted((a, b) => Number(b.ready) - Number(a.ready))
                .map((agent) => (
                  <AgentCard key={agent.name} agent={agent} />
                ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function AgentCard({ agent }: { agent: AgentSummary }): JSX.Element {
  const [nextTick] = (agent.schedules ?? []).flatMap(({ next_at }) => next_at ?? []).sort();
  return (
    <li class="card stack linked">
      <div class="row spread">
        <h2>
          <a href={link('agents', agent.name)}>{agent.name}</a>
        </h2>
        <Badge status={agent.ready ? 'ready' : 'not_ready'} />
      </div>
      {agent.description && <p class="muted">{agent.description}</p>}
      {(nextTick || agent.hook) && (
        <p class="aside">
          {nextTick && (
            <>
              Next scheduled run <When at={nextTick} />.{' '}
            </>
          )}
          {agent.hook && 'A hook can start it.'}
        </p>
      )}
      <Problems agent={agent} />
      <div class="stack card-foot">
        <Chips items={[...serversOf(agent), ...agent.subagents.map((name) => `subagent/${name}`)]} />
        <div class="row spread aside">
          <span>{agent.scripted ? 'Scripted' : agent.model}</span>
          {agent.version && <code title="Version">{agent.version}</code>}
        </div>
      </div>
    </li>
  );
}

export function AgentView({ name }: { name: string }): JSX.Element {
  const resource = useGet<AgentSummary>(`agents/${encodeURIComponent(name)}`);
  const { data } = resource;
  return (
    <Page
      title={name}
      lead={data?.description}
      badge={data && <Badge status={data.ready ? 'ready' : 'not_ready'} />}
      back={{ href: link('agents'), label: 'Agents' }}
    >
      <Loaded resource={resource}>
        {(agent) => (
          <>
            <Problems agent={agent} title={agent.ready ? 'Warnings' : 'This agent cannot run yet'} />
            <div class="split">
              <Chat agent={agent.name} />
              <div class="stack">
                <Conversations agent={agent.name} />
                <AgentSetup agent={agent} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
