import { cutText } from '../lib/text.js';

export const CANCELLED = 'The call was cancelled.';

/** The largest message that is read from any server. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `its reply was larger than ${MAX_MESSAGE_BYTES / 1024 / 1024} MiB`;

const EXPLANATION_CHARS = 800;

export type Redact = (text: string) => string;

/** A transport's proof that a request did not run. Every other failure to send leaves that in doubt. */
export class Undelivered extends Error {
  constructor(
    message: string,
    /** Whether the connection is of no more use. */
    readonly fatal = true,
  ) {
    super(message);
  }
}

const STACK_LINE = /^\s+(at |File ")|^\s*[~^]+\s*$|^Traceback \(most recent call last\)|^Node\.js v\d/;
/** A path of two steps or more, unless it is part of a URL or of a relative path. The group is its last step. */
const POSIX_PATH = /(?:file:\/\/|(?<![\w/.~@\]-]))(?:\/[^\s/'"`()]+)+\/([^\s/'"`()]*)/g;
const WINDOWS_PATH = /\b[A-Za-z]:\\(?:[^\\\n'"`]*\\)*([^\s\\'"`]*)/g;
// oxlint-disable-next-line no-control-regex
const COLOUR = /\u001b\[[\d;]*m/g;

/** Makes what a server or a library said fit for a caller: one short line, with no secret, stack or absolute path. */
export function presentable(text: string, redact: Redact): string {
  const line = cutText(redact(text.replace(COLOUR, '')), EXPLANATION_CHARS * 10)
    .split('\n')
    .filter((each) => !STACK_LINE.test(each))
    .join('\n')
    .replace(POSIX_PATH, '…/$1')
    .replace(WINDOWS_PATH, '…\\$1');
  return cutText(line, EXPLANATION_CHARS).replace(/\s+/g, ' ').trim();
}
