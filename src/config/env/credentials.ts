// Distinguishes credentials from ordinary settings. Both mistakes matter: a missed secret reaches a log, and a false
// one (a home folder, a port, a project name) is redacted from every tool result that mentions it.
import { existsSync } from 'node:fs';
import { unescape } from 'node:querystring';

const CREDENTIAL_WORD =
  /(token|secret|password|passwd|\w_pwd|(^|_)((api|access|private)?key|pass|passphrase|auth|authorization|bearer|cookie|credentials?|jwt|pat|sig|signature|account_sid))(_|$)/;

/** A name that only describes a credential (`TOKEN_URL`), or uses a credential word in another sense (`SORT_KEY`). */
const ORDINARY_NAME =
  /(^|_)(path|file|dir|folder|home|root|url|uri|endpoint|host|port|sock|id|name|user|username|email|type|mode|method|provider|scheme|scopes?|header|prefix|env|region|version|limit|ttl|timeout|enabled)$|(^|_)(public|sort|primary|partition|project|space|cache|idempotency)_key$/;

/** Formats that are always credentials. The last is Twilio's `SID/KEY:SECRET` argument. */
const KNOWN_FORMAT = /^(?:(?:sk|tvly|pat|glpat|xox[a-z])-|(?:sk|gh[opsu]|github_pat)_)[\w-]{16,}$|^AC\w+\/SK\w+:(\w+)$/;

/** How far settings are followed inside settings, as in `url=https://host?token=x`. */
const MAX_DEPTH = 5;

/** Finds the secrets in a named value: a variable, a header, a flag or a URL parameter. */
export function secretsInSetting(name: string, value: string, depth = 0): string[] {
  const words = snakeCase(name);
  const named = CREDENTIAL_WORD.test(words) && !ORDINARY_NAME.test(words) && !isFilePath(value);
  return [...(named ? withParts(value) : []), ...(depth < MAX_DEPTH ? secretsInText(value, depth) : [])];
}

/**
 * For a variable that a file refers to. It was kept out of the file, so a value that looks generated is also a secret.
 */
export function secretsInVariable(name: string, value: string): string[] {
  const generated = /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i.test(value) && !ORDINARY_NAME.test(snakeCase(name));
  return generated ? [value] : secretsInSetting(name, value);
}

/** Reads `--token x`, `--token=x`, Docker's `-e TOKEN=x` and mcp-remote's `--header "Authorization: x"`. */
export function secretsInArguments(args: readonly string[]): string[] {
  return args.flatMap((arg, index) => {
    const flag = /^--?([\w-]+)$/.exec(args[index - 1] ?? '')?.[1];
    const [, name, value = ''] = /^-{0,2}([\w-]+)(?:=|:(?!\/\/)\s*)(.+)$/s.exec(arg) ?? [];
    // A switch such as `--no-auth` takes no value, so the next argument is unrelated.
    const isFlagValue = flag !== undefined && !flag.startsWith('no-') && !arg.startsWith('-');
    return [
      ...(isFlagValue ? secretsInSetting(flag, arg) : secretsInText(arg)),
      ...(name === undefined ? [] : secretsInSetting(name, value)),
    ];
  });
}

/** Finds the secrets in unnamed text: a URL's password and parameters, or fields of a connection string or of JSON. */
export function secretsInText(text: string, depth = 0): string[] {
  const known = KNOWN_FORMAT.exec(text);
  if (known) return [known[1] ?? text];
  const [, user = '', password] = /:\/\/([^\s/:@]*)(?::([^\s/]*))?@/.exec(text) ?? [];
  // With no password, a long user name is a token: `https://TOKEN@host`.
  const found = password ? [password] : user.length >= 20 ? [user] : [];
  for (const [, name = '', value = ''] of text.matchAll(/(?:^|[?&;,\s])([\w-]+)=([^&;,#\s]+)/g)) {
    found.push(...secretsInSetting(name, value, depth + 1));
  }
  for (const [, name = '', value = ''] of text.matchAll(/"([\w-]+)"\s*:\s*"([^"]+)"/g)) {
    found.push(...secretsInSetting(name, value, depth + 1));
  }
  return [...new Set(found.flatMap((secret) => [secret, unescape(secret)]))];
}

/** Finds the parts that a server may echo alone: a token without its scheme, or one cookie of several. */
function withParts(value: string): string[] {
  const token = /^(?:bearer|basic|token|apikey)\s+(\S+)$/i.exec(value)?.[1];
  if (token !== undefined) return [token];
  return [value, ...[...value.matchAll(/=([^;=\s]{16,})/g)].map(([, part = '']) => part)];
}

/** Base64 can start with a slash too, so a slash alone does not make a path. */
function isFilePath(value: string): boolean {
  if (/^\S+\.(json|pem|p12|ya?ml|txt)$/i.test(value) || /^(\.{1,2}|~|[a-z]:)[\\/]/i.test(value)) return true;
  return value.startsWith('/') && existsSync(value);
}

function snakeCase(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^a-z\d]+/gi, '_')
    .toLowerCase();
}
