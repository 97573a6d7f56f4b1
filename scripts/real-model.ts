// Checks that a real model calls a real MCP tool through the built service. Keys and URLs come from the environment.
// Usage: npm run real-model -- <provider:name> [model_options as JSON]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

interface Run {
  message?: string;
  tool_calls?: { result?: string; status: string }[];
}

const [model, options = '{}'] = process.argv.slice(2);
if (!model) {
  console.error('Usage: npm run real-model -- <provider:name> [model_options as JSON]');
  process.exit(2);
}

const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'agent-runner-'));
const agent = {
  model,
  model_options: JSON.parse(options) as unknown,
  system_prompt: 'Use the tool for arithmetic, then tell the user its result.',
  tools: ['everything/get-sum'],
  max_turns: 3,
};
const server = inProject('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const servers = { everything: { command: process.execPath, args: [server, 'stdio'] } };
mkdirSync(join(dir, 'agents'));
writeFileSync(join(dir, 'agents/adder.json'), JSON.stringify(agent));
writeFileSync(join(dir, 'agents/mcp_servers.json'), JSON.stringify({ servers }));

// Pass on only the providers' variables, so that the run stays out of any database or collector that this shell points to.
const inherited = Object.entries(process.env).filter(([name]) =>
  /^(?:PATH$|(?:OPENAI|ANTHROPIC|GEMINI|GOOGLE|OLLAMA)_|(?:HTTPS?|NO)_PROXY$)/i.test(name),
);
const service = spawn(process.execPath, [inProject('dist/main.js'), 'serve'], {
  cwd: dir,
  env: { ...Object.fromEntries(inherited), PORT: '0' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(service, 'exit');

try {
  const address = await addressIn(service.stdout);
  const results = [await check(address, false), await check(address, true)];
  process.exitCode = results.every(Boolean) ? 0 : 1;
} finally {
  service.kill();
  await exited;
  rmSync(dir, { recursive: true, force: true });
}

async function check(address: string, stream: boolean): Promise<boolean> {
  const response = await fetch(`${address}/agents/adder/run`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ message: 'What is the sum of 4821 and 3377?', stream }),
  });
  const body = await response.text();
  // The last event of a stream holds the run.
  const lastEvent = body.split('\n').findLast((line) => line.startsWith('data: '));
  const run = lastEvent
    ? (JSON.parse(lastEvent.slice('data: '.length)) as { run: Run }).run
    : (JSON.parse(body) as Run);
  console.log(JSON.stringify(run, null, 2));
  const called = run.tool_calls?.some(({ status, result }) => status === 'ok' && result?.includes('8198')) ?? false;
  const answered = /8,?198/.test(run.message ?? '');
  console.log(
    `${stream ? 'Streamed' : 'Plain'}. Called the tool correctly: ${called}. Reported its result: ${answered}.`,
  );
  return called && answered;
}

async function addressIn(log: Readable): Promise<string> {
  for await (const line of createInterface(log)) {
    const address = /Listening on (http:\/\/[^\s"]+:\d+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error('The service did not start. Run "npm run build" first.');
}
