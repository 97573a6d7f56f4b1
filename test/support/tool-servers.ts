// The tests start these MCP servers about a hundred times, and most of a start is spent loading the SDK's modules.
// Each is therefore bundled into one file before the tests run, which halves that time.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCES = { bank: 'bank-server.mjs', memory: 'memory-server.mjs' };

/** Returns the server block that starts one of the bundles. */
export function toolServer(name: keyof typeof SOURCES) {
  return { command: process.execPath, args: [join(process.env.TEST_TOOL_SERVERS!, `${name}.mjs`)] };
}

/** Vitest's global set-up. */
export async function setup() {
  const outdir = (process.env.TEST_TOOL_SERVERS = mkdtempSync(join(tmpdir(), 'agent-runner-servers-')));
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
    entryPoints: SOURCES,
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  return () => rmSync(outdir, { recursive: true });
}
