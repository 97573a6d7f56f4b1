import { messageOf } from '../errors.js';
import type { AgentSummary } from '../schemas/agent.js';
import { ADMIN_CALLER } from '../auth/caller.js';
import type { TenantSummary } from '../schemas/sales.js';
import { type AddCommand, EXIT } from './command.js';
import { count, table } from './output.js';

type AgentReport = Pick<AgentSummary, 'name' | 'ready' | 'messages'>;

export const check: AddCommand = (program, context) => {
  program
    .command('check')
    .description('check the environment and every file; exit 1 on a fault')
    .option('--connect', "also connect, and check each agent's patterns against the live tools")
    .option('--strict', 'also fail on a warning, and on what only lacks a key')
    .action(async ({ connect = false, strict = false }: { connect?: boolean; strict?: boolean }) => {
      const { environment, config, readiness, sales } = context.closing(await context.openRuntime('silent'));
      const { problems, warnings, tenants: tenantFiles } = config.current();
      const faults = [...(await environmentFaults()), ...problems];
      const notes = [...warnings];
      if (environment.settings.servingSamples) notes.push('There is no ./agents, so these are the packaged samples.');

      const agents: AgentReport[] = [];
      for (const { name, ready, messages } of readiness.list(ADMIN_CALLER)) {
        const live = connect
          ? await readiness.validate(ADMIN_CALLER, name, { connect, signal: context.interruption() })
          : { messages };
        const found = live.messages.filter((message) => !messages.includes(message));
        faults.push(...found.map((message) => `${name}.json: ${message}`));
        agents.push({ name, ready: ready && found.length === 0, messages: live.messages });
      }

      const tenants = await sales.tenants(ADMIN_CALLER);
      for (const tenant of tenants) {
        const file = tenantFiles.get(tenant.slug);
        if (file?.ok) faults.push(...catalogueFaults(tenant, file.value.catalogue?.label));
      }

      const flawless =
        notes.length === 0 && [...agents, ...tenants].every(({ ready, messages }) => ready && messages.length === 0);
      const ok = faults.length === 0 && (flawless || !strict);
      const state = (ready: boolean): string => (ready ? 'ready' : 'not ready');
      const rows = (head: string[], messages: readonly string[]): string[][] => {
        // A fault is listed once, below.
        const [first = '', ...rest] = messages.filter((message) => !faults.some((fault) => fault.endsWith(message)));
        return [[...head, first], ...rest.map((message) => [...head.map(() => ''), message])];
      };
      context.out.result({ ok, problems: faults, warnings: notes, agents, tenants }, [
        count(agents.length, 'agent'),
        ...table(
          agents.flatMap(({ name, ready, messages }) => rows([name, state(ready)], messages)),
          '  ',
        ),
        count(tenants.length, 'tenant'),
        ...table(
          tenants.flatMap((it) => rows([it.slug, state(it.ready), count(it.product_count, 'product')], it.messages)),
          '  ',
        ),
        '',
        ...notes.map((note) => `warning: ${note}`),
        ...faults.map((fault) => `fault: ${fault}`),
        `${count(faults.length, 'fault')}, ${count(notes.length, 'warning')}.${ok || faults.length > 0 ? '' : ' Fails --strict.'}`,
      ]);
      if (!ok) process.exitCode = EXIT.failed;
    });
};

/** The runtime reads only what tools need. This is the rest, which would stop `serve`. */
async function environmentFaults(): Promise<string[]> {
  const { readEnvironment } = await import('../config/env/environment.js');
  const { Secrets } = await import('../telemetry/secrets.js');
  try {
    readEnvironment({ secrets: new Secrets() });
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}

function catalogueFaults(tenant: TenantSummary, label = `tenants/${tenant.slug}`): string[] {
  const rows = tenant.skipped_rows.map(({ row, field, message }) => `${label}: row ${row}, ${field}: ${message}`);
  const unlisted = tenant.skipped_count - rows.length;
  if (unlisted > 0) rows.push(`${label}: ${count(unlisted, 'more row')} skipped.`);
  return tenant.product_count > 0 || rows.length > 0 ? rows : tenant.messages;
}
