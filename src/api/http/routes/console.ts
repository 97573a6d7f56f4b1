// The console's static files. Each has a route of its own, so that any other path still gets the API's 404 or 405.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../../config/package-info.js';
import type { App } from '../route.js';

const FILES = [
  { url: '/', name: 'index.html', type: 'text/html' },
  { url: '/console/main.js', name: 'main.js', type: 'text/javascript' },
  { url: '/console/main.css', name: 'main.css', type: 'text/css' },
  { url: '/console/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy to make trusted values, the browser refuses every way of turning a string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'referrer-policy': 'same-origin',
  // A browser asks each time whether its copy still holds, so an upgrade shows at once.
  'cache-control': 'no-cache',
};

export function consoleRoutes(app: App): void {
  for (const { url, name, type } of FILES) {
    let file: { content: Buffer; etag: string } | undefined;
    app.get(url, { config: { access: 'public', quiet: true } }, async ({ headers }, reply) => {
      file ??= await load(name);
      reply.headers({ ...HEADERS, etag: file.etag });
      if (headers['if-none-match']?.includes(file.etag)) return reply.code(304).send();
      return reply.type(`${type}; charset=utf-8`).send(file.content);
    });
  }
}

async function load(name: string): Promise<{ content: Buffer; etag: string }> {
  const content = await readFile(join(PACKAGE_ROOT, 'dist/console', name));
  return { content, etag: `"${createHash('sha256').update(content).digest('base64url')}"` };
}
