import { expect, test } from 'vitest';
import { agent, calls, openBank } from '../runs/bank.js';
import { startAuthorizationServer, startProtectedServer } from '../support/authorization.js';
import { button, field, shows, visit } from './browser.js';

test('a user signs in at oidc-provider, stays signed in past expiry, and is asked again after a revocation', async () => {
  const authority = await startAuthorizationServer();
  const remote = await startProtectedServer(authority);
  const oauth = { flow: 'authorization_code', per: 'user' };
  const bank = await openBank({
    agents: { teller: agent() },
    server: { command: null, args: null, env: null, cwd: null, url: remote.url, oauth },
  });
  const whoami = async () => (await bank.run({ message: calls(['bank_whoami']) }, { 'x-agent-user': 'ann' })).body;

  const run = await whoami();
  const page = await visit(run.input_requests[0].url, { failures: /400/, otherOrigin: authority.url });
  await button(page, 'Deny').click();
  await shows(page, /Not signed in[^]*access_denied/);
  await page.goto(run.input_requests[0].url);
  await shows(page, 'This sign-in link has been used');

  async function signIn({ run_id }: any, account: string) {
    await page.goto((await bank.get(run_id)).input_requests[0].url);
    await field(page, 'Account').fill(account);
    await button(page, 'Allow').click();
    await shows(page, "You are signed in to 'bank'");
    expect((await bank.reaches(run_id, 'completed')).message).toBe(`Results: ${account}`);
  }

  // The first token's life is waited out. Any that replace it last, however slow the machine is.
  authority.tokenSeconds = 5;
  authority.provider.once('access_token.saved', () => (authority.tokenSeconds = 3600));
  await signIn(run, 'ann@crm');
  await expect.poll(() => authority.provider.AccessToken.find(authority.tokens[0]!)).toBeUndefined();
  expect((await whoami()).message).toBe('Results: ann@crm');
  expect(authority.grants).toEqual(['authorization_code', 'refresh_token']);

  authority.revokeGrants();
  const revoked = await whoami();
  expect(revoked).toMatchObject({ status: 'awaiting_input', input_requests: [{ kind: 'sign_in' }] });
  await signIn(revoked, 'ann@crm');
  expect(authority.grants.slice(2)).toEqual(['invalid_grant', 'authorization_code']);
});
