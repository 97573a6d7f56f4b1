// Writes dist/ from src/.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildConsole } from './build-console.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');

rmSync(dist, { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { cwd: root, stdio: 'inherit' });
cpSync(join(root, 'src/sales/ranking/vocabulary.yaml'), join(dist, 'sales/ranking/vocabulary.yaml'));
buildConsole(root);
chmodSync(join(dist, 'main.js'), 0o755);
writeFileSync(join(dist, 'commit.txt'), `${process.env.COMMIT_HASH || ownCommit()}\n`);

function ownCommit() {
  // `git archive` fills this in (see .gitattributes). npm installs a GitHub URL from such an archive, without .git.
  const archived = '$Format:%H$';
  if (!archived.startsWith('$')) return archived;
  // Without a .git of its own, git would report the commit of an enclosing repository.
  if (!existsSync(join(root, '.git'))) return 'unknown';
  try {
    const args = ['--git-dir', join(root, '.git'), 'rev-parse', 'HEAD'];
    return execFileSync('git', args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch {
    return 'unknown';
  }
}
