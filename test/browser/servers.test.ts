import { expect, test } from 'vitest';
import { listen } from '../api/http/fixtures.js';
import { signIn, startAuthorizationServer, startProtectedServer } from '../support/authorization.js';
import { toolServer } from '../support/bundles.js';
import { startService } from '../support/service.js';
import { auditLooks } from './audit.js';
import { button, card, hasFocus, link, shows, visit } from './browser.js';

test('tells a dead server from a healthy one, checks each, and dates an error that is over', async () => {
  let isDown = true;
  const upstream = await startService({ files: { 'agents/.keep': '' } });
  const url = await listen(async (request, response) => {
    if (isDown) return void response.writeHead(502).end('<html><title>502 Bad Gateway</title><img src="/x"></html>');
    const { 'content-type': type = '', accept = '', 'mcp-session-id': session } = request.headers;
    const headers = { 'content-type': type, accept, ...(session && { 'mcp-session-id': String(session) }) };
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const reply = await upstream.post('/mcp', Buffer.concat(await request.toArray()).toString(), headers);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(reply.text);
  });
  const servers = { archive: { command: 'no-such-archive-server' }, books: toolServer('bank'), remote: { url } };
  const service = await startService({ files: { 'agents/mcp_servers.yaml': { servers } } });
  const page = await visit(`${service.url}/#/servers`);
  const [books, remote] = [card(page, 'books'), card(page, 'remote')];
  await shows(card(page, 'archive'), /Failed[^]*'no-such-archive-server' was not found/);
  await shows(card(page, 'calendar'), /Missing credentials[^]*GOOGLE_OAUTH_CREDENTIALS[^]*Set that variable/);
  await shows(remote, 'Not tried yet');

  await button(remote, 'Check').click();
  await button(books, 'Check').press('Enter');
  await shows(books, 'It answered');
  await hasFocus(button(books, 'Check'));
  await books.getByText('3 tools', { exact: true }).click();
  await shows(books, /charge\s+mail\s+balance/);
  await shows(remote, /Failed (just now|\d+ minutes? ago)[^]*502[^]*Could not connect/);
  expect(await remote.innerText()).not.toContain('<html');
  await auditLooks(page, 'servers');

  isDown = false;
  await button(remote, 'Check').click();
  await shows(remote, /An earlier error, (just now|\d+ minutes? ago)[^]*502[^]*It answered/);
});

test('signs the service in to a server, and out again', async () => {
  const { url } = await startProtectedServer(await startAuthorizationServer());
  const oauth = { flow: 'authorization_code' };
  const servers = { shop: { url, oauth }, mail: { url, oauth: { ...oauth, per: 'user' } } };
  const service = await startService({ files: { 'agents/mcp_servers.yaml': { servers } } });
  const page = await visit(`${service.url}/#/servers`);
  const [shop, mail] = [card(page, 'shop'), card(page, 'mail')];
  await shows(shop, 'Needs a sign-in');
  await button(shop, 'Sign in').click();
  const address = await link(shop, 'Open the sign-in page').getAttribute('href');
  await button(mail, 'Check').click();
  await shows(mail, 'Not tried, as it needs a user');
  await button(mail, 'Sign out all users').click();
  await shows(mail, 'Each user will have to sign in again');
  await auditLooks(page, 'servers-sign-in');

  await signIn(address!, 'ann');
  await button(shop, 'Check').click();
  await shows(shop, /Signed in[^]*It answered/);
  await button(shop, 'Sign out').click();
  await button(shop, 'Sign out of shop').click();
  await shows(shop, 'Needs a sign-in');
});
