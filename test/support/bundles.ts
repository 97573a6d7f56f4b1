// Most of a short-lived process's time goes on loading modules. Programs that the tests start many times are therefore
// bundled first, which more than halves the cost of each start.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TOOL_SERVERS = { bank: 'test/support/bank-server.mjs', memory: 'test/support/memory-server.mjs' };
const OPTIONS: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  outExtension: { '.js': '.mjs' },
};

/** Vitest's global set-up. */
export async function setup() {
  const outdir = (process.env.TEST_BUNDLES = mkdtempSync(join(tmpdir(), 'agent-runner-bundles-')));
  await build({ ...OPTIONS, entryPoints: TOOL_SERVERS, outdir });
  return () => rmSync(outdir, { recursive: true });
}

/** Returns the server block that starts one of the test MCP servers. */
export function toolServer(name: keyof typeof TOOL_SERVERS) {
  return { command: process.execPath, args: [join(process.env.TEST_BUNDLES!, `${name}.mjs`)] };
}

/** Returns the path of `src/main.ts` as a bundle. The first worker to ask builds it, and the others wait. */
export async function bundledMain() {
  const outdir = join(process.env.TEST_BUNDLES!, 'service');
  const ready = join(outdir, 'ready');
  if (createsFolder(outdir)) {
    symlinkSync(join(ROOT, 'node_modules'), join(outdir, 'node_modules'), 'junction');
    await build({
      ...OPTIONS,
      entryPoints: ['src/main.ts'],
      outdir,
      // What the source imports lazily is then not parsed at start-up.
      splitting: true,
      minifyWhitespace: true,
      // libsql is native. The others are CommonJS and imported lazily, and as chunks they would lose their named exports.
      external: ['libsql', 'undici', 'standardwebhooks'],
      // jsonc-parser's CommonJS build cannot be bundled.
      alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
      // CommonJS dependencies still call `require` for Node's own modules.
      banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
      plugins: [keepSourceUrls],
    });
    writeFileSync(ready, '');
  }
  while (!existsSync(ready)) await sleep(25);
  return join(outdir, 'main.mjs');
}

/** The source finds the package's other files relative to its own URL. */
const keepSourceUrls: Plugin = {
  name: 'keep-source-urls',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
      loader: 'ts',
    })),
};

function createsFolder(path: string) {
  try {
    mkdirSync(path);
    return true;
  } catch {
    return false;
  }
}
