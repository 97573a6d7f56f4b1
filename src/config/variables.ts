import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { readTextFile } from './text-file.js';

export type RawVariables = Readonly<Record<string, string | undefined>>;

const TRUE = ['1', 'true', 'yes', 'on'];
const FALSE = ['0', 'false', 'no', 'off'];

/** Undefined for text that is neither a yes nor a no. */
export function parseFlag(text: string): boolean | undefined {
  const word = text.toLowerCase();
  if (TRUE.includes(word)) return true;
  return FALSE.includes(word) ? false : undefined;
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** Environment variables, read by type. A blank one counts as unset, and a bad one throws, naming itself. */
export class Variables {
  readonly #values = new Map<string, string>();

  /** A later layer wins. */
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
    return parseFlag(text) ?? this.refuse(name, 'true or false (or 1 or 0)');
  }

  integer(name: string, fallback: number, min: number, max: number): number {
    const text = this.text(name);
    if (text === undefined) return fallback;
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    return value >= min && value <= max ? value : this.refuse(name, `a whole number from ${min} to ${max}`);
  }

  decimal(name: string, fallback: number, min: number, max: number): number {
    const text = this.text(name);
    if (text === undefined) return fallback;
    const value = /^\d*\.?\d+$/.test(text) ? Number(text) : NaN;
    return value >= min && value <= max ? value : this.refuse(name, `a number from ${min} to ${max}`);
  }

  /** A bad value is not quoted, since a URL may hold a password. */
  url(name: string): string | undefined {
    const text = this.text(name);
    if (text === undefined || isHttpUrl(text)) return text;
    throw new Error(`${name} must be a URL that starts with http:// or https://.`);
  }

  refuse(name: string, expected: string): never {
    throw new Error(`${name} must be ${expected}, but it is ${JSON.stringify(this.text(name))}.`);
  }
}

/** Windows ignores the case of names, and spells its own `Path`. */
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
  // dotenv ends an unquoted value at any #, which would cut a password short. Shells and Compose need a space before it.
  for (const [, name = '', head, tail] of text.value.matchAll(/^[ \t]*(?:export +)?(\w+) *= *([^\s'"`#]+)(#\S*)/gm)) {
    if (values[name] === head) values[name] = `${head}${tail}`;
  }
  return values;
}
