import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentSummary, Validation } from '../../schemas/agent.js';
import { fetchJson } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-resource.js';
import { link, withQuery } from '../route.js';
import { Badge, Chips, Facts } from '../ui/labels.js';
import { Page } from '../ui/page.js';
import { Failure, Loaded, Messages, Notice } from '../ui/states.js';
import { Chat } from './chat.js';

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
  const [verdict, setVerdict] = useState<Validation>();
  const action = useAction();
  const chips = (items: string[]): JSX.Element | false => items.length > 0 && <Chips items={items} />;

  function check(): void {
    action.start(async (signal) => {
      setVerdict(undefined);
      setVerdict(await fetchJson<Validation>(`agents/${agent.name}/validate?connect=true`, { signal, body: {} }));
    });
  }

  return (
    <section class="card stack setup" aria-label="Setup">
      <Facts
        of={{
          [agent.scripted ? 'Scripted stand-in for a model' : 'Model']: agent.model ?? 'None',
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
      {verdict?.valid && <Notice tone="good" title="Every tool that it names is there" urgent />}
      {verdict && <Messages tone={verdict.valid ? 'warn' : 'bad'} lines={verdict.messages} urgent />}
    </section>
  );
}
