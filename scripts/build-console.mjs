// Bundles the console into static files.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** The licences of these packages require their text to be included in the bundle. */
const BUNDLED = ['preact', 'eventsource-parser'];

export function buildConsole(root) {
  const licences = BUNDLED.map(
    (name) => `${name}\n\n${readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8')}`,
  );
  buildSync({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((name) => `src/console/${name}`),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/console',
    bundle: true,
    minify: true,
    target: 'es2023',
    footer: { js: `/*!\n${licences.join('\n')}*/` },
    logLevel: 'warning',
  });
}
