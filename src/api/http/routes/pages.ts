// The two web pages: the console at / and Swagger UI at /docs. Each static file has its own route, so that any other
// path still gets the API's 404 or 405.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../../config/package-info.js';
import type { App } from '../route.js';

const CONSOLE_FILES = [
  { url: '/', name: 'index.html', type: 'text/html' },
  { url: '/console/main.js', name: 'main.js', type: 'text/javascript' },
  { url: '/console/main.css', name: 'main.css', type: 'text/css' },
  { url: '/console/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
];

const CONSOLE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With Trusted Types required and no policy allowed, the browser never turns a string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const CONSOLE_HEADERS = {
  'content-security-policy': CONSOLE_POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'referrer-policy': 'same-origin',
  // The browser revalidates its copy on each load, so an upgrade takes effect at once.
  'cache-control': 'no-cache',
};

// Only the files of @fastify/swagger-ui are used. Its plugin loads a static file server, which slows every start-up.
const SWAGGER_FILES = {
  'swagger-ui-bundle.js': 'text/javascript; charset=utf-8',
  'swagger-ui.css': 'text/css; charset=utf-8',
  'favicon-32x32.png': 'image/png',
};

const SWAGGER_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agent-runner API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>
fetch('openapi.json').then((response) => response.json()).then((document) => {
  // The document names "/" as its server, which is outside a proxy's path prefix.
  const servers = [{ url: new URL('.', location.href).href.slice(0, -1) }];
  SwaggerUIBundle({ spec: { ...document, servers }, dom_id: '#api', deepLinking: true, validatorUrl: null });
});
</script>
</html>
`;

const config = { access: 'public', quiet: true } as const;

export function pageRoutes(app: App): void {
  for (const { url, name, type } of CONSOLE_FILES) {
    let file: { content: Buffer; etag: string } | undefined;
    app.get(url, { config }, async ({ headers }, reply) => {
      file ??= await loadConsoleFile(name);
      reply.headers({ ...CONSOLE_HEADERS, etag: file.etag });
      if (headers['if-none-match']?.includes(file.etag)) return reply.code(304).send();
      return reply.type(`${type}; charset=utf-8`).send(file.content);
    });
  }

  app.get('/docs', { config }, (_request, reply) =>
    // Inside another site's frame, a visitor could be tricked into pressing Execute.
    reply
      .type('text/html; charset=utf-8')
      .header('content-security-policy', "frame-ancestors 'none'")
      .send(SWAGGER_PAGE),
  );
  app.get('/docs/', { config }, (_request, reply) => reply.redirect('../docs'));

  for (const [name, type] of Object.entries(SWAGGER_FILES)) {
    let content: Buffer | undefined;
    app.get(`/docs/${name}`, { config }, async (_request, reply) => {
      content ??= await readFile(createRequire(import.meta.url).resolve(`@fastify/swagger-ui/static/${name}`));
      return reply.type(type).header('cache-control', 'max-age=3600').send(content);
    });
  }
}

async function loadConsoleFile(name: string): Promise<{ content: Buffer; etag: string }> {
  const content = await readFile(join(PACKAGE_ROOT, 'dist/console', name));
  return { content, etag: `"${createHash('sha256').update(content).digest('base64url')}"` };
}
