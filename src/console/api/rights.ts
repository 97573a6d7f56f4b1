// What the token may do, so that the console offers only that. The service checks every request itself.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Run, ToolCall } from '../../schemas/run.js';
import type { Identity } from '../../schemas/token.js';

export const Me = createContext<Identity>({
  caller: '',
  user: null,
  admin: false,
  agents: [],
  tenants: [],
  external_agents: [],
  approve: false,
  act_for_users: false,
});

export function useMe(): Identity {
  return useContext(Me);
}

export type Section = 'inbox' | 'agents' | 'runs' | 'usage' | 'servers' | 'sales';

/** The sections that can hold something for this token. One with no grant at all gets those of agents, which say so. */
export function sectionsFor({ admin, agents, tenants, external_agents }: Identity): Section[] {
  const hasSales = tenants.length + external_agents.length > 0;
  const sections: Section[] = agents.length > 0 || !hasSales ? ['inbox', 'agents', 'runs', 'usage'] : [];
  if (admin) sections.push('servers');
  if (hasSales) sections.push('sales');
  return sections;
}

/** Whether it may answer, retry and cancel the run. */
export function owns(me: Identity, run: Pick<Run, 'caller' | 'user'>): boolean {
  return me.admin || (me.caller === run.caller && (me.user ?? run.user) === run.user);
}

export function mayDecide(me: Identity, run: Run, { approval }: ToolCall): boolean {
  return me.approve || (approval?.decider === 'user' && me.caller === run.caller && me.user === run.user);
}
