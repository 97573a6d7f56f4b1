import { expect, test } from 'vitest';
import { ADMIN_TOKEN, ECHO, expectFailure, rawRequest } from '../api/http/fixtures.js';
import { startService } from '../support/service.js';

const preflight = (origin: string) => ({
  origin,
  'access-control-request-method': 'DELETE',
  'access-control-request-headers': 'authorization',
});

test('an open service refuses a foreign Host or Origin, unless the settings name it', async () => {
  const service = await startService({
    files: ECHO,
    env: { ALLOWED_HOSTS: 'agents.example', CORS_ORIGINS: 'https://app.example' },
  });
  const at = (host: string) =>
    rawRequest(service.url, `GET /agents HTTP/1.1\r\nhost: ${host}\r\nconnection: close\r\n\r\n`);
  for (const host of ['localhost:8000', 'LOCALHOST', '127.0.0.1', '[::1]:8000', 'agents.example:443']) {
    expect((await at(host)).status, host).toBe(200);
  }
  for (const host of [
    'evil.example',
    'localhost.evil.example',
    '127.0.0.1.evil.example',
    'localhost:80@evil.example',
    '',
  ]) {
    expectFailure(await at(host), 403, 'forbidden', 'ALLOWED_HOSTS');
  }

  const from = (origin: string) => service.post('/agents/echo/run', { message: 'hi' }, { origin });
  for (const origin of ['https://evil.example', 'null', 'http://localhost:1', 'https://app.example.evil.example']) {
    expectFailure(await from(origin), 403, 'forbidden', 'CORS_ORIGINS');
  }
  expect((await service.get('/runs')).body.runs).toEqual([]);
  for (const origin of [service.url, 'https://agents.example', 'https://app.example']) {
    const { status, headers } = await from(origin);
    expect(status).toBe(200);
    expect(headers.get('access-control-allow-origin')).toBe(origin === 'https://app.example' ? origin : null);
  }
  expect((await service.request('OPTIONS', '/threads/t', undefined, preflight('https://evil.example'))).status).toBe(
    403,
  );
  expectFailure(await service.post('/tokens', { name: 'later' }), 403, 'forbidden', 'ADMIN_TOKEN');
});

test('with DEBUG a page of any origin passes its preflight without a token, and can read a 401', async () => {
  const service = await startService({ files: ECHO, env: { ADMIN_TOKEN, DEBUG: '1' } });
  const asked = await service.request('OPTIONS', '/threads/t', undefined, preflight('https://any.example'));
  expect(asked.status).toBe(204);
  expect(Object.fromEntries(asked.headers)).toMatchObject({
    'access-control-allow-origin': '*',
    'access-control-allow-methods': expect.stringContaining('DELETE'),
    'access-control-allow-headers': 'authorization',
  });
  const refused = await service.get('/agents', { origin: 'https://any.example' });
  expect([refused.status, refused.headers.get('access-control-allow-origin')]).toEqual([401, '*']);
});
