import { normalize } from 'node:path';
import { matchesGlob } from '../../lib/glob.js';
import { suggestion } from '../../lib/text.js';
import { SKILLS_SERVER, SUBAGENT_SERVER } from '../../tools/tool.js';
import type { Snapshot } from '../config.js';
import type { Environment } from '../env/environment.js';
import { defaultModel, type ModelChoice, parseModel } from '../env/models.js';
import { SERVER_FILES } from '../servers/files.js';
import type { Servers } from '../servers/servers.js';
import { type AgentDefinition, parseAgentFile, type ParsedAgent, parseScript } from './agent-file.js';
import { ruleOf } from './approval-rules.js';
import { invalid, type Issue, type Loaded } from './document.js';
import { EXTERNAL_AGENT_FILES } from './external-agents.js';
import type { Folder } from './folder.js';
import { type FoundSkill, InstructionReader, MAX_SKILLS } from './instructions.js';
import { NAME, NAME_RULE } from './schemas.js';

export const SKILLS_REPLACED = `a tool server is named '${SKILLS_SERVER}', so the agent's skills are not offered. Rename that server.`;

type ParsedAgents = ReadonlyMap<string, Loaded<ParsedAgent>>;

/** What the agents folder would say about one agent's file. */
export interface CheckedAgent {
  agent: Loaded<AgentDefinition>;
  /** Every error that `check` would list for it. An agent that names an unknown server or provider has one, yet loads. */
  problems: string[];
  warnings: string[];
}

/** Where the files that an agent names are read from, during one load. */
interface AgentSources {
  folder: Folder;
  instructions: InstructionReader;
  defaultModel: string | undefined;
}

export function agentSources(folder: Folder, { settings, variables }: Environment): AgentSources {
  const instructions = new InstructionReader(folder, settings.dataDir);
  return { folder, instructions, defaultModel: defaultModel(variables) };
}

/** Reads each agent file, then checks its references to files, servers and other agents. */
export function loadAgents(
  sources: AgentSources,
  servers: Servers,
): Pick<Snapshot, 'agents' | 'problems' | 'warnings'> {
  const { parsed, problems, warnings } = readAgentFiles(sources);
  const agents = new Map<string, Loaded<AgentDefinition>>();
  for (const [name, file] of parsed) {
    const checked = checkAgent(file, parsed, sources, servers);
    agents.set(name, checked.agent);
    problems.push(...checked.problems);
    warnings.push(...checked.warnings);
  }
  return { agents, problems, warnings };
}

/** Checks `text` as if it were `<name>.json` in the folder. */
export function checkDraft(name: string, text: string, sources: AgentSources, servers: Servers): CheckedAgent {
  const refuse = (problem: string): Loaded<ParsedAgent> => ({ ok: false, problem });
  const file = !NAME.test(name)
    ? refuse(`An agent's name is ${NAME_RULE}.`)
    : /^(mcp_servers|external_agents|tenants)$/i.test(name)
      ? refuse(`'${name}' is one of the agents folder's own files. Choose another name.`)
      : parseAgentFile(`${name}.json`, text);
  const hasSubagents = file.ok && file.value.definition.subagents.length > 0;
  const parsed = new Map(hasSubagents ? readAgentFiles(sources).parsed : []).set(name, file);
  return checkAgent(file, parsed, sources, servers);
}

function readAgentFiles({ folder, defaultModel }: AgentSources): {
  parsed: ParsedAgents;
  problems: string[];
  warnings: string[];
} {
  const problems: string[] = [];
  const warnings: string[] = [];
  const labels = folder.list('').names.filter((label) => ![...SERVER_FILES, ...EXTERNAL_AGENT_FILES].includes(label));
  const files = labels
    .filter((label) => label.endsWith('.json'))
    .map((label) => [label, folder.read(label, parseAgentFile)] as const);
  const models = files.flatMap(([, file]) => (file.ok ? modelsOf(file.value.definition) : []));
  const scripts = new Set(models.map(({ model }) => scriptOf(model ?? defaultModel)));

  const parsed = new Map<string, Loaded<ParsedAgent>>();
  for (const [label, file] of files) {
    const name = label.slice(0, -'.json'.length);
    if (scripts.has(label) && !file.ok) continue;
    if (NAME.test(name)) parsed.set(name, file);
    else problems.push(`${label}: an agent's name is ${NAME_RULE}. Rename the file.`);
  }
  for (const label of labels) {
    if (
      /\.(?:(?:ya?ml|toml|jsonc|json5|json)(?:\.txt)?)$|^mcp[-_]?servers(?:\.txt)?$/i.test(label) &&
      !label.endsWith('.json') &&
      !scripts.has(label)
    ) {
      warnings.push(`${label} is not read. An agent is <name>.json, and tool servers are in mcp_servers.yaml.`);
    }
  }
  return { parsed, problems, warnings };
}

