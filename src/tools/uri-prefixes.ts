const MAX_DECODINGS = 4;
/** Two dots or more as a whole step. Some servers drop what follows `;`, and Windows drops trailing spaces. */
const PARENT_STEP = /(?:^|[/\\=:])\.{2,} *(?:$|[/\\;?#&])/;
// URL parsers skip tabs and line breaks, and C stops at NUL.
const CONTROL = /\p{Cc}/u;

/** Whether a URI lies under one of the prefixes, however its server goes on to decode and resolve it. */
export function isAllowedUri(uri: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => liesUnder(uri, prefix)) && !climbs(uri);
}

/** A prefix that ends in a letter or digit ends a step: `file:///docs` does not cover `file:///docs-private`. */
function liesUnder(uri: string, prefix: string): boolean {
  if (!uri.startsWith(prefix)) return false;
  return !/[\p{L}\p{N}]$/u.test(prefix) || /^(?:$|[/?#])/.test(uri.slice(prefix.length));
}

function climbs(uri: string): boolean {
  let text = uri;
  for (let round = 0; round <= MAX_DECODINGS; round += 1) {
    if (PARENT_STEP.test(text.normalize('NFKC')) || CONTROL.test(text)) return true;
    const decoded = text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
    if (decoded === text) return false;
    text = decoded;
  }
  return true;
}
