import type { ServerResponse } from 'node:http';
import type { TokenService } from '../../auth/tokens.js';
import type { Caller } from '../../auth/caller.js';
import type { Logger } from '../../telemetry/logger.js';
import type { App } from './route.js';

const CHECK_MS = 2000;

/**
 * Returns the way to have a response cut off if it is still streaming when its token is revoked or expires. Each round
 * asks the database once for a token, however many streams it has, and so sees a revocation made at another replica.
 */
export function lapsedStreamCloser(
  app: App,
  tokens: TokenService,
  log: Logger,
): (caller: Caller, response: ServerResponse) => void {
  const open = new Map<ServerResponse, Caller>();

  async function closeLapsed(): Promise<void> {
    const live = new Map<string | undefined, boolean>();
    for (const [response, caller] of open) {
      if (!response.headersSent || response.writableEnded) continue;
      if (!live.has(caller.token_id)) live.set(caller.token_id, await tokens.isActive(caller));
      if (!live.get(caller.token_id)) response.destroy();
    }
  }

  const timer = setInterval(() => {
    closeLapsed().catch((err: unknown) => log.warn({ err }, 'Could not check the tokens of open streams'));
  }, CHECK_MS).unref();
  app.addHook('onClose', async () => clearInterval(timer));

  return (caller, response) => {
    if (caller.token_id === undefined || response.destroyed) return;
    open.set(response, caller);
    response.once('close', () => open.delete(response));
  };
}
