import { readToolEnvironment } from '../config/env/environment.js';
import { announcedAddress } from '../config/server-address.js';
import { ADMIN_CALLER, OPEN_CALLER } from '../auth/caller.js';
import type { ApprovalsRequest, Run, RunPage, RunRequest } from '../schemas/run.js';
import type { IssuedToken, TokenRequest, TokenSummary } from '../schemas/token.js';
import { Secrets } from '../telemetry/secrets.js';
import type { Context } from './command.js';
import { isAnswering, remoteDesk } from './remote-desk.js';

/** What commands ask of the database, through a running server or directly. A failure is thrown as `ServiceError`. */
export interface Desk {
  run(agent: string, request: RunRequest, idempotencyKey: string | undefined): Promise<Run>;
  getRun(runId: string): Promise<Run>;
  waitingRuns(cursor: string | undefined): Promise<RunPage>;
  decide(runId: string, request: ApprovalsRequest): Promise<Run>;
  issueToken(request: TokenRequest): Promise<IssuedToken>;
  listTokens(): Promise<TokenSummary[]>;
  revokeToken(id: string): Promise<void>;
}

/** The server at `url`, else the one that is using `DATA_DIR`, else this process. */
export async function openDesk(context: Context, url: string | undefined): Promise<Desk> {
  const { variables, settings } = readToolEnvironment({ secrets: new Secrets() });
  const token = variables.text('ADMIN_TOKEN');
  const gone = context.interruption();
  if (url !== undefined) return remoteDesk(url, token, gone);
  const announced = announcedAddress(settings.dataDir);
  if (announced !== undefined && (await isAnswering(announced, gone))) return remoteDesk(announced, token, gone);

  // Nothing will listen, so the rule that guards a public HOST does not apply.
  const overrides = { HOST: '', LOG_LEVEL: variables.text('LOG_LEVEL') ?? 'error' };
  const { runs, tokens } = context.closing(await context.openService({ overrides }));
  gone.throwIfAborted();
  // The same caller as through a server, so that a thread goes on either way.
  const caller = token === undefined ? OPEN_CALLER : ADMIN_CALLER;
  return {
    run: async (agent, request, idempotencyKey) =>
      (await runs.submit(caller, { ...request, agent, idempotencyKey })).settled(gone),
    getRun: (runId) => runs.get(caller, runId),
    waitingRuns: (cursor) => runs.list(caller, { status: 'awaiting_approval', cursor }),
    decide: async (runId, request) => (await runs.decide(caller, runId, request)).settled(gone),
    issueToken: (request) => tokens.issue(request),
    listTokens: () => tokens.list(),
    revokeToken: (id) => tokens.revoke(id),
  };
}
