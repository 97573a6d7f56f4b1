import { createHash } from 'node:crypto';
import type { AgentDefinition } from '../config/files/agent-file.js';
import { stringifyJson } from '../lib/json.js';
import { isJsonObject } from '../schemas/json.js';

/** A definition as runs store it. It holds the prompt's text, and a digest of each skill. */
export interface StoredDefinition {
  hash: string;
  agent: string;
  body: string;
}

const known = new WeakMap<AgentDefinition, StoredDefinition>();

export function storedDefinition(agent: AgentDefinition): StoredDefinition {
  const stored = known.get(agent) ?? {
    hash: hashOf(agent),
    agent: agent.name,
    // Not kept, because many agents may share one long prompt.
    get body() {
      return stringifyJson(agent);
    },
  };
  known.set(agent, stored);
  return stored;
}

/** Returns the short form of a stored definition's hash, which agents, runs and spans all show. */
export function versionOf(hash: string): string {
  return Buffer.from(hash, 'base64url').toString('hex', 0, 6);
}

/** The order of keys counts only where a model sees it, since a formatter may sort them. */
function hashOf(agent: AgentDefinition): string {
  const entries = Object.entries(agent).map(([key, value]: [string, unknown]) => [
    key,
    key === 'output_schema' ? value : sorted(value),
  ]);
  return createHash('sha256')
    .update(stringifyJson(Object.fromEntries(entries)))
    .digest('base64url');
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sorted(value[key])]),
  );
}
