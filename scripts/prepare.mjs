// npm runs this after an install in a checkout, and before it packs one or installs it from a git URL.
import { existsSync } from 'node:fs';

const has = (path) => existsSync(new URL(`../${path}`, import.meta.url));

if (has('node_modules/typescript')) {
  await import('./build.mjs');
} else if (!has('dist/main.js')) {
  // If dist/ exists this is no error, because a deployment may run `npm ci --omit=dev` after the build.
  console.error('Building needs the development dependencies. Run `npm ci --include=dev` first.');
  process.exit(1);
}
