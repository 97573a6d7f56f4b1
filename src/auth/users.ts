// Who may act for an application's end users.
import { ServiceError } from '../errors.js';
import { USER_ID, USER_ID_RULE } from '../schemas/user.js';
import { type Caller, mayActForUsers } from './caller.js';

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
