import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { loadAgents } from './agents.js';
import type { FileRef, Snapshot } from './config.js';
import type { Environment } from './environment.js';
import { loadExternalAgents } from './external-agents.js';
import type { Folder } from './folder.js';
import { defaultModel } from './models.js';
import { loadServers } from './servers.js';
import { loadTenants } from './tenants.js';

const KNOWLEDGE_FILE = /\.(md|markdown|mdx|txt|text)$/i;

/** Reads the folder. Whatever is as it was in `before` is the same object, up to the snapshot itself. */
export function loadSnapshot(folder: Folder, environment: Environment, before?: Snapshot): Snapshot {
  folder.begin();
  const { variables } = environment;
  const servers = loadServers(folder, environment, before?.servers.keys());
  const agents = loadAgents(folder, servers, defaultModel(variables));
  const tenants = loadTenants(folder, variables.text('RANK_MODEL') ?? 'builtin');
  const externalAgents = loadExternalAgents(folder, environment);
  const parts = [servers, agents, tenants];
  const problems = [...parts.flatMap((part) => part.problems), ...(externalAgents.ok ? [] : [externalAgents.problem])];
  const warnings = parts.flatMap((part) => part.warnings);
  if (!folder.list('').isFolder) warnings.push('AGENTS_DIR names no folder. It will be read as soon as it exists.');

  const content = {
    agents: reuseEach(agents.agents, before?.agents),
    servers: reuseEach(servers.servers, before?.servers),
    tenants: reuseEach(tenants.tenants, before?.tenants),
    externalAgents: reuse(externalAgents, before?.externalAgents),
    knowledge: reuse<readonly FileRef[]>(listKnowledge(folder, 'knowledge', new Set()), before?.knowledge),
    problems: reuse<readonly string[]>([...new Set(problems)], before?.problems),
    warnings: reuse<readonly string[]>([...new Set(warnings)], before?.warnings),
  };
  const keys = Object.keys(content) as (keyof typeof content)[];
  if (before && keys.every((key) => content[key] === before[key])) return before;
  return {
    ...content,
    server(name) {
      const entry = content.servers.get(name);
      return entry?.state === 'ready' ? entry.definition : servers.server(name);
    },
  };
}

/** `seen` ends a walk round a symlink that leads back to a parent. */
function listKnowledge(folder: Folder, dir: string, seen: Set<string>): FileRef[] {
  const { names } = folder.list(dir);
  if (names.length === 0) return [];
  const real = realpathSync(join(folder.root, dir));
  if (seen.has(real)) return [];
  seen.add(real);
  return names.flatMap((name) => {
    const label = `${dir}/${name}`;
    const file = folder.ref(label);
    if (!file) return listKnowledge(folder, label, seen);
    return KNOWLEDGE_FILE.test(name) ? file : [];
  });
}

function reuse<T>(next: T, before: T | undefined): T {
  return isDeepStrictEqual(next, before) ? (before as T) : next;
}

function reuseEach<T>(
  next: ReadonlyMap<string, T>,
  before: ReadonlyMap<string, T> | undefined,
): ReadonlyMap<string, T> {
  const entries = [...next].map(([name, value]) => [name, reuse(value, before?.get(name))] as const);
  const same = before?.size === next.size && entries.every(([name, value]) => before.get(name) === value);
  return same ? before : new Map(entries);
}
