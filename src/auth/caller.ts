import { matchesGlob } from '../lib/glob.js';

/** Who made a request, and what they may use. It is stored with each run, so it must hold no secret. */
export interface Caller {
  /** With `user`, this owns runs, threads and idempotency keys. */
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
  /** Whether its requests may name a user. The admin's always may. */
  act_for_users?: boolean;
  /** The end user that the request is for. Such a request has neither `admin` nor `approve`. */
  user?: string;
  /** Set if the token was made for this one user, and so may be in that user's own hands. */
  user_token?: boolean;
  /** Set if a schedule or a hook started the run, and not a request of this caller. */
  trigger?: 'schedule' | 'hook';
}

/** A caller, or one of its users. */
export type Owner = Pick<Caller, 'name' | 'user'>;

/** Identifies an owner in stored keys, so it must not change. No caller's name has a line break. */
export function ownerKeyOf({ name, user }: Owner): string {
  return user === undefined ? name : `${name}\n${user}`;
}

const EVERYTHING = { admin: true, agents: ['*'], tenants: ['*'], external_agents: ['*'], approve: true };

/** The holder of `ADMIN_TOKEN`. */
export const ADMIN_CALLER: Caller = { name: 'admin', ...EVERYTHING };

/** The caller of every request when `ADMIN_TOKEN` is not set. */
export const OPEN_CALLER: Caller = { name: 'anonymous', ...EVERYTHING };

/** Names the owner of an agent's scheduled and hook runs. It is stored. No token's name has a tab. */
export function triggerOwnerOf(agent: string): string {
  return `trigger\t${agent}`;
}

export function mayUse(caller: Caller, kind: 'agents' | 'tenants' | 'external_agents', name: string): boolean {
  return caller[kind].some((pattern) => matchesGlob(pattern, name));
}

export function mayActForUsers(caller: Caller): boolean {
  return caller.admin || caller.act_for_users === true;
}
