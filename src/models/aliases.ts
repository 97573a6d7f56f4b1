import { createHash } from 'node:crypto';
import type { Tool } from '../tools/tool.js';

/** Every provider accepts names of `[A-Za-z_][\w-]*` and keys of `[A-Za-z_]\w*`, up to this length. */
const MAX_LENGTH = 64;

interface Naming {
  /** Unique among the tools or keys that are being named. */
  identity: string;
  wanted: string;
  /** `wanted`, with invalid characters replaced. */
  valid: string;
}

type ToolName = Pick<Tool, 'server' | 'name'>;

/** Returns the model's name for each tool: `server_tool` where that is valid and unique. Their order has no effect. */
export function toolAliases(tools: readonly ToolName[]): string[] {
  return aliases(tools.map(toolNaming));
}

/** Names a tool that appears in the history but is not available, without colliding with one that is. */
export function absentToolAlias(tool: ToolName, taken: ReadonlyMap<string, unknown>): string {
  const naming = toolNaming(tool);
  return naming.valid.length > MAX_LENGTH || taken.has(naming.valid) ? hashed(naming) : naming.valid;
}

/** Returns the keys that must be renamed, each with its alias. */
export function keyAliases(keys: readonly string[]): Map<string, string> {
  // APIs such as Twilio's have filters that differ only in a comparison sign, which a model needs to tell apart.
  const spelled = (key: string): string => key.replaceAll('<', '_lt').replaceAll('>', '_gt').replace(/\W/g, '_');
  const named = aliases(keys.map((key) => ({ identity: key, wanted: key, valid: withValidStart(spelled(key)) })));
  return new Map(keys.map((key, index) => [key, named[index] ?? key] as const).filter(([key, alias]) => key !== alias));
}

function toolNaming({ server, name }: ToolName): Naming {
  const wanted = server === '' ? name : `${server}_${name}`;
  return { identity: JSON.stringify([server, name]), wanted, valid: withValidStart(wanted.replace(/[^\w-]/g, '_')) };
}

function withValidStart(name: string): string {
  return /^[A-Za-z_]/.test(name) ? name : `_${name}`;
}

/** When several compete for a name, only one that needed no change can keep it. The others get a hash suffix. */
function aliases(namings: Naming[]): string[] {
  const wanted = countByName(namings.map((naming) => naming.wanted));
  const valid = countByName(namings.map((naming) => naming.valid));
  const taken = new Set(valid.keys());
  return namings.map((naming) => {
    const competitors = (naming.wanted === naming.valid ? wanted : valid).get(naming.valid);
    if (competitors === 1 && naming.valid.length <= MAX_LENGTH) return naming.valid;
    let alias = hashed(naming);
    while (taken.has(alias)) alias = hashed({ ...naming, identity: alias });
    taken.add(alias);
    return alias;
  });
}

function countByName(names: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

function hashed({ identity, valid }: Naming): string {
  const suffix = `_${createHash('sha256').update(identity).digest('hex').slice(0, 8)}`;
  return valid.slice(0, MAX_LENGTH - suffix.length) + suffix;
}
