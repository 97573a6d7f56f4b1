import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { PACKAGE_ROOT, SAMPLES_DIR } from '../../config/package-info.js';
import type { Context } from '../command.js';

const SCHEMAS = '.schemas';

export function initCommand(program: Command, { out }: Context): void {
  program
    .command('init')
    .description('copy the samples, a .env and a .gitignore into a folder, without overwriting your files')
    .argument('[folder]', 'where to put them', '.')
    .action(async (folder: string) => {
      const { readToolEnvironment } = await import('../../config/env/environment.js');
      const { Secrets } = await import('../../telemetry/secrets.js');
      const cwd = resolve(folder);
      mkdirSync(cwd, { recursive: true });
      const { variables } = readToolEnvironment({ cwd, secrets: new Secrets() });
      const agentsDir = resolve(cwd, variables.text('AGENTS_DIR') ?? 'agents');
      const result = { created: [] as string[], kept: [] as string[] };
      const place = (path: string, exists: boolean, write: (path: string) => void): void => {
        if (!exists) write(path);
        result[exists ? 'kept' : 'created'].push(relative('.', path));
      };

      // The samples depend on one another, so copy all of them or none.
      const hasAgents = existsSync(agentsDir) && readdirSync(agentsDir).some((name) => !name.startsWith('.'));
      place(agentsDir, hasAgents, (path) => cpSync(SAMPLES_DIR, path, { recursive: true, dereference: true }));
      if (hasAgents && agentsDir !== SAMPLES_DIR) {
        place(join(agentsDir, SCHEMAS), false, (path) =>
          cpSync(join(SAMPLES_DIR, SCHEMAS), path, { recursive: true, dereference: true }),
        );
      }
      const files = {
        '.env': readFileSync(join(PACKAGE_ROOT, '.env.example')),
        '.gitignore': '.env\ndata/\nnode_modules/\n',
      };
      for (const [name, content] of Object.entries(files)) {
        const mode = name === '.env' ? 0o600 : undefined;
        place(join(cwd, name), existsSync(join(cwd, name)), (path) =>
          writeFileSync(path, content, { flag: 'wx', mode }),
        );
      }

      out.result(result, [
        ...result.created.map((path) => `Wrote ${path}`),
        ...result.kept.map((path) => `Kept your ${path}`),
      ]);
      if (hasAgents) return;
      const enter = relative('.', cwd) === '' ? [] : [`  cd ${folder}`];
      out.note('', 'Next:', ...enter, '  npx agent-runner run notes "list my notes"', '  npx agent-runner serve');
    });
}
