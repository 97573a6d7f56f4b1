// What keeps a definition from the API from reading a secret, or sending one elsewhere. It works on unchecked JSON,
// because it must come before any file that a draft names is read, and because the file on disk may be broken.
import { dirname, join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { secretsInSetting } from '../../config/env/credentials.js';
import { parseModel } from '../../config/env/models.js';
import { Boundary, labelOf, realPath } from '../../config/files/boundary.js';
import { Folder } from '../../config/files/folder.js';
import { mapLeaves, stringifyJson } from '../../lib/json.js';
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { REDACTED } from '../../telemetry/secrets.js';

export interface Surroundings {
  root: string;
  dataDir: string;
  defaultModel: string | undefined;
}

interface WrittenModel {
  /** Where the definition names it, as the start of a key's path. */
  at: string;
  provider?: string;
  name?: string;
  options: JsonObject;
}

const ROUTE_KEYS = ['base_url', 'api_key_env', 'headers'];
/** The search for credentials is slow on long text, so a long value with one near its start is hidden whole. */
const SEARCHED_CHARS = 500;
const ONLY_ON_DISK = "Only an edit of the agent's file can do that.";

function objectOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function modelsOf(definition: unknown, defaultModel: string | undefined): WrittenModel[] {
  const { fallback_models: fallbacks } = objectOf(definition);
  return [objectOf(definition), ...(Array.isArray(fallbacks) ? (fallbacks as unknown[]) : [])].map((entry, index) => {
    const { model, model_options } = isJsonObject(entry) ? entry : { model: entry, model_options: undefined };
    const parsed = parseModel((typeof model === 'string' && model.trim()) || (defaultModel ?? ''));
    const at = index === 0 ? '' : `fallback_models[${index - 1}].`;
    return { at, ...(typeof parsed !== 'string' && parsed), options: objectOf(model_options) };
  });
}

/** Where a model's requests go, and with which credentials. They count only together. */
function routeOf({ provider, options }: WrittenModel): unknown[] {
  return [provider, ...ROUTE_KEYS.map((key) => (isUnset(options[key]) ? undefined : options[key]))];
}

function isUnset(value: unknown): boolean {
  return value === undefined || value === null || (isJsonObject(value) && Object.keys(value).length === 0);
}

function masked<T>(value: T): T {
  return mapLeaves(value, (leaf, key) => {
    if (typeof leaf !== 'string') return leaf;
    const found = secretsInSetting(key, leaf.slice(0, SEARCHED_CHARS));
    const secrets = found.filter((secret) => secret !== '' && !secret.includes('${'));
    if (secrets.length > 0 && leaf.length > SEARCHED_CHARS) return REDACTED;
    return secrets.reduce((text, secret) => text.replaceAll(secret, REDACTED), leaf);
  });
}

/** Hides, in place, the credentials that are written out in the options of a definition's models. */
export function hideSecrets(definition: JsonObject): void {
  for (const { options } of modelsOf(definition, undefined)) Object.assign(options, masked(options));
}

/** Undoes `hideSecrets`, in place, for each model that still goes where it did. */
export function restoreSecrets(draft: unknown, onDisk: unknown, { defaultModel }: Surroundings): void {
  const originals = modelsOf(onDisk, defaultModel).map((model) => ({
    model,
    shown: { ...model, options: masked(model.options) },
  }));
  for (const model of modelsOf(draft, defaultModel)) {
    const twins = originals.filter(({ shown }) => isDeepStrictEqual(routeOf(shown), routeOf(model)));
    const twin = twins.find(({ shown }) => shown.at === model.at) ?? twins[0];
    for (const [key, value] of Object.entries(model.options))
      if (twin && isDeepStrictEqual(value, twin.shown.options[key])) model.options[key] = twin.model.options[key];
  }
}

/** Returns the rules that a draft breaks. The messages quote nothing from the file on disk. */
export function secretProblems(draft: unknown, onDisk: unknown, surroundings: Surroundings): string[] {
  const { root, dataDir, defaultModel } = surroundings;
  const before = modelsOf(onDisk, defaultModel);
  const problems: string[] = [];

  for (const model of modelsOf(draft, defaultModel)) {
    const { at, provider, name = '', options } = model;
    const twins = before.filter((other) => isDeepStrictEqual(routeOf(other), routeOf(model)));
    const given = ROUTE_KEYS.filter((key) => !isUnset(options[key]));
    if (given.length > 0 && twins.length === 0) {
      const keys = given.map((key) => `'${at}model_options.${key}'`).join(', ');
      problems.push(
        `${keys}: a model's base_url, api_key_env and headers cannot be set or changed, nor kept for another provider. ${ONLY_ON_DISK}`,
      );
    } else if (!twins.some((twin) => isDeepStrictEqual(twin.options.extra_body, options.extra_body))) {
      const key = `'${at}model_options.extra_body'`;
      if (namesAddress(options.extra_body))
        problems.push(`${key} cannot be set or changed while it names an address. ${ONLY_ON_DISK}`);
      if (stringifyJson(options.extra_body ?? null).includes(REDACTED))
        problems.push(`${key} cannot be changed while it holds a hidden secret. ${ONLY_ON_DISK}`);
    }
    if (provider === 'script' && !before.some((other) => other.provider === provider && other.name === name)) {
      const refusal = new Boundary(new Folder(root), dataDir).refusal(labelOf(name)) ?? backslashRefusal(name);
      if (refusal) problems.push(`'${at}model': ${refusal}`);
    }
  }

  const [now, then] = [objectOf(draft), objectOf(onDisk)];
  const { secret_env } = objectOf(now.hook);
  if (secret_env !== undefined && secret_env !== objectOf(then.hook).secret_env)
    problems.push(`'hook.secret_env' cannot be set or changed. ${ONLY_ON_DISK}`);
  const { system_prompt_file: promptFile } = now;
  if (typeof promptFile === 'string' && promptFile !== then.system_prompt_file && isAgentFile(root, promptFile))
    problems.push(
      "'system_prompt_file' cannot be an agent's file, nor any other JSON file beside it, which may hold a key.",
    );
  return problems;
}

/** Outside Windows a script's path keeps its backslashes, so it is not the path that was checked. */
function backslashRefusal(name: string): string | undefined {
  return name.includes('\\') ? "write a script's path with forward slashes." : undefined;
}

/** Some gateways take their upstream address from the body, and send their own key there. */
function namesAddress(extraBody: unknown): boolean {
  let found = false;
  mapLeaves(extraBody, (leaf, key) => {
    const isAddress =
      typeof leaf === 'string' && (leaf.includes('://') || /(?:url|api_?base|host|endpoint)$/i.test(key));
    found ||= isAddress && key !== '$schema';
    return leaf;
  });
  return found;
}

function isAgentFile(root: string, written: string): boolean {
  const label = labelOf(written);
  if (posix.dirname(label) === '.' && /\.json$/i.test(label)) return true;
  const real = realPath(join(root, label));
  return real !== undefined && /\.json$/i.test(real) && dirname(real) === realPath(root);
}
