// The application's back end. It serves the page, and gets a token for the user who is signed in.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const { ADMIN_TOKEN, AGENT = 'mileage', AGENT_RUNNER_URL: url = 'http://127.0.0.1:8000', PORT = 3000 } = process.env;
if (!ADMIN_TOKEN) throw new Error('Set ADMIN_TOKEN to the value that the service has.');

async function createSession() {
  // A real application takes this from its own sign-in.
  const user = 'ann';
  const response = await fetch(`${url}/tokens`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'chat-example', user, agents: [AGENT], rate_limit_per_minute: 120 }),
  });
  const { token, error } = await response.json();
  if (error) throw new Error(error.message);
  return JSON.stringify({ url, agent: AGENT, token });
}

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const bundle = await build({
  entryPoints: [here('page.jsx')],
  bundle: true,
  jsx: 'automatic',
  minify: true,
  write: false,
});
const routes = new Map([
  ['GET /', { type: 'text/html', respond: () => readFile(here('index.html')) }],
  ['GET /page.jsx', { type: 'text/javascript', respond: () => bundle.outputFiles[0].contents }],
  ['POST /session', { type: 'application/json', respond: createSession }],
]);

const server = createServer(async (request, response) => {
  const { type, respond } = routes.get(`${request.method} ${request.url.split('?')[0]}`) ?? {};
  if (!respond) return response.writeHead(404).end();
  try {
    const body = await respond();
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);
  } catch (error) {
    response.writeHead(502).end(`Could not get a token from ${url}: ${error.message}`);
  }
});
server.listen(PORT, '127.0.0.1', () => console.log(`Open http://127.0.0.1:${server.address().port}`));
