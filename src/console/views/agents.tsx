import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentSummary, Validation } from '../../schemas/agent.js';
import { fetchJson } from '../api/client.js';
import { useAction, useGet } from '../api/hooks.js';
import { link, withQuery } from '../route.js';
import { Badge, Chips, Facts } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Empty, Failure, Loaded, Messages, Notice } from '../ui/states.js';
import { Chat } from './chat.js';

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
            <Messages
              tone="warn"
              title={agent.ready ? 'Warnings' : 'This agent cannot run yet'}
              lines={agent.messages}
            />
            <div class="split">
              <Chat agent={agent.name} />
              <Setup agent={agent} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Setup({ agent }: { agent: AgentSummary }): JSX.Element {
  const [validation, setValidation] = useState<Validation>();
  const action = useAction();
  const chips = (items: string[]): JSX.Element | false => items.length > 0 && <Chips items={items} />;

  function check(): void {
    action.start(async (signal) => {
      setValidation(undefined);
      setValidation(await fetchJson<Validation>(`agents/${agent.name}/validate?connect=true`, { signal, body: {} }));
    });
  }

  return (
    <section class="card stack setup" aria-label="Setup">
      <Facts
        of={{
          [agent.scripted ? 'Scripted model' : 'Model']: agent.model ?? 'None',
          Tools: chips(agent.tools) || 'None',
          'Needs approval': chips(agent.approval),
          Subagents: chips(agent.subagents),
          Stratum: agent.stratum,
        }}
      />
      <div class="row">
        <button type="button" class="button small" aria-disabled={action.busy} onClick={check}>
          {action.busy ? 'Connecting…' : 'Check connections'}
        </button>
        <a class="aside" href={withQuery(link('runs'), { agent: agent.name })}>
          Its runs
        </a>
      </div>
      <Failure title="The check did not finish" error={action.error} />
      {validation?.valid && <Notice tone="good" title="All of its tools are available" urgent />}
      {validation && <Messages tone={validation.valid ? 'warn' : 'bad'} lines={validation.messages} urgent />}
    </section>
  );
}
