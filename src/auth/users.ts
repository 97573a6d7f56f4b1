// Who may act for an application's end users.
import { notFound, ServiceError } from '../errors.js';
import { USER_ID, USER_ID_RULE } from '../schemas/user.js';
import type { Caller, Owner } from './caller.js';

function mayActForUsers(caller: Caller): boolean {
  return caller.admin || caller.act_for_users === true;
}

/** Returns the caller of a request that names this user, or none. */
export function actFor(caller: Caller, user: string | undefined): Caller {
  if (user === undefined || user === caller.user) return caller;
  if (!mayActForUsers(caller)) {
    const message = caller.user_token
      ? 'This token was made for another user. Leave out x-agent-user.'
      : 'This token may not act for users. Ask the admin for one with `act_for_users`.';
    throw new ServiceError('forbidden', message);
  }
  if (!USER_ID.test(user)) throw new ServiceError('invalid_request', USER_ID_RULE, { code: 'invalid_user' });
  return { ...caller, admin: false, approve: false, act_for_users: undefined, user };
}

/**
 * Returns the owner that a request's `caller` and `user` parameters pick, or undefined if that one's data is not the
 * requester's to see. An owner with no `user` may stand for all of a caller's users.
 */
export function pickOwner(requester: Caller, query: { caller?: string; user?: string }): Owner | undefined {
  const { caller: name = requester.name, user = requester.user } = query;
  return speaksFor(requester, { name, user }) ? { name, user } : undefined;
}

/** The admin speaks for everyone, a caller for itself and its users, and a user for nobody else. */
export function speaksFor(requester: Caller, { name, user }: Owner): boolean {
  return requester.admin || (requester.name === name && (requester.user ?? user) === user);
}

/** Returns the user that a request may erase. */
export function userToErase(requester: Caller, query: { caller?: string; user: string }): Required<Owner> {
  if (requester.user === undefined && !mayActForUsers(requester)) {
    throw new ServiceError('forbidden', 'This token may not erase users. Use one with `act_for_users`.');
  }
  const owner = pickOwner(requester, query);
  if (!owner) throw notFound('User', query.user);
  return { name: owner.name, user: query.user };
}