function checkAgent(
  file: Loaded<ParsedAgent>,
  agents: ParsedAgents,
  sources: AgentSources,
  servers: Servers,
): CheckedAgent {
  if (!file.ok) return { agent: file, problems: [file.problem], warnings: [] };
  const { definition, document, skillFolders } = file.value;
  const issues = [...subagentIssues(definition, agents), ...approvalIssues(file.value)];
  const agent = issues.length > 0 ? invalid(document, issues) : withFiles(file.value, sources);
  const references = referenceIssues(definition, servers).map((issue) => document.describe(issue));
  const warnings = [...file.value.warnings, ...sources.instructions.warnings.splice(0)];
  if (skillFolders.length > 0 && servers.servers.has(SKILLS_SERVER))
    warnings.push(document.describe({ path: ['skills'], message: SKILLS_REPLACED }));
  return { agent, problems: agent.ok ? references : [agent.problem, ...references], warnings };
}

/** Fills in the default model, and reads the prompt file, the skills and the script of each `script:` model. */
export function withFiles(
  { definition, promptFile, skillFolders, document }: ParsedAgent,
  { folder, instructions, defaultModel }: AgentSources,
): Loaded<AgentDefinition> {
  const issues: Issue[] = [];
  function withScript<T extends ModelChoice>(choice: T, index: number): T {
    const label = scriptOf(choice.model);
    if (label === undefined) return choice;
    const script = folder.read(label, parseScript);
    if (script.ok) return { ...choice, script: script.value };
    issues.push({ path: pathOfModel(index), message: `its script is unusable: ${script.problem}` });
    return choice;
  }
  const agent = withScript({ ...definition, model: definition.model ?? defaultModel }, 0);
  agent.fallback_models &&= agent.fallback_models.map((fallback, index) => withScript(fallback, index + 1));
  const prompt = promptFile === undefined ? undefined : instructions.prompt(promptFile);
  if (prompt?.ok) agent.system_prompt = prompt.value;
  else if (prompt)
    issues.push({ path: ['system_prompt_file'], message: `its prompt file is unusable: ${prompt.problem}` });
  if (skillFolders.length > 0) agent.skills = skillsIn(skillFolders, instructions, issues);
  return issues.length > 0 ? invalid(document, issues) : { ok: true, value: agent };
}

/** Returns the skills in the order of their names, and adds to `issues`. */
function skillsIn(
  folders: readonly string[],
  instructions: InstructionReader,
  issues: Issue[],
): AgentDefinition['skills'] {
  const byName = new Map<string, FoundSkill>();
  for (const [index, written] of folders.entries()) {
    const path = ['skills', index];
    const read = instructions.skills(written);
    if (!read.ok) issues.push({ path, message: `a skill is unusable: ${read.problem}` });
    for (const found of read.ok ? read.value : []) {
      const { name, description, digest } = found.skill;
      const other = byName.get(name) ?? found;
      byName.set(name, other);
      if (other.skill.digest !== digest || other.skill.description !== description)
        issues.push({ path, message: `${other.label} and ${found.label} are both named '${name}'. Rename one.` });
    }
    if (byName.size <= MAX_SKILLS) continue;
    issues.push({ path, message: `an agent may have ${MAX_SKILLS} skills, and no more.` });
    break;
  }
  return [...byName.values()].map(({ skill }) => skill).sort((a, b) => (a.name < b.name ? -1 : 1));
}

function modelsOf(agent: AgentDefinition): ModelChoice[] {
  return [agent, ...(agent.fallback_models ?? [])];
}

/** Returns where the file names an entry of `modelsOf`. */
function pathOfModel(index: number): Issue['path'] {
  return index === 0 ? ['model'] : ['fallback_models', index - 1];
}

