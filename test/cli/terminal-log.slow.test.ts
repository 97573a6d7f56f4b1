import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listen } from '../api/http/fixtures.js';
import { mainProgram } from '../support/service.js';
import { type Files, workspace } from '../support/workspace.js';
import { GATED_SUM } from './cli.js';

const ESC = '\u001b';
const files = { ...GATED_SUM, 'agents/lead.json': { system_prompt: 'Search.', tools: ['websearch'] } };

/** Starts `serve` on a real pseudo-terminal. util-linux's `script` provides it, and is part of every Debian system. */
async function serveOnTerminal(env: Record<string, string> = {}, extraFiles: Files = {}) {
  const dir = workspace({ ...files, ...extraFiles });
  const MAIN = await mainProgram();
  const child = spawn('script', ['-qefc', 'exec "$NODE" "$MAIN"', '/dev/null'], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, NODE: process.execPath, MAIN, TERM: 'xterm', PORT: '0', ...env },
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => (output += chunk));
  const exitCode = once(child, 'close').then(([code]) => code);
  child.stdin.on('error', () => {});
  const pressCtrlC = () => (child.stdin.write('\u0003'), exitCode);
  onTestFinished(pressCtrlC);

  const text = () => stripVTControlCharacters(output).replaceAll('\r\n', '\n');
  async function waitFor(pattern: RegExp) {
    await expect.poll(text, { timeout: 25_000 }).toMatch(pattern);
    return pattern.exec(text())!;
  }
  const url = async () => (await waitFor(/Listening on (\S+)\n/))[1]!;
  return { raw: () => output, text, waitFor, url, pressCtrlC, exitCode };
}

describe.runIf(process.platform === 'linux')('the log on a terminal', () => {
  it('opens with the address, the console and what is not ready, and then has one line for each entry', async () => {
    const terminal = await serveOnTerminal({}, { 'agents/broken.json': '{' });
    const url = await terminal.url();
    await fetch(`${url}/agents/sum`);
    await terminal.waitFor(/^\[\d\d:\d\d:\d\d\] INFO: GET \/agents\/sum 200 \d+ ms {2}caller=anonymous\n/m);
    expect(await terminal.pressCtrlC()).toBe(0);

    const [summary, ...entries] = terminal.text().split(/^(?=\[\d\d:)/m);
    expect(summary!.split('\n').slice(0, 3)).toEqual([
      `Listening on ${url}`,
      `  Console   ${url}/`,
      `  API docs  ${url}/docs`,
    ]);
    expect(summary).toContain('Ready: sum (scripted)');
    expect(summary).toMatch(
      /Not ready:\n {2}broken .*\n {2}lead +websearch: Missing TAVILY_API_KEY.*\n +no usable model/,
    );
    expect(summary!.match(/Set OPENAI_API_KEY/g)).toHaveLength(1);
    // This one was logged before the service had an address.
    expect(entries[0]).toMatch(/^\S+ ERROR: .*broken\.json.*\n$/);
    expect(terminal.raw()).toContain(`${ESC}[32mINFO`);
  });

  it("has no colour with NO_COLOR, redacts secrets, and escapes a caller's control characters", async () => {
    const ADMIN_TOKEN = 'the-admin-token-0123456789';
    const terminal = await serveOnTerminal({ NO_COLOR: '1', ADMIN_TOKEN });
    const name = encodeURIComponent(`${ESC}[2J\u009b\u202e\r\n[00:00:00] ERROR: forged ${ADMIN_TOKEN}`);
    await fetch(`${await terminal.url()}/agents/${name}`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } });
    await terminal.waitFor(/ 404 .*forged \[redacted\].* request_id=\S+\n/);

    expect(terminal.raw().replaceAll('\r\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(terminal.text()).not.toMatch(/^\[00:00:00\] ERROR/m);
    expect(terminal.text()).not.toContain(ADMIN_TOKEN);
  });

  it('leaves out the summary when LOG_LEVEL is above info', async () => {
    const terminal = await serveOnTerminal({ LOG_LEVEL: 'warn' });
    await terminal.waitFor(/WARN: ADMIN_TOKEN is not set.*\n/);
    expect(terminal.text().trimEnd().split('\n')).toHaveLength(1);
  });

  it('shows the entries so far, and the error, when start-up fails', async () => {
    const { port } = new URL(await listen(() => {}));
    const terminal = await serveOnTerminal({ PORT: port }, { 'agents/broken.json': '{' });
    expect(await terminal.exitCode).toBe(1);
    expect(terminal.text()).toMatch(/^\S+ ERROR: .*broken\.json.*\nerror: Cannot listen on /);
  });
});
