import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/workspace.js';

export const document = JSON.parse(readFileSync(join(ROOT, 'openapi/openapi.json'), 'utf8'));

/** Each operation of the committed document, with a request made from its examples. */
export const operations = Object.entries<any>(document.paths).flatMap(([path, item]) =>
  Object.entries<any>(item).map(([method, operation]) => ({
    ...operation,
    path,
    method: method.toUpperCase(),
    example: {
      path:
        path.replace(/\{(\w+)\}/g, (_, name) => operation.parameters.find((p: any) => p.name === name).example) +
        // An upload must not replace the samples.
        (operation.parameters?.some((p: any) => p.name === 'dry_run') ? '?dry_run=true' : ''),
      body: operation.requestBody?.content['application/json'].example,
    },
  })),
);
