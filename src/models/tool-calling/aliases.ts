import { createHash } from 'node:crypto';
import type { Tool } from '../../tools/tool.js';

/** Every provider takes names of `[A-Za-z_][\w-]*` and keys of `[A-Za-z_]\w*`, up to this length. */
const MAX_LENGTH = 64;

interface Naming {
  /** Tells this from every other thing that is named. */
  identity: string;
  wanted: string;
  /** `wanted`, in legal characters. */
  legal: string;
}

type ToolName = Pick<Tool, 'server' | 'name'>;

/** What a model calls each tool: `server_tool` where that is legal and unique. The order of the tools has no effect. */
export function toolAliases(tools: readonly ToolName[]): string[] {
  return aliases(tools.map(toolNaming));
}

/** A name for a tool that is in the history but not on offer, which cannot be taken for one that is. */
export function absentToolAlias(tool: ToolName, taken: ReadonlyMap<string, unknown>): string {
  const naming = toolNaming(tool);
  return naming.legal.length > MAX_LENGTH || taken.has(naming.legal) ? hashed(naming) : naming.legal;
}

/** The keys that must change, each with its alias. */
export function keyAliases(keys: readonly string[]): Map<string, string> {
  // APIs such as Twilio's have filters that differ only in a comparison sign, which a model needs to tell apart.
  const spelled = (key: string): string => key.replaceAll('<', '_lt').replaceAll('>', '_gt').replace(/\W/g, '_');
  const named = aliases(keys.map((key) => ({ identity: key, wanted: key, legal: withLegalStart(spelled(key)) })));
  return new Map(keys.map((key, index) => [key, named[index] ?? key] as const).filter(([key, alias]) => key !== alias));
}

function toolNaming({ server, name }: ToolName): Naming {
  const wanted = server === '' ? name : `${server}_${name}`;
  return { identity: JSON.stringify([server, name]), wanted, legal: withLegalStart(wanted.replace(/[^\w-]/g, '_')) };
}

function withLegalStart(name: string): string {
  return /^[A-Za-z_]/.test(name) ? name : `_${name}`;
}

/** Of those that compete for a name, it goes only to one that alone needed no change. */
function aliases(namings: Naming[]): string[] {
  const wanted = tally(namings.map((naming) => naming.wanted));
  const legal = tally(namings.map((naming) => naming.legal));
  const taken = new Set(legal.keys());
  return namings.map((naming) => {
    const rivals = (naming.wanted === naming.legal ? wanted : legal).get(naming.legal);
    if (rivals === 1 && naming.legal.length <= MAX_LENGTH) return naming.legal;
    let alias = hashed(naming);
    while (taken.has(alias)) alias = hashed({ ...naming, identity: alias });
    taken.add(alias);
    return alias;
  });
}

function tally(names: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

function hashed({ identity, legal }: Naming): string {
  const suffix = `_${createHash('sha256').update(identity).digest('hex').slice(0, 8)}`;
  return legal.slice(0, MAX_LENGTH - suffix.length) + suffix;
}
