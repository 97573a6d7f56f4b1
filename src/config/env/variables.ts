import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, sep } from 'node:path';
import { parse } from 'dotenv';
import type { Path } from '../../lib/json-schema.js';
import { isJsonObject } from '../../schemas/json.js';
import { type Issue, readTextFile } from '../files/document.js';
import { secretsInVariable } from './credentials.js';
import type { Environment } from './environment.js';

export type RawVariables = Readonly<Record<string, string | undefined>>;

const TRUE = ['1', 'true', 'yes', 'on'];
const FALSE = ['0', 'false', 'no', 'off'];

/** Returns undefined if the text is not a recognised word for true or false. */
export function parseFlag(text: string): boolean | undefined {
  const word = text.toLowerCase();
  if (TRUE.includes(word)) return true;
  return FALSE.includes(word) ? false : undefined;
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** Typed access to environment variables. A blank one counts as unset, and a bad one throws an error that names it. */
export class Variables {
  readonly #values = new Map<string, string>();

  /** Later layers override earlier ones. */
  constructor(layers: readonly RawVariables[]) {
    for (const [name, value] of layers.flatMap((layer) => Object.entries(layer))) {
      if (value !== undefined) this.#values.set(canonical(name), value.trim());
    }
  }

  entries(): Iterable<[string, string]> {
    return this.#values;
  }

  text(name: string): string | undefined {
    return this.#values.get(canonical(name)) || undefined;
  }

  list(name: string): string[] {
    return (this.text(name) ?? '').split(/[\s,]+/).filter(Boolean);
  }

  flag(name: string, fallback: boolean): boolean {
    const text = this.text(name);
    if (text === undefined) return fallback;
    return parseFlag(text) ?? this.reject(name, 'true or false (or 1 or 0)');
  }

  integer(name: string, fallback: number, min: number, max: number): number {
    const text = this.text(name);
    if (text === undefined) return fallback;
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    return value >= min && value <= max ? value : this.reject(name, `a whole number from ${min} to ${max}`);
  }

  decimal(name: string, fallback: number, min: number, max: number): number {
    const text = this.text(name);
    if (text === undefined) return fallback;
    const value = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
    return value >= min && value <= max ? value : this.reject(name, `a number from ${min} to ${max}`);
  }

  /** The error does not quote a bad value, because a URL may contain a password. */
  url(name: string): string | undefined {
    const text = this.text(name);
    if (text === undefined || isHttpUrl(text)) return text;
    throw new Error(`${name} must be a URL that starts with http:// or https://.`);
  }

  reject(name: string, expected: string): never {
    throw new Error(`${name} must be ${expected}, but it is ${JSON.stringify(this.text(name))}.`);
  }
}

/** On Windows, variable names are case-insensitive, and `PATH` is spelled `Path`. */
function canonical(name: string): string {
  return process.platform === 'win32' ? name.toUpperCase() : name;
}

export function readDotEnv(cwd: string): RawVariables {
  const path = join(cwd, '.env');
  // Python users often name a virtual environment `.env`.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true) return {};
  const text = readTextFile(path, '.env');
  if (!text.ok) throw new Error(text.problem);
  const values = parse(text.value);
  // dotenv ends an unquoted value at any #, which would truncate a password. Shells and Compose need a space before it.
  for (const [, name = '', head, tail] of text.value.matchAll(/^[ \t]*(?:export +)?(\w+) *= *([^\s'"`#]+)(#\S*)/gm)) {
    if (values[name] === head) values[name] = `${head}${tail}`;
  }
  return values;
}

interface Expansion<T> {
  value: T;
  /**
   * Variables that are unset or empty and have no default. Their placeholders stay in `value`, so it must not be used.
   */
  missingVars: string[];
  /** The values of the variables that were used. */
  values: string[];
  secrets: string[];
  issues: Issue[];
}

const PLACEHOLDER = /\$\$\{|\$\{([^}]*)(\}?)/g;
const REFERENCE = /^(?:env:)?([A-Za-z_]\w*)(?::-((?:(?!\$\{).)*))?$/s;

/**
 * Expands `${NAME}` in every string of a parsed value. A variable's content is never expanded again. `userText` gives
 * the text for `${user.id}` and `${user.caller}`, at the paths where they are allowed.
 */
export function expand<T>(
  written: T,
  { variables, settings, cwd }: Pick<Environment, 'variables' | 'settings' | 'cwd'>,
  userText?: (name: 'user.id' | 'user.caller', path: Path) => string | undefined,
): Expansion<T> {
  const missing = new Set<string>();
  const values: string[] = [];
  const secrets: string[] = [];
  const issues: Issue[] = [];

  /** Resolves the placeholders that VS Code and Cursor define. */
  function editorPath(name: string): string | undefined {
    if (name === 'workspaceFolder') return cwd;
    if (name === 'workspaceFolderBasename') return basename(cwd);
    if (name === 'userHome') return homedir();
    return name === 'pathSeparator' || name === '/' ? sep : undefined;
  }

  function expandText(text: string, path: Path): string {
    return text.replace(PLACEHOLDER, (placeholder, inside: string | undefined, closed: string) => {
      if (inside === undefined) return '${';
      const known = closed && editorPath(inside);
      if (known) return known;
      if (closed && inside.startsWith('user.')) {
        const isKnown = inside === 'user.id' || inside === 'user.caller';
        const value = isKnown ? userText?.(inside, path) : undefined;
        if (value !== undefined) return value;
        const message = isKnown
          ? `${placeholder} works only in a tool server's headers, env and args. Pass the user in one of those.`
          : `${placeholder} is not supported. Write \${user.id} or \${user.caller}.`;
        issues.push({ path, message });
        return placeholder;
      }
      const [, name, fallback] = (closed && REFERENCE.exec(inside)) || [];
      if (name === undefined) {
        const shown = closed ? placeholder : 'a ${ with no }';
        const advice = inside.startsWith('input:')
          ? 'A service cannot prompt for it. Put the value in a variable, and write ${NAME}.'
          : 'Write ${NAME} or ${NAME:-default}, or $${ for a literal ${.';
        issues.push({ path, message: `${shown} is not supported. ${advice}` });
        return placeholder;
      }
      const value = (name === 'DATA_DIR' ? settings.dataDir : variables.text(name)) ?? fallback;
      if (value === undefined) missing.add(name);
      if (value === undefined) return placeholder;
      if (value !== fallback) values.push(value);
      secrets.push(...secretsInVariable(name, value));
      return value;
    });
  }

  function walk(value: unknown, path: Path): unknown {
    if (typeof value === 'string') return expandText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...path, index]));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...path, key])]));
  }

  const value = walk(written, []) as T;
  return { value, missingVars: [...missing], values, secrets, issues };
}
