import { unescape } from 'node:querystring';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';

/** What a `$ref` points to within its own document, by pointer, `$id` or `$anchor`. Nothing is ever fetched. */
export function resolveReference(root: JsonObject, reference: string): unknown {
  const [id = '', fragment = ''] = reference.split('#');
  const base = id === '' ? root : find(root, (schema) => schema.$id === id);
  if (fragment !== '' && !fragment.startsWith('/')) {
    return find(base, (schema) => schema.$anchor === fragment || schema.$id === `#${fragment}`);
  }
  let target: unknown = base;
  for (const step of fragment.split('/').slice(1)) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = Reflect.get(target, key);
  }
  return target;
}

function find(root: unknown, matches: (schema: JsonObject) => boolean): JsonObject | undefined {
  const queue = [root];
  for (const node of queue) {
    if (isJsonObject(node) && matches(node)) return node;
    if (typeof node === 'object' && node !== null) for (const child of Object.values(node)) queue.push(child);
  }
  return undefined;
}
