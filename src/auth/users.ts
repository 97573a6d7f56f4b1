// Who may act for an application's end users.
import { ServiceError } from '../errors.js';
import { USER_ID } from '../schemas/user.js';
import type { Caller } from './caller.js';

export function mayActForUsers(caller: Caller): boolean {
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
  if (!USER_ID.test(user)) {
    const message =
      "A user's id has 1 to 128 letters, digits and any of _ . @ : | + = -, and starts with a letter or digit.";
    throw new ServiceError('invalid_request', message, { code: 'invalid_user' });
  }
  return { ...caller, admin: false, approve: false, act_for_users: undefined, user };
}
