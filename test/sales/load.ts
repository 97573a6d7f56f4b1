import { statSync } from 'node:fs';
import { join } from 'node:path';
import { loadCatalogue } from '../../src/sales/catalogue/load.js';
import { type Files, workspace, writeFiles } from '../support/workspace.js';

/** Loads `content` as a tenant's catalogue. An object is saved as JSON. */
export function load(content: Files[string], { name = 'products.csv', currency = 'USD', dir = workspace() } = {}) {
  writeFiles(dir, { [name]: content });
  const path = join(dir, name);
  return loadCatalogue({ path, label: name, size: statSync(path).size, version: '1' }, { currency });
}

export function loadJson(content: Files[string]) {
  return load(content, { name: 'products.json' });
}
