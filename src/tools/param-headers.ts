// Over HTTP, revision 2026-07-28 has a client copy each argument marked `x-mcp-header` into a header, for gateways to
// route on. The SDK does so only inside `callTool`, which also resends calls and discards results that it dislikes.
import { isJsonObject, type JsonObject } from '../schemas/json.js';

const MARK = 'x-mcp-header';
const HEADER_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
/** Printable ASCII with no space at either end. */
const PLAIN_VALUE = /^[!-~](?:[\t -~]*[!-~])?$/;
/** Keywords whose values are data, in which the mark means nothing. */
const DATA_KEYWORDS = new Set(['default', 'const', 'enum', 'examples']);

export interface HeaderParam {
  header: string;
  path: string[];
}

/** Throws for a mark that the revision forbids, which makes the tool unusable. */
export function findHeaderParams(schema: JsonObject): HeaderParam[] {
  const found = new Map<string, HeaderParam>();
  /** `path` is undefined below any keyword but `properties`. */
  function visit(node: unknown, path?: string[]): void {
    if (Array.isArray(node)) return node.forEach((item) => visit(item));
    if (!isJsonObject(node)) return;
    for (const [keyword, value] of Object.entries(node)) {
      if (keyword === MARK) {
        const usable = typeof value === 'string' && HEADER_TOKEN.test(value) && !found.has(value.toLowerCase());
        if (!usable || !path?.length || !HEADER_TYPES.has(node.type)) {
          throw new Error(
            `Its ${MARK} ${JSON.stringify(value)} is not a unique header name on a string, integer or boolean property.`,
          );
        }
        found.set(value.toLowerCase(), { header: `Mcp-Param-${value}`, path });
      } else if (keyword === 'properties' && isJsonObject(value)) {
        for (const [name, property] of Object.entries(value)) visit(property, path && [...path, name]);
      } else if (!DATA_KEYWORDS.has(keyword)) visit(value);
    }
  }
  visit(schema, []);
  return [...found.values()];
}

export function headersFor(params: readonly HeaderParam[], args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { header, path } of params) {
    const value = path.reduce<unknown>((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), args);
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') continue;
    const text = String(value);
    const plain = PLAIN_VALUE.test(text) && !(text.startsWith('=?base64?') && text.endsWith('?='));
    headers[header] = plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
  }
  return headers;
}
