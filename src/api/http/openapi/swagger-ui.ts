// Only the assets of @fastify/swagger-ui are used. The plugin loads a static file server, at a cost to every start-up.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { App } from '../route.js';

const ASSETS = {
  'swagger-ui-bundle.js': 'text/javascript; charset=utf-8',
  'swagger-ui.css': 'text/css; charset=utf-8',
  'favicon-32x32.png': 'image/png',
};


const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agent-runner API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({ url: 'openapi.json', dom_id: '#api', deepLinking: true, validatorUrl: null });</script>
</html>
`;

export function swaggerUiRoutes(app: App): void {
  const config = { access: 'public', quiet: true } as const;

  app.get('/docs', { config }, (_request, reply) =>
    // Inside another site's frame, a visitor could be tricked into pressing Execute.
    reply.type('text/html; charset=utf-8').header('content-security-policy', "frame-ancestors 'none'").send(PAGE),
  );
  app.get('/docs/', { config }, (_request, reply) => reply.redirect('../docs'));

  for (const [name, type] of Object.entries(ASSETS)) {
    let content: Buffer | undefined;
    app.get(`/docs/${name}`, { config }, async (_request, reply) => {
      content ??= await readFile(createRequire(import.meta.url).resolve(`@fastify/swagger-ui/static/${name}`));
      return reply.type(type).header('cache-control', 'max-age=3600').send(content);
    });
  }
}
