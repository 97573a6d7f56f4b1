import { secretsInSetting, secretsInText } from '../env/credentials.js';
import type { Environment } from '../env/environment.js';
import { expand, isHttpUrl } from '../env/variables.js';
import { headerIssues } from '../servers/launch.js';
import { invalid, type Issue, type Loaded, parseDocument } from './document.js';
import type { Folder } from './folder.js';
import { ExternalAgentsFile } from './schemas.js';
import { coerce, schemaIssues } from './validate.js';

export interface ExternalAgent {
  name: string;
  url: string;
  protocol: 'rank' | 'adcp';
  /** Variables are already expanded, so these may contain secrets. */
  headers: Record<string, string>;
  enabled: boolean;
  /** Variables that its entry needs but that are not set. It cannot be called while there are any. */
  missingVars: string[];
}

export const EXTERNAL_AGENT_FILES = ['external_agents.yaml', 'external_agents.yml', 'external_agents.json'];

export function loadExternalAgents(folder: Folder, environment: Environment): Loaded<ExternalAgent[]> {
  const [label, second] = folder.list('').names.filter((name) => EXTERNAL_AGENT_FILES.includes(name));
  if (label === undefined) return { ok: true, value: [] };
  if (second !== undefined) return { ok: false, problem: `There is both ${label} and ${second}. Keep one.` };
  const document = folder.read(label, parseDocument);
  if (!document.ok) return document;

  const written = coerce(ExternalAgentsFile, document.value.value ?? {}) as ExternalAgentsFile;
  const expansion = expand(written, environment);
  const file = coerce(ExternalAgentsFile, expansion.value) as ExternalAgentsFile;
  const issues: Issue[] = [...expansion.issues, ...schemaIssues(ExternalAgentsFile, file)];
  if (issues.length > 0) return invalid(document.value, issues);

  const agents = (file.agents ?? []).map(({ name, url, protocol = 'rank', headers = {}, enabled = true }, index) => {
    const { missingVars } = expand(written.agents?.[index], environment);
    return { name, url, protocol, headers, enabled, missingVars };
  });
  const literals = agents.flatMap(({ url, headers }) => [
    ...secretsInText(url),
    ...Object.entries(headers).flatMap(([name, value]) => secretsInSetting(name, value)),
  ]);
  for (const secret of [...expansion.secrets, ...literals]) if (!secret.includes('${')) environment.secrets.add(secret);

  for (const [index, agent] of agents.entries()) {
    for (const { path, message } of agentIssues(agent, agents.slice(0, index)))
      issues.push({ path: ['agents', index, ...path], message });
  }
  return issues.length > 0 ? invalid(document.value, issues) : { ok: true, value: agents };
}

function agentIssues({ name, url, headers, missingVars }: ExternalAgent, earlier: readonly ExternalAgent[]): Issue[] {
  if (earlier.some((other) => other.name === name))
    return [{ path: ['name'], message: `'${name}' is listed twice. Keep one.` }];
  if (missingVars.length === 0 && !isHttpUrl(url)) {
    return [{ path: ['url'], message: "'url' must start with http:// or https://, and be a valid URL." }];
  }
  return headerIssues(headers);
}
