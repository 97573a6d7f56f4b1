import { homedir } from 'node:os';
import { sep } from 'node:path';
import { isJsonObject } from '../schemas/json.js';
import { secretsInVariable } from './credentials.js';
import type { Fault, Path } from './document.js';
import type { Environment } from './environment.js';

interface Expansion<T> {
  value: T;
  /** Unset or empty, with no default. Their placeholders stay in `value`, which must then not be used. */
  missingVars: string[];
  secrets: string[];
  faults: Fault[];
}

const PLACEHOLDER = /\$\$\{|\$\{([^}]*)(\}?)/g;
const REFERENCE = /^(?:env:)?([A-Za-z_]\w*)(?::-((?:(?!\$\{).)*))?$/s;

/** Expands every string in a parsed value, once: what a variable holds is never read as syntax. */
export function expand<T>(
  written: T,
  { variables, settings, cwd }: Pick<Environment, 'variables' | 'settings' | 'cwd'>,
): Expansion<T> {
  const missing = new Set<string>();
  const secrets: string[] = [];
  const faults: Fault[] = [];

  /** The paths that blocks from VS Code and Cursor name. */
  function editorPath(name: string): string | undefined {
    if (name === 'workspaceFolder') return cwd;
    if (name === 'userHome') return homedir();
    return name === 'pathSeparator' || name === '/' ? sep : undefined;
  }

  function expandText(text: string, path: Path): string {
    return text.replace(PLACEHOLDER, (placeholder, inside: string | undefined, closed: string) => {
      if (inside === undefined) return '${';
      const known = closed && editorPath(inside);
      if (known) return known;
      const [, name, fallback] = (closed && REFERENCE.exec(inside)) || [];
      if (name === undefined) {
        const shown = closed ? placeholder : 'a ${ with no }';
        const cure = inside.startsWith('input:')
          ? 'A service cannot prompt for it. Put the value in a variable, and write ${NAME}.'
          : 'Write ${NAME} or ${NAME:-default}, or $${ for a literal ${.';
        faults.push({ path, message: `${shown} is not supported. ${cure}` });
        return placeholder;
      }
      const value = (name === 'DATA_DIR' ? settings.dataDir : variables.text(name)) ?? fallback;
      if (value === undefined) missing.add(name);
      else secrets.push(...secretsInVariable(name, value));
      return value ?? placeholder;
    });
  }

  function walk(value: unknown, path: Path): unknown {
    if (typeof value === 'string') return expandText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...path, index]));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...path, key])]));
  }

  const value = walk(written, []) as T;
  return { value, missingVars: [...missing], secrets, faults };
}
