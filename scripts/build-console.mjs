// Bundles the console into static files.
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';

export function buildConsole(root) {
  const { metafile } = buildSync({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((name) => `src/console/${name}`),
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/console',
    bundle: true,
    minify: true,
    target: 'es2023',
    metafile: true,
    logLevel: 'warning',
  });
  // The licences of the bundled packages require their text to be included.
  const inputs = Object.keys(metafile.inputs).map((path) => /^(.*node_modules\/)((?:@[^/]+\/)?[^/]+)/.exec(path));
  const folders = new Map(inputs.filter(Boolean).map(([folder, , name]) => [name, resolve(root, folder)]));
  const licences = [...folders].map(([name, folder]) => {
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`;
  });
  appendFileSync(join(root, 'dist/console/main.js'), `/*!\n${licences.join('\n')}*/\n`);
}
