import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Loaded } from './config.js';

/** Reads UTF-8, or UTF-16 with a BOM. Other bytes are refused, since they would garble a prompt or a password unseen. */
export function readTextFile(path: string, label: string): Loaded<string> {
  let text: string;
  try {
    text = legacyHookDecode(readFileSync(path), 'utf-8');
  } catch (error) {
    return { ok: false, problem: `${label} ${whyUnreadable((error as NodeJS.ErrnoException).code)}` };
  }
  const garbled = text.search(/[\0\uFFFD]/);
  if (garbled < 0) return { ok: true, value: text };
  return { ok: false, problem: `${place(label, text, garbled)}: this is not UTF-8 text. Save the file as UTF-8.` };
}

/** `file:line:column` */
export function place(label: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${label}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Ends a sentence about a file. Node's own messages hold absolute paths, so only the error's code is used. */
export function whyUnreadable(code: string | undefined): string {
  if (code === 'ENOENT') return 'does not exist.';
  if (code === 'EACCES' || code === 'EPERM') return "cannot be read. Give the service's user permission to read it.";
  return `cannot be read (${code}).`;
}
