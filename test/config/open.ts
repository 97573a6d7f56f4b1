import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import type { Loaded } from '../../src/config/files/document.js';
import { readEnvironment } from '../../src/config/env/environment.js';
import { openConfig } from '../../src/config/config.js';
import { Secrets } from '../../src/telemetry/secrets.js';
import { type Files, workspace, writeFiles } from '../support/workspace.js';

/** Opens `agents/` in `dir`, watching, with none of this shell's variables. */
export async function openIn(dir: string, env: Record<string, string> = {}) {
  const secrets = new Secrets();
  const environment = readEnvironment({ cwd: dir, env, secrets });
  const config = await openConfig({ environment, secrets, log: pino({ level: 'silent' }), watch: true });
  onTestFinished(() => config.close());
  return {
    dir,
    config,
    secrets,
    snapshot: config.current(),
    write: (files: Files) => writeFiles(`${dir}/agents`, files),
  };
}

/** `files` are relative to the agents folder. */
export function open(files: Files, env: Record<string, string> = {}) {
  const inFolder = Object.entries({ '.keep': '', ...files }).map(([name, content]) => [`agents/${name}`, content]);
  return openIn(workspace(Object.fromEntries(inFolder)), env);
}

export function valueOf<T>(loaded: Loaded<T> | undefined): T {
  expect(loaded).toMatchObject({ ok: true });
  return (loaded as { value: T }).value;
}

export function problemOf(loaded: Loaded<unknown> | undefined) {
  return loaded?.ok === false ? loaded.problem : undefined;
}
