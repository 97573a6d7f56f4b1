// What this tab remembers: the token, and each agent's open thread. Closing the tab forgets both.
import { Store, useStore } from '../store.js';

interface Session {
  token?: string;
  /** Set while a token is needed: why the last one was refused, or empty when none was sent. */
  refusal?: string;
}

const PREFIX = 'agent-runner:';

export const session = new Store<Session>({ token: recall('token') });

export function useSession(): Session {
  return useStore(session);
}

export function signIn(token: string): void {
  remember('token', token);
  session.set({ token });
}

export function signOut(): void {
  requireToken('');
}

export function requireToken(refusal: string): void {
  remember('token', undefined);
  session.set({ refusal });
}

// A browser that is set to keep no site data throws at any use of its storage. The console then forgets on reload.
export function recall(key: string): string | undefined {
  try {
    return sessionStorage.getItem(PREFIX + key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string | undefined): void {
  try {
    if (value === undefined) sessionStorage.removeItem(PREFIX + key);
    else sessionStorage.setItem(PREFIX + key, value);
  } catch {}
}
