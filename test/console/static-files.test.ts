import { expect, test } from 'vitest';
import { startService } from '../support/service.js';

test('serves the page and its files without a token, under a strict policy, and leaves other paths to the API', async () => {
  const service = await startService({ env: { ADMIN_TOKEN: 'the-admin-token-for-tests' } });
  const page = await service.get('/');
  const files = [...page.text.matchAll(/"(console\/[^"]+)"/g)].map(([, path]) => `/${path}`);
  expect(files).toHaveLength(3);

  for (const path of ['/', ...files]) {
    const { status, headers } = await service.get(path);
    expect(status, path).toBe(200);
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(headers.get('content-security-policy')).not.toContain('unsafe');
    expect(headers.get('x-content-type-options')).toBe('nosniff');
    expect((await service.get(path, { 'if-none-match': headers.get('etag')! })).status).toBe(304);
  }

  for (const path of ['/nothing', '/console/nothing.js', '/console/..%2fmain.js']) {
    expect((await service.get(path)).body.error).toMatchObject({ type: 'invalid_request', status: 404 });
  }
  expect((await service.post('/', {})).body.error).toMatchObject({ type: 'invalid_request', status: 405 });
});