/** Returns the file of a `script:` model. */
function scriptOf(model: string | undefined): string | undefined {
  const parsed = parseModel(model ?? '');
  return typeof parsed !== 'string' && parsed.provider === 'script' ? normalize(parsed.name) : undefined;
}

/** These issues do not stop the agent from loading, because a run reports each with its own error type. */
function referenceIssues(agent: AgentDefinition, { servers, inProcess, unreadable }: Servers): Issue[] {
  const issues = modelsOf(agent).flatMap(({ model }, index): Issue[] => {
    const parsed = model === undefined ? undefined : parseModel(model);
    return typeof parsed === 'string' ? [{ path: pathOfModel(index), message: parsed }] : [];
  });
  if (unreadable) return issues;
  const reported = new Set<string>();
  for (const [index, pattern] of agent.tools.entries()) {
    const [server] = split(pattern);
    if (servers.has(server) || reported.has(server)) continue;
    reported.add(server);
    const known = [...servers.keys(), ...inProcess];
    if (known.includes(server)) continue;
    const advice = suggestion(server, known) || ' Define it in mcp_servers.yaml.';
    issues.push({ path: ['tools', index], message: `unknown server '${server}'.${advice}` });
  }
  return issues;
}

function subagentIssues({ name, subagents }: AgentDefinition, agents: ParsedAgents): Issue[] {
  return subagents.flatMap((child, index) => {
    const path = ['subagents', index];
    if (!agents.has(child)) {
      return {
        path,
        message: `there is no agent '${child}'.${suggestion(child, [...agents.keys()]) || ` Add ${child}.json.`}`,
      };
    }
    const reached = descendants(child, agents);
    if (!reached.has(name)) return [];
    const cycle: string[] = [];
    for (let step: string | undefined = name; step !== undefined; step = reached.get(step)) cycle.unshift(step);
    return {
      path,
      message: `subagents form a cycle: ${[name, ...cycle].join(' > ')}. Remove one of them from 'subagents'.`,
    };
  });
}

/** Maps an agent, and every agent that it can reach by delegating, to the parent through which it was reached. */
function descendants(name: string, agents: ParsedAgents): Map<string, string | undefined> {
  const reached = new Map<string, string | undefined>([[name, undefined]]);
  for (const parent of reached.keys()) {
    const agent = agents.get(parent);
    for (const child of agent?.ok ? agent.value.definition.subagents : [])
      if (!reached.has(child)) reached.set(child, parent);
  }
  return reached;
}

/** Finds approval patterns that cannot match any of the agent's tools, whatever the servers list. */
function approvalIssues({ definition: { tools, subagents, approval }, skillFolders }: ParsedAgent): Issue[] {
  const usable = [...tools, ...subagents.map((child) => `${SUBAGENT_SERVER}/${child}`)];
  if (skillFolders.length > 0) usable.push(`${SKILLS_SERVER}/load_skill`);
  return approval.map(ruleOf).flatMap(({ tool: pattern }, index) => {
    const [server, tool] = split(pattern);
    if (usable.map(split).some(([itsServer, itsTool]) => overlap(server, itsServer) && overlap(tool, itsTool)))
      return [];
    const advice = suggestion(pattern, usable) || ' Write "server" or "server/tool", for a server in \'tools\'.';
    return {
      path: ['approval', index],
      message: `the approval pattern '${pattern}' matches none of the agent's tools.${advice}`,
    };
  });
}

function split(pattern: string): [server: string, tool: string] {
  const slash = pattern.indexOf('/');
  return slash < 0 ? [pattern, '*'] : [pattern.slice(0, slash), pattern.slice(slash + 1)];
}

/** Whether some name matches both globs. When both have a star, only their fixed prefixes and suffixes can conflict. */
function overlap(a: string, b: string): boolean {
  if (!a.includes('*') || !b.includes('*')) return matchesGlob(a, b) || matchesGlob(b, a);
  const start = (glob: string): string => glob.slice(0, glob.indexOf('*'));
  const end = (glob: string): string => glob.slice(glob.lastIndexOf('*') + 1);
  return (a.startsWith(start(b)) || b.startsWith(start(a))) && (a.endsWith(end(b)) || b.endsWith(end(a)));
}
