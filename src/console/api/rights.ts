// What the token may do, so that the console offers only that. The service checks every request itself.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Identity } from '../../schemas/token.js';

export const Me = createContext<Identity>({
  caller: '',
  user: null,
  admin: false,
  approve: false,
  act_for_users: false,
});

export function useMe(): Identity {
  return useContext(Me);
}
