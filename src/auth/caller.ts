import { matchesGlob } from '../lib/glob.js';

/** Who made a request, and what they may use. It is stored with each run, so it must hold no secret. */
export interface Caller {
  /** Owns runs, threads, idempotency keys and `caller`-scoped connections. */
  name: string;
  /** May use `/tokens`, `/mcp/status` and `/metrics`, and read, cancel and decide every run. */
  admin: boolean;
  agents: readonly string[];
  tenants: readonly string[];
  external_agents: readonly string[];
  approve: boolean;
  /** Set for a scoped token, so that a resumed run can tell whether it was revoked. */
  token_id?: string;
  /** How many of this token's runs each replica executes at once. */
  max_concurrent_runs?: number;
}

const EVERYTHING = { admin: true, agents: ['*'], tenants: ['*'], external_agents: ['*'], approve: true };

/** The holder of `ADMIN_TOKEN`. */
export const ADMIN_CALLER: Caller = { name: 'admin', ...EVERYTHING };

/** The caller of every request when `ADMIN_TOKEN` is not set. */
export const OPEN_CALLER: Caller = { name: 'anonymous', ...EVERYTHING };

export function mayUse(caller: Caller, kind: 'agents' | 'tenants' | 'external_agents', name: string): boolean {
  return caller[kind].some((pattern) => matchesGlob(pattern, name));
}
