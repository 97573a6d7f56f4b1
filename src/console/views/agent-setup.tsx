// The cards beside an agent's chat: what it is made of, and what starts it.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentSummary, Validation } from '../../schemas/agent.js';
import { fetchJson } from '../api/client.js';
import { useAction } from '../api/hooks.js';
import { useMe } from '../api/rights.js';
import { causeOf, dateAndTime } from '../format.js';
import { link, withQuery } from '../route.js';
import { Chips, Facts, When } from '../ui/labels.js';
import { Failure, Messages, Notice } from '../ui/states.js';

const MISSING = /(?:^|: )Missing (\w+(?:, \w+)*)(?: environment variable)?$/;

/** The service's messages say what to do, except the one that lists missing variables. */
export function adviceFor(messages: readonly string[]): string | undefined {
  const names = new Set(messages.flatMap((line) => MISSING.exec(line)?.[1]?.split(', ') ?? []));
  if (names.size === 0) return undefined;
  return `Set ${names.size === 1 ? 'that variable' : 'those variables'} in .env or the service's environment, then restart the service.`;
}

/** Says what an agent lacks, and what to do about it. */
export function Problems({ agent, title }: { agent: AgentSummary; title?: string }): JSX.Element | null {
  const { admin } = useMe();
  const { messages } = agent;
  if (messages.length === 0) return null;
  const advice = adviceFor(messages);
  const isAboutServer = serversOf(agent).some((server) => messages.some((line) => line.startsWith(`${server}:`)));
  return (
    <Notice tone="warn" title={title}>
      <ul class="lines">
        {messages.map((line) => (
          <li>{causeOf(line)}</li>
        ))}
      </ul>
      {advice && <p>{advice}</p>}
      {title && admin && isAboutServer && (
        <p>
          <a href={link('servers')}>Open Tool servers</a> to check a server or sign in to it.
        </p>
      )}
    </Notice>
  );
}

export function serversOf({ tools }: AgentSummary): string[] {
  return [...new Set(tools.map((pattern) => pattern.replace(/\/.*/, '')))];
}

export function AgentSetup({ agent }: { agent: AgentSummary }): JSX.Element {
  const { name, version, schedules = [], hook } = agent;
  const [validation, setValidation] = useState<Validation>();
  const action = useAction();
  const chips = (items: string[] = []): JSX.Element | false => items.length > 0 && <Chips items={items} />;

  function check(): void {
    action.start(async (signal) => {
      setValidation(undefined);
      setValidation(await fetchJson<Validation>(`agents/${name}/validate?connect=true`, { signal, body: {} }));
    });
  }

  return (
    <>
      <section class="card stack setup" aria-label="Setup">
        <Facts
          of={{
            Version: version && (
              <a href={withQuery(link('runs'), { agent: name, agent_version: version })} title="Runs of this version">
                <code>{version}</code>
              </a>
            ),
            [agent.scripted ? 'Scripted model' : 'Model']: agent.model ?? 'None',
            Tools: chips(agent.tools) || 'None',
            'Needs approval': agent.approval.length > 0 && <Gates agent={agent} />,
            Subagents: chips(agent.subagents),
            Skills: chips(agent.skills),
            Stratum: agent.stratum,
          }}
        />
        <div class="row">
          <button type="button" class="button small" aria-disabled={action.busy} onClick={check}>
            {action.busy ? 'Connecting…' : 'Check connections'}
          </button>
          <a class="aside" href={withQuery(link('runs'), { agent: name })}>
            Its runs
          </a>
        </div>
        <Failure title="The check did not finish" error={action.error} />
        {validation?.valid && <Notice tone="good" title="All of its tools are available" urgent />}
        {validation && <Messages tone={validation.valid ? 'warn' : 'bad'} lines={validation.messages} urgent />}
      </section>
      {(schedules.length > 0 || hook) && (
        <section class="card setup" aria-label="Triggers">
          <Facts
            of={{
              Schedules: schedules.length > 0 && <Schedules schedules={schedules} />,
              Hook: hook && (
                <>
                  <code>POST {new URL(`agents/${name}/hook`, location.href).href}</code>
                  <p class="aside">It takes a signature in place of a token.</p>
                </>
              ),
            }}
          />
        </section>
      )}
    </>
  );
}

function Gates({ agent: { approval, approval_rules } }: { agent: AgentSummary }): JSX.Element {
  if (!approval_rules) return <Chips items={approval} />;
  return (
    <ul class="lines">
      {approval_rules.map(({ tool, when, by }) => (
        <li>
          <Chips items={[tool]} />
          <span class="aside">
            {when === undefined ? (
              'Always'
            ) : (
              <>
                When <code>{when}</code>
              </>
            )}
            {by === 'user' && ". The run's own user may confirm."}
          </span>
        </li>
      ))}
    </ul>
  );
}

function Schedules({ schedules }: { schedules: NonNullable<AgentSummary['schedules']> }): JSX.Element {
  return (
    <ul class="lines">
      {schedules.map(({ cron, timezone, next_at }) => (
        <li>
          <code>{cron}</code> <span class="aside">{timezone}</span>
          <p class="aside">
            {next_at === null ? (
              'Paused while MCP_ENABLED is false'
            ) : (
              <>
                Next <When at={next_at} />: {dateAndTime(next_at)}, your time
              </>
            )}
          </p>
        </li>
      ))}
    </ul>
  );
}
