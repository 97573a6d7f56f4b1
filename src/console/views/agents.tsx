import type { JSX } from 'preact';
import type { AgentSummary } from '../../schemas/agent.js';
import { useGet } from '../api/use-resource.js';
import { link } from '../route.js';
import { Badge, Chips } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Messages } from '../ui/states.js';

export function AgentsView(): JSX.Element {
  const list = useGet<{ agents: AgentSummary[] }>('agents');
  return (
    <Page title="Agents" lead="What can run now, and what the others lack. Open one to try it.">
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
  const servers = new Set(agent.tools.map((pattern) => pattern.replace(/\/.*/, '')));
  return (
    <li class="card stack linked">
      <div class="row spread">
        <h2>
          <a href={link('agents', agent.name)}>{agent.name}</a>
        </h2>
        <Badge status={agent.ready ? 'ready' : 'not_ready'} />
      </div>
      {agent.description && <p class="muted">{agent.description}</p>}
      <Messages tone="warn" lines={agent.messages} />
      <div class="row spread card-foot">
        <Chips items={[...servers, ...agent.subagents.map((name) => `subagent/${name}`)]} />
        <span class="aside">{agent.scripted ? 'Scripted' : agent.model}</span>
      </div>
    </li>
  );
}
