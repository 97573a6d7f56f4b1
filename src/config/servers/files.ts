// Finds the server blocks in the servers files, in our layout or in another MCP client's.
import { isJsonObject, type JsonObject } from '../../schemas/json.js';
import { type Document, invalid, type Issue, type Loaded, parseDocument } from '../files/document.js';
import type { Folder } from '../files/folder.js';
import type { Origin } from './entry.js';

const MAIN_FILES = ['mcp_servers.yaml', 'mcp_servers.yml', 'mcp_servers.json'];
export const SERVER_FILES = [...MAIN_FILES, 'mcp_servers.jsonc', 'mcp_servers.toml'];

const OWN_KEYS = ['servers', 'mcpServers'];
/** Codex's, opencode's and VS Code's, Zed's and Amp's. They are read only from a file that has none of ours. */
const FOREIGN_KEYS = ['mcp_servers', 'mcp', 'mcp.servers', 'context_servers', 'amp.mcpServers'];
export const TOP_KEYS = [...OWN_KEYS, ...FOREIGN_KEYS];

/** A listing leaves out hidden names, so these are looked for by name. */
export const HIDDEN_FILES = ['.mcp.json', '.cursor/mcp.json', '.vscode/mcp.json', '.codex/config.toml'];

/** A block, and where it was written. */
export type Source = [name: string, raw: unknown, origin: Origin];

/** `problems` are about whole files, none of whose blocks can be used. */
export function readServerFiles(folder: Folder, warnings: string[]): { sources: Source[]; problems: string[] } {
  const { names, problem } = folder.list('');
  const sources: Source[] = [];
  const problems = problem === undefined ? [] : [problem];
  for (const label of SERVER_FILES.filter((each) => names.includes(each))) {
    const document = folder.read(label, parseServersFile);
    const file = document.ok ? fileSources(document.value, label, folder.root, warnings) : document;
    if (!file.ok) problems.push(file.problem);
    // A copy that was kept after converting it by hand must not make the converted servers unusable.
    const taken = new Set(MAIN_FILES.includes(label) ? [] : sources.map(([name]) => name));
    for (const source of file.ok ? file.value : []) {
      if (!taken.has(source[0])) sources.push(source);
      else source[2].warn({ path: [], message: 'ignored, because another servers file defines it. Keep one.' });
    }
  }
  for (const label of HIDDEN_FILES.filter((each) => folder.ref(each))) {
    warnings.push(`${label} is not read. Save its servers as mcp_servers.${label.split('.').at(-1)}.`);
  }
  return { sources, problems };
}

/** A JSON block is valid YAML on its own, but rarely when it is pasted into other YAML. */
function parseServersFile(label: string, text: string): Loaded<Document> {
  const document = parseDocument(label, text);
  if (document.ok || /\.jsonc?$/.test(label) || !/^[ \t{]*"[^"\n]+": *\{/m.test(text)) return document;
  return { ok: false, problem: `${document.problem} Put a JSON block in mcp_servers.json, beside this file.` };
}

function fileSources(document: Document, label: string, baseDir: string, warnings: string[]): Loaded<Source[]> {
  const content = document.value ?? {};
  const noTopKey = "the top key must be 'servers' or 'mcpServers'.";
  if (!isJsonObject(content)) return invalid(document, [{ path: [], message: noTopKey }]);
  const keys = Object.keys(content).filter((key) => key !== '$schema');
  const isOwn = keys.some((key) => OWN_KEYS.includes(key));
  const sources: Source[] = [];

  function add(path: Issue['path'], name: string, raw: unknown, isForeign: boolean): void {
    const describe = (issue: Issue): string =>
      document.describe({ path: [...path, ...issue.path], message: `server '${name}': ${issue.message}` });
    sources.push([name, raw, { baseDir, isForeign, describe, warn: (issue) => warnings.push(describe(issue)) }]);
  }

  function ignore(path: Issue['path']): void {
    const advice = FOREIGN_KEYS.includes(path.join('.')) ? " Move any servers in it under 'servers'." : '';
    warnings.push(document.describe({ path, message: `ignored the unknown key '${path.join('.')}'.${advice}` }));
  }

  /** Returns false if `blocks` is not a collection of servers. */
  function addAll(path: Issue['path'], blocks: unknown): boolean {
    // Continue has a list, with the name in each block.
    if (Array.isArray(blocks) && blocks.every((block) => isJsonObject(block) && typeof block.name === 'string')) {
      (blocks as JsonObject[]).forEach(({ name, ...raw }, index) => add([...path, index], name as string, raw, true));
      return true;
    }
    if (!isJsonObject(blocks)) return false;
    if (path.at(-1) === 'mcp' && 'servers' in blocks && !isBlock(blocks.servers)) {
      for (const key of Object.keys(blocks)) if (key !== 'servers') ignore([...path, key]);
      return addAll([...path, 'servers'], blocks.servers);
    }
    const isForeign = !isOwn || !MAIN_FILES.includes(label);
    for (const [name, raw] of Object.entries(blocks)) add([...path, name], name, raw, isForeign);
    return true;
  }

  const topKeys = isOwn ? OWN_KEYS : FOREIGN_KEYS;
  if (!keys.some((key) => topKeys.includes(key))) {
    // Many servers' READMEs show a block with no top key.
    const stray = keys.find((key) => !isBlock(content[key]));
    if (stray !== undefined) return invalid(document, [{ path: [stray], message: noTopKey }]);
    for (const name of keys) add([name], name, content[name], true);
    return { ok: true, value: sources };
  }
  for (const key of keys.filter((each) => !each.startsWith('x-'))) {
    const refuse = (message: string): Loaded<Source[]> => invalid(document, [{ path: [key], message }]);
    if (!topKeys.includes(key)) {
      if (isOwn && isBlock(content[key])) return refuse(`'${key}' looks like a server. Indent it under the top key.`);
      ignore([key]);
    } else if (!addAll([key], content[key] ?? {}))
      return refuse(`'${key}' must map each server's name to its settings.`);
  }
  return { ok: true, value: sources };
}

function isBlock(value: unknown): boolean {
  return isJsonObject(value) && ('command' in value || 'url' in value);
}
