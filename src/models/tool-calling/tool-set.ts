import type { JsonObject } from '../../schemas/json.js';
import type { Tool } from '../../tools/tool.js';
import { toolAliases } from './aliases.js';
import { Parameters } from './parameters.js';
import { UnusableSchema } from './shape.js';
import type { Flavour } from './wire-schema.js';

export interface OfferedTool {
  tool: Tool;
  alias: string;
  parameters: Parameters;
}

/** An agent's tools as a model sees them. Calls are routed by these tables, never by splitting a name. */
export interface ToolSet {
  byAlias: ReadonlyMap<string, OfferedTool>;
  /** By `server/tool`. */
  byPath: ReadonlyMap<string, OfferedTool>;
  /** One for each tool that is left out. */
  warnings: readonly string[];
}

const sets = new WeakMap<readonly Tool[], Map<Flavour, ToolSet>>();
/** Agents share most of their tools, and a list that changes keeps most of its own. */
const conversions = new WeakMap<JsonObject, Map<Flavour, Parameters | UnusableSchema>>();

export function toolSet(tools: readonly Tool[], flavour: Flavour): ToolSet {
  return remembered(sets, tools, flavour, () => {
    const distinct = [...new Map(tools.map((tool) => [`${tool.server}/${tool.name}`, tool]))];
    const aliases = toolAliases(distinct.map(([, tool]) => tool));
    const byAlias = new Map<string, OfferedTool>();
    const byPath = new Map<string, OfferedTool>();
    const warnings: string[] = [];
    for (const [index, [path, tool]] of distinct.entries()) {
      const parameters = remembered(conversions, tool.inputSchema, flavour, () => convert(tool, flavour));
      if (parameters instanceof UnusableSchema) {
        warnings.push(`Tool '${path}' was left out: ${parameters.message}.`);
        continue;
      }
      const offered = { tool, alias: aliases[index] ?? path, parameters };
      byAlias.set(offered.alias, offered);
      byPath.set(path, offered);
    }
    return { byAlias, byPath, warnings };
  });
}

function convert(tool: Tool, flavour: Flavour): Parameters | UnusableSchema {
  try {
    return new Parameters(tool.inputSchema, flavour);
  } catch (error) {
    if (error instanceof UnusableSchema) return error;
    throw error;
  }
}

function remembered<K extends object, V>(
  cache: WeakMap<K, Map<Flavour, V>>,
  key: K,
  flavour: Flavour,
  make: () => V,
): V {
  const known = cache.get(key)?.get(flavour);
  if (known) return known;
  const made = make();
  cache.set(key, (cache.get(key) ?? new Map<Flavour, V>()).set(flavour, made));
  return made;
}
